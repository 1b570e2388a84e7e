package dev.jgraph.engine.codegen;

/** One scalar of an {@link Expression}. Its methods add further values to that expression. */
public final class Value {
  public final Type type;
  final Op op;
  final Value[] operands;

  /** A constant's bits, or the number of a load's access or of an argument. */
  final long immediate;

  /** Its position in its expression. */
  final int id;

  final Expression expression;

  Value(Expression expression, int id, Op op, Type type, long immediate, Value[] operands) {
    this.expression = expression;
    this.id = id;
    this.op = op;
    this.type = type;
    this.immediate = immediate;
    this.operands = operands;
  }

  /** An op of this value and others, which must all be of one type. */
  public Value apply(Op operation, Value... others) {
    Value[] all = new Value[others.length + 1];
    all[0] = this;
    for (int k = 0; k < others.length; k++) {
      all[k + 1] = others[k].requireType(type);
    }
    return expression.add(operation, operation.isComparison() ? Type.BOOL : type, 0, all);
  }

  /** An op of this integer and a constant. */
  Value apply(Op operation, long number) {
    return apply(operation, expression.integer(type, number));
  }

  /** An op of this value alone, whose result is of another type. */
  Value to(Type result, Op operation) {
    return expression.add(operation, result, 0, this);
  }

  public Value convert(Type result) {
    return result == type ? this : to(result, Op.CONVERT);
  }

  /** Whether it is a boolean as a number. */
  boolean isFromBoolean() {
    return op == Op.CONVERT && operands[0].type == Type.BOOL;
  }

  /** Of a condition. */
  public Value select(Value ifTrue, Value ifFalse) {
    requireType(Type.BOOL);
    return expression.add(
        Op.SELECT, ifTrue.type, 0, this, ifTrue, ifFalse.requireType(ifTrue.type));
  }

  private Value requireType(Type wanted) {
    if (type != wanted) {
      throw new IllegalArgumentException(type + " is not " + wanted);
    }
    return this;
  }

  /** A constant of this value's type. */
  Value number(double number) {
    return expression.number(type, number);
  }

  Value reinterpret() {
    return to(type.twin(), Op.REINTERPRET);
  }

  public Value plus(Value other) {
    return apply(Op.ADD, other);
  }

  Value plus(double number) {
    return plus(number(number));
  }

  Value minus(Value other) {
    return apply(Op.SUBTRACT, other);
  }

  public Value times(Value other) {
    return apply(Op.MULTIPLY, other);
  }

  Value times(double number) {
    return times(number(number));
  }

  Value over(Value other) {
    return apply(Op.DIVIDE, other);
  }

  Value below(Value other) {
    return apply(Op.LESS, other);
  }

  Value below(double number) {
    return below(number(number));
  }

  Value abs() {
    return apply(Op.ABSOLUTE);
  }

  /** Whether it is the same op on the very same operands. */
  @Override
  public boolean equals(Object other) {
    if (!(other instanceof Value that)) {
      return false;
    }
    boolean same = op == that.op && type == that.type && immediate == that.immediate;
    same &= operands.length == that.operands.length;
    for (int k = 0; same && k < operands.length; k++) {
      same = operands[k] == that.operands[k];
    }
    return same;
  }

  @Override
  public int hashCode() {
    int hash = 31 * op.ordinal() + Long.hashCode(immediate);
    for (Value operand : operands) {
      hash = 31 * hash + operand.id;
    }
    return hash;
  }
}
