package dev.jgraph.engine.plan;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.codegen.Expression;
import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.codegen.Type;
import dev.jgraph.engine.codegen.Value;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;

/**
 * That integers lie from {@code least} to {@code most}, or if not {@code isInside}, that none does.
 * In the message, the first {@code %s} shows the culprit.
 */
public record Requirement(long least, long most, boolean isInside, String message) {
  public static final Requirement NONZERO_DIVISOR =
      new Requirement(0, 0, false, "Integer division by zero.");

  public static Requirement index(long least, int size) {
    return new Requirement(
        least, size - 1, true, "Index %s is out of range for an axis of size " + size + ".");
  }

  /** Throws unless the first so many elements of an array of that type meet it. */
  void check(DType dtype, Object array, int count) {
    int culprit = firstUnmet(dtype, array, count);
    if (culprit >= 0) {
      throw invalid(message, new NdArray(dtype, new int[] {count}, array).longAt(culprit));
    }
  }

  /** The position of the first of those elements that does not meet it, or -1. */
  int firstUnmet(DType dtype, Object array, int count) {
    int k = 0;
    if (array instanceof int[] ints) {
      while (k < count && isMet(ints[k])) {
        k++;
      }
    } else if (array instanceof long[] longs) {
      while (k < count && isMet(longs[k])) {
        k++;
      }
    } else {
      int mask = dtype == DType.UINT8 ? 0xFF : -1;
      while (k < count && isMet(((byte[]) array)[k] & mask)) {
        k++;
      }
    }
    return k < count ? k : -1;
  }

  private boolean isMet(long value) {
    return (value >= least && value <= most) == isInside;
  }

  /** Whether a value meets it, in generated code. */
  Value isMet(Expression body, Value integer) {
    Value wide = integer.convert(Type.LONG);
    Value inside =
        body.integer(Type.LONG, least)
            .apply(Op.LESS_EQUAL, wide)
            .apply(Op.AND, wide.apply(Op.LESS_EQUAL, body.integer(Type.LONG, most)));
    return isInside ? inside : inside.apply(Op.NOT);
  }
}
