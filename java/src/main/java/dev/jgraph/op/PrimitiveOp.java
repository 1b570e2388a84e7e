package dev.jgraph.op;

import dev.jgraph.Operation;

/** An op that is exactly one operation. */
public abstract class PrimitiveOp implements Op {
  /** The operation. */
  protected final Operation operation;

  /**
   * Wraps an operation.
   *
   * @param operation the operation
   */
  protected PrimitiveOp(Operation operation) {
    this.operation = operation;
  }

  /** {@return the operation, as a target or a control input} */
  public Operation op() {
    return operation;
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof PrimitiveOp that && operation.equals(that.operation);
  }

  @Override
  public final int hashCode() {
    return operation.hashCode();
  }

  @Override
  public final String toString() {
    return operation.toString();
  }
}
