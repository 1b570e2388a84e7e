package dev.jgraph.engine.simd;

/**
 * The loops of products in plain Java, for one type of element. An {@code Object} is an array of
 * that type, and an {@code Object[]} holds rows that are each such an array.
 */
interface RowLoops {
  /** One pass of the innermost loop adds so many terms to each of so many rows of sums. */
  int STEP = 3;

  /** The longest row. The six rows of a pass then take 12 KB, or 24 KB as doubles. */
  int ROW_LENGTH = 512;

  Object array(int length);

  Object[] rows(int count, int length);

  /** The partial sums of a dot product: as many as fill 512 bits. */
  int parts();

  /** Sets elements to {@code source[from]}, or to zero if the source is null. */
  void fill(Object target, int at, int count, Object source, int from);

  /** Copies {@code height} runs of {@code width} elements. A null source gives zeros. */
  void copy(
      Object source,
      int from,
      int fromStep,
      Object target,
      int to,
      int step,
      int height,
      int width);

  /** Copies a block of a matrix, from row k and that column on, to rows {@code step} apart. */
  void pack(Matrix b, int k, int depth, int column, int width, Object target, int to, int step);

  /** The same, to the starts of separate rows. */
  void packRows(Matrix b, int k, int depth, int column, int width, Object[] rows);

  /** Copies a block of the left matrix to rows of consecutive elements, {@code step} apart. */
  void packLeft(Rows a, int row, int height, int k, int depth, Object target, int step);

  /** Copies a block of the left matrix, so that each of its columns becomes a row. */
  void packColumns(Rows a, int row, int height, int k, int depth, Object[] columns);

  /** Writes sums, which hold a column each, to a block of the output. */
  void unpackColumns(Object[] sums, Output c, int row, int height, int column, int width);

  /**
   * Adds a block of {@code a} times the rows of {@code b} from {@code first} on to the sums, which
   * hold a row of the product each.
   */
  void addRows(
      Rows a,
      int row,
      int height,
      int k,
      int depth,
      Object[] b,
      int first,
      Object[] sums,
      int firstSum,
      int width);

  /** The same on its side: the sums and {@code a} hold a column each. */
  void addColumns(
      Object[] a,
      int height,
      int depth,
      Object[] b,
      int first,
      int column,
      Object[] sums,
      int firstSum,
      int width);

  void multiplyDirectly(Rows a, int rows, Matrix b, Output c);

  /**
   * For each of the four starts, adds {@code x[start + k] * y[at + k]} to its partial sum number
   * {@code k % parts()}.
   */
  void addParts(Object x, int[] starts, Object y, int at, int length, Object parts);

  /** Adds up one of the four sets of partial sums, and writes it to the output. */
  void finishDot(Object parts, int which, Output c, int row, int column);

  /** Adds one row to another. */
  void addRow(Object terms, Object sums, int length);

  /** Adds {@code bias[from + k]} to {@code values[at + k]}, and clamps the sum. */
  void finish(Object values, int at, int count, Object bias, int from, float low, float high);

  /** NaN stays. */
  void clamp(Object values, int at, int count, float low, float high);
}
