package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.Kernels;
import dev.jgraph.engine.kernels.elementwise.Chain.Link;
import dev.jgraph.engine.kernels.elementwise.Chain.Side;
import dev.jgraph.engine.runtime.Block.Step;
import dev.jgraph.engine.simd.FloatLoops.Operation;
import dev.jgraph.engine.simd.Input;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Spells steps as the links of one chain, in which a boolean is the float 1 or 0. */
final class Links {
  private static final Map<String, Operation> COMPARISONS =
      Map.of("less", Operation.LESS, "less_equal", Operation.LESS_EQUAL, "equal", Operation.EQUAL);

  final List<Link> links = new ArrayList<>();

  /** The slots that the chain reads, which are its first values. */
  final List<Integer> operands = new ArrayList<>();

  private final Map<Integer, Side> sides = new HashMap<>();
  private final Object[] constants;

  Links(List<Step> steps, Object[] constants) {
    this.constants = constants;
    for (Step step : steps) {
      for (int k = 0; k < step.operands.length; k++) {
        if (!isNumber(step, k) && !sides.containsKey(step.operands[k])) {
          sides.put(step.operands[k], Side.of(operands.size()));
          operands.add(step.operands[k]);
        }
      }
      sides.put(step.results[0], null);
    }
  }

  /** Whether the step can be a link. Steps on booleans alone are worth it only within a chain. */
  static boolean spells(Step step, List<Header.Value> values, Object[] constants, boolean goesOn) {
    if (step.results.length != 1) {
      return false;
    }
    StringBuilder types = new StringBuilder();
    for (int slot : step.operands) {
      types.append(letter(values.get(slot).dtype));
    }
    String signature =
        types.append('>').append(letter(values.get(step.results[0]).dtype)).toString();
    Operation operation = Kernels.operation(step.primitive);
    return switch (step.primitive) {
      case "less", "less_equal", "equal" -> signature.equals("ff>b");
      case "select" -> signature.equals("bff>f");
      case "bit_and", "bit_or" -> goesOn && signature.equals("bb>b");
      case "bit_not" -> goesOn && signature.equals("b>b");
      case "cast" -> goesOn && signature.equals("b>f");
      case "power" -> signature.equals("ff>f") && isSmallPower(constants[step.operands[1]]);
      default -> operation != null && signature.equals(operation.isBinary() ? "ff>f" : "f>f");
    };
  }

  private static char letter(DType dtype) {
    return dtype == DType.FLOAT32 ? 'f' : dtype == DType.BOOL ? 'b' : '?';
  }

  private static boolean isScalar(Object constant) {
    return constant instanceof NdArray x && x.rank() == 0 && x.dtype == DType.FLOAT32;
  }

  private static boolean isSmallPower(Object exponent) {
    float power = isScalar(exponent) ? ((NdArray) exponent).floats()[0] : 0;
    return power == 2 || power == 3 || power == 4;
  }

  /** Whether the operand is a plain number. A link has at most one. */
  private boolean isNumber(Step step, int k) {
    int[] in = step.operands;
    boolean hasRoom = in.length == 3 || in.length == 2 && (k == 1 || !isScalar(constants[in[1]]));
    return hasRoom && isScalar(constants[in[k]]);
  }

  private Side side(Step step, int k) {
    return k >= step.operands.length || isNumber(step, k) ? null : sides.get(step.operands[k]);
  }

  private float number(Step step, int k) {
    boolean isNumber = k < step.operands.length && isNumber(step, k);
    return isNumber ? ((NdArray) constants[step.operands[k]]).floats()[0] : 0;
  }

  /** Returns the step's value, which is that of a link of its own if it is to be a result. */
  int add(Step step, boolean isResult) {
    Link link = lastLink(step);
    Side side = isResult ? linked(link) : reduced(link);
    sides.put(step.results[0], side);
    return side.value();
  }

  private Link lastLink(Step step) {
    Side a = side(step, 0), b = side(step, 1);
    float number = number(step, a == null ? 0 : 1);
    return switch (step.primitive) {
      case "select" -> {
        Side chosen = linked(new Link(Operation.KEEP, b, a, number));
        Side other =
            linked(new Link(Operation.KEEP, side(step, 2), reduced(not(a)), number(step, 2)));
        yield new Link(Operation.ADD, chosen, other, 0);
      }
      case "bit_and" -> product(a, b);
      case "bit_or" -> new Link(Operation.MAXIMUM, a, b, 0);
      case "bit_not" -> not(a);
      case "cast" -> new Link(Operation.MULTIPLY, a, null, 1);
      case "power" -> {
        Side square = number == 2 ? a : linked(product(a, a));
        yield product(square, number == 4 ? square : a);
      }
      default ->
          new Link(
              COMPARISONS.getOrDefault(step.primitive, Kernels.operation(step.primitive)),
              a,
              b,
              number);
    };
  }

  private static Link product(Side a, Side b) {
    return new Link(Operation.MULTIPLY, a, b, 0);
  }

  private static Link not(Side flag) {
    return new Link(Operation.SUBTRACT, null, flag, 1);
  }

  private Side linked(Link link) {
    links.add(link);
    return Side.of(operands.size() + links.size() - 1);
  }

  private Side reduced(Link link) {
    Side side = absorbed(link);
    return side != null ? side : linked(link);
  }

  /** The link as a side of those that read it, if that gives the very same bits; or else null. */
  private static Side absorbed(Link link) {
    if (link.left() != null && link.right() != null) {
      return null;
    }
    Side x = link.left() == null ? link.right() : link.left();
    float number = link.number();
    if (x.factor() != 1 || Float.compare(x.term(), Input.NO_TERM) != 0) {
      boolean scales = link.operation() == Operation.MULTIPLY && isModestPowerOfTwo(number);
      return scales && x.factor() == 1 && isModest(x.term())
          ? new Side(x.value(), number, x.term() * number)
          : null;
    }
    return switch (link.operation()) {
      case ADD -> new Side(x.value(), 1, number);
      case SUBTRACT ->
          link.left() == null ? new Side(x.value(), -1, number) : new Side(x.value(), 1, -number);
      case MULTIPLY -> new Side(x.value(), number, Input.NO_TERM);
      case NEGATE -> new Side(x.value(), -1, Input.NO_TERM);
      default -> null;
    };
  }

  private static boolean isModestPowerOfTwo(float number) {
    return isModest(number) && number == Math.scalb(1f, Math.getExponent(number));
  }

  /** Far from both overflow and underflow. */
  private static boolean isModest(float number) {
    return Math.abs(Math.getExponent(number)) <= 16;
  }
}
