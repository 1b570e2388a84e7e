package dev.jgraph.engine.kernels;

/** Functions that Math lacks or computes slowly, to within a few units in a double's last place. */
final class ScalarFunctions {
  private static final double ROOT_PI = Math.sqrt(Math.PI);

  /** Below it the series is used, and above it the continued fraction. */
  private static final double ERF_SPLIT = 1.5;

  private ScalarFunctions() {}

  static double sigmoid(double x) {
    double decay = Math.exp(-Math.abs(x));
    return (x < 0 ? decay : 1) / (1 + decay);
  }

  /** Math.exp is an intrinsic and Math.tanh is not; near zero, though, the subtraction cancels. */
  static double tanh(double x) {
    double twice = -2 * Math.abs(x);
    double decayLessOne = twice > -0.5 ? Math.expm1(twice) : Math.exp(twice) - 1;
    return Math.copySign(-decayLessOne / (2 + decayLessOne), x);
  }

  static double erf(double x) {
    return Math.abs(x) < ERF_SPLIT ? erfSeries(x) : Math.copySign(1 - erfcFraction(Math.abs(x)), x);
  }

  static double erfc(double x) {
    if (Math.abs(x) < ERF_SPLIT) {
      return 1 - erfSeries(x);
    }
    return x > 0 ? erfcFraction(x) : 2 - erfcFraction(-x);
  }

  /** Abramowitz and Stegun 7.1.6, whose terms are all of one sign. */
  private static double erfSeries(double x) {
    double term = 1;
    double sum = 1;
    for (int n = 3; term > 1e-17 * sum; n += 2) {
      term *= 2 * x * x / n;
      sum += term;
    }
    return 2 / ROOT_PI * x * Math.exp(-x * x) * sum;
  }

  /** The even part of Laplace's continued fraction, summed from its tail. */
  private static double erfcFraction(double x) {
    if (x > 28) {
      return 0;
    }
    double square = x * x;
    double tail = 0;
    for (int n = 6 + (int) (100 / square); n > 0; n--) {
      tail = n * (n - 0.5) / (square + 2 * n + 0.5 - tail);
    }
    // Squaring in two parts keeps the exponent's rounding error from growing with x.
    double head = (float) x;
    double decay = Math.exp(-head * head) * Math.exp((head - x) * (head + x));
    return x * decay / ROOT_PI / (square + 0.5 - tail);
  }
}
