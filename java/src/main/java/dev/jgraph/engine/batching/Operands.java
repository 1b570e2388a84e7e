package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Unproven.require;

import dev.jgraph.engine.batching.Fact.Tensor;
import dev.jgraph.engine.kernels.Attributes;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** What a rule knows of an instruction. Asking for more than is known throws {@link Unproven}. */
record Operands(List<Fact> facts, Attributes attributes) {
  static final int MOST_ELEMENTS = 32;

  Fact get(int position) {
    require(position < facts.size());
    return facts.get(position);
  }

  Tensor tensor(int position) {
    require(get(position) instanceof Tensor);
    return (Tensor) get(position);
  }

  /** A tensor whose elements do not tell the size of the batch. */
  Tensor data(int position) {
    require(!tensor(position).countsRows());
    return tensor(position);
  }

  List<Tensor> dataFrom(int first) {
    return IntStream.range(first, facts.size()).mapToObj(this::data).toList();
  }

  void requireSharedFrom(int first) {
    require(facts.stream().skip(first).allMatch(Fact::isShared));
  }

  List<Size> integers(int position) {
    Tensor tensor = tensor(position);
    if (tensor.elements() != null) {
      return tensor.elements();
    }
    long count = Size.product(tensor.sizes()).constant();
    require(count >= 0 && count <= MOST_ELEMENTS);
    return Collections.nCopies((int) count, Size.ANY);
  }

  List<Integer> axes(int position, int rank) {
    return integers(position).stream().map(axis -> within(axis.constant(), rank)).toList();
  }

  int axis(int position, int rank) {
    List<Integer> axes = axes(position, rank);
    require(axes.size() == 1);
    return axes.get(0);
  }

  /** An index from the start, given one that may count from the end. */
  static int within(long index, int length) {
    require(-length <= index && index < length);
    return Math.floorMod(index, length);
  }
}
