package dev.jgraph;

import static dev.jgraph.Failures.python;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A handle on one result of an operation.
 *
 * @param <T> the type of the elements
 */
public final class Output<T> implements Operand<T> {
  private final GraphOperation operation;
  private final int index;

  Output(GraphOperation operation, int index) {
    this.operation = operation;
    this.index = index;
  }

  /** From a list of Python's [graph, number, index]. */
  static Output<?>[] adoptAll(Object references) {
    List<Output<?>> outputs = new ArrayList<>();
    for (Object reference : (List<?>) references) {
      outputs.add(
          GraphOperation.adopt(reference).output(((Long) ((List<?>) reference).get(2)).intValue()));
    }
    return outputs.toArray(new Output<?>[0]);
  }

  static List<long[]> references(Operand<?>[] outputs, String what) {
    List<long[]> references = new ArrayList<>();
    for (Operand<?> output : Objects.requireNonNull(outputs, what)) {
      if (output == null) {
        throw new NullPointerException(
            "Element " + references.size() + " of " + what + " is null. Set it to an Output.");
      }
      references.add(output.asOutput().reference());
    }
    return references;
  }

  long[] reference() {
    return new long[] {operation.graph.handle, operation.id, index};
  }

  /** {@return the operation that gives it} */
  public Operation op() {
    return operation;
  }

  /** {@return its position among the operation's outputs} */
  public int index() {
    return index;
  }

  /**
   * {@return what is known of its shape before a run}
   *
   * @throws IndexOutOfBoundsException if the operation has no such output
   */
  public Shape shape() {
    List<?> sizes = (List<?>) describe("shape");
    return new Shape(sizes == null ? null : sizes.stream().mapToLong(Long.class::cast).toArray());
  }

  /**
   * {@return the type of its elements}
   *
   * @throws IndexOutOfBoundsException if the operation has no such output
   */
  public DataType dataType() {
    return DataType.of((Long) describe("dtype"));
  }

  private Object describe(String property) {
    try {
      return python(property, reference());
    } catch (TensorFlowException noSuchOutput) {
      throw new IndexOutOfBoundsException(noSuchOutput.getMessage());
    }
  }

  @Override
  public Output<T> asOutput() {
    return this;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Output<?> that
        && index == that.index
        && operation.equals(that.operation);
  }

  @Override
  public int hashCode() {
    return operation.hashCode() * 31 + index;
  }

  @Override
  public String toString() {
    return String.format(
        "<%s '%s:%d' shape=%s dtype=%s>",
        operation.type(), operation.name(), index, shape(), dataType());
  }
}
