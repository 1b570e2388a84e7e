package dev.jgraph.engine.kernels.shaping;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.Arrays;
import java.util.function.BiFunction;

/**
 * A primitive that gives its first operand in another shape, which its second may decide.
 *
 * @param rule the new shape, from the old one and any second operand
 */
record Reshaping(BiFunction<int[], NdArray, int[]> rule) implements Fusible {
  @Override
  public Kind kind() {
    return Kind.VIEW;
  }

  @Override
  public Term lower(OperandTerms operands) {
    Term x = operands.term(0);
    NdArray second = operands.count() > 1 ? operands.known(1) : null;
    return second == null && operands.count() > 1
        ? null
        : Terms.reshape(x, rule.apply(x.shape, second));
  }

  @Override
  public Object run(Call call) {
    if (!(call.value(0) instanceof NdArray x)) {
      // A list or a cell has no shape to change or to check.
      return call.value(0);
    }
    int[] shape = rule.apply(x.shape, call.count() > 1 ? call.tensor(1) : null);
    return shape == x.shape ? x : x.reshaped(shape);
  }

  static int[] reshaped(int[] shape, NdArray wanted) {
    int[] sizes = ShapingKernels.sizes(wanted);
    int missing = -1;
    long given = 1;
    boolean hasZero = false;
    for (int k = 0; k < sizes.length; k++) {
      if (sizes[k] < -1 || (sizes[k] == -1 && missing >= 0)) {
        throw invalid("Cannot reshape a tensor of shape %s to %s.", shape, Arrays.toString(sizes));
      }
      missing = sizes[k] == -1 ? k : missing;
      hasZero |= sizes[k] == 0;
      given = Math.min(given * Math.max(sizes[k], 1), Integer.MAX_VALUE);
    }
    if (missing >= 0) {
      // With a zero among the sizes, the other sizes decide the missing one.
      int total =
          Shapes.size(hasZero ? Arrays.stream(shape).filter(size -> size > 0).toArray() : shape);
      if (!hasZero && total % given != 0) {
        throw invalid("Cannot reshape a tensor of shape %s to %s.", shape, Arrays.toString(sizes));
      }
      sizes[missing] = (int) (total / given);
    }
    return sizes;
  }

  static int[] expanded(int[] shape, NdArray position) {
    int axis = Shapes.axis(position.item(), shape.length + 1);
    return axis == shape.length
        ? Shapes.concat(shape, 1)
        : Shapes.replace(shape, axis, 1, shape[axis]);
  }

  static int[] squeezed(int[] shape, int[] axes) {
    int[] marked = shape.clone();
    for (int position : axes) {
      int axis = Shapes.axis(position, shape.length);
      if (shape[axis] != 1) {
        throw invalid(
            "Cannot squeeze axes %s of shape %s: their size must be 1.",
            Arrays.toString(axes), shape);
      }
      marked[axis] = -1;
    }
    int dropped = axes.length == 0 ? 1 : -1;
    int rank = 0;
    for (int size : marked) {
      if (size != dropped) {
        marked[rank++] = size;
      }
    }
    return Arrays.copyOf(marked, rank);
  }

  static int[] expected(int[] shape, NdArray sizes, String what) {
    int[] pattern = sizes.toSizes();
    for (int size : pattern) {
      if (size < -1) {
        throw invalid("A size must be -1 for any, or else not negative, but is %s.", size);
      }
    }
    return ShapingKernels.expectShape(shape, pattern, what);
  }
}
