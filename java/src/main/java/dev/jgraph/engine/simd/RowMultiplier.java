package dev.jgraph.engine.simd;

import static dev.jgraph.engine.simd.RowLoops.ROW_LENGTH;

import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Scratch.Use;
import dev.jgraph.engine.core.Workers;

/**
 * Products without the Vector API, by loops over rows that C2 vectorizes. Such a loop is slow to
 * start and end, so a product with few columns is turned on its side, to run along its rows.
 */
final class RowMultiplier extends Multiplier {
  /** A block has so many rows of sums and of terms, which stay in the second-level cache. */
  private static final int BLOCK_SUMS = 96, BLOCK_TERMS = 48;

  /** So many rows of sums stay in the nearest cache while the block's terms are added to them. */
  private static final int NEAR_SUMS = 6;

  /** In units of one vectorized multiply-add: starting a loop, and transposing an element. */
  private static final double LOOP_COST = 70, TRANSPOSE_COST = 10;

  private RowMultiplier(RowLoops loops) {
    super(loops);
  }

  static Multiplier of(RowLoops loops) {
    return new RowMultiplier(loops);
  }

  @Override
  public boolean isFinal() {
    return !Platform.HAS_VECTORS;
  }

  @Override
  public int panelWidth() {
    return ROW_LENGTH;
  }

  @Override
  public Panels.Copy pack(Matrix matrix, Storage storage) {
    Object[][] panels = new Object[(matrix.columns() + ROW_LENGTH - 1) / ROW_LENGTH][];
    for (int panel = 0, column = 0; panel < panels.length; panel++, column += ROW_LENGTH) {
      int width = Math.min(ROW_LENGTH, matrix.columns() - column);
      panels[panel] = loops.rows(matrix.depth(), width);
      loops.packRows(matrix, 0, matrix.depth(), column, width, panels[panel]);
    }
    return new RowPanels(null, panels);
  }

  @Override
  public Panels pack(Matrix matrix, Scratch scratch, Use use) {
    if (matrix.columnStep() == 1) {
      return view(matrix);
    }
    int depth = matrix.depth(), columns = matrix.columns();
    Object copy = scratch.array(use, matrix.data(), (long) depth * columns);
    loops.pack(matrix, 0, depth, 0, columns, copy, 0, columns);
    return view(new Matrix(copy, 0, depth, columns, columns, 1));
  }

  @Override
  public Panels view(Matrix matrix) {
    return new RowPanels(matrix, null);
  }

  @Override
  void addParts(Object x, int[] starts, Object y, int at, int length, Object parts) {
    loops.addParts(x, starts, y, at, length, parts);
  }

  /**
   * The size of blocks that divide a length evenly, a multiple of the step where there are many.
   */
  private static int evenBlock(int length, int most, int step) {
    int blocks = Math.max((length + most - 1) / most, 1);
    return Math.min(((length + blocks - 1) / blocks + step - 1) / step * step, most);
  }

  /** Either a matrix where it lies, or for each panel an array for each row. */
  private final class RowPanels implements Panels.Copy {
    private final Matrix matrix;
    private final Object[][] panels;

    RowPanels(Matrix matrix, Object[][] panels) {
      this.matrix = matrix;
      this.panels = panels;
    }

    @Override
    public void unpack(Matrix target) {
      for (int k = 0; k < target.depth(); k++) {
        for (int column = 0; column < target.columns(); column += ROW_LENGTH) {
          int width = Math.min(ROW_LENGTH, target.columns() - column);
          Object row = panels[column / ROW_LENGTH][k];
          loops.copy(
              row, 0, 1, target.data(), target.index(k, column), target.columnStep(), width, 1);
        }
      }
    }

    @Override
    public void multiply(Rows a, int from, int to, int first, int end, Output c, Scratch scratch) {
      for (int column = first; column < end; column += ROW_LENGTH) {
        int width = Math.min(ROW_LENGTH, end - column), height = Math.min(to - from, ROW_LENGTH);
        double transposing =
            TRANSPOSE_COST * (1.0 / Math.min(width, BLOCK_SUMS) + 1.0 / Math.max(a.depth(), 1));
        boolean isTurned = LOOP_COST / height + transposing < LOOP_COST / width;
        int block =
            isTurned
                ? evenBlock(to - from, ROW_LENGTH, 1)
                : evenBlock(to - from, BLOCK_SUMS, NEAR_SUMS);
        for (int row = from; row < to; row += block) {
          height = Math.min(block, to - row);
          if (isTurned) {
            multiplyColumns(a, row, height, column, width, c, scratch);
          } else {
            multiplyRows(a, row, height, column, width, c, scratch);
          }
          if (row + height < to || column + width < end) {
            Workers.poll();
          }
        }
      }
    }

    private void multiplyRows(
        Rows a, int row, int height, int column, int width, Output c, Scratch scratch) {
      Object[] sums = scratch.rows(Use.SUMS, c.data(), height + 1, ROW_LENGTH);
      Object bias = sums[height];
      loops.copy(c.bias(), c.biasStart() + column, 0, bias, 0, 0, 1, width);
      for (int i = 0; i < height; i++) {
        loops.copy(null, 0, 0, sums[i], 0, 0, 1, width);
      }
      for (int k = 0; k < a.depth(); k += BLOCK_TERMS) {
        int depth = Math.min(BLOCK_TERMS, a.depth() - k);
        Object[] b = terms(k, depth, column, width, c, scratch);
        for (int i = 0; i < height; i += NEAR_SUMS) {
          int count = Math.min(NEAR_SUMS, height - i);
          loops.addRows(a, row + i, count, k, depth, b, panels == null ? 0 : k, sums, i, width);
        }
      }
      for (int i = 0; i < height; i++) {
        finish(sums[i], bias, width, c);
        loops.copy(sums[i], 0, 0, c.data(), c.index(row + i, column), 0, 1, width);
      }
    }

    private void multiplyColumns(
        Rows a, int row, int height, int column, int width, Output c, Scratch scratch) {
      int block = evenBlock(width, BLOCK_SUMS, NEAR_SUMS);
      Object[] sums = scratch.rows(Use.SUMS, c.data(), block + 1, ROW_LENGTH);
      Object bias = sums[block];
      Object[] columns = scratch.rows(Use.COLUMNS, c.data(), BLOCK_TERMS, ROW_LENGTH);
      for (int left = 0; left < width; left += block) {
        int count = Math.min(block, width - left);
        for (int j = 0; j < count; j++) {
          loops.copy(null, 0, 0, sums[j], 0, 0, 1, height);
        }
        for (int k = 0; k < a.depth(); k += BLOCK_TERMS) {
          int depth = Math.min(BLOCK_TERMS, a.depth() - k), top = panels == null ? 0 : k;
          Object[] b = terms(k, depth, column, width, c, scratch);
          loops.packColumns(a, row, height, k, depth, columns);
          for (int j = 0; j < count; j += NEAR_SUMS) {
            int near = Math.min(NEAR_SUMS, count - j);
            loops.addColumns(columns, height, depth, b, top, left + j, sums, j, near);
          }
        }
        for (int j = 0; j < count; j++) {
          loops.fill(bias, 0, height, c.bias(), c.biasStart() + column + left + j);
          finish(sums[j], bias, height, c);
        }
        loops.unpackColumns(sums, c, row, height, column + left, count);
      }
    }

    /** The whole of a packed panel, or else a copy of just those rows. */
    private Object[] terms(int k, int depth, int column, int width, Output c, Scratch scratch) {
      if (k % (BLOCK_TERMS << 6) == BLOCK_TERMS << 5) {
        Workers.poll();
      }
      if (panels != null) {
        return panels[column / ROW_LENGTH];
      }
      Object[] rows = scratch.rows(Use.TERMS, c.data(), depth, ROW_LENGTH);
      if (matrix.data() instanceof BytePanels.Scaled quantized) {
        quantized.widenRows(k, depth, column, width, rows);
      } else {
        loops.packRows(matrix, k, depth, column, width, rows);
      }
      return rows;
    }

    private void finish(Object sums, Object bias, int count, Output c) {
      if (c.bias() != null) {
        loops.addRow(bias, sums, count);
      }
      if (c.clamps()) {
        loops.clamp(sums, 0, count, c.low(), c.high());
      }
    }
  }
}
