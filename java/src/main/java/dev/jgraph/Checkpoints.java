package dev.jgraph;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Saves or restores a session's state. Python, which has the graph, reads and writes the files. */
final class Checkpoints {
  private final Session session;
  private final long graph;
  private final String prefix;

  /** Null for the whole state. */
  private final Object variables;

  Checkpoints(Session session, Path prefix, Operand<?>[] variables) {
    this.session = session;
    this.graph = session.graph.get().handle;
    this.prefix = Objects.requireNonNull(prefix, "prefix").toAbsolutePath().toString();
    this.variables = variables.length == 0 ? null : Output.references(variables, "variables");
  }

  void save() {
    try {
      session.load(
          (List<?>) Failures.python("before_saving", graph, variables, initialized()), Map.of());
      List<?> cells = Compilation.pairs(session.workspace.state().tensors());
      Failures.python("save", graph, variables, prefix, cells);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  void restore() {
    try {
      List<?> read = (List<?>) Failures.python("restore", graph, variables, prefix, initialized());
      Map<String, NdArray> values = new HashMap<>();
      for (Object cell : (List<?>) read.get(1)) {
        List<?> pair = (List<?>) cell;
        values.put((String) pair.get(0), (NdArray) pair.get(1));
      }
      session.load((List<?>) read.get(0), Map.of());
      session.workspace.restore(
          values, read.get(2) == null ? null : Set.copyOf(Graph.texts(read.get(2))));
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private List<String> initialized() {
    return List.copyOf(session.workspace.state().initialized());
  }
}
