package dev.jgraph.engine.simd;

/**
 * An int8 matrix in the order in which products widen it. Each panel of a few columns has an array
 * of its own. An int holds four consecutive terms of one column, since shifts take those apart at
 * any width of vector.
 */
public final class BytePanels {
  /** The columns of a panel, but the last. No tile's panel lies across two. */
  static final int WIDTH = 32;

  /** The terms in an int. */
  static final int TERMS = Integer.BYTES;

  private final int[][] panels;
  private final int depth, columns;

  /** Copies a matrix whose data is a byte array. */
  public BytePanels(Matrix matrix) {
    depth = matrix.depth();
    columns = matrix.columns();
    panels = new int[(columns + WIDTH - 1) / WIDTH][];
    for (int column = 0; column < columns; column += WIDTH) {
      int[] words = panels[column / WIDTH] = new int[((depth - 1) / TERMS + 1) * widthAt(column)];
      for (int k = 0; k < depth; k++) {
        packRow(matrix, k, column, words);
      }
    }
  }

  private void packRow(Matrix matrix, int k, int column, int[] words) {
    byte[] bytes = (byte[]) matrix.data();
    int width = widthAt(column), from = matrix.index(k, column), step = matrix.columnStep();
    for (int j = 0, at = k / TERMS * width, shift = k % TERMS * Byte.SIZE; j < width; j++) {
      words[at + j] |= (bytes[from + j * step] & 0xFF) << shift;
    }
  }

  /** Writes the elements back to a matrix like the one that they came from. */
  public void unpack(Matrix matrix) {
    byte[] bytes = (byte[]) matrix.data();
    for (int k = 0; k < depth; k++) {
      for (int j = 0; j < columns; j++) {
        int word = panels[j / WIDTH][k / TERMS * widthAt(j) + j % WIDTH];
        bytes[matrix.index(k, j)] = (byte) (word >> k % TERMS * Byte.SIZE);
      }
    }
  }

  private int widthAt(int column) {
    return Math.min(WIDTH, columns - (column & -WIDTH));
  }

  /**
   * The float matrix in which column j is this one's times {@code scales[first + j]}. Only {@link
   * Multiplier#view} can read it.
   */
  public Matrix scaled(float[] scales, int first, Widener widener) {
    return new Matrix(new Scaled(scales, first, widener), 0, depth, 0, columns, 0);
  }

  /** The data of such a matrix. A multiplier widens the block that it is about to use. */
  final class Scaled {
    private final float[] scales;
    private final int first;
    private final Widener widener;

    private Scaled(float[] scales, int first, Widener widener) {
      this.scales = scales;
      this.first = first;
      this.widener = widener;
    }

    /** Writes so many rows from k on, {@code step} apart, of some columns of one panel. */
    void widenPanel(int k, int rows, int column, int count, float[] target, int to, int step) {
      int end = k + rows, width = widthAt(column);
      for (; k < end && k % TERMS != 0; k++, to += step) {
        widenRow(k, column, count, target, to);
      }
      if (count == step && width == WIDTH) {
        int[] words = panels[column / WIDTH];
        int from = k / TERMS * WIDTH + column % WIDTH;
        int done =
            widener.widenWords(words, from, end - k, count, scales, first + column, target, to);
        k += done;
        to += done * step;
      }
      for (; k < end; k++, to += step) {
        widenRow(k, column, count, target, to);
      }
    }

    /** As {@link RowLoops#packRows}, from the first column of a panel. */
    void widenRows(int k, int rows, int column, int count, Object[] targets) {
      for (int j = 0; j < count; j += WIDTH) {
        for (int i = 0; i < rows; i++) {
          widenRow(k + i, column + j, Math.min(WIDTH, count - j), (float[]) targets[i], j);
        }
      }
    }

    private void widenRow(int k, int column, int count, float[] target, int to) {
      int[] words = panels[column / WIDTH];
      int from = k / TERMS * widthAt(column) + column % WIDTH, shift = k % TERMS * Byte.SIZE;
      for (int j = 0, line = first + column; j < count; j++) {
        target[to + j] = (byte) (words[from + j] >> shift) * scales[line + j];
      }
    }
  }
}
