package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;

/**
 * The product of the last two axes. The others broadcast. Neither side is ever transposed whole.
 */
public final class MatMul extends PlanCache<MatMul.Plan> implements Kernel {
  /** {@code swapped} is null, or gives the same elements as the transposed product of b and a. */
  record Plan(Gemm.Plan direct, Gemm.Plan swapped) {}

  final boolean transposesA;
  final boolean transposesB;
  final Epilogue epilogue;

  MatMul(Attributes attributes) {
    transposesA = attributes.flag("transpose_a");
    transposesB = attributes.flag("transpose_b");
    epilogue = Epilogue.of(attributes);
  }

  @Override
  public NdArray run(Call call) {
    NdArray a = call.tensor(0).requireRank("the left matrix", 2);
    NdArray b = call.tensor(1).requireRank("the right matrix", 2);
    Plan plan = planFor(a.shape, b.shape);
    Epilogue finish = epilogue.forCall(call, plan.direct.right().columns());
    return plan.swapped != null && b.data != null && finish.bias() == null
        ? Gemm.multiply(call, plan.swapped, b, a, finish)
        : Gemm.multiply(call, plan.direct, a, b, finish);
  }

  /** A transposed matrix times a column is that column, as a row, times the matrix as it lies. */
  @Override
  Plan plan(int[] a, int[] b) {
    Gemm.Plan direct = plan(a, transposesA, b, transposesB);
    if (!transposesA || direct.right().columns() != 1) {
      return new Plan(direct, null);
    }
    Gemm.Plan row = plan(b, !transposesB, a, false);
    return new Plan(
        direct,
        new Gemm.Plan(
            row.left(), row.right(), row.matrices(), row.step(), row.stride(), direct.shape()));
  }

  static Gemm.Plan plan(int[] a, boolean flipA, int[] b, boolean flipB) {
    int rows = a[a.length - (flipA ? 1 : 2)], depth = a[a.length - (flipA ? 2 : 1)];
    int inner = b[b.length - (flipB ? 1 : 2)], columns = b[b.length - (flipB ? 2 : 1)];
    if (depth != inner) {
      throw invalid(
          "Cannot multiply shapes %s and %s: the inner sizes are %s and %s.", a, b, depth, inner);
    }
    int[] aBatch = Arrays.copyOf(a, a.length - 2), bBatch = Arrays.copyOf(b, b.length - 2);
    int[] batch = Shapes.broadcast(aBatch, bBatch), shape = Shapes.concat(batch, rows, columns);
    int count = Shapes.size(bBatch), rowStep = flipA ? 1 : depth, depthStep = flipA ? rows : 1;
    Gemm.Right right =
        new Gemm.Right(
            count, depth * columns, depth, flipB ? 1 : columns, columns, flipB ? depth : 1);
    int[] origins = {0}, matrices = {0}, starts = {}, offsets = {};
    if (Shapes.count(shape) > 0) {
      offsets = Gemm.multiples(depth, depthStep);
      if (count == 1) {
        // With one right matrix, all the left ones make one tall matrix.
        int[] tall = {Shapes.size(aBatch), rows};
        starts = Strided.positions(tall, new int[] {rows * depth, rowStep});
      } else {
        starts = Gemm.multiples(rows, rowStep);
        origins = positions(aBatch, batch, rows * depth);
        matrices = positions(bBatch, batch, 1);
      }
    }
    Gemm.Left left = new Gemm.Left(origins, starts, offsets, depthStep == 1 ? depth : 1);
    return new Gemm.Plan(left, right, matrices, rows * columns, columns, shape);
  }

  /** For each place in a batch, where a stack of items of that size has its item. */
  static int[] positions(int[] stack, int[] batch, int size) {
    int[] strides = Shapes.broadcastStrides(stack, batch);
    for (int k = 0; k < strides.length; k++) {
      strides[k] *= size;
    }
    return Strided.positions(batch, strides);
  }
}
