package dev.jgraph.engine.kernels;

import static dev.jgraph.engine.simd.FloatLoops.TILE_ROWS;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.simd.FloatLoops;
import dev.jgraph.engine.simd.FloatLoops.Rows;

/** Matrix products, of which convolutions are made too. */
final class Gemm {
  /** Rows of the left matrix, as in {@link Rows}. */
  record Left(int[] rows, int[] segments, int length) {}

  /**
   * A stack of {@code count} right matrices in one tensor: element (k, column) of matrix m is at
   * {@code m * matrixStep + k * depthStep + column * columnStep}, and its bias at {@code m *
   * biasStep + column}.
   */
  record Right(
      int count,
      int matrixStep,
      int depth,
      int depthStep,
      int columns,
      int columnStep,
      int biasStep) {}

  private record Packed(Right layout, NdArray bias, float[] panels) {}

  /** Elements of the left matrix that stay in the second-level cache while the panels pass. */
  private static final int BLOCK_ELEMENTS = 32 * 1024;

  private static final int MAX_BLOCK_TILES = 32;
  private static final FloatLoops LOOPS = FloatLoops.ACTIVE;
  private static final int WIDTH = LOOPS.panelWidth();

  private final DType dtype;
  private final Right right;
  private final Epilogue epilogue;
  private final Object a;
  private final Object b;
  private final Object out;
  private final int[] shape;

  /** Prepares to fill a result of the given shape with products of parts of two tensors. */
  Gemm(NdArray left, NdArray weights, Right right, Epilogue epilogue, int[] shape) {
    this.dtype = left.dtype;
    this.right = right;
    this.epilogue = epilogue;
    this.shape = shape;
    boolean single = dtype.storage == DType.Storage.FLOAT;
    a = single ? left.data : Arithmetic.widen(left);
    b = single ? packed(weights) : Arithmetic.widen(weights);
    out = single ? new float[Shapes.size(shape)] : Arithmetic.zeros(dtype, Shapes.size(shape));
  }

  NdArray result() {
    return out instanceof float[] floats
        ? NdArray.ofFloats(dtype, shape, floats)
        : Arithmetic.narrow(dtype, shape, out);
  }

  private int panelCount() {
    return (right.columns + WIDTH - 1) / WIDTH;
  }

  private int panelSize() {
    return (right.depth + 1) * WIDTH;
  }

  /** The panels stay with the tensor, so weights and unchanged variables are packed once. */
  private float[] packed(NdArray weights) {
    if (weights.derived instanceof Packed kept
        && kept.bias == epilogue.bias()
        && same(kept.layout, right)) {
      return kept.panels;
    }
    float[] panels =
        new float[Shapes.size(new int[] {right.count, panelCount(), right.depth + 1, WIDTH})];
    for (int matrix = 0, at = 0; matrix < right.count; matrix++) {
      for (int column = 0; column < right.columns; column += WIDTH, at += panelSize()) {
        int width = Math.min(WIDTH, right.columns - column);
        if (epilogue.bias() != null) {
          System.arraycopy(
              epilogue.bias().data, matrix * right.biasStep + column, panels, at, width);
        }
        int start = matrix * right.matrixStep + column * right.columnStep;
        for (int k = 0; k < right.depth; k++) {
          Strided.copyRun(
              weights.data,
              start + k * right.depthStep,
              right.columnStep,
              panels,
              at + (k + 1) * WIDTH,
              1,
              width);
        }
      }
    }
    weights.derived = new Packed(right, epilogue.bias(), panels);
    return panels;
  }

  /** A record's own equals costs tens of milliseconds to link, on the first run. */
  private static boolean same(Right x, Right y) {
    return x.count == y.count
        && x.matrixStep == y.matrixStep
        && x.depth == y.depth
        && x.depthStep == y.depthStep
        && x.columns == y.columns
        && x.columnStep == y.columnStep
        && x.biasStep == y.biasStep;
  }

  /**
   * Multiplies the rows by one right matrix. Row i of the product goes to {@code at + i * stride}.
   */
  void multiply(Left left, int matrix, int at, int stride, Workers workers) {
    int rows = left.rows.length;
    long rowCost = 2L * right.depth * right.columns;
    if (!(a instanceof float[] floats)) {
      workers.forRange(
          rows, 8 * rowCost, (from, to) -> multiplyWide(left, from, to, matrix, at, stride));
      return;
    }
    Rows view = new Rows(floats, left.rows, left.segments, left.length);
    int tiles = (rows + TILE_ROWS - 1) / TILE_ROWS;
    if (tiles >= panelCount()) {
      workers.forRange(
          tiles,
          rowCost * TILE_ROWS,
          (from, to) ->
              multiplyPart(
                  view,
                  from * TILE_ROWS,
                  Math.min(to * TILE_ROWS, rows),
                  matrix,
                  0,
                  panelCount(),
                  at,
                  stride));
    } else {
      workers.forRange(
          panelCount(),
          2L * right.depth * WIDTH * rows,
          (from, to) -> multiplyPart(view, 0, rows, matrix, from, to, at, stride));
    }
  }

  private void multiplyPart(
      Rows left, int from, int to, int matrix, int firstPanel, int endPanel, int at, int stride) {
    float[] panels = (float[]) b;
    float[] result = (float[]) out;
    float[] edge = right.columns % WIDTH == 0 ? null : new float[TILE_ROWS * WIDTH];
    int block =
        TILE_ROWS
            * Math.max(
                1,
                Math.min(MAX_BLOCK_TILES, BLOCK_ELEMENTS / TILE_ROWS / Math.max(right.depth, 1)));
    for (int first = from; first < to; first += block) {
      int end = Math.min(first + block, to);
      for (int panel = firstPanel; panel < endPanel; panel++) {
        int source = (matrix * panelCount() + panel) * panelSize();
        int width = Math.min(WIDTH, right.columns - panel * WIDTH);
        for (int row = first; row < end; ) {
          int height = end - row >= TILE_ROWS ? TILE_ROWS : 1;
          int target = at + row * stride + panel * WIDTH;
          if (width == WIDTH) {
            multiplyRows(left, row, height, panels, source, result, target, stride);
          } else {
            multiplyRows(left, row, height, panels, source, edge, 0, WIDTH);
            for (int k = 0; k < height; k++) {
              System.arraycopy(edge, k * WIDTH, result, target + k * stride, width);
            }
          }
          row += height;
        }
      }
      clamp(
          first,
          end,
          at + firstPanel * WIDTH,
          Math.min(endPanel * WIDTH, right.columns) - firstPanel * WIDTH,
          stride);
    }
  }

  private static void multiplyRows(
      Rows left,
      int row,
      int height,
      float[] panels,
      int source,
      float[] target,
      int at,
      int stride) {
    if (height == TILE_ROWS) {
      LOOPS.multiplyTile(left, row, panels, source, target, at, stride);
    } else {
      LOOPS.multiplyRow(left, row, panels, source, target, at);
    }
  }

  /**
   * A second pass over a block that is still in cache. In the tile's own loop it would spill
   * registers.
   */
  private void clamp(int from, int to, int at, int width, int stride) {
    if (width == stride) {
      epilogue.clamp((float[]) out, at + from * stride, (to - from) * stride);
      return;
    }
    for (int row = from; row < to; row++) {
      epilogue.clamp((float[]) out, at + row * stride, width);
    }
  }

  private void multiplyWide(Left left, int from, int to, int matrix, int at, int stride) {
    Arithmetic.Loop multiply = Arithmetic.loop("multiply", dtype);
    Arithmetic.Loop add = Arithmetic.loop("add", dtype);
    Object terms = Arithmetic.zeros(dtype, right.columns);
    for (int row = from; row < to; row++) {
      int target = at + row * stride;
      for (int k = 0; k < right.depth; k++) {
        int i = left.rows[row] + left.segments[k / left.length] + k % left.length;
        int j = matrix * right.matrixStep + k * right.depthStep;
        if (dtype == DType.FLOAT64) {
          addScaled(((double[]) a)[i], (double[]) b, j, (double[]) out, target);
        } else {
          multiply.run(a, i, 0, b, j, right.columnStep, terms, 0, 1, right.columns);
          add.run(out, target, 1, terms, 0, 1, out, target, 1, right.columns);
        }
      }
    }
  }

  private void addScaled(double factor, double[] row, int start, double[] sums, int at) {
    for (int column = 0; column < right.columns; column++) {
      sums[at + column] += factor * row[start + column * right.columnStep];
    }
  }
}
