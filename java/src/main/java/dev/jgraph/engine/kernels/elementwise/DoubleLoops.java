package dev.jgraph.engine.kernels.elementwise;

/** A loop for each common operation on doubles. One loop for all would make a call an element. */
final class DoubleLoops {
  private DoubleLoops() {}

  /** Null for any other. */
  static Arithmetic.Loop named(String name) {
    return switch (name) {
      case "add" ->
          (a, i, aStep, b, j, bStep, out, at, step, count) -> {
            double[] x = (double[]) a, y = (double[]) b, z = (double[]) out;
            for (int k = 0; k < count; k++) {
              z[at + k * step] = x[i + k * aStep] + y[j + k * bStep];
            }
          };
      case "subtract" ->
          (a, i, aStep, b, j, bStep, out, at, step, count) -> {
            double[] x = (double[]) a, y = (double[]) b, z = (double[]) out;
            for (int k = 0; k < count; k++) {
              z[at + k * step] = x[i + k * aStep] - y[j + k * bStep];
            }
          };
      case "multiply" ->
          (a, i, aStep, b, j, bStep, out, at, step, count) -> {
            double[] x = (double[]) a, y = (double[]) b, z = (double[]) out;
            for (int k = 0; k < count; k++) {
              z[at + k * step] = x[i + k * aStep] * y[j + k * bStep];
            }
          };
      case "divide" ->
          (a, i, aStep, b, j, bStep, out, at, step, count) -> {
            double[] x = (double[]) a, y = (double[]) b, z = (double[]) out;
            for (int k = 0; k < count; k++) {
              z[at + k * step] = x[i + k * aStep] / y[j + k * bStep];
            }
          };
      default -> null;
    };
  }
}
