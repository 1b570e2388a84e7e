package dev.jgraph.engine.simd;

import static dev.jgraph.engine.simd.Multiplier.TILE_ROWS;
import static dev.jgraph.engine.simd.TiledMultiplier.GROUP;

import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Scratch.Use;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.simd.Tile.Kind;

/**
 * One thread's part of a product, cut into blocks that stay in cache, and those into tiles. As in
 * GotoBLAS, a block of the right side is read once, and all rows pass over it.
 */
final class TiledProduct {
  /** The depth of a block. At 256, reading and writing the sums again cost a twentieth. */
  private static final int DEPTH = 512;

  /** The same where each term of the left side may have a cache line, or a page, of its own. */
  private static final int SCATTERED_DEPTH = 96;

  /** The 32-bit words of a block of the right side, and of the left: a quarter of a small L2. */
  private static final int RIGHT_WORDS = 32 * 1024, LEFT_WORDS = 36 * 1024;

  /** So many words of rows and their results stay in the nearest cache. */
  private static final int NEAR_WORDS = 8 * 1024;

  /** Reading an unpacked matrix so many rows at a time keeps to a few streams of memory. */
  private static final int UNPACKED_DEPTH = 32;

  /** Fewer rows do not repay packing, and shorter runs do not repay a tile of their own. */
  private static final int LEAST_PACKED_ROWS = 24, LEAST_RUN = 32;

  /** The wide tile reads only runs, and its speed repays shorter ones. */
  private static final int LEAST_WIDE_RUN = 16;

  /** In words. Fewer columns do not repay copying a scattered left side into rows. */
  private static final int LEAST_PACKED_COLUMNS = 128;

  /** Fewer rows are multiplied one by one. */
  private static final int LEAST_TILED_ROWS = 3;

  /** So many results repay starting the loop that adds their bias. */
  private static final int FINISHED_RUN = 1024;

  private final TiledMultiplier multiplier;
  private final int width;
  private final Rows a;
  private final Output c;
  private final Scratch scratch;
  private final Tile tile;

  /** The right side is one of these. */
  private final TiledMultiplier.Packed packed;

  private final Matrix matrix;

  /** Null, or where each block of the matrix is packed. */
  private Object block;

  /** The current block: its terms, and its columns. */
  private int top, bottom, left, right;

  /** Whether tiles read the left side as runs of consecutive elements. */
  private boolean isByRuns;

  /** Up to here, the output is this part's own, and nothing after the current row is written. */
  private int spillLimit;

  /** Null, or the bias for so many rows on end, in which column zero is at {@code biasStart}. */
  private Object bias;

  private int biasStart, rowsFinishedTogether = 1;

  TiledProduct(
      TiledMultiplier multiplier,
      Rows a,
      TiledMultiplier.Packed packed,
      Matrix matrix,
      Output c,
      Scratch scratch) {
    this.multiplier = multiplier;
    this.a = a;
    this.packed = packed;
    this.matrix = matrix;
    this.c = c;
    this.scratch = scratch;
    width = multiplier.width;
    tile = new Tile(a);
  }

  void run(int from, int to, int first, int end) {
    int height = to - from, words = c.data() instanceof float[] ? 1 : 2;
    boolean isInPlace =
        packed == null && height < LEAST_PACKED_ROWS && multiplier.canReadInPlace(matrix);
    boolean fitsWideTile = multiplier.isWide && end - first >= 2 * width;
    int leastRun = fitsWideTile ? LEAST_WIDE_RUN : LEAST_RUN;
    isByRuns = !isInPlace && (a.run() >= leastRun || a.run() == a.depth());
    boolean packsLeft =
        !isByRuns
            && height >= LEAST_PACKED_ROWS
            && (end - first) * (long) words >= LEAST_PACKED_COLUMNS;
    boolean isStreamed = height < LEAST_TILED_ROWS && packed != null;
    int depth =
        isStreamed
            ? a.depth()
            : blockDepth(isInPlace ? UNPACKED_DEPTH : isByRuns ? DEPTH : SCATTERED_DEPTH);
    int columns = end - first;
    if (!isInPlace && !isStreamed && (long) columns * depth * words > RIGHT_WORDS) {
      columns = Math.max(RIGHT_WORDS / words / depth & -GROUP * width, GROUP * width);
    }
    if (packed == null && !isInPlace) {
      block = scratch.array(Use.PANELS, c.data(), (long) depth * (columns + width));
    }
    boolean isOnePass = depth == a.depth() && (!isByRuns || depth == a.run());
    spillLimit = isOnePass && columns == c.stride() ? c.index(to, 0) : 0;
    int rows =
        height <= 2 * TILE_ROWS ? height : blockRows(depth * words, columns * words, end - first);
    if (packsLeft) {
      isByRuns = true;
      tile.a = packedLeft(Math.min(rows + rows / 2, height), to, depth);
    }
    repeatBias(height, first, columns);
    long unpolled = 0;
    for (left = first; left < end; left = right) {
      right = left + Math.min(columns, end - left);
      for (top = 0; top < a.depth(); top = bottom) {
        bottom = top + Math.min(depth, a.depth() - top);
        for (int column = left; block != null && column < right; column += width) {
          multiplier.packPanel(matrix, top, bottom - top, column, block, blockStart(column));
        }
        for (int row = from, next; row < to; row = next) {
          next = to - row < rows + rows / 2 ? to : row + rows;
          if (packsLeft) {
            packLeft(row, next, depth);
          }
          multiplyBlock(row, next);
          unpolled += (long) (next - row) * (right - left) * depth;
          if (unpolled > Multiplier.TERMS_PER_POLL) {
            unpolled = 0;
            Workers.poll();
          }
        }
      }
    }
  }

  /**
   * Rows of the scratch, up to row {@code to}, of which a block of that size is there at a time.
   */
  private Rows packedLeft(int height, int to, int depth) {
    int[] starts = new int[to], offsets = new int[a.depth()];
    for (int row = 0; row < to; row++) {
      starts[row] = row * depth;
    }
    for (int k = 0; k < offsets.length; k++) {
      offsets[k] = k;
    }
    Object data = scratch.array(Use.LEFT, c.data(), (long) height * depth);
    return new Rows(data, 0, starts, offsets, offsets.length);
  }

  private void packLeft(int from, int to, int step) {
    Rows rows = tile.a;
    multiplier.loops.packLeft(a, from, to - from, top, bottom - top, rows.data(), step);
    tile.a = new Rows(rows.data(), -from * step - top, rows.starts(), rows.offsets(), rows.run());
  }

  /** Blocks of even depth, which end where runs do. */
  private int blockDepth(int most) {
    if (a.depth() <= most + most / 2) {
      return a.depth();
    }
    int whole = isByRuns ? a.run() : a.depth();
    if (whole <= most) {
      return most / whole * whole;
    }
    int count = (whole + most / 2) / most;
    return (whole + count - 1) / count;
  }

  /** Where all the weights stay in cache, so few rows are taken that their results do too. */
  private int blockRows(int depthWords, int columnWords, int allColumns) {
    return (long) a.depth() * allColumns <= RIGHT_WORDS
        ? TILE_ROWS * Math.max(NEAR_WORDS / TILE_ROWS / (depthWords + columnWords), 2)
        : TILE_ROWS * Math.max(LEFT_WORDS / TILE_ROWS / depthWords, 2);
  }

  private int blockStart(int column) {
    return (column - left) * (bottom - top);
  }

  private void multiplyBlock(int from, int to) {
    // A last, partial panel goes first, so that what it spills is written over.
    int edge = left + (right - left & -width);
    if (edge < right) {
      multiplyStrip(from, to, edge, right - edge);
    }
    boolean areFew = to - from < LEAST_TILED_ROWS;
    int most = areFew ? GROUP * width : multiplier.isWide && isByRuns ? 2 * width : width;
    for (int column = left, count; column < edge; column += count) {
      count = (column & most - 1) == 0 && column + most <= edge ? most : width;
      multiplyStrip(from, to, column, count);
    }
    if (bottom == a.depth() && (c.bias() != null || c.clamps())) {
      int together = right - left == c.stride() ? rowsFinishedTogether : 1;
      for (int row = from; row < to; row += together) {
        finish(c.index(row, left), (right - left) * Math.min(together, to - row));
      }
    }
  }

  /** Short rows that lie end to end are finished as one long row, with the bias repeated. */
  private void repeatBias(int height, int first, int columns) {
    bias = c.bias();
    biasStart = c.biasStart();
    if (bias == null) {
      rowsFinishedTogether = height;
    } else if (columns == c.stride()
        && height >= LEAST_PACKED_ROWS
        && 2 * columns <= FINISHED_RUN) {
      rowsFinishedTogether = Math.min(FINISHED_RUN / columns, height);
      bias = scratch.array(Use.BIAS, c.data(), FINISHED_RUN);
      multiplier.loops.copy(
          c.bias(), biasStart + first, 0, bias, 0, columns, rowsFinishedTogether, columns);
      biasStart = -first;
    }
  }

  private void finish(int at, int count) {
    boolean isShort = 2 * count < width;
    if (bias == null && isShort) {
      multiplier.loops.clamp(c.data(), at, count, c.low(), c.high());
    } else if (bias == null) {
      multiplier.tiles.clamp(c.data(), at, count, c.low(), c.high());
    } else if (isShort) {
      multiplier.loops.finish(c.data(), at, count, bias, biasStart + left, c.low(), c.high());
    } else {
      multiplier.tiles.finish(c.data(), at, count, bias, biasStart + left, c.low(), c.high());
    }
  }

  /** Some rows, by the {@code count} columns that one tile covers. */
  private void multiplyStrip(int from, int to, int column, int count) {
    Tile t = tile;
    boolean areFew = to - from < LEAST_TILED_ROWS, isNarrow = !areFew && 2 * count <= width;
    boolean readsRuns = isByRuns && !areFew && !isNarrow;
    int covered = isNarrow ? width / 2 : Math.max(count, width);
    for (t.k = top; t.k < bottom; t.k += t.depth) {
      t.depth = bottom - t.k;
      if (readsRuns && t.a.run() < a.depth()) {
        t.depth = Math.min(t.depth, a.run() - t.k % a.run());
      }
      locatePanel(column);
      for (t.row = from; t.row < to; t.row += t.height) {
        int rows = to - t.row;
        Kind kind;
        if (areFew) {
          t.height = 1;
          boolean isRun = t.bStep == width && t.a.run() == a.depth();
          kind = count <= width ? Kind.ROW : isRun ? Kind.LONG_RUN : Kind.LONG_ROW;
        } else if (!readsRuns) {
          t.height = Math.min(rows, TILE_ROWS);
          kind = isNarrow ? Kind.NARROW : Kind.INDIRECT;
        } else if (rows == 6 || rows > 8 && rows != 11) {
          t.height = TILE_ROWS * sixes(rows, count, column);
          kind = count > width ? Kind.WIDE : Kind.SIX_ROWS;
        } else {
          // Tiles of six and four cover any number of rows but five with at most one to spare.
          t.height = Math.min(rows, 4);
          kind = Kind.FOUR_ROWS;
        }
        if (count < covered) {
          multiplyEdge(kind, column, count, covered);
        } else if (kind == Kind.FOUR_ROWS && count > width) {
          multiplyTile(kind, column);
          t.bAt += t.bGap;
          multiplyTile(kind, column + width);
          t.bAt -= t.bGap;
        } else {
          multiplyTile(kind, column);
        }
      }
    }
  }

  /** How many tiles of six rows one call can do. It leaves the last rows to be chosen for. */
  private int sixes(int rows, int count, int column) {
    boolean spills = count < width && c.index(tile.row + rows - 1, column) <= spillLimit - width;
    if (count != width && !spills) {
      return 1;
    }
    return rows % TILE_ROWS == 0 ? rows / TILE_ROWS : Math.max(rows / TILE_ROWS - 1, 1);
  }

  private void locatePanel(int column) {
    Tile t = tile;
    t.bStep = width;
    if (packed != null) {
      int panel = column >> Integer.numberOfTrailingZeros(width);
      t.b = packed.array(panel);
      t.bAt = packed.start(panel) + t.k * width;
      t.bGap = packed.panelSize;
    } else if (block != null) {
      t.b = block;
      t.bAt = blockStart(column) + (t.k - top) * width;
      t.bGap = (bottom - top) * width;
    } else {
      t.b = matrix.data();
      t.bAt = matrix.index(t.k, column);
      t.bStep = matrix.depthStep();
      t.bGap = width;
    }
  }

  private void multiplyTile(Kind kind, int column) {
    Tile t = tile;
    t.writeTo(c.data(), c.index(t.row, column), c.stride());
    if (t.k > 0) {
      t.readSums(t.out, t.outAt, t.outStep);
    } else {
      t.readSums(multiplier.zeros, 0, 0);
    }
    multiplier.tiles.multiply(kind, t);
  }

  /** A tile that covers more columns than there are. It works in the scratch where it must. */
  private void multiplyEdge(Kind kind, int column, int count, int covered) {
    Tile t = tile;
    RowLoops loops = multiplier.loops;
    Object edge = scratch.array(Use.EDGE, c.data(), TILE_ROWS * width);
    int at = c.index(t.row, column);
    if (t.k > 0) {
      loops.copy(c.data(), at, c.stride(), edge, 0, width, t.height, count);
      t.readSums(edge, 0, width);
    } else {
      t.readSums(multiplier.zeros, 0, 0);
    }
    if (at + (t.height - 1) * c.stride() <= spillLimit - covered) {
      t.writeTo(c.data(), at, c.stride());
      multiplier.tiles.multiply(kind, t);
    } else {
      t.writeTo(edge, 0, width);
      multiplier.tiles.multiply(kind, t);
      loops.copy(edge, 0, width, c.data(), at, c.stride(), t.height, count);
    }
  }
}
