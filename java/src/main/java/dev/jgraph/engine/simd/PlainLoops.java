package dev.jgraph.engine.simd;

import java.util.Arrays;

/** Loops in plain Java. The vector loops use the static ones where a vector does not fit. */
final class PlainLoops implements FloatLoops {
  private final String reason;

  PlainLoops(String reason) {
    this.reason = reason;
  }

  @Override
  public String description() {
    return "plain Java kernels (" + reason + ")";
  }

  @Override
  public int lanes() {
    return 1;
  }

  @Override
  public int panelWidth() {
    return PlainPanels.WIDTH;
  }

  @Override
  public long packedSize(int depth, int columns) {
    return 0;
  }

  @Override
  public Panels pack(Matrix matrix, Storage storage) {
    return new PlainPanels(matrix);
  }

  @Override
  public void depthwise(Rows x, float[] filters, float[] bias, float[] out, int at) {
    depthwiseEach(x, filters, bias, out, at);
  }

  static void depthwiseEach(Rows x, float[] filters, float[] bias, float[] out, int at) {
    int channels = x.length();
    float[] data = x.data();
    int[] taps = x.segments();
    for (int row : x.rows()) {
      System.arraycopy(bias, 0, out, at, channels);
      for (int tap = 0; tap < taps.length; tap++) {
        int source = row + taps[tap], weights = tap * channels;
        for (int c = 0; c < channels; c++) {
          out[at + c] += data[source + c] * filters[weights + c];
        }
      }
      at += channels;
    }
  }

  @Override
  public void depthwise3x3(Rows x, int stride, float[] filters, float[] bias, float[] out, int at) {
    depthwiseEach(x, filters, bias, out, at);
  }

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
  public boolean gather(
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
      float v1 = folded(m, at + gap, gap, sign) + finish.bias()[finish.column() + c];
      float v2 = folded(m, at + 2 * gap, gap, sign);
      float y = folded(m, at, gap, sign) + v1 + v2,
          z = v1 - v2 - folded(m, at + 3 * gap, gap, sign);
      areFinite &= Float.isFinite(y + z);
      out[left + c] = Math.min(Math.max(y, low), high);
      out[right + c] = Math.min(Math.max(z, low), high);
    }
    return areFinite;
  }

  private static float folded(float[] m, int at, int gap, float sign) {
    return m[at] + sign * (m[at + 4 * gap] + m[at + 8 * gap]);
  }

  @Override
  public void maximum(Rows x, float[] out, int at) {
    maximumEach(x, out, at);
  }

  static void maximumEach(Rows x, float[] out, int at) {
    int channels = x.length();
    for (int row : x.rows()) {
      Arrays.fill(out, at, at + channels, Float.NEGATIVE_INFINITY);
      for (int tap : x.segments()) {
        for (int c = 0; c < channels; c++) {
          float value = x.data()[row + tap + c];
          out[at + c] = value == value ? Math.max(out[at + c], value) : out[at + c];
        }
      }
      at += channels;
    }
  }

  @Override
  public void clamp(float[] values, int at, int count, float low, float high) {
    clampEach(values, at, count, low, high);
  }

  static void clampEach(float[] values, int at, int count, float low, float high) {
    for (int k = at; k < at + count; k++) {
      values[k] = Math.min(Math.max(values[k], low), high);
    }
  }

  @Override
  public double sum(float[] values, int at, int count) {
    return sumEach(values, at, count);
  }

  static double sumEach(float[] values, int at, int count) {
    double total = 0;
    for (int k = at; k < at + count; k++) {
      total += values[k];
    }
    return total;
  }

  @Override
  public float magnitude(float[] values, int at, int count) {
    int most = 0;
    for (int k = at; k < at + count; k++) {
      most = Math.max(most, Float.floatToRawIntBits(values[k]) & Integer.MAX_VALUE);
    }
    return Float.intBitsToFloat(most);
  }

  @Override
  public float greatest(float[] values, int at, int count) {
    return greatestOf(values, at, count);
  }

  /** On integers of the same order, whose maximum needs no branch. */
  static float greatestOf(float[] values, int at, int count) {
    int most = Integer.MIN_VALUE;
    for (int k = at; k < at + count; k++) {
      most = Math.max(most, ordered(Float.floatToRawIntBits(values[k])));
    }
    return Float.intBitsToFloat(ordered(most));
  }

  static int ordered(int bits) {
    return bits ^ bits >> 31 >>> 1;
  }

  @Override
  public void unary(Operation operation, Input a, float[] out, int at, int count) {
    PlainFunctions.apply(operation, a, out, at, count);
  }

  @Override
  public void binary(Operation operation, Input a, Input b, float[] out, int at, int count) {
    switch (operation) {
      case ADD -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = a.get(k) + b.get(k);
        }
      }
      case SUBTRACT -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = a.get(k) - b.get(k);
        }
      }
      case MULTIPLY -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = a.get(k) * b.get(k);
        }
      }
      default -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = of(operation, a.get(k), b.get(k));
        }
      }
    }
  }

  @Override
  public void withNumber(
      Operation operation,
      Input a,
      float number,
      boolean reversed,
      float[] out,
      int at,
      int count) {
    if (operation == Operation.ADD || operation == Operation.MULTIPLY) {
      float factor = operation == Operation.ADD ? 1 : number;
      float term = operation == Operation.ADD ? number : Input.NO_TERM;
      for (int k = 0; k < count; k++) {
        out[at + k] = a.get(k) * factor + term;
      }
      return;
    }
    for (int k = 0; k < count; k++) {
      out[at + k] = reversed ? of(operation, number, a.get(k)) : of(operation, a.get(k), number);
    }
  }

  private static float of(Operation operation, float x, float y) {
    return switch (operation) {
      case MAXIMUM -> Math.max(x, y);
      case MINIMUM -> Math.min(x, y);
      case DIVIDE -> x / y;
      case LESS -> x < y ? 1 : 0;
      case LESS_EQUAL -> x <= y ? 1 : 0;
      case EQUAL -> x == y ? 1 : 0;
      case KEEP -> y == 1 ? x : Input.NO_TERM;
      default -> x - y;
    };
  }
}
