package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Unproven.require;

import dev.jgraph.engine.batching.Fact.Tensor;
import java.util.ArrayList;
import java.util.List;

/** Follows the arithmetic that models do on shapes. A boolean is 0 or 1. */
final class IntegerRules {
  private IntegerRules() {}

  /**
   * The result of an element-wise primitive, or null if its operands' elements are not followed.
   */
  static Tensor apply(String primitive, Operands in) {
    List<Tensor> tensors = new ArrayList<>();
    for (int k = 0; k < in.facts().size(); k++) {
      if (in.tensor(k).elements() == null) {
        return null;
      }
      tensors.add(in.tensor(k));
    }
    List<Size> shape = Rules.broadcast(tensors).shape(), elements = new ArrayList<>();
    long count = Size.product(shape).constant();
    if (tensors.stream().anyMatch(x -> x.elements().size() != 1 && x.elements().size() != count)) {
      return null;
    }
    for (int k = 0; k < count; k++) {
      int at = k;
      elements.add(
          element(
              primitive,
              tensors.stream().map(x -> x.elements().get(at % x.elements().size())).toList()));
    }
    return new Tensor(shape, elements);
  }

  private static Size element(String primitive, List<Size> operands) {
    Size a = operands.get(0), b = operands.get(operands.size() - 1);
    Size known =
        switch (primitive) {
          case "cast" -> a;
          case "multiply" -> a.times(b);
          case "divide" -> a.over(b);
          case "add" -> a.is(0) ? b : b.is(0) ? a : null;
          case "subtract" -> b.is(0) ? a : null;
          case "select" -> select(a, operands.get(1), b);
          case "equal" -> equal(a, b);
          case "less" -> isBelow(a, b) ? Size.ONE : isAtMost(b, a) ? Size.of(0) : null;
          case "less_equal" -> isAtMost(a, b) ? Size.ONE : isBelow(b, a) ? Size.of(0) : null;
          case "maximum" -> isAtMost(a, b) ? b : isAtMost(b, a) ? a : null;
          case "minimum" -> isAtMost(a, b) ? a : isAtMost(b, a) ? b : null;
          default -> null;
        };
    require(known != null || operands.stream().noneMatch(Size::hasRows));
    return known != null ? known : Size.ANY;
  }

  private static Size select(Size condition, Size a, Size b) {
    if (condition.isConstant() || a.isSurely(b)) {
      return condition.is(0) ? b : a;
    }
    return b.isOneSymbol() && condition.equals(b.zeroTest()) && !a.hasRows()
        ? b.unlessZero()
        : null;
  }

  private static Size equal(Size a, Size b) {
    if (a.isOneSymbol() && b.is(0)) {
      return a.zeroTest();
    }
    return isBelow(a, b) || isBelow(b, a) ? Size.of(0) : a.isSurely(b) ? Size.ONE : null;
  }

  private static boolean isAtMost(Size a, Size b) {
    return a.isSurely(b) || a.isConstant() && a.factor() <= least(b);
  }

  private static boolean isBelow(Size a, Size b) {
    return a.isConstant() && a.factor() < least(b);
  }

  /** A batch has at least one row, and a size with a name is not negative. */
  private static long least(Size size) {
    if (size.isConstant()) {
      return size.factor();
    }
    if (size.isNameless() || size.factor() < 0) {
      return Long.MIN_VALUE;
    }
    return size.symbols().equals(Size.ROWS.symbols()) ? size.factor() : 0;
  }
}
