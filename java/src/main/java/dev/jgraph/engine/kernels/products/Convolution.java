package dev.jgraph.engine.kernels.products;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;

/**
 * A convolution, as one product for each group, whose rows are the windows where they lie, or by
 * {@link Winograd}'s shortcut.
 */
final class Convolution extends PlanCache<Convolution.Plan> implements Kernel {
  record Plan(Sweep sweep, Gemm.Plan products, Winograd shortcut) {}

  private final Sweep.Geometry geometry;
  private final Epilogue epilogue;

  Convolution(Attributes attributes) {
    geometry = Sweep.Geometry.of(attributes);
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
    int rank = geometry.strides().length + 2;
    NdArray x = call.tensor(0), filters = call.tensor(1).requireRank("the filter", rank, rank);
    Plan plan = planFor(x.shape, filters.shape);
    NdArray padded = plan.sweep.padded(x, null, Allocator.temporary(call));
    Epilogue finish = epilogue.forCall(call, filters.dim(-1));
    // Only packed-only weights are sure to be constants, whose change of basis is made once.
    if (plan.shortcut == null || filters.data != null || x.dtype != filters.dtype) {
      return Gemm.multiply(call, plan.products, padded, filters, finish);
    }
    boolean[] areSpoiled = plan.shortcut.unsuitedSquares(call, padded);
    if (areSpoiled == null) {
      return Gemm.multiply(call, plan.products, padded, filters, finish);
    }
    NdArray result = plan.shortcut.convolve(call, padded, finish, areSpoiled);
    int[] positions = plan.shortcut.positions(areSpoiled);
    if (positions.length > 0) {
      NdArray direct = Gemm.multiply(call, only(plan.products, positions), padded, filters, finish);
      for (int k = 0, columns = result.dim(-1); k < positions.length; k++) {
        System.arraycopy(direct.data, k * columns, result.data, positions[k] * columns, columns);
      }
    }
    return result;
  }

  /** The plan of an ungrouped convolution, for the windows at some positions alone. */
  private static Gemm.Plan only(Gemm.Plan whole, int[] positions) {
    Gemm.Left all = whole.left();
    int[] rows = new int[positions.length];
    for (int k = 0; k < rows.length; k++) {
      rows[k] = all.starts()[positions[k]];
    }
    Gemm.Left some = new Gemm.Left(all.origins(), rows, all.offsets(), all.run());
    int[] shape = {rows.length, whole.stride()};
    return new Gemm.Plan(
        some, whole.right(), whole.matrices(), whole.step(), whole.stride(), shape);
  }

  @Override
  Plan plan(int[] input, int[] filters) {
    int rank = filters.length;
    Sweep sweep = new Sweep(input, Arrays.copyOf(filters, rank - 2), geometry);
    int channels = input[rank - 1], depth = filters[rank - 2], count = filters[rank - 1];
    if (depth == 0 || channels == 0 || channels % depth != 0 || count % (channels / depth) != 0) {
      throw invalid(
          "A filter of shape %s does not fit an input of %s channels.", filters, channels);
    }
    int groups = channels / depth, columns = count / groups;
    int[] offsets = sweep.offsets(depth);
    Gemm.Left left =
        new Gemm.Left(Gemm.multiples(groups, depth), sweep.corners(), offsets, sweep.run(depth));
    Gemm.Right right = new Gemm.Right(groups, columns, offsets.length, count, columns, 1);
    int[] shape = Shapes.concat(sweep.positions, count);
    Gemm.Plan products =
        new Gemm.Plan(left, right, Gemm.multiples(groups, 1), columns, count, shape);
    return new Plan(sweep, products, Winograd.of(sweep, filters));
  }
}
