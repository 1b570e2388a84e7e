package dev.jgraph.engine.codegen;

/** The complementary error function, to within a few units in a double's last place. */
final class ErrorFunction {
  private static final double ROOT_PI = Math.sqrt(Math.PI);

  /** Below it the series is used, and above it the continued fraction. */
  private static final double ERF_SPLIT = 1.5;

  /** Above it, 1 - erf(x) would lose digits. */
  private static final double ERFC_SPLIT = 0.5;

  private static final double ERFC_AT_SPLIT = erfcFraction(ERF_SPLIT);
  private static final double[] ERFC_TAYLOR = erfcTaylor(36);

  private ErrorFunction() {}

  static double erfc(double x) {
    if (x > ERFC_SPLIT && x < ERF_SPLIT) {
      double step = ERF_SPLIT - x, sum = 0;
      for (int n = ERFC_TAYLOR.length - 1; n >= 0; n--) {
        sum = sum * step + ERFC_TAYLOR[n];
      }
      return ERFC_AT_SPLIT + sum * step;
    }
    if (Math.abs(x) < ERF_SPLIT) {
      return 1 - erfSeries(x);
    }
    return x > 0 ? erfcFraction(x) : 2 - erfcFraction(-x);
  }

  /** Of (erfc(a - h) - erfc(a)) / h in powers of h, at ERF_SPLIT, by Hermite's recurrence. */
  private static double[] erfcTaylor(int count) {
    double[] coefficients = new double[count];
    double before = 0, term = 2 / ROOT_PI * Math.exp(-ERF_SPLIT * ERF_SPLIT);
    for (int n = 0; n < count; n++) {
      coefficients[n] = term / (n + 1);
      double next = 2 * (ERF_SPLIT * term - before) / (n + 1);
      before = term;
      term = next;
    }
    return coefficients;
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
