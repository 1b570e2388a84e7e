package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.simd.FloatLoops.TILE_ROWS;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.simd.FloatLoops;
import dev.jgraph.engine.simd.FloatLoops.Panels;
import dev.jgraph.engine.simd.FloatLoops.Rows;
import dev.jgraph.engine.simd.Storage;

/** Matrix products, of which convolutions are made too. */
final class Gemm {
  /**
   * Products of rows, as in {@link Rows}, with right matrices. Product k has {@code height} rows
   * from {@code firstRows[k]} on, the segments {@code segments[k % segments.length]} and the right
   * matrix {@code matrices[k]}. Its row i goes to {@code k * step + i * stride}.
   */
  record Left(
      int[] rows,
      int[][] segments,
      int length,
      int height,
      int[] firstRows,
      int[] matrices,
      int step,
      int stride) {}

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
      int biasStep) {

    FloatLoops.Matrix matrix(float[] elements, float[] bias, int m) {
      return new FloatLoops.Matrix(
          elements, m * matrixStep, depth, depthStep, columns, columnStep, bias, m * biasStep);
    }

    /** A record's own equals costs tens of milliseconds to link, on the first run. */
    boolean isSame(Right other) {
      return this == other
          || count == other.count
              && matrixStep == other.matrixStep
              && depth == other.depth
              && depthStep == other.depthStep
              && columns == other.columns
              && columnStep == other.columnStep
              && biasStep == other.biasStep;
    }
  }

  /** All that follows from the shapes of the operands. */
  record Plan(Left left, Right right, int[] shape) {}

  private static final FloatLoops LOOPS = FloatLoops.ACTIVE;
  private static final int WIDTH = LOOPS.panelWidth();

  /** Elements that stay in the first-level and in the second-level cache, with room to spare. */
  private static final int NEAR = 4 * 1024, FAR = 48 * 1024;

  /** A block of fewer rows would wait for large weights to come from memory again. */
  private static final int LEAST_TILES = 11;

  private final Left left;
  private final Right right;
  private final Epilogue epilogue;
  private final Call call;
  private final float[] a;
  private final float[] out;
  private final Panels[] b;

  private Gemm(Call call, Plan plan, NdArray x, Epilogue epilogue, float[] out) {
    this.call = call;
    this.epilogue = epilogue;
    this.out = out;
    left = plan.left;
    right = plan.right;
    a = x.floats();
    b = packed(call.tensor(1));
  }

  /** The products of {@code x} with the call's second operand. */
  static NdArray multiply(Call call, Plan plan, NdArray x, Epilogue epilogue) {
    if (x.dtype.storage != DType.Storage.FLOAT) {
      return WideProducts.multiply(plan, x, call.tensor(1), call.workers());
    }
    NdArray result = call.result(0, x.dtype, plan.shape);
    if (result.size > 0) {
      new Gemm(call, plan, x, epilogue, result.floats()).run();
    }
    return result.rounded();
  }

  private Panels[] packed(NdArray weights) {
    NdArray bias = epilogue.bias();
    if (weights.lease != null) {
      return pack(weights.floats(), null);
    }
    Packings packings = Packings.of(weights);
    if (bias != null && bias.lease != null) {
      return pack(packings.elements(), null);
    }
    Panels[] found = packings.find(right, bias);
    return found != null ? found : packings.add(right, bias, false, this::pack);
  }

  /** With no storage, the panels last until the kernel returns. */
  private Panels[] pack(float[] elements, Storage lasting) {
    int size = Shapes.checked(LOOPS.packedSize(right.depth, right.columns));
    float[] lent =
        lasting != null ? null : call.buffers().take(new int[] {right.count, size}).floats();
    float[] bias = epilogue.bias() == null ? null : epilogue.bias().floats();
    Panels[] matrices = new Panels[right.count];
    call.workers()
        .forRange(
            right.count,
            16L * size,
            (worker, from, to) -> {
              for (int m = from; m < to; m++) {
                Storage storage = lasting != null ? lasting : Storage.within(lent, m * size);
                matrices[m] = LOOPS.pack(right.matrix(elements, bias, m), storage);
              }
            });
    return matrices;
  }

  /** Threads divide the larger side, so that each reads only its part of that one. */
  private void run() {
    int products = left.matrices.length, height = left.height;
    int panels = (right.columns + WIDTH - 1) / WIDTH;
    long cost = 2L * (right.depth + TILE_ROWS) * right.columns * Math.max(height, 3);
    if (products > 1) {
      call.workers()
          .forRange(
              products,
              cost,
              (worker, from, to) -> {
                for (int k = from; k < to; k++) {
                  multiplyPart(worker, k, 0, height, 0, panels);
                }
              });
    } else if (height >= right.columns || panels == 1) {
      int tiles = Math.max(height / TILE_ROWS, 1);
      call.workers()
          .forRange(
              tiles,
              cost / tiles,
              (worker, from, to) ->
                  multiplyPart(
                      worker,
                      0,
                      from * TILE_ROWS,
                      to == tiles ? height : to * TILE_ROWS,
                      0,
                      panels));
    } else {
      call.workers()
          .forRange(
              panels,
              cost / panels,
              (worker, from, to) -> multiplyPart(worker, 0, 0, height, from, to));
    }
  }

  private void multiplyPart(int worker, int product, int from, int to, int panel, int endPanel) {
    Rows rows = new Rows(a, left.rows, left.segments[product % left.segments.length], left.length);
    Panels panels = b[left.matrices[product]];
    float[] scratch = call.buffers().scratch(worker, FloatLoops.SCRATCH);
    int column = panel * WIDTH, width = Math.min(endPanel * WIDTH, right.columns) - column;
    int offset = left.firstRows[product],
        block = Math.max(TILE_ROWS * blockTiles(width), panels.leastRows());
    for (int first = from, end; first < to; first = end) {
      end = to - first < block + block / 2 ? to : first + block;
      int at = product * left.step + first * left.stride;
      panels.multiply(
          rows, offset + first, offset + end, panel, endPanel, out, at, left.stride, scratch);
      epilogue.clamp(out, at + column, end - first, width, left.stride);
      if (end < to) {
        Workers.poll();
      }
    }
  }

  /**
   * Every panel passes over one block of rows before the next. Where the weights stay in cache, a
   * block is so small that its results do too, until they are clamped.
   */
  private int blockTiles(int width) {
    if ((long) right.depth * width <= FAR) {
      return Math.max(NEAR / TILE_ROWS / (width + right.depth), 2);
    }
    return Math.max(FAR / TILE_ROWS / left.length, LEAST_TILES);
  }
}
