package dev.jgraph.op.core;

import dev.jgraph.DataType;
import dev.jgraph.Operand;
import dev.jgraph.Output;
import dev.jgraph.op.Op;
import dev.jgraph.op.Scope;
import java.nio.ByteBuffer;

/**
 * A tensor of zeros.
 *
 * @param <T> the type of the elements
 */
public final class Zeros<T> implements Op, Operand<T> {
  private final Output<T> output;

  private Zeros(Output<T> output) {
    this.output = output;
  }

  /**
   * Adds zeros of that shape and type, which cannot be String.
   *
   * @param <T> the type of the elements
   * @param <U> the type of the sizes
   * @param scope where to add the operations
   * @param dims a vector with the size of each dimension
   * @param type the type of the elements
   * @return the new op
   * @throws IllegalArgumentException if the type is String
   */
  public static <T, U extends Number> Zeros<T> create(Scope scope, Operand<U> dims, Class<T> type) {
    int size = DataType.fromClass(type).byteSize();
    if (size < 0) {
      throw new IllegalArgumentException(
          type.getSimpleName() + " tensors cannot be made of zeros.");
    }
    Scope inner = scope.withSubScope("Zeros");
    Constant<T> zero =
        Constant.create(inner.withName("Zero"), type, new long[0], ByteBuffer.allocate(size));
    return new Zeros<>(Fill.create(inner, dims, zero).output());
  }

  @Override
  public Output<T> asOutput() {
    return output;
  }
}
