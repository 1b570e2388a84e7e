package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.shaping.ShapingKernels;
import java.util.Arrays;

/** The product of the last two axes. The others broadcast. */
final class MatMul extends PlanCache<Gemm.Plan> implements Kernel {
  private static final int[][] ONE_SEGMENT = {{0}};

  private final boolean flipA;
  private final boolean flipB;
  private final Epilogue epilogue;

  MatMul(Attributes attributes) {
    flipA = attributes.flag("transpose_a");
    flipB = attributes.flag("transpose_b");
    epilogue = Epilogue.of(attributes);
  }

  @Override
  public boolean borrowsOperands() {
    return true;
  }

  @Override
  public boolean packsOperand(int index) {
    return index == 1;
  }

  @Override
  public NdArray run(Call call) {
    NdArray a = call.tensor(0).requireRank("the left matrix", 2);
    Gemm.Plan plan = planFor(a.shape, call.tensor(1).requireRank("the right matrix", 2).shape);
    return Gemm.multiply(
        call, plan, flipA ? flipped(a, call) : a, epilogue.forCall(call, plan.right().columns()));
  }

  private static NdArray flipped(NdArray x, Call call) {
    int[] order = new int[x.rank()];
    for (int k = 0; k < order.length; k++) {
      order[k] = k < order.length - 2 ? k : 2 * order.length - 3 - k;
    }
    return ShapingKernels.transpose(x, order, Allocator.temporary(call));
  }

  @Override
  Gemm.Plan plan(int[] a, int[] b) {
    int rows = a[a.length - (flipA ? 1 : 2)], depth = a[a.length - (flipA ? 2 : 1)];
    int inner = b[b.length - (flipB ? 1 : 2)], columns = b[b.length - (flipB ? 2 : 1)];
    if (depth != inner) {
      throw invalid(
          "Cannot multiply shapes %s and %s: the inner sizes are %s and %s.", a, b, depth, inner);
    }
    int[] aBatch = Arrays.copyOf(a, a.length - 2), bBatch = Arrays.copyOf(b, b.length - 2);
    int[] batch = Shapes.broadcast(aBatch, bBatch), shape = Shapes.concat(batch, rows, columns);
    int count = Shapes.size(bBatch);
    Gemm.Right right =
        new Gemm.Right(
            count, depth * columns, depth, flipB ? 1 : columns, columns, flipB ? depth : 1, 0);
    boolean isEmpty = Shapes.count(shape) == 0;
    int[] starts = new int[isEmpty ? 0 : Budget.admit(DType.INT32, Shapes.concat(aBatch, rows))];
    for (int k = 0; k < starts.length; k++) {
      starts[k] = k * depth;
    }
    int[] firstRows = {0}, matrices = {0};
    // With one right matrix, all the left ones make one tall matrix.
    boolean isTall = count == 1 || isEmpty;
    if (!isTall) {
      firstRows = Strided.positions(batch, Shapes.broadcastStrides(aBatch, batch));
      matrices = Strided.positions(batch, Shapes.broadcastStrides(bBatch, batch));
      for (int k = 0; k < firstRows.length; k++) {
        firstRows[k] *= rows;
      }
    }
    int height = isTall ? starts.length : rows;
    Gemm.Left left =
        new Gemm.Left(
            starts, ONE_SEGMENT, depth, height, firstRows, matrices, rows * columns, columns);
    return new Gemm.Plan(left, right, shape);
  }
}
