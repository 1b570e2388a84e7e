package dev.jgraph.engine.plan;

import dev.jgraph.engine.codegen.Expression;
import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.codegen.TensorOps;
import dev.jgraph.engine.codegen.Type;
import dev.jgraph.engine.codegen.Value;
import dev.jgraph.engine.core.Shapes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds the body of one nest, by composing the values and indices of the terms that it inlines.
 */
final class NestBuilder {
  /** Where a nest reads or writes: {@code start} plus a stride for each of its counters. */
  record Access(Buffer buffer, int start, int[] strides) {}

  final int[] space;
  final Expression body = new Expression();
  final List<Access> accesses = new ArrayList<>();
  final List<Integer> arguments = new ArrayList<>();

  /** The buffers that it reads or writes at computed positions. */
  final List<Buffer> gatheredFrom = new ArrayList<>();

  /** The nodes whose work it does, some more than once. */
  final List<Object> origins = new ArrayList<>();

  /** By place, the values of terms that have one element, which need not be composed twice. */
  final Map<Integer, Value> scalars = new HashMap<>();

  /** Empty, or for a scatter the one value that is added to the position of its result. */
  Value[] targetOffset = {};

  /** By the place of their terms. */
  private final Buffer[] stored;

  private final int[] noStrides;
  private Object lastOrigin;

  NestBuilder(int[] space, Buffer[] stored) {
    this.space = space;
    this.stored = stored;
    noStrides = new int[space.length];
  }

  /** Adds the access that a result is written to, at that index of a tensor of that shape. */
  void addTarget(Buffer buffer, int[] shape, Index[] index) {
    Index position = position(shape, index);
    accesses.add(new Access(buffer, position.constant(), position.strides()));
  }

  /** Adds the target of a scatter, whose space is the rows and columns of its updates. */
  void addScatteredTarget(Buffer buffer, Term indices) {
    accesses.add(new Access(buffer, 0, new int[] {0, 1}));
    gatheredFrom.add(buffer);
    Value row = element(indices, new Index[] {Index.counters(2)[0]}).convert(Type.INT);
    targetOffset = new Value[] {row.times(argument(space[1]))};
  }

  /** The term's element at an index, loaded if the term is stored and else computed. */
  Value element(Term term, Index[] index) {
    Value value = term.size == 1 ? scalars.get(term.place) : null;
    if (value == null) {
      Buffer buffer = stored[term.place];
      value = buffer != null ? load(term, buffer, index) : compute(term, index);
      if (term.size == 1) {
        scalars.put(term.place, value);
      }
    }
    return value;
  }

  Value compute(Term term, Index[] index) {
    Value value;
    if (term instanceof Term.Elementwise elementwise) {
      value = elementwise(elementwise, index);
    } else if (term instanceof Term.Gather gather) {
      value = gathered(gather, index);
    } else {
      Term.View view = term instanceof Term.Reshape reshape ? reshape.asView : (Term.View) term;
      value = element(view.operands[0], viewed(view, index));
    }
    if (term.origin != lastOrigin) {
      origins.add(lastOrigin = term.origin);
    }
    return value;
  }

  private Value elementwise(Term.Elementwise term, Index[] index) {
    Value[] values = new Value[term.operands.length];
    for (int k = 0; k < values.length; k++) {
      boolean repeats = k > 0 && term.operands[k] == term.operands[k - 1];
      values[k] = repeats ? values[k - 1] : element(term.operands[k], index);
    }
    return term.op == Op.CONVERT
        ? TensorOps.cast(values[0], term.operandType(), term.dtype)
        : TensorOps.apply(term.op, term.operandType(), values);
  }

  private Index[] viewed(Term.View view, Index[] index) {
    Index[] source = new Index[view.corner.length];
    for (int axis = 0; axis < source.length; axis++) {
      source[axis] = new Index(view.corner[axis], noStrides, null);
    }
    for (int k = 0; k < index.length; k++) {
      if (view.axes[k] >= 0 && view.shape[k] > 1) {
        source[view.axes[k]] = sum(source[view.axes[k]], index[k], view.steps[k]);
      }
    }
    return source;
  }

  private Value gathered(Term.Gather gather, Index[] index) {
    Term x = gather.operands[0], indices = gather.operands[1];
    int axis = gather.axis, picks = indices.rank() - gather.batchAxes;
    Index[] ofIndices = Arrays.copyOf(index, indices.rank()),
        ofSource = Arrays.copyOf(index, x.rank());
    System.arraycopy(index, axis, ofIndices, gather.batchAxes, picks);
    Value picked = element(indices, ofIndices).convert(Type.INT);
    ofSource[axis] = new Index(0, noStrides, picked);
    System.arraycopy(index, axis + picks, ofSource, axis + 1, x.rank() - axis - 1);
    return element(x, ofSource);
  }

  /** a + b * factor. The factor is passed as an argument, since it follows from sizes. */
  private Index sum(Index a, Index b, int factor) {
    int[] strides = a.strides().clone();
    for (int k = 0; k < strides.length; k++) {
      strides[k] += b.strides()[k] * factor;
    }
    Value offset = a.offset();
    if (b.offset() != null) {
      Value scaled = b.offset().times(argument(factor));
      offset = offset == null ? scaled : offset.plus(scaled);
    }
    return new Index(a.constant() + b.constant() * factor, strides, offset);
  }

  private Value argument(int number) {
    if (!arguments.contains(number)) {
      arguments.add(number);
    }
    return body.argument(arguments.indexOf(number));
  }

  /** The position in a row-major array. */
  private Index position(int[] shape, Index[] index) {
    Index position = new Index(0, noStrides, null);
    int[] strides = Shapes.strides(shape);
    for (int axis = 0; axis < shape.length; axis++) {
      position = shape[axis] == 1 ? position : sum(position, index[axis], strides[axis]);
    }
    return position;
  }

  private Value load(Term term, Buffer buffer, Index[] index) {
    Index position = position(term.shape, index);
    int number = 0;
    while (number < accesses.size() && !isAt(accesses.get(number), buffer, position)) {
      number++;
    }
    if (number == accesses.size()) {
      accesses.add(new Access(buffer, position.constant(), position.strides()));
    }
    if (position.offset() != null) {
      gatheredFrom.add(buffer);
    }
    return TensorOps.loaded(body.load(Type.of(term.dtype), number, position.offset()), term.dtype);
  }

  private static boolean isAt(Access access, Buffer buffer, Index position) {
    return access.buffer == buffer
        && access.start == position.constant()
        && Arrays.equals(access.strides, position.strides());
  }
}
