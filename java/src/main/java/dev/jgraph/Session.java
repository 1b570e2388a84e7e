package dev.jgraph;

import static dev.jgraph.Failures.python;

import dev.jgraph.engine.Executable;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs a graph, and holds the values of its variables and tables. Threads may share one.
 *
 * <p>Python compiles each set of feeds, fetches and targets once. Later runs never wait for it.
 */
public final class Session implements AutoCloseable {
  final Graph graph;
  final Workspace workspace;
  private final Map<List<Object>, Executable> compiled = new ConcurrentHashMap<>();

  /** A session whose variables and tables start at their initial values. */
  public Session(Graph graph) {
    this(new Workspace(0), graph);
    python("check_open", graph.handle);
  }

  Session(Workspace workspace, Graph graph) {
    this.graph = graph;
    this.workspace = workspace;
  }

  /** Drops the variables and compiled programs, for Java and Python. Runs in flight finish. */
  @Override
  public void close() {
    workspace.close();
    compiled.clear();
  }

  public Runner runner() {
    return new Runner();
  }

  /** Describes one run. A name is "operation" or "operation:index". It is for one thread. */
  public final class Runner {
    // Each is a name, an Output or an Operation.
    private final List<Object> feeds = new ArrayList<>();
    private final List<Object> fetches = new ArrayList<>();
    private final List<Object> targets = new ArrayList<>();
    private final List<Tensor<?>> values = new ArrayList<>();
    private double timeout = -1;
    private boolean checkNumerics;

    private Runner() {}

    public Runner feed(String name, Tensor<?> value) {
      return feedAny(name, value);
    }

    public Runner feed(String operation, int index, Tensor<?> value) {
      return feedAny(operation + ":" + index, value);
    }

    public Runner feed(Operand<?> operand, Tensor<?> value) {
      return feedAny(operand.asOutput(), value);
    }

    private Runner feedAny(Object tensor, Tensor<?> value) {
      Objects.requireNonNull(value, "value");
      int earlier = feeds.indexOf(Objects.requireNonNull(tensor, "name"));
      if (earlier >= 0) {
        values.set(earlier, value);
      } else {
        feeds.add(tensor);
        values.add(value);
      }
      return this;
    }

    public Runner fetch(String name) {
      fetches.add(Objects.requireNonNull(name, "name"));
      return this;
    }

    public Runner fetch(String operation, int index) {
      return fetch(operation + ":" + index);
    }

    public Runner fetch(Operand<?> operand) {
      fetches.add(operand.asOutput());
      return this;
    }

    /** Runs an operation for its effect. */
    public Runner addTarget(String operation) {
      targets.add(Objects.requireNonNull(operation, "operation"));
      return this;
    }

    public Runner addTarget(Operation operation) {
      targets.add(GraphOperation.of(operation));
      return this;
    }

    public Runner addTarget(Operand<?> operand) {
      return addTarget(operand.asOutput().op());
    }

    /** Ends the run with a TensorFlowException if it takes longer. So does Thread.interrupt. */
    public Runner timeout(Duration limit) {
      timeout = Failures.seconds(limit);
      return this;
    }

    /** Makes the first NaN an IllegalArgumentException that names the node which made it. */
    public Runner checkNumerics(boolean check) {
      checkNumerics = check;
      return this;
    }

    /** The fetched tensors, in order. */
    public List<Tensor<?>> run() {
      NdArray[] arguments = new NdArray[values.size()];
      for (int k = 0; k < arguments.length; k++) {
        arguments[k] = values.get(k).array();
      }
      try {
        List<Tensor<?>> results = new ArrayList<>(fetches.size());
        for (NdArray result : executable().run(arguments, timeout, null)) {
          results.add(new Tensor<>(result));
        }
        return results;
      } catch (EngineException failure) {
        throw Failures.of(failure);
      }
    }

    private Executable executable() {
      Executable known = compiled.get(List.of(feeds, fetches, targets, checkNumerics));
      if (known == null) {
        workspace.requireOpen();
        known = workspace.load(ByteBuffer.wrap(compile())).entries().get(0);
        compiled.put(
            List.of(List.copyOf(feeds), List.copyOf(fetches), List.copyOf(targets), checkNumerics),
            known);
      }
      return known;
    }

    private byte[] compile() {
      try {
        return (byte[])
            python(
                "compile_run",
                graph.handle,
                references(feeds),
                references(fetches),
                references(targets),
                checkNumerics,
                Arrays.asList(workspace.initializerNames()),
                Arrays.asList(workspace.weightDigests()));
      } catch (TensorFlowException failure) {
        // TensorFlow Java takes an unknown name for a bad argument.
        throw failure.code() == EngineException.NOT_FOUND
            ? new IllegalArgumentException(failure.getMessage())
            : failure;
      }
    }
  }

  private static List<Object> references(List<Object> items) {
    List<Object> references = new ArrayList<>();
    for (Object item : items) {
      if (item instanceof Output<?> output) {
        references.add(output.reference());
      } else {
        references.add(item instanceof GraphOperation operation ? operation.reference() : item);
      }
    }
    return references;
  }
}
