package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Unproven.require;

import dev.jgraph.engine.batching.Fact.Blocks;
import dev.jgraph.engine.batching.Fact.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * What each primitive does with the rows. One that has no rule counts as mixing them, which is
 * always safe.
 */
final class Rules {
  private static final Set<String> ELEMENTWISE =
      Set.of(
          """
          negate absolute floor ceil rint sqrt exp expm1 log log1p sin cos tanh sigmoid erf erfc
          bit_not add subtract multiply divide remainder power atan2 maximum minimum bit_and bit_or
          bit_xor shift_left shift_right equal less less_equal select log_gamma normal_quantile
          cast real imag complex fingerprint string_length change_case format_number parse_number
          """
              .split("\\s+"));

  private Rules() {}

  static boolean isElementwise(String primitive) {
    return ELEMENTWISE.contains(primitive);
  }

  /** What holds of each of the results. */
  static Fact apply(String primitive, Operands in) {
    if (!in.facts().isEmpty() && in.get(0) instanceof Blocks blocks) {
      return onBlocks(primitive, blocks, in);
    }
    if (isElementwise(primitive)) {
      Tensor integers = IntegerRules.apply(primitive, in);
      return integers != null ? integers : broadcast(in.dataFrom(0));
    }
    return switch (primitive) {
      case "shape" -> Tensor.vector(in.tensor(0).sizes());
      case "expect_shape" -> in.get(0);
      case "reshape" -> ShapingRules.reshape(in, Size.ONE);
      case "expand_dims" -> ShapingRules.expandDims(in);
      case "squeeze" -> ShapingRules.squeeze(in);
      case "broadcast_to" -> ShapingRules.broadcastTo(in);
      case "transpose" -> ShapingRules.transpose(in);
      case "concat" -> ShapingRules.concat(in);
      case "pad" -> ShapingRules.pad(in);
      case "strided_slice" -> ShapingRules.slice(in);
      case "gather" -> ShapingRules.gather(in);
      case "iota" -> iota(in);
      case "reduce" -> reduce(in, in.attributes().flag("keep"));
      case "arg_extreme" -> reduce(in, false);
      case "accumulate" -> accumulate(in);
      case "softmax", "argsort" -> along(in.data(0), in.data(0).rank() - 1);
      case "fourier" -> ShapingRules.resized(in.data(0), in.data(0).rank() - 1, Size.ANY);
      case "qr", "svd", "eigh" -> decomposition(in.data(0));
      case "matmul" ->
          product(in, in.attributes().flag("transpose_a"), in.attributes().flag("transpose_b"));
      case "integer_matmul" -> product(in, false, false);
      case "quantized_matmul" -> {
        in.requireSharedFrom(1);
        require(in.facts().size() > 2);
        yield apply("matmul", new Operands(in.facts().subList(0, 2), in.attributes()));
      }
      case "tree_ensemble" -> treeEnsemble(in);
      case "convolve", "quantized_convolve", "convolve_depthwise", "pool" ->
          windows(in, in.data(0).rank());
      case "patches" -> windows(in, in.data(0).rank() + 1);
      case "overlap_add" -> overlapAdd(in);
      case "find_keys" -> lookUp(in);
      case "split_csv" -> splitCsv(in);
      case "search_sorted" -> searchSorted(in);
      case "regex_replace" -> {
        in.requireSharedFrom(1);
        yield Tensor.of(in.data(0).sizes());
      }
      default -> ListRules.apply(primitive, in);
    };
  }

  /** Of the rules, only that of reshape depends on the order along the axis of rows. */
  private static Fact onBlocks(String primitive, Blocks blocks, Operands in) {
    List<Fact> facts = new ArrayList<>(in.facts());
    facts.set(0, blocks.tensor());
    Operands plain = new Operands(facts, in.attributes());
    if (primitive.equals("reshape")) {
      return ShapingRules.reshape(plain, blocks.count());
    }
    require(facts.stream().skip(1).allMatch(fact -> fact instanceof Tensor x && x.rowAxis() < 0));
    if (apply(primitive, plain) instanceof Tensor result) {
      return result.rowAxis() < 0 ? result : new Blocks(result, blocks.count());
    }
    throw new Unproven();
  }

  static Tensor broadcast(List<Tensor> tensors) {
    int rank = tensors.stream().mapToInt(Tensor::rank).max().orElse(0);
    List<Size> shape = new ArrayList<>(Collections.nCopies(rank, Size.ONE));
    for (Tensor tensor : tensors) {
      for (int axis = rank - tensor.rank(), k = 0; axis < rank; axis++, k++) {
        Size a = shape.get(axis), b = tensor.shape().get(k);
        if (a.is(1) || b.is(1)) {
          shape.set(axis, a.is(1) ? b : a);
        } else {
          Size either = a.join(b);
          shape.set(axis, a.isConstant() ? a : b.isConstant() ? b : either);
        }
      }
    }
    return Tensor.of(shape);
  }

  private static Tensor iota(Operands in) {
    in.requireSharedFrom(0);
    return Tensor.of(in.integers(0));
  }

  private static Tensor along(Tensor x, int axis) {
    require(axis != x.rowAxis());
    return Tensor.of(x.sizes());
  }

  private static Tensor accumulate(Operands in) {
    Tensor x = in.tensor(0);
    int axis = in.axis(1, x.rank());
    boolean multiplies = "multiply".equals(in.attributes().values().get("combine"));
    if (x.elements() == null || x.rank() != 1 || !multiplies) {
      return along(in.data(0), axis);
    }
    return Tensor.vector(
        IntStream.rangeClosed(1, x.elements().size())
            .mapToObj(count -> Size.product(x.elements().subList(0, count)))
            .toList());
  }

  private static Tensor reduce(Operands in, boolean keepsAxes) {
    Tensor x = in.tensor(0);
    List<Integer> axes = in.axes(1, x.rank());
    if (x.elements() != null && x.rank() == 1 && axes.size() == 1) {
      if ("multiply".equals(in.attributes().values().get("combine"))) {
        List<Size> shape = keepsAxes ? List.of(Size.ONE) : List.of();
        return new Tensor(shape, List.of(Size.product(x.elements())));
      }
    }
    require(!x.countsRows() && !axes.contains(x.rowAxis()));
    List<Size> shape = new ArrayList<>();
    for (int axis = 0; axis < x.rank(); axis++) {
      if (keepsAxes || !axes.contains(axis)) {
        shape.add(axes.contains(axis) ? Size.ONE : x.shape().get(axis));
      }
    }
    return Tensor.of(shape);
  }

  /** A product is a broadcast, once the axes that it sums over count as being of size 1. */
  private static Tensor product(Operands in, boolean transposesA, boolean transposesB) {
    List<Tensor> parts = new ArrayList<>(in.dataFrom(2));
    for (int side = 0; side < 2; side++) {
      List<Size> shape = new ArrayList<>(in.data(side).sizes());
      int rank = shape.size();
      require(rank >= 2);
      if (side == 0 ? transposesA : transposesB) {
        Collections.swap(shape, rank - 2, rank - 1);
      }
      parts.add(ShapingRules.resized(Tensor.of(shape), rank - 1 - side, Size.ONE));
    }
    return broadcast(parts);
  }

  /** Each result has a matrix for each of the operand's. */
  private static Tensor decomposition(Tensor x) {
    Tensor anyRows = ShapingRules.resized(x, x.rank() - 2, Size.ANY);
    return ShapingRules.resized(anyRows, x.rank() - 1, Size.ANY);
  }

  private static Tensor treeEnsemble(Operands in) {
    in.requireSharedFrom(1);
    require(in.data(0).rank() == 2);
    return ShapingRules.resized(in.data(0), 1, Size.of(in.attributes().integer("columns")));
  }

  private static Tensor windows(Operands in, int rank) {
    in.requireSharedFrom(1);
    require(in.data(0).rowAxis() == 0);
    List<Size> shape = new ArrayList<>(Collections.nCopies(rank, Size.ANY));
    shape.set(0, in.data(0).shape().get(0));
    return Tensor.of(shape);
  }

  private static Tensor overlapAdd(Operands in) {
    in.requireSharedFrom(2);
    Tensor result = Tensor.of(in.integers(1));
    require(in.data(0).rowAxis() == 0 && result.rowAxis() == 0);
    return result;
  }

  private static Tensor lookUp(Operands in) {
    require(in.get(0).isShared());
    return Tensor.of(in.data(1).sizes());
  }

  private static Tensor splitCsv(Operands in) {
    List<Size> shape = new ArrayList<>(in.data(0).sizes());
    shape.add(Size.of(in.attributes().integer("count")));
    return Tensor.of(shape);
  }

  private static Tensor searchSorted(Operands in) {
    Tensor sorted = in.data(0), values = in.data(1);
    require(
        sorted.rowAxis() == values.rowAxis() && sorted.rowAxis() < sorted.rank() - 1
            || sorted.isShared() && values.rowAxis() == values.rank() - 1);
    return Tensor.of(values.sizes());
  }
}
