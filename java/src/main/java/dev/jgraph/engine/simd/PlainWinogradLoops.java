package dev.jgraph.engine.simd;

/** Winograd's changes of basis in plain Java. */
final class PlainWinogradLoops implements WinogradLoops {
  static final JitGate<WinogradLoops> GATE =
      new JitGate<>() {
        @Override
        WinogradLoops plain() {
          return new PlainWinogradLoops();
        }

        @Override
        Candidate<WinogradLoops> vectorized() {
          return VectorWinogradLoops.candidate();
        }
      };

  @Override
  public void spread(
      float[] x, int i, int j, float sign, int channels, float[] out, int at, int gap) {
    for (int c = 0; c < channels; c++, i++, j++) {
      float v0 = x[i] + sign * x[j], v1 = x[i + channels] + sign * x[j + channels];
      float v2 = x[i + 2 * channels] + sign * x[j + 2 * channels];
      out[at + c] = v0 - v2;
      out[at + gap + c] = v1 + v2;
      out[at + 2 * gap + c] = v2 - v1;
      out[at + 3 * gap + c] = v1 - (x[i + 3 * channels] + sign * x[j + 3 * channels]);
    }
  }

  @Override
  public int gather(
      float[] m,
      int at,
      int gap,
      float sign,
      int count,
      float[] out,
      int left,
      int right,
      Finish finish) {
    float low = finish.low(), high = finish.high();
    boolean areFinite = true;
    for (int c = 0; c < count; c++, at++) {
      float v1 = folded(m, at + gap, gap, sign), bias = finish.bias()[finish.column() + c];
      float v2 = folded(m, at + 2 * gap, gap, sign);
      float y = folded(m, at, gap, sign) + v1 + v2 + bias,
          z = v1 - v2 - folded(m, at + 3 * gap, gap, sign) + bias;
      areFinite &= Float.isFinite(y + z);
      out[left + c] = Math.min(Math.max(y, low), high);
      out[right + c] = Math.min(Math.max(z, low), high);
    }
    return areFinite ? 0 : 1;
  }

  private static float folded(float[] m, int at, int gap, float sign) {
    return m[at] + sign * (m[at + 4 * gap] + m[at + 8 * gap]);
  }

  @Override
  public float magnitude(float[] values, int at, float[] weights) {
    int most = 0;
    for (int k = 0; k < weights.length; k++) {
      most =
          Math.max(most, Float.floatToRawIntBits(values[at + k] * weights[k]) & Integer.MAX_VALUE);
    }
    return Float.intBitsToFloat(most);
  }
}
