package dev.jgraph;

import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.runtime.LoadedProgram;
import dev.jgraph.engine.simd.Platform;
import dev.jgraph.engine.simd.Speedometer;
import java.io.IOException;
import java.io.InputStream;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A compiled .jgm model. It needs no Python and no native library, and threads may share one.
 *
 * <pre>{@code
 * Model model = Model.load(Path.of("model.jgm"));
 * Tensor<Float> rows = Tensor.create(new long[] {1, 4}, new float[] {5.1f, 3.5f, 1.4f, 0.2f});
 * float[] scores = model.run(Map.of("rows", rows)).get("scores").toFloatArray();
 * }</pre>
 *
 * <p>To call it with records rather than tensors, make a {@link #predictor(Class, Class)
 * predictor}.
 *
 * <p>A model has one or more <i>entry points</i>, each with its own inputs and outputs. The default
 * entry point is the only one, or else "serving_default".
 *
 * <p>The variables and tables that it writes are the state of this instance, and saving or
 * serializing it stores their present values. A run's writes take effect together, and only if it
 * succeeds. After {@link #close}, its methods throw IllegalStateException.
 */
public final class Model implements AutoCloseable, Serializable {
  private static final long serialVersionUID = 1;

  /**
   * How a model runs. Options are immutable, so each {@code with} method returns new ones.
   *
   * <pre>{@code
   * Model model = Model.load(path, Model.Options.defaults().withThreads(1).withName("risk"));
   * }</pre>
   */
  public static final class Options implements Serializable {
    private static final long serialVersionUID = 1;

    private final int threads;
    private final boolean fallback;
    private final String name;
    private final TreeSet<String> executors;
    private final TreeMap<String, String> forExecutors;
    private final TreeMap<String, TensorFunction> functions;

    /** What an earlier release did not serialize is null. */
    private Options(
        int threads,
        boolean fallback,
        String name,
        Set<String> executors,
        Map<String, String> forExecutors,
        Map<String, TensorFunction> functions) {
      this.threads = threads;
      this.fallback = fallback;
      this.name = name == null ? "" : name;
      this.executors = executors == null ? new TreeSet<>() : new TreeSet<>(executors);
      this.forExecutors = new TreeMap<>(forExecutors);
      this.functions = functions == null ? new TreeMap<>() : new TreeMap<>(functions);
    }

    private Object readResolve() {
      return new Options(threads, fallback, name, executors, forExecutors, functions);
    }

    /**
     * Gives the options with which every core may work on a run, and no native code is used.
     *
     * @return the default options
     */
    public static Options defaults() {
      return new Options(0, false, "", Set.of(), Map.of(), Map.of());
    }

    /**
     * Limits the threads that work on one run. One is best for a server with many callers.
     *
     * @param count the most threads, the caller included
     * @return the new options
     * @throws IllegalArgumentException if the count is not positive
     */
    public Options withThreads(int count) {
      if (count < 1) {
        throw new IllegalArgumentException("threads must be positive, but is " + count + ".");
      }
      return new Options(count, fallback, name, executors, forExecutors, functions);
    }

    /**
     * Names the model in Flight Recorder's events, which otherwise give the path of its file.
     *
     * @param modelName any text, such as "risk-v7"
     * @return the new options
     */
    public Options withName(String modelName) {
      Objects.requireNonNull(modelName, "modelName");
      return new Options(threads, fallback, modelName, executors, forExecutors, functions);
    }

    /**
     * Gives the code for the model's function nodes of one name, in place of a {@link
     * NamedFunction} service. The model can then be serialized only if the function can.
     *
     * @param functionName the name by which the nodes call it
     * @param function the code, which several threads may call at once
     * @return the new options
     */
    public Options withFunction(String functionName, TensorFunction function) {
      Map<String, TensorFunction> more = new TreeMap<>(functions);
      more.put(functionName, Objects.requireNonNull(function, "function"));
      return new Options(threads, fallback, name, executors, forExecutors, more);
    }

    /**
     * Lets a native executor run the model's fused nodes. It reads the file's bytes in native code,
     * so ask for it only if you trust the file. Otherwise those nodes run on jgraph's own engine.
     *
     * @param executor its name, such as "onnxruntime"
     * @return the new options
     */
    public Options withExecutor(String executor) {
      Set<String> more = new TreeSet<>(executors);
      more.add(executor);
      return new Options(threads, fallback, name, more, forExecutors, functions);
    }

    /**
     * Sets an option for the executors of fused nodes. Choosing a "provider" asks for ONNX Runtime.
     *
     * @param key the option's name
     * @param value its value
     * @return the new options
     */
    public Options withExecutorOption(String key, String value) {
      Map<String, String> more = new TreeMap<>(forExecutors);
      more.put(key, Objects.requireNonNull(value, "value"));
      return new Options(threads, fallback, name, executors, more, functions);
    }

    /**
     * Lets a fused node whose executor is missing run on jgraph's own engine.
     *
     * @return the new options
     */
    public Options withFallback() {
      return new Options(threads, true, name, executors, forExecutors, functions);
    }

    /** {@return the most threads that work on one run, or 0 if every core may} */
    public int threads() {
      return threads;
    }

    /** {@return the name from {@link #withName}, or an empty string} */
    public String name() {
      return name;
    }

    /** {@return the functions from {@link #withFunction}, by name} */
    public Map<String, TensorFunction> functions() {
      return Collections.unmodifiableMap(functions);
    }

    /** {@return the names from {@link #withExecutor}} */
    public Set<String> executors() {
      return Collections.unmodifiableSet(executors);
    }

    /** {@return the options from {@link #withExecutorOption}} */
    public Map<String, String> executorOptions() {
      return Collections.unmodifiableMap(forExecutors);
    }

    /** {@return whether {@link #withFallback} was called} */
    public boolean hasFallback() {
      return fallback;
    }
  }

  /**
   * What an input or an output holds.
   *
   * @param dataType the type of its elements
   * @param shape what is known of its shape
   */
  public record TensorSpec(DataType dataType, Shape shape) {}

  /**
   * What one entry point takes and gives.
   *
   * @param inputs by name, in order
   * @param outputs by name, in order
   */
  public record EntryPoint(Map<String, TensorSpec> inputs, Map<String, TensorSpec> outputs) {}

  /**
   * One line of a {@linkplain Runner#profile profile}. Nodes that the engine has fused share a
   * line, in which plus signs join their names and their types.
   *
   * @param node the name of the node in the source graph
   * @param opType what the node computes, such as "MatMul"
   * @param time all that the run spent on it
   */
  public record NodeTime(String node, String opType, Duration time) {}

  /** What events call it. */
  final transient String name;

  private final transient Options options;

  /** Null once closed. */
  private transient volatile LoadedProgram program;

  Model(LoadedProgram program, Options options, String name) {
    this.program = program;
    this.options = options;
    this.name = name;
  }

  /**
   * Reads and verifies a file.
   *
   * @param file what {@code jgraph compile} or {@link #save(Path)} wrote
   * @return the model, which no longer needs the file
   * @throws IllegalArgumentException if it is not a .jgm model
   * @throws TensorFlowException if it is missing or damaged, if it calls a function that is not
   *     provided, or if the thread is interrupted
   * @throws UnsupportedOperationException if it needs a newer jgraph
   * @throws IllegalStateException if it passes a limit on size or memory
   */
  public static Model load(Path file) {
    return load(file, Options.defaults());
  }

  /**
   * As {@link #load(Path)}, with options.
   *
   * @param file a .jgm file
   * @param options how the model runs
   * @return the model
   */
  public static Model load(Path file, Options options) {
    return ModelLoader.load(file, options);
  }

  /**
   * As {@link #load(Path)}, from a stream such as a resource.
   *
   * @param content a .jgm file, which is read to its end and left open
   * @return the model
   */
  public static Model load(InputStream content) {
    return load(content, Options.defaults());
  }

  /**
   * As {@link #load(InputStream)}, with options.
   *
   * @param content a .jgm file, which is read to its end and left open
   * @param options how the model runs
   * @return the model
   */
  public static Model load(InputStream content, Options options) {
    return ModelLoader.load(content, options);
  }

  /**
   * As {@link #load(Path)}, from bytes.
   *
   * @param content the bytes of a .jgm file
   * @return the model
   */
  public static Model load(byte[] content) {
    return load(content, Options.defaults());
  }

  /**
   * As {@link #load(byte[])}, with options.
   *
   * @param content the bytes of a .jgm file
   * @param options how the model runs
   * @return the model
   */
  public static Model load(byte[] content, Options options) {
    return ModelLoader.load(Pieces.of(Objects.requireNonNull(content, "content")), options);
  }

  /** {@return which kernels this JVM uses, and how to get faster ones if there are any} */
  public static String kernels() {
    return Platform.description();
  }

  /**
   * Multiplies matrices on this thread for about a second. Other users of the Vector API in one JVM
   * can lower the speed.
   *
   * @return the best speed seen, in billions of operations a second
   */
  public static double measureKernels() {
    return Speedometer.gigaflops();
  }

  LoadedProgram program() {
    LoadedProgram open = program;
    if (open == null) {
      throw new IllegalStateException("close() has been called on the Model. Load it again.");
    }
    return open;
  }

  private Executable defaultEntry() {
    return ByName.defaultEntry(program());
  }

  private Executable entry(String entryPoint) {
    return ByName.entry(program(), Objects.requireNonNull(entryPoint, "entryPoint"));
  }

  /** {@return the inputs of the default entry point, in order} */
  public Map<String, TensorSpec> inputs() {
    return ByName.specs(defaultEntry().inputs());
  }

  /** {@return the outputs of the default entry point, in order} */
  public Map<String, TensorSpec> outputs() {
    return ByName.specs(defaultEntry().outputs());
  }

  /** {@return every entry point, by name} */
  public Map<String, EntryPoint> entryPoints() {
    Map<String, EntryPoint> entries = new LinkedHashMap<>();
    for (Executable entry : program().entries()) {
      entries.put(
          entry.name(),
          new EntryPoint(ByName.specs(entry.inputs()), ByName.specs(entry.outputs())));
    }
    return Collections.unmodifiableMap(entries);
  }

  /** {@return the inputs of the default entry point that a run may leave out, with their values} */
  public Map<String, Tensor<?>> defaults() {
    return ByName.defaults(ByName.defaultEntry(program()));
  }

  /**
   * As {@link #defaults()}, for any entry point.
   *
   * @param entryPoint the name of an entry point
   * @return its optional inputs, with the values that they have when they are left out
   */
  public Map<String, Tensor<?>> defaults(String entryPoint) {
    return ByName.defaults(ByName.entry(program(), entryPoint));
  }

  /** {@return the options that it was loaded with} */
  public Options options() {
    return options;
  }

  /** {@return the text that was stored when it was compiled} */
  public Map<String, String> metadata() {
    return program().metadata();
  }

  /**
   * Binds two records to the default entry point, by the rules that {@link Predictor} gives.
   *
   * @param <I> the record that holds the inputs
   * @param <O> the record that holds the outputs
   * @param inputType a record with a component for each input
   * @param outputType a record with a component for each output that is wanted
   * @return a predictor, which is best made once and kept
   * @throws IllegalArgumentException if a component's name, type or rank does not fit the model, or
   *     if an input has no component
   */
  public <I, O> Predictor<I, O> predictor(Class<I> inputType, Class<O> outputType) {
    return predictor(defaultEntry().name(), inputType, outputType);
  }

  /**
   * As {@link #predictor(Class, Class)}, for any entry point.
   *
   * @param <I> the record that holds the inputs
   * @param <O> the record that holds the outputs
   * @param entryPoint its name
   * @param inputType a record with a component for each input
   * @param outputType a record with a component for each output that is wanted
   * @return a predictor
   */
  public <I, O> Predictor<I, O> predictor(
      String entryPoint, Class<I> inputType, Class<O> outputType) {
    try {
      return new Predictor<>(this, new RecordBinding<>(entry(entryPoint), inputType, outputType));
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  /**
   * Runs the default entry point.
   *
   * @param inputs a tensor for each input, by name
   * @return the outputs, by name and in order
   * @throws IllegalArgumentException if an input is missing, unknown or of a wrong type or shape,
   *     or if a node refuses its operands
   * @throws IllegalStateException if the run passes a limit on memory
   * @throws TensorFlowException if the thread is interrupted
   */
  public Map<String, Tensor<?>> run(Map<String, ? extends Tensor<?>> inputs) {
    return new Invocation(name, defaultEntry(), inputs).run();
  }

  /**
   * As {@link #run(Map)}, with a timeout.
   *
   * @param inputs a tensor for each input, by name
   * @param timeout the longest that the run may take
   * @return the outputs, by name and in order
   * @throws TensorFlowException with {@link TensorFlowException#DEADLINE_EXCEEDED} if it takes
   *     longer
   */
  public Map<String, Tensor<?>> run(Map<String, ? extends Tensor<?>> inputs, Duration timeout) {
    return new Invocation(name, defaultEntry(), inputs).within(timeout).run();
  }

  /**
   * As {@link #run(Map)}, for any entry point.
   *
   * @param entryPoint its name
   * @param inputs a tensor for each input, by name
   * @return the outputs, by name and in order
   */
  public Map<String, Tensor<?>> run(String entryPoint, Map<String, ? extends Tensor<?>> inputs) {
    return new Invocation(name, entry(entryPoint), inputs).run();
  }

  /**
   * As {@link #run(Map, Duration)}, for any entry point.
   *
   * @param entryPoint its name
   * @param inputs a tensor for each input, by name
   * @param timeout the longest that the run may take
   * @return the outputs, by name and in order
   */
  public Map<String, Tensor<?>> run(
      String entryPoint, Map<String, ? extends Tensor<?>> inputs, Duration timeout) {
    return new Invocation(name, entry(entryPoint), inputs).within(timeout).run();
  }

  /** {@return a runner for the default entry point, which can choose outputs and profile} */
  public Runner runner() {
    return new Runner(name, defaultEntry());
  }

  /**
   * As {@link #runner()}, for any entry point.
   *
   * @param entryPoint its name
   * @return a new runner
   * @throws IllegalArgumentException if the model has no such entry point
   */
  public Runner runner(String entryPoint) {
    return new Runner(name, entry(entryPoint));
  }

  /**
   * As {@link #warmUp(Map)}, for every entry point, on one row of zeros. Typical inputs are better
   * if you have them, since other sizes may take other kernels.
   *
   * @return whether all are warm, which is false also if one of them refuses zeros
   */
  public boolean warmUp() {
    return new WarmUp(WarmUp.DEFAULT_LIMIT).onZeros(program().entries());
  }

  /**
   * As {@link #warmUp()}, for one entry point.
   *
   * @param entryPoint its name
   * @return whether it is warm
   */
  public boolean warmUp(String entryPoint) {
    return new WarmUp(WarmUp.DEFAULT_LIMIT).onZeros(List.of(entry(entryPoint)));
  }

  /**
   * Runs the default entry point again and again, until Java's JIT has compiled its kernels and the
   * runs stop getting faster, or a minute has passed. It has no effects: the state stays as it is,
   * nothing is printed, and no function is called unless it is declared pure.
   *
   * @param inputs like those that will come, in their sizes too
   * @return true if the model is warm, or false if the time ran out first
   * @throws IllegalArgumentException if {@link #run(Map)} would refuse the inputs
   * @throws TensorFlowException if the thread is interrupted
   */
  public boolean warmUp(Map<String, ? extends Tensor<?>> inputs) {
    return warmUp(inputs, WarmUp.DEFAULT_LIMIT);
  }

  /**
   * As {@link #warmUp(Map)}, with another limit than a minute.
   *
   * @param inputs like those that will come
   * @param limit the longest that warming may take
   * @return whether the model is warm
   */
  public boolean warmUp(Map<String, ? extends Tensor<?>> inputs, Duration limit) {
    return warmUp(defaultEntry().name(), inputs, limit);
  }

  /**
   * As {@link #warmUp(Map)}, for any entry point.
   *
   * @param entryPoint its name
   * @param inputs like those that will come
   * @return whether it is warm
   */
  public boolean warmUp(String entryPoint, Map<String, ? extends Tensor<?>> inputs) {
    return warmUp(entryPoint, inputs, WarmUp.DEFAULT_LIMIT);
  }

  /**
   * As {@link #warmUp(Map, Duration)}, for any entry point.
   *
   * @param entryPoint its name
   * @param inputs like those that will come
   * @param limit the longest that warming may take
   * @return whether it is warm
   */
  public boolean warmUp(
      String entryPoint, Map<String, ? extends Tensor<?>> inputs, Duration limit) {
    return new Invocation(name, entry(entryPoint), inputs).warmUp(limit);
  }

  /**
   * Writes the model with its present state. The file appears whole or not at all.
   *
   * @param file where to write
   * @throws TensorFlowException if the file cannot be written
   * @throws SecurityException if it is read-only
   */
  public void save(Path file) {
    try {
      ModelFiles.write(Objects.requireNonNull(file, "file"), program());
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  /**
   * Writes the model with its present state to a stream.
   *
   * @param stream where to write, which is left open
   * @throws TensorFlowException if the stream fails
   */
  public void save(OutputStream stream) {
    try {
      program().writeTo(Objects.requireNonNull(stream, "stream"));
    } catch (EngineException failure) {
      throw Failures.of(failure);
    } catch (IOException failure) {
      throw Failures.of("write the model", failure);
    }
  }

  /**
   * Lets go of the weights, and makes later calls fail. Runs in flight finish, and their outputs
   * stay valid. Closing is optional, since the garbage collector frees a model that nothing uses.
   */
  @Override
  public void close() {
    LoadedProgram open = program;
    program = null;
    if (open != null) {
      open.workspace().close();
    }
  }

  /**
   * Describes one run. It is for one thread.
   *
   * <pre>{@code
   * Tensor<?> label = model.runner().feed("rows", rows).fetch("label").run().get(0);
   * }</pre>
   */
  public static final class Runner {
    private final Map<String, Tensor<?>> inputs = new LinkedHashMap<>();
    private final List<String> fetches = new ArrayList<>();
    private final Invocation invocation;

    private Runner(String model, Executable entry) {
      invocation = new Invocation(model, entry, inputs);
    }

    /**
     * Gives an input its value.
     *
     * @param name the input's name
     * @param value its value, which replaces any that was given before
     * @return this runner
     */
    public Runner feed(String name, Tensor<?> value) {
      inputs.put(Objects.requireNonNull(name, "name"), Objects.requireNonNull(value, "value"));
      return this;
    }

    /**
     * Chooses an output. The run then does only what the chosen outputs need, and needs only their
     * inputs. If none is chosen, the whole entry point runs, with its targets, and gives them all.
     *
     * @param name the output's name
     * @return this runner
     * @throws IllegalArgumentException if there is no such output
     */
    public Runner fetch(String name) {
      fetches.add(invocation.choose(Objects.requireNonNull(name, "name")));
      return this;
    }

    /**
     * Ends the run with a TensorFlowException if it takes too long. So does Thread.interrupt.
     *
     * @param limit the longest that the run may take
     * @return this runner
     * @throws IllegalArgumentException if the limit is not positive
     */
    public Runner timeout(Duration limit) {
      invocation.within(limit);
      return this;
    }

    /**
     * Tells whether it is safe to run rows in batches, by reading the program that gives the chosen
     * outputs. Nothing runs. Feed an input first if the model leaves its rank unknown: the answer
     * then holds for inputs of that rank. An optional input counts as its default unless you feed
     * it first.
     *
     * @return what a row's outputs may depend on
     */
    public RowDependence rowDependence() {
      return invocation.rowDependence();
    }

    /**
     * Runs the model, and fails as {@link Model#run(Map, Duration)} does.
     *
     * @return the chosen outputs, in the order of the calls to {@link #fetch}
     */
    public List<Tensor<?>> run() {
      Map<String, Tensor<?>> outputs = invocation.run();
      List<Tensor<?>> chosen = new ArrayList<>();
      for (String name : fetches.isEmpty() ? outputs.keySet() : fetches) {
        chosen.add(outputs.get(name));
      }
      return chosen;
    }

    /**
     * Runs the model, as {@link #run} does.
     *
     * @return the chosen outputs, under the model's names for them
     */
    public Map<String, Tensor<?>> runByName() {
      Map<String, Tensor<?>> outputs = invocation.run();
      if (!fetches.isEmpty()) {
        outputs.keySet().retainAll(fetches);
      }
      return outputs;
    }

    /**
     * Runs the model once, as {@link #run} does, and times each node. Warm the model up first.
     *
     * @return the nodes that took time, with the slowest first
     */
    public List<NodeTime> profile() {
      return invocation.profile();
    }
  }

  /**
   * The stored form, whose bytes are either whole or in pieces. Reading it back verifies them as
   * loading a file does. A part that an earlier release did not write is null.
   */
  private record Stored(
      byte[] content,
      byte[][] pieces,
      int threads,
      String[] executors,
      String[] forExecutors,
      boolean fallback,
      String name,
      TreeMap<String, TensorFunction> functions)
      implements Serializable {
    private Object readResolve() throws InvalidObjectException {
      byte[][] bytes = pieces == null ? new byte[][] {content} : pieces;
      if (Arrays.asList(bytes).contains(null)
          || (executors != null && Arrays.asList(executors).contains(null))
          || (forExecutors != null && Arrays.asList(forExecutors).contains(null))) {
        throw new InvalidObjectException("A part of the stored Model is missing.");
      }
      Set<String> requested = executors == null ? Set.of() : Set.copyOf(List.of(executors));
      Options options =
          new Options(Math.max(threads, 0), fallback, name, requested, Map.of(), functions);
      for (int k = 1; forExecutors != null && k < forExecutors.length; k += 2) {
        options = options.withExecutorOption(forExecutors[k - 1], forExecutors[k]);
      }
      return ModelLoader.load(Pieces.of(bytes), options);
    }
  }

  private Object writeReplace() {
    List<String> pairs = new ArrayList<>();
    options.forExecutors.forEach((key, value) -> Collections.addAll(pairs, key, value));
    try {
      return new Stored(
          null,
          program().toPieces().arrays(),
          options.threads,
          options.executors.toArray(new String[0]),
          pairs.toArray(new String[0]),
          options.fallback,
          options.name,
          options.functions.isEmpty() ? null : options.functions);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw new InvalidObjectException("A Model is read only from its stored form.");
  }
}
