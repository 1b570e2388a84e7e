package dev.jgraph.engine.simd;

import static dev.jgraph.engine.simd.FloatRowLoops.multiplyAdd;

/** A softmax in plain Java. */
final class PlainSoftmaxLoops extends SoftmaxLoops {
  @Override
  public void multiply(float[] x, int at, int count, float factor) {
    for (int k = at; k < at + count; k++) {
      x[k] *= factor;
    }
  }

  @Override
  public void divide(float[] x, int at, int count, float divisor) {
    for (int k = at; k < at + count; k++) {
      x[k] /= divisor;
    }
  }

  @Override
  float greatest(float[] x, int at, int count) {
    float most = Float.NEGATIVE_INFINITY;
    for (int k = at; k < at + count; k++) {
      most = x[k] > most ? x[k] : most;
    }
    return most;
  }

  @Override
  void exponentiate(float[] x, int at, int count, float greatest) {
    for (int k = at; k < at + count; k++) {
      float y = x[k] - greatest;
      x[k] = y < LEAST ? 0 : exp(y);
    }
  }

  private static float exp(float y) {
    float rounded = multiplyAdd(y, LOG2_E, ROUNDER), n = rounded - ROUNDER;
    float r = multiplyAdd(n, -LN2_LOW, multiplyAdd(n, -LN2_HIGH, y));
    float p = multiplyAdd(multiplyAdd(multiplyAdd(multiplyAdd(r, E4, E3), r, E2), r, E1), r, E0);
    int power = Float.floatToRawIntBits(rounded) + EXPONENT_BIAS << MANTISSA_BITS;
    return (multiplyAdd(p, r * r, r) + 1) * Float.intBitsToFloat(power) * UNSCALE;
  }

  @Override
  void addParts(float[] x, int at, int count, float[] parts) {
    for (int part = 0; part < PARTS; part++) {
      float sum = 0;
      for (int k = part; k < count; k += PARTS) {
        sum += x[at + k];
      }
      parts[part] = sum;
    }
  }
}
