package dev.jgraph.engine.simd;

/** Loops in plain Java. The vector loops use the static ones where a vector does not fit. */
final class PlainLoops implements FloatLoops {
  private final String reason;

  PlainLoops(String reason) {
    this.reason = reason;
  }

  @Override
  public String description() {
    return "plain Java kernels (" + reason + ")";
  }

  @Override
  public int lanes() {
    return 1;
  }

  @Override
  public void clamp(float[] values, int at, int count, float low, float high) {
    clampEach(values, at, count, low, high);
  }

  static void clampEach(float[] values, int at, int count, float low, float high) {
    for (int k = at; k < at + count; k++) {
      values[k] = Math.min(Math.max(values[k], low), high);
    }
  }

  @Override
  public double sum(float[] values, int at, int count) {
    return sumEach(values, at, count);
  }

  static double sumEach(float[] values, int at, int count) {
    double total = 0;
    for (int k = at; k < at + count; k++) {
      total += values[k];
    }
    return total;
  }

  @Override
  public float greatest(float[] values, int at, int count) {
    return greatestOf(values, at, count);
  }

  /** On integers of the same order, whose maximum needs no branch. */
  static float greatestOf(float[] values, int at, int count) {
    int most = Integer.MIN_VALUE;
    for (int k = at; k < at + count; k++) {
      most = Math.max(most, ordered(Float.floatToRawIntBits(values[k])));
    }
    return Float.intBitsToFloat(ordered(most));
  }

  static int ordered(int bits) {
    return bits ^ bits >> 31 >>> 1;
  }

  @Override
  public void unary(Operation operation, Input a, float[] out, int at, int count) {
    PlainFunctions.apply(operation, a, out, at, count);
  }

  @Override
  public void binary(Operation operation, Input a, Input b, float[] out, int at, int count) {
    switch (operation) {
      case ADD -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = a.get(k) + b.get(k);
        }
      }
      case SUBTRACT -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = a.get(k) - b.get(k);
        }
      }
      case MULTIPLY -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = a.get(k) * b.get(k);
        }
      }
      default -> {
        for (int k = 0; k < count; k++) {
          out[at + k] = of(operation, a.get(k), b.get(k));
        }
      }
    }
  }

  @Override
  public void withNumber(
      Operation operation,
      Input a,
      float number,
      boolean reversed,
      float[] out,
      int at,
      int count) {
    if (operation == Operation.ADD || operation == Operation.MULTIPLY) {
      float factor = operation == Operation.ADD ? 1 : number;
      float term = operation == Operation.ADD ? number : Input.NO_TERM;
      for (int k = 0; k < count; k++) {
        out[at + k] = a.get(k) * factor + term;
      }
      return;
    }
    for (int k = 0; k < count; k++) {
      out[at + k] = reversed ? of(operation, number, a.get(k)) : of(operation, a.get(k), number);
    }
  }

  private static float of(Operation operation, float x, float y) {
    return switch (operation) {
      case MAXIMUM -> Math.max(x, y);
      case MINIMUM -> Math.min(x, y);
      case DIVIDE -> x / y;
      case LESS -> x < y ? 1 : 0;
      case LESS_EQUAL -> x <= y ? 1 : 0;
      case EQUAL -> x == y ? 1 : 0;
      case KEEP -> y == 1 ? x : Input.NO_TERM;
      default -> x - y;
    };
  }
}
