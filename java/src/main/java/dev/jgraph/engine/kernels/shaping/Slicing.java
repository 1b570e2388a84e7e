package dev.jgraph.engine.kernels.shaping;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.OperandTerms;
import dev.jgraph.engine.plan.Requirement;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.Arrays;

/** A strided slice, whose operands are the tensor, begin, end and strides. */
public final class Slicing implements Fusible {
  /** The masks of x[t], which loops take on every trip. */
  private static final long[] FIRST_INDEX = {0, 0, 0, 0, 1};

  private static final int[] ONE_ITEM = {1};

  private final long[] masks;

  Slicing(Attributes attributes) {
    masks = attributes.longs("masks");
  }

  public SliceView view(Call call) {
    return SliceView.of(
        call.tensor(0).shape, call.tensor(1), call.tensor(2), call.tensor(3), masks);
  }

  @Override
  public Term lower(OperandTerms operands) {
    Term x = operands.term(0);
    NdArray begin = operands.known(1), end = operands.known(2), strides = operands.known(3);
    if (begin != null && end != null && strides != null) {
      SliceView view = SliceView.of(x.shape, begin, end, strides, masks);
      return Terms.view(x, view.shape(), view.corner(), view.axes(), view.steps());
    }
    boolean picksRow = Arrays.equals(masks, FIRST_INDEX) && x.rank() > 0 && strides != null;
    for (int k = 1; k <= 3; k++) {
      picksRow &= Arrays.equals(operands.term(k).shape, ONE_ITEM);
    }
    return picksRow && strides.item() > 0 ? row(operands, x) : null;
  }

  /** A negative index counts from the end. */
  private static Term row(OperandTerms operands, Term x) {
    int rows = x.shape[0];
    Term given = operands.checked(operands.term(1), Requirement.index(-rows, rows));
    Term index = Terms.cast(Terms.reshape(given, Shapes.SCALAR), DType.INT32);
    Term isNegative = Terms.apply(Op.LESS, index, Terms.number(DType.INT32, 0));
    Term fromEnd = Terms.apply(Op.ADD, index, Terms.number(DType.INT32, rows));
    return Terms.gather(x, Terms.apply(Op.SELECT, isNegative, fromEnd, index), 0, 0);
  }

  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0);
    SliceView view = view(call);
    return Strided.read(x, view.start(), view.strides(), call.result(0, x.dtype, view.shape()));
  }
}
