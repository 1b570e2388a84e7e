package dev.jgraph;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.runtime.Remotes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Finds executors, and presents them to the engine. */
final class RemoteExecutors {
  private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

  private RemoteExecutors() {}

  /** A new instance, or null. A provider that cannot be loaded does not hide the others. */
  static RemoteExecutor provided(String name, ClassLoader loader) {
    if (name.equals(Remotes.OWN_EXECUTOR)) {
      return new OnTheEngine();
    }
    Iterator<RemoteExecutor> all = ServiceLoader.load(RemoteExecutor.class, loader).iterator();
    Set<String> failures = new HashSet<>();
    while (true) {
      try {
        RemoteExecutor executor = all.hasNext() ? all.next() : null;
        if (executor == null || executor.name().equals(name)) {
          return executor;
        }
      } catch (ServiceConfigurationError | LinkageError broken) {
        String reason = broken + (broken.getCause() == null ? "" : ": " + broken.getCause());
        if (!failures.add(reason)) {
          return null; // The search cannot get past it.
        }
        if (REPORTED.add(reason)) {
          System.getLogger("dev.jgraph")
              .log(System.Logger.Level.WARNING, "An executor cannot be loaded. " + reason);
        }
      }
    }
  }

  static Remotes.Prepared prepare(RemoteExecutor executor, Remotes.Work work) {
    try {
      executor.prepare(new Described(work));
    } catch (RuntimeException | LinkageError thrown) {
      int code =
          thrown instanceof RuntimeException known
              ? Failures.codeOf(known)
              : EngineException.FAILED_PRECONDITION;
      EngineException failure =
          new EngineException(code, "The executor '" + executor.name() + "' threw " + thrown);
      failure.initCause(thrown);
      throw failure;
    }
    String what = "The executor '" + executor.name() + "'";
    return new Remotes.Prepared(FunctionBuilder.forEngine(executor::run, what), executor::close);
  }

  private record Described(Remotes.Work work) implements RemoteExecutor.Subgraph {
    @Override
    public List<String> inputs() {
      return work.inputs();
    }

    @Override
    public List<String> outputs() {
      return work.outputs();
    }

    @Override
    public byte[] graphDef() {
      return work.graphDef();
    }

    @Override
    public byte[] parameters() {
      return work.parameters();
    }

    @Override
    public Model model() {
      if (work.compiled().length == 0) {
        throw new IllegalStateException(
            "The subgraph has ops that jgraph cannot run. It needs its own executor.");
      }
      return ModelLoader.loadSubgraph(work.compiled(), work.threads());
    }

    @Override
    public Map<String, String> options() {
      return work.options();
    }

    @Override
    public int threads() {
      return work.threads();
    }
  }

  /** The executor "jvm", which is also the fallback. */
  private static final class OnTheEngine implements RemoteExecutor {
    private Model model;
    private List<String> inputs;
    private List<String> outputs;

    @Override
    public String name() {
      return Remotes.OWN_EXECUTOR;
    }

    @Override
    public boolean supports(String opType) {
      return true;
    }

    @Override
    public void prepare(Subgraph subgraph) {
      model = subgraph.model();
      inputs = subgraph.inputs();
      outputs = subgraph.outputs();
    }

    @Override
    public List<Tensor<?>> run(List<Tensor<?>> given) {
      Map<String, Tensor<?>> feeds = new HashMap<>();
      for (int k = 0; k < given.size(); k++) {
        feeds.put(inputs.get(k), given.get(k));
      }
      return outputs.stream().<Tensor<?>>map(model.run(feeds)::get).toList();
    }

    @Override
    public void close() {
      model.close();
    }
  }
}
