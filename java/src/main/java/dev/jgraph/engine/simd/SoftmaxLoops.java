package dev.jgraph.engine.simd;

/** The float32 loops that turn a row of attention's scores into weights, in place. */
public abstract class SoftmaxLoops {
  /** A row's length is a multiple of it. So many partial sums serve vectors of any width. */
  public static final int PARTS = 16;

  /** Below it, exp is 0. */
  static final float LEAST = -104;

  /** The first of ln 2's parts has few enough bits that its product with an exponent is exact. */
  static final float LOG2_E = 1.44269504f, LN2_HIGH = 0.693359375f, LN2_LOW = -2.12194440e-4f;

  /** Adding it rounds a small float to an integer, which its low bits then hold. */
  static final float ROUNDER = 12582912f;

  /** A minimax fit of (exp(r) - 1 - r) / r², for r up to half of ln 2. */
  static final float E0 = 0.49999994f,
      E1 = 0.166665211f,
      E2 = 0.041668389f,
      E3 = 0.0083687352f,
      E4 = 0.00138145604f;

  /** The power of two is made too large by 2^64, and then scaled, so that it can be subnormal. */
  static final int EXPONENT_BIAS = 127 + 64, MANTISSA_BITS = 23;

  static final float UNSCALE = 0x1p-64f;

  private static final JitGate<SoftmaxLoops> GATE =
      new JitGate<>() {
        @Override
        SoftmaxLoops plain() {
          return new PlainSoftmaxLoops();
        }

        @Override
        Candidate<SoftmaxLoops> vectorized() {
          return VectorSoftmaxLoops.candidate();
        }
      };

  SoftmaxLoops() {}

  /** The fastest that are ready, for about so many operations. All give the same bits. */
  public static SoftmaxLoops current(long cost) {
    return GATE.current(cost);
  }

  /**
   * The softmax of a row, which is padded with minus infinity. The whole row becomes NaN if a score
   * is NaN or the greatest is not finite.
   *
   * @param parts room for {@link #PARTS} floats
   */
  public final void softmax(float[] x, int at, int count, float[] parts) {
    exponentiate(x, at, count, greatest(x, at, count));
    addParts(x, at, count, parts);
    float sum = 0;
    for (int k = 0; k < PARTS; k += 4) {
      sum += (parts[k] + parts[k + 1]) + (parts[k + 2] + parts[k + 3]);
    }
    multiply(x, at, count, 1 / sum);
  }

  public abstract void multiply(float[] x, int at, int count, float factor);

  public abstract void divide(float[] x, int at, int count, float divisor);

  /** It passes over NaN. */
  abstract float greatest(float[] x, int at, int count);

  /** Replaces each x with exp(x - greatest). */
  abstract void exponentiate(float[] x, int at, int count, float greatest);

  /** Part k is the sum of the elements k, k + PARTS and so on. */
  abstract void addParts(float[] x, int at, int count, float[] parts);
}
