package dev.jgraph.engine.simd;

/**
 * The float32 loops that decide the engine's speed. An element's result never depends on where it
 * lies, or on how the work is divided.
 */
public interface FloatLoops {
  /** The Vector API's loops if this JVM can run them well, else plain ones. */
  FloatLoops ACTIVE = Selection.choose();

  /** Element-wise operations. Those before NEGATE take two operands. */
  enum Operation {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MAXIMUM,
    MINIMUM,
    LESS,
    LESS_EQUAL,
    EQUAL,
    /** The first operand where the second is 1, and elsewhere -0, which adds nothing. */
    KEEP,
    NEGATE,
    ABSOLUTE,
    SQRT,
    EXP,
    LOG,
    TANH,
    SIGMOID,
    ERF,
    ERFC,
    EXPM1,
    LOG1P;

    public boolean isBinary() {
      return ordinal() < NEGATE.ordinal();
    }

    /** Whether it gives or takes the floats 1 and 0 for true and false. */
    public boolean isOfFlags() {
      return isBinary() && ordinal() >= LESS.ordinal();
    }
  }

  /**
   * The left matrix of a product. Row i is made of segments of {@code length} elements, which start
   * at {@code rows[i] + segments[s]}. So the windows of a convolution need no copy.
   */
  record Rows(float[] data, int[] rows, int[] segments, int length) {}

  /**
   * The right matrix of a product: element (k, column) is at {@code start + k * depthStep + column
   * * columnStep}. The bias may be null.
   */
  record Matrix(
      float[] data,
      int start,
      int depth,
      int depthStep,
      int columns,
      int columnStep,
      float[] bias,
      int biasStart) {}

  /** What ends the results of some columns: their biases, from {@code column} on, and a clamp. */
  record Finish(float[] bias, int column, float low, float high) {}

  /** A right matrix, cut into panels of {@link #panelWidth} columns and laid out for speed. */
  interface Panels {
    /**
     * Multiplies some rows by some panels. Row i of the whole product goes to {@code at + (i -
     * from) * stride}. The scratch has {@link #SCRATCH} elements.
     */
    void multiply(
        Rows a,
        int from,
        int to,
        int firstPanel,
        int endPanel,
        float[] out,
        int at,
        int stride,
        float[] scratch);

    /** The fewest rows that are worth multiplying at once. */
    int leastRows();

    /** Writes the elements that were packed back to a matrix like the one they came from. */
    void unpack(Matrix matrix);
  }

  int SCRATCH = 512;

  /** Blocks of a multiple of so many rows multiply fastest. */
  int TILE_ROWS = 6;

  /** Which loops these are, and why. */
  String description();

  /** The element-wise loops take only counts that are multiples of it. */
  int lanes();

  int panelWidth();

  /** How many elements {@link #pack} needs as storage. */
  long packedSize(int depth, int columns);

  Panels pack(Matrix matrix, Storage storage);

  /**
   * A depthwise convolution at each of the rows of {@code x}, whose segments are the taps'
   * channels.
   */
  void depthwise(Rows x, float[] filters, float[] bias, float[] out, int at);

  /** The same, where the taps are three by three, and each row follows the last by a stride. */
  void depthwise3x3(Rows x, int stride, float[] filters, float[] bias, float[] out, int at);

  /**
   * With v the four pixels from {@code i} plus {@code sign} times those from {@code j}, writes v0 -
   * v2, v1 + v2, v2 - v1 and v1 - v3, {@code gap} apart. This is a row of Winograd's basis.
   */
  void spread(float[] x, int i, int j, float sign, int channels, float[] out, int at, int gap);

  /**
   * The way back. Of three rows of four runs, all {@code gap} apart, v is the first plus {@code
   * sign} times the others. It writes v0 + v1 + v2 and then v1 - v2 - v3, finished, and returns
   * whether their sums were all finite.
   */
  boolean gather(
      float[] m,
      int at,
      int gap,
      float sign,
      int count,
      float[] out,
      int left,
      int right,
      Finish finish);

  /** The greatest of each channel's taps, passing over NaN. */
  void maximum(Rows x, float[] out, int at);

  /** Clamps any number of elements in place. NaN stays. */
  void clamp(float[] values, int at, int count, float low, float high);

  /** The sum of any number of elements. */
  double sum(float[] values, int at, int count);

  /** The greatest of one or more elements. A NaN among them may or may not be the result. */
  float greatest(float[] values, int at, int count);

  /** The greatest absolute value of a whole number of vectors, or NaN if one is NaN. */
  float magnitude(float[] values, int at, int count);

  /** The output must not overlap the input. */
  void unary(Operation operation, Input a, float[] out, int at, int count);

  /** The output may be just where an operand is. */
  void binary(Operation operation, Input a, Input b, float[] out, int at, int count);

  /** With a number as the second operand, or as the first if {@code reversed}. Not for flags. */
  void withNumber(
      Operation operation, Input a, float number, boolean reversed, float[] out, int at, int count);
}
