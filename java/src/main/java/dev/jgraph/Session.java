package dev.jgraph;

import static dev.jgraph.Failures.python;

import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.core.BoundedCache;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Limits;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.runtime.State;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Runs a graph, and holds the values of its variables and tables. Threads may share one.
 *
 * <pre>{@code
 * try (Session session = new Session(graph)) {
 *   float y = session.runner().feed("x", Tensor.create(3f)).fetch("y").run().get(0).floatValue();
 * }
 * }</pre>
 *
 * <p>Python compiles each set of feeds, fetches and targets once, and the last 256 are kept. Their
 * runs never wait for it.
 */
public final class Session implements AutoCloseable {
  /** Each item is a name, an Output or an Operation. */
  record Request(
      List<Object> feeds, List<Object> fetches, List<Object> targets, boolean checkNumerics) {
    Request copy() {
      return new Request(
          List.copyOf(feeds), List.copyOf(fetches), List.copyOf(targets), checkNumerics);
    }
  }

  /**
   * A compiled request.
   *
   * @param model what events call it
   * @param feeds for each of the entry point's inputs, its position among the request's feeds
   * @param fetches for each of the request's fetches, its position among the entry point's outputs
   */
  record Plan(String model, Executable entry, int[] feeds, int[] fetches) {
    NdArray[] run(NdArray[] arguments, double timeout) {
      return picked(Events.run(model, entry, picked(arguments, feeds), timeout), fetches);
    }

    private static NdArray[] picked(NdArray[] tensors, int[] positions) {
      NdArray[] chosen = new NdArray[positions.length];
      for (int k = 0; k < chosen.length; k++) {
        chosen[k] = tensors[positions[k]];
      }
      return chosen;
    }
  }

  /** What jgraph takes from a ConfigProto. */
  record Config(int threads, double timeout) {
    static final Config DEFAULT = new Config(0, -1);

    static Config parse(byte[] configProto) {
      int threads = (int) Protos.integer(configProto, 2, "ConfigProto");
      return new Config(
          threads < 0 ? 1 : threads, seconds(Protos.integer(configProto, 11, "ConfigProto"), -1));
    }
  }

  /** The outputs of a run, and its metadata. */
  public static final class Run {
    /** The fetched tensors, in order. */
    public List<Tensor<?>> outputs;

    /** A serialized RunMetadata, which is empty: jgraph records none. */
    public byte[] metadata;

    /** An empty result. */
    public Run() {}
  }

  /** How many compiled requests a session keeps. */
  private static final int KEPT_PLANS = 256;

  final Workspace workspace;
  final Supplier<Graph> graph;
  private final Config config;
  private final Function<Request, Plan> precompiled;
  private final BoundedCache<Request, Plan> plans = new BoundedCache<>(KEPT_PLANS);
  private final BoundedCache<Request, Plan> precompiledPlans = new BoundedCache<>(KEPT_PLANS);

  /**
   * A session whose variables and tables start at their initial values.
   *
   * @param graph the graph to run
   * @throws IllegalStateException if the graph is closed
   */
  public Session(Graph graph) {
    this(graph, Config.DEFAULT);
  }

  /**
   * A session with a serialized ConfigProto, of which intra_op_parallelism_threads and
   * operation_timeout_in_ms apply.
   *
   * @param graph the graph to run
   * @param config the ConfigProto, or null for the defaults
   * @throws IllegalStateException if the graph is closed
   */
  public Session(Graph graph, byte[] config) {
    this(graph, Config.parse(config));
  }

  private Session(Graph graph, Config config) {
    this(new Workspace(config.threads), () -> graph, config, null);
    python("check_open", graph.handle);
  }

  /** {@code precompiled}, unless it is or gives null, serves a request in Python's place. */
  Session(
      Workspace workspace,
      Supplier<Graph> graph,
      Config config,
      Function<Request, Plan> precompiled) {
    this.workspace = workspace;
    this.graph = graph;
    this.config = config;
    this.precompiled = precompiled;
  }

  private static double seconds(long millis, double unset) {
    return millis > 0 ? millis / 1e3 : unset;
  }

  /** Drops the variables and compiled programs, for Java and Python. Runs in flight finish. */
  @Override
  public void close() {
    workspace.close();
    plans.clear();
    precompiledPlans.clear();
  }

  /**
   * Starts to describe a run.
   *
   * @return a new runner
   */
  public Runner runner() {
    return new Runner();
  }

  /**
   * As {@link Graph#compile(Map, Map)}, with the present values of this session's variables and
   * tables.
   *
   * @param feeds the inputs, under the names that the model gives them
   * @param fetches the outputs, likewise
   * @return a model with one entry point
   */
  public Model compile(
      Map<String, ? extends Operand<?>> feeds, Map<String, ? extends Operand<?>> fetches) {
    return compile(feeds, fetches, List.of(), Map.of());
  }

  /**
   * As {@link Graph#compile(Map, Map, List, Map)}, with the present values of this session's
   * variables and tables.
   *
   * @param feeds the inputs, under the names that the model gives them
   * @param fetches the outputs, likewise
   * @param targets operations that each run also runs, for their effects
   * @param metadata text to store with the model
   * @return a model with one entry point
   */
  public Model compile(
      Map<String, ? extends Operand<?>> feeds,
      Map<String, ? extends Operand<?>> fetches,
      List<? extends Operation> targets,
      Map<String, String> metadata) {
    return Compilation.of(feeds, fetches, targets, metadata).run(graph.get(), state());
  }

  /**
   * As {@link Graph#compile(Signature...)}, with the present values of this session's variables and
   * tables.
   *
   * @param signatures the entry points, or none for all that the graph was loaded with
   * @return a model with an entry point for each signature
   */
  public Model compile(Signature... signatures) {
    return compile(List.of(signatures), Map.of());
  }

  /**
   * As {@link #compile(Signature...)}, with metadata.
   *
   * @param signatures the entry points, or none for all that the graph was loaded with
   * @param metadata text to store with the model
   * @return a model with an entry point for each signature
   */
  public Model compile(List<Signature> signatures, Map<String, String> metadata) {
    return Compilation.of(signatures, metadata).run(graph.get(), state());
  }

  /**
   * Writes a TensorFlow checkpoint, whose keys are the names of the variables. It also holds the
   * random counters and the mutable tables, so a run that resumes from it equals one that never
   * stopped. An older checkpoint of that prefix is replaced whole or not at all.
   *
   * @param prefix what the paths of the checkpoint's files start with
   * @param variables the only variables to save, or none to save the whole state
   * @throws IllegalStateException if a variable has no value
   */
  public void save(Path prefix, Operand<?>... variables) {
    new Checkpoints(this, prefix, variables).save();
  }

  /**
   * As {@link #save(Path, Operand...)}, for the whole state.
   *
   * @param prefix what the paths of the checkpoint's files start with
   */
  public void save(String prefix) {
    save(Path.of(prefix));
  }

  /**
   * Takes on the state that a checkpoint holds, in one step. If that fails, nothing changes.
   *
   * @param prefix what the paths of the checkpoint's files start with
   * @param variables the only variables to restore, or none to restore the whole state
   * @throws IllegalArgumentException if the checkpoint has a variable with another type or shape
   * @throws TensorFlowException if the checkpoint is missing or damaged, or lacks a variable
   */
  public void restore(Path prefix, Operand<?>... variables) {
    new Checkpoints(this, prefix, variables).restore();
  }

  /**
   * As {@link #restore(Path, Operand...)}, for the whole state.
   *
   * @param prefix what the paths of the checkpoint's files start with
   */
  public void restore(String prefix) {
    restore(Path.of(prefix));
  }

  private State state() {
    try {
      return workspace.state();
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  Plan plan(Request request) {
    Plan plan = plans.get(request);
    // Precompiled plans hold the variables as saved, so they end once this session has its own.
    if (plan == null && precompiled != null && workspace.state().initialized().isEmpty()) {
      plan = cached(precompiledPlans, request, precompiled);
    }
    return plan != null ? plan : cached(plans, request, this::compiledByPython);
  }

  private Plan cached(
      BoundedCache<Request, Plan> cache, Request request, Function<Request, Plan> planner) {
    Plan plan = cache.get(request);
    if (plan == null) {
      workspace.requireOpen();
      plan = planner.apply(request);
      if (plan != null) {
        cache.put(request.copy(), plan);
      }
    }
    return plan;
  }

  private Plan compiledByPython(Request request) {
    Map<String, NdArray> held = workspace.weights();
    List<?> compiled =
        (List<?>)
            Failures.pythonByName(
                "compile_run",
                graph.get().handle,
                references(request.feeds),
                references(request.fetches),
                references(request.targets),
                request.checkNumerics,
                List.copyOf(workspace.state().initialized()),
                List.copyOf(held.keySet()));
    Executable entry = load(compiled, held);
    return new Plan(
        "session",
        entry,
        IntStream.range(0, entry.inputs().size()).toArray(),
        IntStream.range(0, entry.outputs().size()).toArray());
  }

  /** Loads a program of one entry point, as Python returns it, and runs its init ops. */
  Executable load(List<?> compiled, Map<String, NdArray> held) {
    workspace.remotes().request(Graph.texts(compiled.get(1)));
    Pieces program = Pieces.of((byte[]) compiled.get(0));
    return workspace.load(program, held, Limits.configured()).entries().get(0);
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

  /** Describes one run. A name is "operation" or "operation:index". It is for one thread. */
  public final class Runner {
    private final List<Object> feeds = new ArrayList<>();
    private final List<Object> fetches = new ArrayList<>();
    private final List<Object> targets = new ArrayList<>();
    private final List<Tensor<?>> values = new ArrayList<>();
    private double timeout = config.timeout;
    private boolean checkNumerics;

    private Runner() {}

    /**
     * Uses the value in place of a tensor, which may be any that is outside a loop.
     *
     * @param name the tensor's name
     * @param value the value to use
     * @return this runner
     */
    public Runner feed(String name, Tensor<?> value) {
      return feedAny(name, value);
    }

    /**
     * Uses the value in place of an operation's output.
     *
     * @param operation the operation's name
     * @param index the position of the output, from 0
     * @param value the value to use
     * @return this runner
     */
    public Runner feed(String operation, int index, Tensor<?> value) {
      return feedAny(operation + ":" + index, value);
    }

    /**
     * Uses the value in place of the operand.
     *
     * @param operand a tensor of the graph
     * @param value the value to use
     * @return this runner
     */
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

    /**
     * Asks for a tensor as the next result.
     *
     * @param name the tensor's name
     * @return this runner
     */
    public Runner fetch(String name) {
      fetches.add(Objects.requireNonNull(name, "name"));
      return this;
    }

    /**
     * Asks for an operation's output as the next result.
     *
     * @param operation the operation's name
     * @param index the position of the output, from 0
     * @return this runner
     */
    public Runner fetch(String operation, int index) {
      return fetch(operation + ":" + index);
    }

    /**
     * Asks for the operand as the next result.
     *
     * @param operand a tensor of the graph
     * @return this runner
     */
    public Runner fetch(Operand<?> operand) {
      fetches.add(operand.asOutput());
      return this;
    }

    /**
     * Runs the named operation for its effect.
     *
     * @param operation the operation's name
     * @return this runner
     */
    public Runner addTarget(String operation) {
      targets.add(Objects.requireNonNull(operation, "operation"));
      return this;
    }

    /**
     * Runs an operation for its effect.
     *
     * @param operation an operation of the graph
     * @return this runner
     */
    public Runner addTarget(Operation operation) {
      targets.add(GraphOperation.of(operation));
      return this;
    }

    /**
     * Runs the operand's operation for its effect.
     *
     * @param operand a tensor of the graph
     * @return this runner
     */
    public Runner addTarget(Operand<?> operand) {
      return addTarget(operand.asOutput().op());
    }

    /**
     * A serialized RunOptions, of which timeout_in_ms applies.
     *
     * @param options the RunOptions, or null for none
     * @return this runner
     */
    public Runner setOptions(byte[] options) {
      timeout = seconds(Protos.integer(options, 2, "RunOptions"), timeout);
      return this;
    }

    /**
     * Ends the run with a TensorFlowException if it takes longer. So does Thread.interrupt.
     *
     * @param limit the longest that the run may take
     * @return this runner
     * @throws IllegalArgumentException if the limit is not positive
     */
    public Runner timeout(Duration limit) {
      timeout = Failures.seconds(limit);
      return this;
    }

    /**
     * Makes the first NaN an IllegalArgumentException that names the node which made it.
     *
     * @param check whether to look for NaN, which makes the run slower
     * @return this runner
     */
    public Runner checkNumerics(boolean check) {
      checkNumerics = check;
      return this;
    }

    /**
     * The fetched tensors, in order.
     *
     * @return a tensor for each call of {@code fetch}
     * @throws IllegalArgumentException if a name is unknown, a feed is missing or does not fit, or
     *     a node refuses its operands
     * @throws IllegalStateException if the session is closed
     * @throws TensorFlowException if the run times out or is interrupted
     */
    public List<Tensor<?>> run() {
      NdArray[] arguments = arguments();
      try {
        List<Tensor<?>> results = new ArrayList<>(fetches.size());
        for (NdArray result :
            plan(new Request(feeds, fetches, targets, checkNumerics)).run(arguments, timeout)) {
          results.add(new Tensor<>(result));
        }
        return results;
      } catch (EngineException failure) {
        throw Failures.of(failure);
      }
    }

    boolean warmUp(Duration limit) {
      WarmUp warmUp = new WarmUp(limit);
      try {
        Plan plan = plan(new Request(feeds, fetches, targets, checkNumerics));
        return warmUp.repeat(
            plan.entry, dryRun -> dryRun.apply(Plan.picked(arguments(), plan.feeds)));
      } catch (EngineException failure) {
        throw Failures.of(failure);
      }
    }

    private NdArray[] arguments() {
      NdArray[] arguments = new NdArray[values.size()];
      for (int k = 0; k < arguments.length; k++) {
        arguments[k] = values.get(k).array();
      }
      return arguments;
    }

    /**
     * As {@link #run}, with empty metadata.
     *
     * @return the outputs and the metadata
     */
    public Run runAndFetchMetadata() {
      Run result = new Run();
      result.outputs = run();
      result.metadata = new byte[0];
      return result;
    }
  }
}
