package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Operands.within;
import static dev.jgraph.engine.batching.Unproven.require;

import dev.jgraph.engine.batching.Fact.Blocks;
import dev.jgraph.engine.batching.Fact.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** The rules of the primitives that only move elements. */
final class ShapingRules {
  private ShapingRules() {}

  /** A tensor that is computed along an axis other than that of the rows. */
  static Tensor resized(Tensor x, int axis, Size size) {
    require(axis != x.rowAxis() && axis >= 0);
    List<Size> shape = new ArrayList<>(x.sizes());
    shape.set(axis, size);
    return Tensor.of(shape);
  }

  /** The same elements in the same order. */
  private static Tensor view(Tensor x, List<Size> shape) {
    return new Tensor(Tensor.of(shape).shape(), x.elements());
  }

  /** The operand's axis of rows holds so many {@link Blocks}. */
  static Fact reshape(Operands in, Size blocks) {
    Tensor x = in.tensor(0);
    List<Size> shape = new ArrayList<>(in.integers(1));
    int open = shape.indexOf(Size.of(-1));
    if (open >= 0) {
      shape.set(open, Size.ONE);
      shape.set(open, openSize(Size.product(x.sizes()), shape));
    }
    Tensor result = view(x, shape);
    int from = x.rowAxis(), to = result.rowAxis();
    require(from < 0 == to < 0);
    if (from < 0 || blocks.is(1) && sizeFromRows(x).isSurely(sizeFromRows(result))) {
      return result;
    }
    // In memory, the elements go through the batch a certain number of times, which cannot change.
    // Those times that the new leading axes do not account for are blocks of the axis of rows.
    Size passes = Size.product(x.shape().subList(0, from)).times(blocks);
    Size left = passes.over(Size.product(shape.subList(0, to)));
    require(!left.isNameless() && shape.get(to).over(left).hasRows());
    return left.is(1) ? result : new Blocks(result, left);
  }

  /** What -1 stands for. If there are no elements, the other sizes need not divide their count. */
  private static Size openSize(Size count, List<Size> others) {
    List<Size> usual = others.stream().map(size -> size.whereNonZero(count)).toList();
    Size open = count.over(Size.product(usual));
    return usual.equals(others) ? open : open.widened();
  }

  /** How many elements one pass through the batch has. */
  private static Size sizeFromRows(Tensor x) {
    return Size.product(x.shape().subList(x.rowAxis(), x.rank()));
  }

  static Tensor expandDims(Operands in) {
    List<Size> shape = new ArrayList<>(in.tensor(0).sizes());
    shape.add(in.axis(1, shape.size() + 1), Size.ONE);
    return view(in.tensor(0), shape);
  }

  static Tensor squeeze(Operands in) {
    Tensor x = in.tensor(0);
    List<Integer> axes =
        Arrays.stream(in.attributes().longs("axes")).mapToObj(k -> within(k, x.rank())).toList();
    require(!axes.contains(x.rowAxis()));
    require(!axes.isEmpty() || x.sizes().stream().allMatch(Size::isConstant));
    return view(
        x,
        IntStream.range(0, x.rank())
            .filter(k -> axes.isEmpty() ? !x.shape().get(k).is(1) : !axes.contains(k))
            .mapToObj(x.shape()::get)
            .toList());
  }

  static Tensor broadcastTo(Operands in) {
    Tensor target = Tensor.of(in.integers(1));
    require(Rules.broadcast(List.of(in.data(0), target)).rowAxis() == target.rowAxis());
    return target;
  }

  static Tensor transpose(Operands in) {
    Tensor x = in.data(0);
    return Tensor.of(in.axes(1, x.rank()).stream().map(x.shape()::get).toList());
  }

  static Tensor concat(Operands in) {
    Tensor first = in.tensor(1);
    int axis = in.axis(0, first.rank());
    if (first.elements() == null
        && in.facts().stream().allMatch(fact -> !(fact instanceof Tensor x && x.countsRows()))) {
      require(in.dataFrom(1).stream().allMatch(part -> part.rowAxis() == first.rowAxis()));
      return resized(first, axis, Size.ANY);
    }
    List<Size> elements = new ArrayList<>();
    long outer = Size.product(first.shape().subList(0, axis)).constant(), length = 0;
    for (int k = 1; k < in.facts().size(); k++) {
      require(in.tensor(k).rank() == first.rank());
      length += in.tensor(k).shape().get(axis).constant();
    }
    for (int line = 0; line < outer; line++) {
      for (int k = 1; k < in.facts().size(); k++) {
        int width = (int) (in.integers(k).size() / outer);
        elements.addAll(in.integers(k).subList(line * width, (line + 1) * width));
      }
    }
    require(elements.size() <= Operands.MOST_ELEMENTS);
    return new Tensor(resized(first, axis, Size.of(length)).shape(), elements);
  }

  static List<Fact> split(Operands in, int count) {
    in.requireSharedFrom(1);
    Tensor x = in.tensor(0);
    if (x.elements() == null || x.rank() != 1) {
      return Collections.nCopies(count, resized(in.data(0), in.axis(1, x.rank()), Size.ANY));
    }
    List<Fact> parts = new ArrayList<>();
    int start = 0;
    for (Size size : in.integers(2)) {
      require(size.constant() >= 0 && size.constant() <= x.elements().size() - start);
      parts.add(Tensor.vector(x.elements().subList(start, start += (int) size.constant())));
    }
    require(parts.size() == count);
    return parts;
  }

  static Tensor pad(Operands in) {
    in.requireSharedFrom(1);
    Tensor x = in.data(0);
    List<Size> paddings = in.integers(1);
    require(paddings.size() == 2 * x.rank());
    for (int k = 0; k < paddings.size(); k++) {
      x = paddings.get(k).is(0) ? x : resized(x, k / 2, Size.ANY);
    }
    return Tensor.of(x.shape());
  }

  static Tensor slice(Operands in) {
    Tensor x = in.tensor(0);
    List<Size> begin = in.integers(1), end = in.integers(2), strides = in.integers(3);
    long[] masks = in.attributes().longs("masks");
    int count = begin.size();
    require(masks.length == 5 && end.size() == count && strides.size() == count);
    long used = (1L << count) - 1, ellipsis = masks[2] & used, newAxis = masks[3] & used;
    int spare = x.rank() - count + Long.bitCount(ellipsis | newAxis), axis = 0;
    require(spare >= 0 && Long.bitCount(ellipsis) <= 1);
    List<Size> shape = new ArrayList<>(), elements = x.rank() == 1 ? x.elements() : null;
    for (int k = 0; k < count; k++) {
      if (has(ellipsis, k)) {
        shape.addAll(x.shape().subList(axis, axis += spare));
      } else if (has(newAxis, k)) {
        shape.add(Size.ONE);
      } else if (has(masks[4], k)) {
        require(axis++ != x.rowAxis() && !begin.get(k).hasRows());
        if (elements != null) {
          elements = List.of(elements.get(within(begin.get(k).constant(), elements.size())));
        }
      } else {
        Size size = x.shape().get(axis++), step = strides.get(k);
        Size start = has(masks[0], k) ? Size.of(0) : begin.get(k);
        Size stop = has(masks[1], k) ? size : end.get(k);
        boolean isToEnd =
            stop.isSurely(size) || stop.isConstant() && stop.factor() >= Integer.MAX_VALUE;
        if (step.is(1) && start.is(0) && isToEnd) {
          shape.add(size);
        } else if (elements != null && step.is(1)) {
          int from = clamped(start, elements.size());
          elements = elements.subList(from, Math.max(from, clamped(stop, elements.size())));
          shape.add(Size.of(elements.size()));
        } else if (elements != null && step.is(-1) && has(masks[1], k) && start.isConstant()) {
          boolean isFromLast =
              has(masks[0], k) || start.is(-1) || start.factor() >= elements.size();
          int taken =
              isFromLast ? elements.size() : clamped(Size.of(start.factor() + 1), elements.size());
          elements = new ArrayList<>(elements.subList(0, taken));
          Collections.reverse(elements);
          shape.add(Size.of(taken));
        } else {
          require(!size.hasRows() && !start.hasRows() && !stop.hasRows() && !step.hasRows());
          elements = null;
          shape.add(Size.ANY);
        }
      }
    }
    shape.addAll(x.shape().subList(axis, x.rank()));
    require(elements != null || !x.countsRows());
    return new Tensor(shape, elements);
  }

  private static boolean has(long mask, int bit) {
    return (mask >> bit & 1) != 0;
  }

  private static int clamped(Size bound, int length) {
    long index = bound.constant();
    return (int) (index < 0 ? Math.max(index + length, 0) : Math.min(index, length));
  }

  static Tensor gather(Operands in) {
    Tensor x = in.tensor(0), indices = in.data(1);
    int axis = in.axis(2, x.rank());
    if (x.countsRows()) {
      require(x.rank() == 1);
      List<Integer> picks = in.axes(1, x.elements().size());
      return new Tensor(indices.shape(), picks.stream().map(x.elements()::get).toList());
    }
    long batch = in.attributes().integer("batch_dims");
    batch += batch < 0 ? indices.rank() : 0;
    require(axis != x.rowAxis() && 0 <= batch && batch <= Math.min(axis, indices.rank()));
    for (int k = 0; k < batch; k++) {
      require(k == x.rowAxis() == (k == indices.rowAxis()));
    }
    List<Size> shape = new ArrayList<>(x.shape());
    shape.remove(axis);
    shape.addAll(axis, indices.sizes().subList((int) batch, indices.rank()));
    return Tensor.of(shape);
  }
}
