package dev.jgraph.engine.codegen;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The scalars that one trip of a loop computes, each after its operands and each only once. */
public final class Expression {
  final List<Value> values = new ArrayList<>();
  private final Map<Value, Value> existing = new HashMap<>();
  private int size;

  Value add(Op op, Type type, long immediate, Value... operands) {
    Value value = new Value(this, values.size(), op, type, immediate, operands);
    Value earlier = existing.putIfAbsent(value, value);
    if (earlier != null) {
      return earlier;
    }
    values.add(value);
    size += op.isFunction() ? 2 * op.cost : 1;
    return value;
  }

  /** About how many values it has once its functions are expanded. */
  public int size() {
    return size;
  }

  public Value integer(Type type, long number) {
    return type.isFloating() ? number(type, number) : add(Op.CONSTANT, type, number);
  }

  public Value number(Type type, double number) {
    long bits =
        switch (type) {
          case FLOAT -> Float.floatToRawIntBits((float) number);
          case DOUBLE -> Double.doubleToRawLongBits(number);
          default -> (long) number;
        };
    return add(Op.CONSTANT, type, bits);
  }

  public Value argument(int number) {
    return add(Op.ARGUMENT, Type.INT, number);
  }

  /** The element of an access, or the one that lies {@code offset} further, unless that is null. */
  public Value load(Type type, int access, Value offset) {
    return offset == null ? add(Op.LOAD, type, access) : add(Op.LOAD, type, access, offset);
  }

  public void exitUnless(Value condition) {
    add(Op.EXIT_UNLESS, Type.BOOL, 0, condition);
  }
}
