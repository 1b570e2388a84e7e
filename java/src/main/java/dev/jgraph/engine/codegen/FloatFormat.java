package dev.jgraph.engine.codegen;

/**
 * What {@link MathFunctions} needs to know of a float type. Polynomials list their lowest
 * coefficient first, and interpolate their function at Chebyshev nodes.
 *
 * @param expLeast below it, exp is zero
 * @param expMost above it, exp is infinite
 * @param ln2 in two parts, of which the first has an exact product with any exponent
 * @param pi in parts, of which all but the last have exact products up to {@code sineLimit}
 * @param exp (exp(r) - 1 - r) / r², for r up to half of ln 2
 * @param log (2 atanh(s) - 2s) / s³ in powers of s², for s up to 0.172
 * @param sine (sin(r) - r) / r³ in powers of r², for r up to half of pi
 */
record FloatFormat(
    int mantissaBits,
    int bias,
    double expLeast,
    double expMost,
    double[] ln2,
    double[] pi,
    double sineLimit,
    double[] exp,
    double[] log,
    double[] sine) {

  private static final FloatFormat SINGLE =
      new FloatFormat(
          23,
          127,
          -104,
          89,
          new double[] {0.693359375, -2.12194440e-4},
          new double[] {0x1.92p1, 0x1.fb4p-11, 0x1.444p-23, 0x1.68c234p-38},
          8000,
          new double[] {0.5, 0.16666576, 0.041666552, 0.008363247, 0.0013926268},
          new double[] {0.6666667, 0.40000123, 0.28550816, 0.23330574},
          new double[] {-0.16666667, 0.008333333, -0.00019841084, 2.7536253e-06, -2.4075323e-08});

  private static final FloatFormat DOUBLE =
      new FloatFormat(
          52,
          1023,
          -746,
          710,
          new double[] {0x1.62e42ffp-1, -0x1.718432a1b0e26p-35},
          new double[] {
            0x1.921fb548p1, -0x1.de973dc8p-30, -0x1.9d9cceb8p-61, -0x1.1fc8f8cbb5bf7p-92
          },
          8e6,
          new double[] {
            0.5,
            0.1666666666666667,
            0.04166666666666667,
            0.00833333333332607,
            0.0013888888888883703,
            0.00019841269875048905,
            2.480158732571076e-05,
            2.755725511097889e-06,
            2.755727343657049e-07,
            2.510533724466521e-08,
            2.091477283224809e-09
          },
          new double[] {
            0.6666666666666666,
            0.4000000000000088,
            0.28571428570803253,
            0.22222222391794727,
            0.18181795631498243,
            0.15386240172447838,
            0.13268760562036724,
            0.1308675766695207
          },
          new double[] {
            -0.16666666666666666,
            0.008333333333333316,
            -0.00019841269841254513,
            2.755731921903942e-06,
            -2.5052107601268488e-08,
            1.6058976295353712e-10,
            -7.643937905979405e-13,
            2.731041918097912e-15
          });

  static FloatFormat of(Value x) {
    return x.type == Type.FLOAT ? SINGLE : DOUBLE;
  }

  /** The least number whose last place is one. */
  double whole() {
    return 1L << mantissaBits;
  }

  /** Adding it rounds a small number to an integer, which the sum's low bits then hold. */
  double rounder() {
    return 1.5 * whole();
  }

  double leastNormal() {
    return Math.scalb(1.0, 1 - bias);
  }

  long bits(double x) {
    return this == SINGLE ? Float.floatToRawIntBits((float) x) : Double.doubleToRawLongBits(x);
  }
}
