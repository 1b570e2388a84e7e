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
    if (plan.shortcut == null
        || filters.data != null
        || x.dtype != filters.dtype
        || plan.shortcut.packed(filters).length == 0) {
      return Gemm.multiply(call, plan.products, padded, finish);
    }
    boolean[] areSpoiled = plan.shortcut.unsuitedSquares(padded);
    if (areSpoiled == null) {
      return Gemm.multiply(call, plan.products, padded, finish);
    }
    NdArray result = plan.shortcut.convolve(call, padded, finish, areSpoiled);
    int[] positions = plan.shortcut.positions(areSpoiled);
    if (positions.length > 0) {
      NdArray direct = Gemm.multiply(call, only(plan.products, positions), padded, finish);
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
      rows[k] = all.rows()[positions[k]];
    }
    Gemm.Left some =
        new Gemm.Left(
            rows,
            all.segments(),
            all.length(),
            rows.length,
            all.firstRows(),
            all.matrices(),
            all.step(),
            all.stride());
    return new Gemm.Plan(some, whole.right(), new int[] {rows.length, all.stride()});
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
    int[] taps = sweep.taps(), corners = sweep.corners(), matrices = new int[groups];
    // Taps that lie side by side in memory make one longer segment.
    int joined = groups == 1 && geometry.dilations()[rank - 3] == 1 ? filters[rank - 3] : 1;
    int[][] segments = new int[groups][taps.length / joined];
    for (int group = 0; group < groups; group++) {
      matrices[group] = group;
      for (int k = 0; k < segments[group].length; k++) {
        segments[group][k] = taps[k * joined] + group * depth;
      }
    }
    Gemm.Left left =
        new Gemm.Left(
            corners,
            segments,
            joined * depth,
            corners.length,
            new int[groups],
            matrices,
            columns,
            count);
    Gemm.Right right =
        new Gemm.Right(groups, columns, taps.length * depth, count, columns, 1, columns);
    Gemm.Plan products = new Gemm.Plan(left, right, Shapes.concat(sweep.positions, count));
    return new Plan(sweep, products, Winograd.of(sweep, filters));
  }
}
