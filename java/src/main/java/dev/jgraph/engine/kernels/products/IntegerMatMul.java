package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Scratch;
import dev.jgraph.engine.core.Scratch.Use;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.simd.Matrix;
import dev.jgraph.engine.simd.Multiplier;
import dev.jgraph.engine.simd.Output;
import dev.jgraph.engine.simd.Rows;
import dev.jgraph.engine.simd.Widener;
import dev.jgraph.engine.simd.Widener.Block;
import java.util.Arrays;
import java.util.Map;

/**
 * The exact product of 8-bit matrices. Java has no fast integer dot product, so a block of the
 * right side at a time is widened to floats, and multiplied as those are. Floats hold integers up
 * to 2^24, and the depth is cut so that no partial sum can pass that.
 */
final class IntegerMatMul implements Kernel {
  private static final int EXACT = 1 << 24;

  /** The columns of a block. Widened, it stays in the second cache. */
  private static final int STRIP = 128;

  /** It tells where the matrices of a batch lie. */
  private final MatMul layouts =
      new MatMul(new Attributes(Map.of("transpose_a", 0L, "transpose_b", 0L)));

  private final DType dtype;

  IntegerMatMul(Attributes attributes) {
    dtype = attributes.dtype("dtype");
    require(
        dtype == DType.INT32 || dtype == DType.FLOAT32,
        "An integer product gives int32 or float32.");
  }

  @Override
  public boolean borrowsOperands() {
    return true;
  }

  @Override
  public NdArray run(Call call) {
    NdArray a = call.tensor(0).requireRank("the left matrix", 2);
    NdArray b = call.tensor(1).requireRank("the right matrix", 2);
    Gemm.Plan plan = layouts.planFor(a.shape, b.shape).direct();
    int[] aLines = lines(a, call.tensor(2), a.rank() - 1);
    int[] bLines = lines(b, call.tensor(3), b.rank() - 2);
    if (a.size == 0 || b.size == 0) {
      return NdArray.zeros(dtype, plan.shape());
    }
    Side left = new Side(a, call.tensor(2), aLines), right = new Side(b, call.tensor(3), bLines);
    NdArray result = call.result(0, dtype, plan.shape());
    new Product(call, plan, left, right, result).share();
    return result;
  }

  /** The shape of the rows or the columns of a matrix, each of which has one zero point. */
  private static int[] lines(NdArray x, NdArray zero, int depthAxis) {
    require(
        (x.dtype == DType.INT8 || x.dtype == DType.UINT8) && zero.dtype == x.dtype,
        "An integer product takes 8-bit matrices, each with zero points of its own type.");
    int[] lines = Shapes.replace(x.shape, depthAxis, 1);
    if (!Shapes.broadcasts(zero.shape, lines)
        || !Arrays.equals(Shapes.broadcast(zero.shape, lines), lines)) {
      throw invalid(
          "Zero points of shape %s do not fit a matrix of shape %s.", zero.shape, x.shape);
    }
    return lines;
  }

  /** An operand with the zero point of each line. Unsigned bytes are read as 128 less. */
  private static final class Side {
    private final byte[] data;
    private final byte flip;
    private final float[] zeros;

    /** The most that an element can differ from its zero point. */
    private final int reach;

    Side(NdArray x, NdArray zero, int[] lines) {
      data = x.bytes();
      flip = x.dtype == DType.UINT8 ? Byte.MIN_VALUE : 0;
      int[] places = Strided.positions(lines, Shapes.broadcastStrides(zero.shape, lines));
      zeros = new float[places.length];
      int most = 0;
      for (int k = 0; k < zeros.length; k++) {
        int value = zero.bytes()[places[k]] ^ flip;
        zeros[k] = value;
        most = Math.max(most, Math.max(value - Byte.MIN_VALUE, Byte.MAX_VALUE - value));
      }
      reach = most;
    }

    /** Widens all of a left side. Rows that have the same zero point go together. */
    void widenRows(Widener widener, int depth, float[] target) {
      float[] repeated = new float[Budget.admit(depth, Float.BYTES)];
      for (int row = 0, end = 0; row < zeros.length; row = end) {
        while (end < zeros.length && zeros[end] == zeros[row]) {
          end++;
        }
        Arrays.fill(repeated, zeros[row]);
        Block rows = new Block(data, row * depth, depth, flip, repeated, 0);
        widener.widen(rows, end - row, depth, target, row * depth);
      }
    }
  }

  /** One call's work. Threads divide the strips of columns of all its products. */
  private static final class Product implements Workers.Range {
    private final Call call;
    private final Gemm.Plan plan;
    private final Side right;
    private final NdArray result;
    private final float[] left;
    private final Multiplier multiplier;
    private final Widener widener;
    private final int height, depth, columns, strips, blockDepth;

    /** Null if one block gives each float of the result. */
    private final int[] totals;

    Product(Call call, Gemm.Plan plan, Side a, Side right, NdArray result) {
      this.call = call;
      this.plan = plan;
      this.right = right;
      this.result = result;
      height = plan.left().starts().length;
      depth = plan.right().depth();
      columns = plan.right().columns();
      strips = (columns - 1) / STRIP + 1;
      int blocks = (depth - 1) / (EXACT / (a.reach * right.reach)) + 1;
      blockDepth = (depth - 1) / blocks + 1;
      left = Allocator.temporary(call).make(DType.FLOAT32, call.tensor(0).shape).floats();
      widener = Widener.of(2L * result.size * depth);
      a.widenRows(widener, depth, left);
      multiplier = Multiplier.of(left, 2L * result.size * depth);
      if (result.data instanceof int[] ints) {
        totals = ints;
      } else {
        totals = blocks == 1 ? null : new int[Budget.admit(result.size, Integer.BYTES)];
      }
    }

    void share() {
      long cost = 2L * depth * STRIP * (height + 2L * Multiplier.TILE_ROWS);
      call.workers().forRange(plan.matrices().length * strips, cost, this);
    }

    @Override
    public void run(int worker, int from, int to) {
      Scratch scratch = call.buffers().scratch(worker);
      for (int item = from; item < to; item++) {
        int first = item % strips * STRIP;
        for (int top = 0; top < depth; top += Math.min(blockDepth, depth - top)) {
          multiplyBlock(item / strips, top, first, Math.min(STRIP, columns - first), scratch);
        }
      }
    }

    private void multiplyBlock(int product, int top, int first, int count, Scratch scratch) {
      int terms = Math.min(blockDepth, depth - top), matrix = plan.matrices()[product];
      float[] block = scratch.floats(Use.FILTERS, (long) terms * STRIP);
      int from = (matrix * depth + top) * columns + first, line = matrix * columns + first;
      Block bytes = new Block(right.data, from, columns, right.flip, right.zeros, line);
      widener.widen(bytes, terms, count, block, 0);
      Gemm.Left whole = plan.left();
      int[] offsets = terms == depth ? whole.offsets() : Arrays.copyOf(whole.offsets(), terms);
      Rows rows = new Rows(left, whole.origins()[product] + top, whole.starts(), offsets, terms);
      int start = product * plan.step() + first;
      float[] sums = totals == null ? null : scratch.floats(Use.VALUES, (long) height * count);
      Output output =
          sums == null ? Output.plain(result.data, start, columns) : Output.plain(sums, 0, count);
      multiplier
          .view(new Matrix(block, 0, terms, count, count, 1))
          .multiply(rows, 0, height, 0, count, output, scratch);
      for (int row = 0; sums != null && row < height; row++) {
        addRow(sums, row * count, start + row * columns, count, top == 0, top + terms == depth);
      }
    }

    private void addRow(
        float[] sums, int from, int to, int count, boolean isFirst, boolean isLast) {
      if (isFirst) {
        Arrays.fill(totals, to, to + count, 0);
      }
      for (int k = 0; k < count; k++) {
        totals[to + k] += (int) sums[from + k];
      }
      if (isLast && result.data instanceof float[] floats) {
        for (int k = to; k < to + count; k++) {
          floats[k] = totals[k];
        }
      }
    }
  }
}
