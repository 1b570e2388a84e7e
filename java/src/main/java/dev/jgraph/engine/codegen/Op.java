package dev.jgraph.engine.codegen;

import java.util.Locale;

/**
 * The whole vocabulary of the loop IR. In scalar code an op is the JVM instruction that it names,
 * or else the method of {@link ScalarOps} with its name. In vector code it is the Vector API's
 * operator that it names. {@link MathFunctions} first expands the functions into other ops.
 */
public enum Op {
  CONSTANT(0),
  /** A number that the caller passes, such as the stride of an axis that is gathered from. */
  ARGUMENT(0),
  /** An element of an array. Its operand, if it has one, is added to the element's position. */
  LOAD(1),
  /** Ends the loop unless its operand is true. */
  EXIT_UNLESS(1),
  /** Java's cast between two primitive types. */
  CONVERT(1),
  /** The same bits, as the {@link Type#twin} type. */
  REINTERPRET(0),
  SELECT(1),
  NOT(1),

  ADD(1, 96, "ADD"),
  SUBTRACT(1, 100, "SUB"),
  MULTIPLY(1, 104, "MUL"),
  DIVIDE(2, 108, "DIV"),
  REMAINDER(12, 112, null),
  NEGATE(1, 116, "NEG"),
  SHIFT_LEFT(1, 120, "LSHL"),
  SHIFT_RIGHT(1, 122, "ASHR"),
  SHIFT_RIGHT_UNSIGNED(1, 124, "LSHR"),
  AND(1, 126, "AND"),
  OR(1, 128, "OR"),
  XOR(1, 130, "XOR"),
  ABSOLUTE(1, 0, "ABS"),
  MAXIMUM(1, 0, "MAX"),
  MINIMUM(1, 0, "MIN"),
  SQRT(2, 0, "SQRT"),
  FMA(1, 0, "FMA"),
  EQUAL(1, 0, "EQ"),
  LESS(1, 0, "LT"),
  LESS_EQUAL(1, 0, "LE"),

  FLOOR(10),
  CEIL(10),
  RINT(8),
  EXP(24),
  EXPM1(26),
  LOG(28),
  LOG1P(32),
  SIN(24),
  COS(24),
  TANH(24),
  SIGMOID(28),
  ERF(24),
  ERFC(44),
  POWER(44),
  ATAN2(20),

  /**
   * Of a condition, an approximation and a function's arguments: the approximation where the
   * condition holds, and elsewhere the JDK's function. Vector code hands such rows to scalar code.
   */
  SIN_UNLESS(1),
  COS_UNLESS(1),
  POWER_UNLESS(1),

  DIVIDE_UNSIGNED(12),
  REMAINDER_UNSIGNED(12),
  UNSIGNED_TO_FLOAT(3),
  UNSIGNED_TO_DOUBLE(3),
  TRUNCATE_TO_INT(3),
  TRUNCATE_TO_LONG(3),
  TRUNCATE_TO_UNSIGNED(3),
  ROUND_TO_HALF(8),
  ROUND_TO_BFLOAT(8);

  /** About how many vector operations it becomes. */
  public final int cost;

  /** Of the instruction on ints, or zero. */
  final int opcode;

  /** A field of {@code VectorOperators}, or null. */
  final String vectorOperator;

  Op(int cost) {
    this(cost, 0, null);
  }

  Op(int cost, int opcode, String vectorOperator) {
    this.cost = cost;
    this.opcode = opcode;
    this.vectorOperator = vectorOperator;
  }

  /** Whether it is a function of floats that is made of many other ops. */
  public boolean isFunction() {
    return compareTo(FLOOR) >= 0 && compareTo(ATAN2) <= 0;
  }

  public boolean isComparison() {
    return this == EQUAL || this == LESS || this == LESS_EQUAL;
  }

  /** Of an op that a primitive is. */
  public int operandCount() {
    return switch (this) {
      case SELECT -> 3;
      case NOT, NEGATE, ABSOLUTE, SQRT -> 1;
      case POWER, ATAN2 -> 2;
      default -> isFunction() ? 1 : 2;
    };
  }

  boolean isShift() {
    return this == SHIFT_LEFT || this == SHIFT_RIGHT || this == SHIFT_RIGHT_UNSIGNED;
  }

  boolean isFallback() {
    return this == SIN_UNLESS || this == COS_UNLESS || this == POWER_UNLESS;
  }

  /** Whether vector code can do it on lanes of that type. */
  public boolean hasVectorForm(Type type) {
    return switch (this) {
      case DIVIDE, POWER -> type.isFloating();
      case ERFC -> type == Type.FLOAT;
      case ATAN2, CONVERT -> false;
      case LOAD, XOR, EQUAL, SELECT -> type != Type.BOOL;
      case NOT, REINTERPRET -> true;
      default -> vectorOperator != null || isFunction() || isFallback();
    };
  }

  /** Whether it takes operands of that type. */
  public boolean takes(Type type) {
    return switch (this) {
      case AND, OR, XOR, NOT -> !type.isFloating();
      case SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_UNSIGNED -> type == Type.INT || type == Type.LONG;
      case SQRT, FMA -> type.isFloating();
      case EQUAL, SELECT -> true;
      default -> isFunction() && this != POWER ? type.isFloating() : type != Type.BOOL;
    };
  }

  /** The constant that it leaves any other number of the type unchanged with. */
  Value neutral(Type type) {
    Expression constants = new Expression();
    long least = type == Type.LONG ? Long.MIN_VALUE : Integer.MIN_VALUE;
    if (type.isFloating() && (this == MAXIMUM || this == MINIMUM)) {
      return constants.number(type, Double.POSITIVE_INFINITY * (this == MAXIMUM ? -1 : 1));
    }
    return constants.integer(
        type,
        switch (this) {
          case MAXIMUM -> least;
          case MINIMUM -> ~least;
          case MULTIPLY -> 1;
          case AND -> -1;
          default -> 0;
        });
  }

  /** The name of its method in {@link ScalarOps}. */
  String methodName() {
    StringBuilder name = new StringBuilder();
    for (String word : name().split("_")) {
      String lower = word.toLowerCase(Locale.ROOT);
      name.append(name.isEmpty() ? lower : word.charAt(0) + lower.substring(1));
    }
    return name.toString();
  }
}
