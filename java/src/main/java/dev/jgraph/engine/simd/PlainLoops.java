package dev.jgraph.engine.simd;

/** Loops in plain Java. The vector loops use the static ones for their tails. */
final class PlainLoops implements FloatLoops {
  private static final int WIDTH = 4;

  private final String reason;

  PlainLoops(String reason) {
    this.reason = reason;
  }

  @Override
  public String description() {
    return "plain Java kernels (" + reason + ")";
  }

  @Override
  public int panelWidth() {
    return WIDTH;
  }

  @Override
  public void multiplyTile(
      Rows a, int row, float[] panels, int panel, float[] out, int at, int stride) {
    for (int k = 0; k < TILE_ROWS; k += 2) {
      multiplyPair(a, row + k, row + k + 1, panels, panel, out, at + k * stride, stride);
    }
  }

  @Override
  public void multiplyRow(Rows a, int row, float[] panels, int panel, float[] out, int at) {
    multiplyPair(a, row, row, panels, panel, out, at, 0);
  }

  /** Eight sums, two left and four right elements fit the sixteen registers of x86. */
  private static void multiplyPair(
      Rows a, int first, int second, float[] b, int p, float[] out, int at, int stride) {
    float[] data = a.data();
    float c00 = b[p], c01 = b[p + 1], c02 = b[p + 2], c03 = b[p + 3];
    float c10 = c00, c11 = c01, c12 = c02, c13 = c03;
    p += WIDTH;
    for (int segment : a.segments()) {
      int r0 = a.rows()[first] + segment;
      int r1 = a.rows()[second] + segment;
      for (int k = 0; k < a.length(); k++, p += WIDTH) {
        float x = data[r0 + k], y = data[r1 + k];
        float b0 = b[p], b1 = b[p + 1], b2 = b[p + 2], b3 = b[p + 3];
        c00 += x * b0;
        c01 += x * b1;
        c02 += x * b2;
        c03 += x * b3;
        c10 += y * b0;
        c11 += y * b1;
        c12 += y * b2;
        c13 += y * b3;
      }
    }
    store(out, at, c00, c01, c02, c03);
    store(out, at + stride, c10, c11, c12, c13);
  }

  private static void store(float[] out, int at, float c0, float c1, float c2, float c3) {
    out[at] = c0;
    out[at + 1] = c1;
    out[at + 2] = c2;
    out[at + 3] = c3;
  }

  @Override
  public void depthwise(Rows x, int from, int to, float[] filters, float[] bias, float[] out) {
    depthwiseFrom(0, x, from, to, filters, bias, out);
  }

  static void depthwiseFrom(
      int channel, Rows x, int from, int to, float[] filters, float[] bias, float[] out) {
    int channels = x.length();
    float[] data = x.data();
    int[] taps = x.segments();
    for (int position = from; channel < channels && position < to; position++) {
      int at = position * channels;
      System.arraycopy(bias, channel, out, at + channel, channels - channel);
      for (int tap = 0; tap < taps.length; tap++) {
        int source = x.rows()[position] + taps[tap];
        for (int c = channel; c < channels; c++) {
          out[at + c] += data[source + c] * filters[tap * channels + c];
        }
      }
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
  public void binary(
      Operation operation,
      float[] a,
      int i,
      int aStep,
      float[] b,
      int j,
      int bStep,
      float[] out,
      int at,
      int count) {
    binaryFrom(0, operation, a, i, aStep, b, j, bStep, out, at, count);
  }

  static void binaryFrom(
      int start,
      Operation operation,
      float[] a,
      int i,
      int aStep,
      float[] b,
      int j,
      int bStep,
      float[] out,
      int at,
      int count) {
    for (int k = start; k < count; k++) {
      float x = a[i + k * aStep];
      float y = b[j + k * bStep];
      out[at + k] =
          switch (operation) {
            case ADD -> x + y;
            case SUBTRACT -> x - y;
            case MULTIPLY -> x * y;
            case DIVIDE -> x / y;
            case MAXIMUM -> Math.max(x, y);
            case MINIMUM -> Math.min(x, y);
          };
    }
  }
}
