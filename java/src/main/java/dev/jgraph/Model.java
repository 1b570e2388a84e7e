package dev.jgraph;

import dev.jgraph.engine.Pieces;
import dev.jgraph.engine.Workspace;
import dev.jgraph.engine.batching.RowAnalysis;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.file.Content;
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
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A compiled .jgm model. It needs no Python and no native library, and threads may share one.
 *
 * <p>The variables and tables that it writes are the state of this instance, and saving or
 * serializing it stores their present values. A run's writes take effect together, and only if it
 * succeeds. The default entry point is the only one, or else "serving_default".
 */
public final class Model implements AutoCloseable, Serializable {
  private static final long serialVersionUID = 1;

  /** How a model runs. */
  public static final class Options implements Serializable {
    private static final long serialVersionUID = 1;

    private final int threads;
    private final TreeMap<String, String> forExecutors;
    private final boolean fallback;

    /** Null in an instance that was serialized without it. */
    private final TreeSet<String> executors;

    private Options(
        int threads, Set<String> executors, Map<String, String> forExecutors, boolean fallback) {
      this.threads = threads;
      this.executors = new TreeSet<>(executors);
      this.forExecutors = new TreeMap<>(Map.copyOf(forExecutors));
      this.fallback = fallback;
    }

    private Object readResolve() {
      return executors == null ? new Options(threads, Set.of(), forExecutors, fallback) : this;
    }

    /** Every core may work on a run, and no native code is used. */
    public static Options defaults() {
      return new Options(0, Set.of(), Map.of(), false);
    }

    /** At most that many threads work on one run, the caller included. */
    public Options withThreads(int count) {
      if (count < 1) {
        throw new IllegalArgumentException("threads must be positive, but is " + count + ".");
      }
      return new Options(count, executors, forExecutors, fallback);
    }

    /**
     * Lets a native executor, such as "onnxruntime", run the model's fused nodes. It reads the
     * file's bytes in native code, so ask for it only if you trust the file. Otherwise those nodes
     * run on jgraph's own engine.
     */
    public Options withExecutor(String name) {
      Set<String> more = new TreeSet<>(executors);
      more.add(name);
      return new Options(threads, more, forExecutors, fallback);
    }

    /** An option for the executors of fused nodes. Choosing a "provider" asks for ONNX Runtime. */
    public Options withExecutorOption(String key, String value) {
      Map<String, String> more = new HashMap<>(forExecutors);
      more.put(key, value);
      return new Options(threads, executors, more, fallback);
    }

    /** A fused node whose executor is missing runs on jgraph's own engine. */
    public Options withFallback() {
      return new Options(threads, executors, forExecutors, true);
    }
  }

  /** The type of an input or an output, and what is known of its shape. */
  public record TensorSpec(DataType dataType, Shape shape) {}

  /** What one entry point takes and gives, by name. */
  public record EntryPoint(Map<String, TensorSpec> inputs, Map<String, TensorSpec> outputs) {}

  private final transient Options options;

  /** Null once closed. */
  private transient volatile LoadedProgram program;

  Model(LoadedProgram program, Options options) {
    this.program = program;
    this.options = options;
  }

  /**
   * Reads and verifies a file.
   *
   * @throws IllegalArgumentException if it is not a .jgm model
   * @throws TensorFlowException if it is missing or damaged
   * @throws UnsupportedOperationException if it needs a newer jgraph
   */
  public static Model load(Path file) {
    return load(file, Options.defaults());
  }

  /** As {@link #load(Path)}, with options. */
  public static Model load(Path file, Options options) {
    try {
      return new Model(
          ModelFiles.read(file, content -> verified(content, options, false)), options);
    } catch (EngineException failure) {
      throw Failures.of(failure.within(file.toString()));
    }
  }

  /** Reads the stream to its end, and leaves it open. */
  public static Model load(InputStream content) {
    return load(content, Options.defaults());
  }

  /** As {@link #load(InputStream)}, with options. */
  public static Model load(InputStream content, Options options) {
    if (content == null) {
      throw new IllegalArgumentException(
          "The stream is null. If it is a resource, check its name.");
    }
    try {
      return load(Pieces.readFrom(content), options, false);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    } catch (IOException failure) {
      throw Failures.of("read the model", failure);
    }
  }

  /** Verifies and loads the bytes of a .jgm file. */
  public static Model load(byte[] content) {
    return load(content, Options.defaults());
  }

  /** As {@link #load(byte[])}, with options. */
  public static Model load(byte[] content, Options options) {
    return load(Pieces.of(content), options, false);
  }

  /** The model that a fused node holds. */
  static Model loadSubgraph(byte[] content, int threads) {
    return load(Pieces.of(content), Options.defaults().withThreads(threads), true);
  }

  private static Model load(Content content, Options options, boolean isSubgraph) {
    try {
      return new Model(verified(content, options, isSubgraph), options);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private static LoadedProgram verified(Content content, Options options, boolean isSubgraph) {
    Workspace workspace = new Workspace(options.threads);
    workspace.remotes().configure(options.forExecutors, options.fallback);
    workspace.remotes().request(options.executors);
    if (isSubgraph) {
      workspace.remotes().forbid();
    }
    try {
      return workspace.load(content);
    } catch (RuntimeException failure) {
      workspace.close();
      throw failure;
    }
  }

  /** Which kernels this JVM uses, and how to get faster ones if there are any. */
  public static String kernels() {
    return Platform.description();
  }

  /**
   * Multiplies matrices on this thread for about a second, and returns the best speed seen, in
   * billions of operations a second. Other users of the Vector API in one JVM can lower it.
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

  /** The inputs of the default entry point, in order. */
  public Map<String, TensorSpec> inputs() {
    return ByName.specs(ByName.entry(program(), null).inputs());
  }

  /** The outputs of the default entry point, in order. */
  public Map<String, TensorSpec> outputs() {
    return ByName.specs(ByName.entry(program(), null).outputs());
  }

  /** Every entry point, by name. */
  public Map<String, EntryPoint> entryPoints() {
    Map<String, EntryPoint> entries = new LinkedHashMap<>();
    for (Executable entry : program().entries()) {
      entries.put(
          entry.name(),
          new EntryPoint(ByName.specs(entry.inputs()), ByName.specs(entry.outputs())));
    }
    return Collections.unmodifiableMap(entries);
  }

  /** The options that it was loaded with. */
  public Options options() {
    return options;
  }

  /** The text that was stored when it was compiled. */
  public Map<String, String> metadata() {
    return program().metadata();
  }

  /** The outputs of the default entry point, by name and in order. */
  public Map<String, Tensor<?>> run(Map<String, ? extends Tensor<?>> inputs) {
    return ByName.run(ByName.entry(program(), null), null, inputs, -1);
  }

  /** The outputs of that entry point, by name and in order. */
  public Map<String, Tensor<?>> run(String entryPoint, Map<String, ? extends Tensor<?>> inputs) {
    return ByName.run(ByName.entry(program(), entryPoint), null, inputs, -1);
  }

  /** For a run with chosen outputs or a timeout. */
  public Runner runner() {
    return new Runner(ByName.entry(program(), null));
  }

  /** As {@link #runner()}, for that entry point. */
  public Runner runner(String entryPoint) {
    return new Runner(ByName.entry(program(), entryPoint));
  }

  /** As {@link #predictor(String, Class, Class)}, for the default entry point. */
  public <I, O> Predictor<I, O> predictor(Class<I> inputType, Class<O> outputType) {
    return predictor(null, inputType, outputType);
  }

  /** Binds two records to an entry point. */
  public <I, O> Predictor<I, O> predictor(
      String entryPoint, Class<I> inputType, Class<O> outputType) {
    try {
      Executable entry = ByName.entry(program(), entryPoint);
      return new Predictor<>(this, new RecordBinding<>(entry, inputType, outputType));
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  NdArray[] run(Executable part, NdArray[] arguments, double timeout) {
    return part.run(arguments, timeout, null);
  }

  /** Warms each entry point on zeros, and tells whether all are warm. */
  public boolean warmUp() {
    WarmUp warmUp = new WarmUp(WarmUp.DEFAULT_LIMIT);
    boolean isWarm = true;
    for (Executable entry : program().entries()) {
      isWarm &= warmUp.onZeros(entry);
    }
    return isWarm;
  }

  /** As {@link #warmUp()}, for the default entry point on a typical input. */
  public boolean warmUp(Map<String, ? extends Tensor<?>> inputs) {
    return warmUp(null, inputs);
  }

  /** As {@link #warmUp(Map)}, for that entry point. */
  public boolean warmUp(String entryPoint, Map<String, ? extends Tensor<?>> inputs) {
    Executable entry = ByName.entry(program(), entryPoint);
    return new WarmUp(WarmUp.DEFAULT_LIMIT)
        .repeat(entry, dryRun -> dryRun.apply(ByName.arguments(entry, entry, inputs)));
  }

  /** Writes the model with its present state. The file appears whole or not at all. */
  public void save(Path file) {
    try {
      ModelFiles.write(file, program());
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  /** Writes the model with its present state to a stream, and leaves that open. */
  public void save(OutputStream stream) {
    try {
      program().writeTo(stream);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    } catch (IOException failure) {
      throw Failures.of("write the model", failure);
    }
  }

  /** Lets go of the weights at once. Runs in flight finish, and their outputs stay valid. */
  @Override
  public void close() {
    LoadedProgram open = program;
    program = null;
    if (open != null) {
      open.workspace().close();
    }
  }

  /** Describes one run. It is for one thread. */
  public static final class Runner {
    private final Executable entry;
    private final Map<String, Tensor<?>> inputs = new LinkedHashMap<>();
    private final List<String> fetches = new ArrayList<>();
    private final BitSet wanted = new BitSet();
    private double timeout = -1;

    private Runner(Executable entry) {
      this.entry = entry;
    }

    /** Gives the input of that name its value. */
    public Runner feed(String name, Tensor<?> value) {
      inputs.put(name, value);
      return this;
    }

    /**
     * Chooses an output. The run then does only what the chosen outputs need, and needs only their
     * inputs. If none is chosen, the whole entry point runs, with its targets, and gives them all.
     */
    public Runner fetch(String name) {
      int position = ByName.position(entry.outputs(), name, "output");
      wanted.set(position);
      fetches.add(entry.outputs().get(position).name());
      return this;
    }

    /** Ends the run with a TensorFlowException if it takes longer. So does Thread.interrupt. */
    public Runner timeout(Duration limit) {
      timeout = Failures.seconds(limit);
      return this;
    }

    /**
     * Tells whether it is safe to run rows in batches, by reading the program that gives the chosen
     * outputs. Nothing runs. Feed an input first only if the model leaves its rank unknown: the
     * answer then holds for inputs of that rank.
     */
    public RowDependence rowDependence() {
      try {
        Executable part = wanted.isEmpty() ? entry : entry.only(wanted);
        RowAnalysis analysis = new RowAnalysis(part);
        boolean isProved =
            analysis.provesIndependence(part.inputs().stream().mapToInt(this::rank).toArray());
        if (analysis.isStateful()) {
          return RowDependence.STATE;
        }
        return isProved ? RowDependence.NONE : RowDependence.BATCH;
      } catch (EngineException failure) {
        throw Failures.of(failure);
      }
    }

    private int rank(Executable.Port input) {
      for (Map.Entry<String, Tensor<?>> fed : inputs.entrySet()) {
        int position = ByName.position(entry.inputs(), fed.getKey(), "input");
        if (input.shape() == null && entry.inputs().get(position).name().equals(input.name())) {
          return fed.getValue().numDimensions();
        }
      }
      return input.shape() == null ? -1 : input.shape().length;
    }

    /** The chosen outputs, in order, as {@link Session.Runner#run} gives them. */
    public List<Tensor<?>> run() {
      Map<String, Tensor<?>> outputs = ByName.run(entry, wanted, inputs, timeout);
      List<Tensor<?>> chosen = new ArrayList<>();
      for (String name : fetches.isEmpty() ? outputs.keySet() : fetches) {
        chosen.add(outputs.get(name));
      }
      return chosen;
    }
  }

  /**
   * The stored form, whose bytes are either whole or in pieces. Reading it back verifies them as
   * loading a file does.
   */
  private record Stored(
      byte[] content,
      byte[][] pieces,
      int threads,
      String[] executors,
      String[] forExecutors,
      boolean fallback)
      implements Serializable {
    private Object readResolve() throws InvalidObjectException {
      byte[][] bytes = pieces == null ? new byte[][] {content} : pieces;
      if (Arrays.asList(bytes).contains(null)
          || (executors != null && Arrays.asList(executors).contains(null))
          || (forExecutors != null && Arrays.asList(forExecutors).contains(null))) {
        throw new InvalidObjectException("A part of the stored Model is missing.");
      }
      Set<String> requested = executors == null ? Set.of() : Set.copyOf(List.of(executors));
      Options options = new Options(Math.max(threads, 0), requested, Map.of(), fallback);
      for (int k = 1; forExecutors != null && k < forExecutors.length; k += 2) {
        options = options.withExecutorOption(forExecutors[k - 1], forExecutors[k]);
      }
      return load(Pieces.of(bytes), options, false);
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
          options.fallback);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw new InvalidObjectException("A Model is read only from its stored form.");
  }
}
