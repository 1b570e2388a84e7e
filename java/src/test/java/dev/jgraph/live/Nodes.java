package dev.jgraph.live;

import dev.jgraph.DataType;
import dev.jgraph.Graph;
import dev.jgraph.OperationBuilder;
import dev.jgraph.Output;
import dev.jgraph.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Short ways to add ops with the op builder. */
final class Nodes {
  private static final AtomicInteger COUNT = new AtomicInteger();

  private Nodes() {}

  static Output<?> constant(Graph g, Object value) {
    Tensor<?> tensor = Tensor.create(value);
    return builder(g, "Const")
        .setAttr("dtype", tensor.dataType())
        .setAttr("value", tensor)
        .build()
        .output(0);
  }

  static Output<?> placeholder(Graph g, String name, DataType type) {
    return g.opBuilder("Placeholder", name).setAttr("dtype", type).build().output(0);
  }

  static OperationBuilder builder(Graph g, String type) {
    return g.opBuilder(type, type + COUNT.incrementAndGet());
  }

  static Output<?> apply(Graph g, String type, Output<?>... inputs) {
    OperationBuilder builder = builder(g, type);
    for (Output<?> input : inputs) {
      builder.addInput(input);
    }
    return builder.build().output(0);
  }

  static Output<?>[] all(Output<?>... outputs) {
    return outputs;
  }

  static List<String> names(Graph g) {
    List<String> names = new ArrayList<>();
    g.operations().forEachRemaining(op -> names.add(op.name()));
    return names;
  }
}
