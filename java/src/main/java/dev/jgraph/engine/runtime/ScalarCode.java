package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.EngineException;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;

/**
 * The instructions of a small register machine. Each is four numbers: what to do, two operands, and
 * a result or a place to jump to. A float lies in a register of doubles, and an integer or a
 * boolean in one of longs. The methods are small, so that the JIT inlines them where the numbers
 * are constants.
 */
final class ScalarCode {
  static final int ADD = 0, SUBTRACT = 1, MULTIPLY = 2, DIVIDE = 3, NEGATE = 4, TO_FLOAT = 5;
  static final int MOVE = 6, LONG_TO_DOUBLE = 7, LONG_TO_FLOAT = 8;
  static final int ADD_INTS = 9, ADD_LONGS = 10, SUBTRACT_LONGS = 11, MULTIPLY_LONGS = 12;
  static final int TO_INT = 13, MOVE_LONG = 14, NOT = 15;
  static final int LESS = 16, LESS_EQUAL = 17, EQUAL = 18;
  static final int LESS_LONGS = 19, LESS_EQUAL_LONGS = 20, EQUAL_LONGS = 21;

  /** These call the function at the instruction's own place. */
  static final int UNARY = 22, BINARY = 23, BINARY_LONGS = 24;

  /**
   * UNLESS jumps unless its first operand equals its second, which is a plain number. REPEAT counts
   * trips in its first operand.
   */
  static final int JUMP = 25, UNLESS = 26, REPEAT = 27, FAIL = 28, END = 29;

  private ScalarCode() {}

  static void real(int operation, int a, int b, int c, double[] x, long[] n) {
    x[c] =
        switch (operation) {
          case ADD -> x[a] + x[b];
          case SUBTRACT -> x[a] - x[b];
          case MULTIPLY -> x[a] * x[b];
          case DIVIDE -> x[a] / x[b];
          case NEGATE -> -x[a];
          case TO_FLOAT -> (double) (float) x[a];
          case MOVE -> x[a];
          case LONG_TO_DOUBLE -> (double) n[a];
          default -> (double) (float) n[a];
        };
  }

  static void integer(int operation, int a, int b, int c, double[] x, long[] n) {
    n[c] =
        switch (operation) {
          case ADD_INTS -> (int) (n[a] + n[b]);
          case ADD_LONGS -> n[a] + n[b];
          case SUBTRACT_LONGS -> n[a] - n[b];
          case MULTIPLY_LONGS -> n[a] * n[b];
          case TO_INT -> (int) n[a];
          case MOVE_LONG -> n[a];
          default -> n[a] ^ 1;
        };
  }

  static void comparison(int operation, int a, int b, int c, double[] x, long[] n) {
    boolean holds =
        switch (operation) {
          case LESS -> x[a] < x[b];
          case LESS_EQUAL -> x[a] <= x[b];
          case EQUAL -> x[a] == x[b];
          case LESS_LONGS -> n[a] < n[b];
          case LESS_EQUAL_LONGS -> n[a] <= n[b];
          default -> n[a] == n[b];
        };
    n[c] = holds ? 1 : 0;
  }

  static void call(Object function, int operation, int a, int b, int c, double[] x, long[] n) {
    switch (operation) {
      case UNARY -> x[c] = ((DoubleUnaryOperator) function).applyAsDouble(x[a]);
      case BINARY -> x[c] = ((DoubleBinaryOperator) function).applyAsDouble(x[a], x[b]);
      default -> n[c] = ((LongBinaryOperator) function).applyAsLong(n[a], n[b]);
    }
  }

  static void fail(double[] x, long[] n) {
    throw EngineException.invalid("A check failed.");
  }

  static boolean holds(int a, int number, double[] x, long[] n) {
    return n[a] == number;
  }
}
