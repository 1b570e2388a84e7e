package dev.jgraph;

import static dev.jgraph.Failures.python;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** A handle on a node of a {@link Graph}. It is valid until the graph is closed. */
public final class GraphOperation implements Operation {
  final Graph graph;
  final long id;

  GraphOperation(Graph graph, long id) {
    this.graph = graph;
    this.id = id;
  }

  /** From Python's [graph, number, ...]. */
  static GraphOperation adopt(Object reference) {
    List<?> parts = (List<?>) reference;
    return new GraphOperation(Graph.adopt((Long) parts.get(0)), (Long) parts.get(1));
  }

  static GraphOperation of(Operation operation) {
    if (operation instanceof GraphOperation own) {
      return own;
    }
    throw new IllegalArgumentException(
        Objects.requireNonNull(operation, "operation") + " is not an operation of a Graph.");
  }

  long[] reference() {
    return new long[] {graph.handle, id};
  }

  @Override
  public String name() {
    return (String) python("name", reference());
  }

  @Override
  public String type() {
    return (String) python("type", reference());
  }

  @Override
  public int numOutputs() {
    return ((Long) python("output_count", reference())).intValue();
  }

  @Override
  public int outputListLength(String name) {
    return ((Long) python("list_length", reference(), Objects.requireNonNull(name, "name"), false))
        .intValue();
  }

  @Override
  public int inputListLength(String name) {
    return ((Long) python("list_length", reference(), Objects.requireNonNull(name, "name"), true))
        .intValue();
  }

  @Override
  public Output<?>[] outputList(int index, int length) {
    Output<?>[] outputs = new Output<?>[length];
    Arrays.setAll(outputs, k -> output(index + k));
    return outputs;
  }

  @Override
  public <T> Output<T> output(int index) {
    return new Output<>(this, index);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof GraphOperation that
        && graph.handle == that.graph.handle
        && id == that.id;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(graph.handle * 31 + id);
  }

  @Override
  public String toString() {
    return "<" + type() + " '" + name() + "'>";
  }
}
