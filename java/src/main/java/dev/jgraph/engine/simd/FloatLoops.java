package dev.jgraph.engine.simd;

/** The float32 loops that decide the engine's speed. */
public interface FloatLoops {
  /** The Vector API's loops if this JVM can run them well, else plain ones. */
  FloatLoops ACTIVE = Selection.choose();

  /** The rows of one tile of a matrix product. */
  int TILE_ROWS = 6;

  /** The element-wise operations that have loops of their own. */
  enum Operation {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MAXIMUM,
    MINIMUM
  }

  /**
   * The left matrix of a product. Row i is made of segments of {@code length} elements, which start
   * at {@code rows[i] + segments[s]}. So the windows of a convolution need no copy.
   */
  record Rows(float[] data, int[] rows, int[] segments, int length) {}

  /** Which loops these are, and why. */
  String description();

  /** The columns of one tile, and so of one panel of a packed right matrix. */
  int panelWidth();

  /**
   * Multiplies {@link #TILE_ROWS} rows, from {@code row} on, by a packed panel. A panel is a row of
   * biases and then one row for each element of a left row.
   */
  void multiplyTile(Rows a, int row, float[] panels, int panel, float[] out, int at, int stride);

  /** As {@link #multiplyTile}, for one row. */
  void multiplyRow(Rows a, int row, float[] panels, int panel, float[] out, int at);

  /**
   * A depthwise convolution at the positions from {@code from} up to {@code to}. Each segment of
   * {@code x} is one tap's channels.
   */
  void depthwise(Rows x, int from, int to, float[] filters, float[] bias, float[] out);

  /** Clamps in place. NaN stays. */
  void clamp(float[] values, int at, int count, float low, float high);

  /** Each step is 1, or 0 to repeat one element. */
  void binary(
      Operation operation,
      float[] a,
      int i,
      int aStep,
      float[] b,
      int j,
      int bStep,
      float[] out,
      int at,
      int count);
}
