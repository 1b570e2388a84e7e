package dev.jgraph.engine.kernels.linalg;

/** A Givens rotation, which turns some pair of numbers into {@code length} and zero. */
record Rotation(double cos, double sin, double length) {
  static Rotation of(double x, double y) {
    // Scaling keeps the squares in range, and the digits of subnormal numbers.
    double scale = Math.max(Math.abs(x), Math.abs(y));
    if (scale == 0) {
      return new Rotation(1, 0, 0);
    }
    double a = x / scale, b = y / scale, length = Math.sqrt(a * a + b * b);
    return new Rotation(a / length, b / length, length * scale);
  }
}
