package dev.jgraph.engine.runtime;

import static dev.jgraph.engine.runtime.ScalarCode.*;
import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.List;

/**
 * Joins the instructions of each innermost loop into one method handle, which the JIT compiles to
 * straight code. Given the registers, it makes one trip, or returns false if the loop has ended.
 */
final class ScalarTrips {
  /** The JIT would not inline more. */
  private static final int MOST_INSTRUCTIONS = 64;

  private static final MethodType ON_REGISTERS =
      methodType(void.class, double[].class, long[].class);
  private static final MethodType STEP =
      ON_REGISTERS.insertParameterTypes(0, int.class, int.class, int.class, int.class);
  private static final MethodHandle REAL = find("real", STEP), INTEGER = find("integer", STEP);
  private static final MethodHandle COMPARISON = find("comparison", STEP);
  private static final MethodHandle CALL = find("call", STEP.insertParameterTypes(0, Object.class));
  private static final MethodHandle HOLDS =
      find("holds", STEP.dropParameterTypes(0, 2).changeReturnType(boolean.class));

  private final int[] code;
  private final Object[] functions;

  private ScalarTrips(int[] code, Object[] functions) {
    this.code = code;
    this.functions = functions;
  }

  private static MethodHandle find(String name, MethodType type) {
    try {
      return lookup().findStatic(ScalarCode.class, name, type);
    } catch (ReflectiveOperationException missing) {
      throw new LinkageError(name, missing);
    }
  }

  /** For each instruction, null or the trip of the loop that it ends. */
  static MethodHandle[] of(int[] code, Object[] functions) {
    MethodHandle[] trips = new MethodHandle[functions.length];
    for (int at = 0, lastEnd = -1; at < code.length; at += 4) {
      if (code[at] == REPEAT) {
        int start = code[at + 3];
        if (lastEnd < start && at - start <= 4 * MOST_INSTRUCTIONS) {
          trips[at / 4] = new ScalarTrips(code, functions).trip(start, at);
        }
        lastEnd = at;
      }
    }
    return trips;
  }

  static boolean made(MethodHandle trip, double[] x, long[] n) {
    try {
      return (boolean) trip.invokeExact(x, n);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new LinkageError("A trip threw a checked exception.", impossible);
    }
  }

  private MethodHandle trip(int start, int end) {
    int exit = start;
    while (code[exit] != UNLESS || code[exit + 3] <= end) {
      exit += 4;
    }
    MethodHandle body = foldArguments(giving(true), stretch(exit + 4, end));
    return foldArguments(guardWithTest(test(exit), body, giving(false)), stretch(start, exit));
  }

  private static MethodHandle giving(boolean result) {
    return dropArguments(constant(boolean.class, result), 0, ON_REGISTERS.parameterList());
  }

  private MethodHandle test(int at) {
    return insertArguments(HOLDS, 0, code[at + 1], code[at + 2]);
  }

  /** Jumps only lead forward. One that ends what UNLESS skips leads past the other branches. */
  private MethodHandle stretch(int from, int to) {
    List<MethodHandle> steps = new ArrayList<>();
    for (int at = from; at < to; ) {
      if (code[at] != UNLESS) {
        steps.add(step(at));
        at += 4;
        continue;
      }
      int other = code[at + 3];
      boolean hasOther = code[other - 4] == JUMP && code[other - 1] > other;
      int end = hasOther ? code[other - 1] : other;
      steps.add(
          guardWithTest(
              test(at), stretch(at + 4, hasOther ? other - 4 : other), stretch(other, end)));
      at = end;
    }
    return inTurn(steps);
  }

  /** As a balanced tree, which keeps the inlining shallow. */
  private static MethodHandle inTurn(List<MethodHandle> steps) {
    int count = steps.size();
    if (count < 2) {
      return count == 0 ? empty(ON_REGISTERS) : steps.get(0);
    }
    return foldArguments(
        inTurn(steps.subList(count / 2, count)), inTurn(steps.subList(0, count / 2)));
  }

  private MethodHandle step(int at) {
    int operation = code[at];
    if (operation == JUMP) {
      return empty(ON_REGISTERS);
    }
    if (operation == FAIL) {
      return find("fail", ON_REGISTERS);
    }
    MethodHandle method =
        operation < ADD_INTS
            ? REAL
            : operation < LESS
                ? INTEGER
                : operation < UNARY ? COMPARISON : CALL.bindTo(functions[at / 4]);
    return insertArguments(method, 0, operation, code[at + 1], code[at + 2], code[at + 3]);
  }
}
