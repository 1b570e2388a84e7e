package dev.jgraph;

import dev.jgraph.engine.runtime.State;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a Graph or a Session asks Python to compile, as the lists that Python reads.
 *
 * @param ends the feeds and the fetches of the one entry point, or null to use the signatures
 * @param signatures the key, the inputs and the outputs of each
 */
record Compilation(List<?> ends, List<?> targets, List<?> signatures, List<?> metadata) {
  static Compilation of(
      Map<String, ? extends Operand<?>> feeds,
      Map<String, ? extends Operand<?>> fetches,
      List<? extends Operation> targets,
      Map<String, String> metadata) {
    return new Compilation(
        List.of(Graph.named(feeds), Graph.named(fetches)),
        targets.stream().map(target -> GraphOperation.of(target).reference()).toList(),
        List.of(),
        pairs(metadata));
  }

  static Compilation of(List<Signature> signatures, Map<String, String> metadata) {
    Set<String> keys = new HashSet<>();
    for (Signature signature : signatures) {
      if (!keys.add(signature.key())) {
        throw new IllegalArgumentException(
            "'" + signature.key() + "' is the key of two signatures. Give each its own.");
      }
    }
    return new Compilation(
        null,
        List.of(),
        signatures.stream()
            .map(each -> List.of(each.key(), named(each.getInputs()), named(each.getOutputs())))
            .toList(),
        pairs(metadata));
  }

  private static List<?> named(Map<String, Signature.TensorDescription> tensors) {
    return tensors.entrySet().stream()
        .map(item -> List.of(item.getKey(), item.getValue().reference()))
        .toList();
  }

  static List<?> pairs(Map<String, ?> map) {
    return map.entrySet().stream().map(item -> List.of(item.getKey(), item.getValue())).toList();
  }

  Model run(Graph graph, State state) {
    List<?> compiled =
        (List<?>)
            Failures.pythonByName(
                "compile",
                graph.handle,
                ends,
                targets,
                signatures,
                metadata,
                pairs(state.tensors()),
                List.copyOf(state.initialized()));
    Model.Options options = Model.Options.defaults();
    for (String executor : Graph.texts(compiled.get(1))) {
      options = options.withExecutor(executor);
    }
    return Model.load((byte[]) compiled.get(0), options);
  }
}
