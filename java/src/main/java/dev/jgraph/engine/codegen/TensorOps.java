package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.DType;

/** Gives ops the meaning that they have on a tensor's type, which may be narrow or unsigned. */
public final class TensorOps {
  private TensorOps() {}

  /** An element as it was loaded, with the sign that Java gives to every byte taken away. */
  public static Value loaded(Value raw, DType dtype) {
    return dtype == DType.UINT8 ? narrowed(raw, dtype) : raw;
  }

  /** An op on elements of that type. A select has its condition first. */
  public static Value apply(Op op, DType dtype, Value[] operands) {
    Value x = operands[0];
    if (op == Op.SELECT) {
      return x.select(operands[1], operands[2]);
    }
    if (operands.length == 1) {
      return op == Op.ABSOLUTE && dtype.isUnsigned()
          ? x
          : narrowed(
              op == Op.NOT && dtype != DType.BOOL ? x.apply(Op.XOR, -1) : x.apply(op), dtype);
    }
    Value y = operands[1];
    if (op == Op.FMA) {
      return narrowed(x.apply(op, y, operands[2]), dtype);
    }
    if (op.isShift()) {
      Value count = binary(Op.MINIMUM, dtype, y, y.number(Byte.SIZE * dtype.bytes - 1));
      y = count.apply(Op.MAXIMUM, 0);
    }
    Value result = binary(op, dtype, x, y);
    return op.isComparison() ? result : narrowed(result, dtype);
  }

  private static Value binary(Op op, DType dtype, Value x, Value y) {
    if (dtype != DType.UINT64) {
      return x.apply(op, y);
    }
    return switch (op) {
      case DIVIDE -> x.apply(Op.DIVIDE_UNSIGNED, y);
      case REMAINDER -> x.apply(Op.REMAINDER_UNSIGNED, y);
      case SHIFT_RIGHT -> x.apply(Op.SHIFT_RIGHT_UNSIGNED, y);
      case LESS, LESS_EQUAL -> flipped(x).apply(op, flipped(y));
      case MAXIMUM, MINIMUM -> flipped(flipped(x).apply(op, flipped(y)));
      default -> x.apply(op, y);
    };
  }

  /** With their top bits flipped, unsigned numbers are in the order of signed ones. */
  private static Value flipped(Value x) {
    return x.apply(Op.XOR, Long.MIN_VALUE);
  }

  public static Value cast(Value x, DType from, DType to) {
    Type type = Type.of(to);
    if (from == to) {
      return x;
    }
    if (from == DType.BOOL) {
      return x.convert(type);
    }
    if (to == DType.BOOL) {
      return x.apply(Op.EQUAL, x.number(0)).apply(Op.NOT);
    }
    if (from.isFloating() && !to.isFloating()) {
      Op signed = type == Type.INT ? Op.TRUNCATE_TO_INT : Op.TRUNCATE_TO_LONG;
      x = x.convert(Type.DOUBLE).to(type, to == DType.UINT64 ? Op.TRUNCATE_TO_UNSIGNED : signed);
    } else if (from == DType.UINT64 && to.isFloating()) {
      x = x.to(type, type == Type.FLOAT ? Op.UNSIGNED_TO_FLOAT : Op.UNSIGNED_TO_DOUBLE);
    }
    return narrowed(x.convert(type), to);
  }

  private static Value narrowed(Value x, DType dtype) {
    return switch (dtype) {
      case INT8, INT16 -> {
        int spare = Integer.SIZE - Byte.SIZE * dtype.bytes;
        yield x.apply(Op.SHIFT_LEFT, spare).apply(Op.SHIFT_RIGHT, spare);
      }
      case UINT8, UINT16, UINT32 -> x.apply(Op.AND, dtype.wrap(-1));
      case FLOAT16 -> x.apply(Op.ROUND_TO_HALF);
      case BFLOAT16 -> x.apply(Op.ROUND_TO_BFLOAT);
      default -> x;
    };
  }
}
