package dev.jgraph;

import static dev.jgraph.Failures.python;

import dev.jgraph.bridge.Bridge;
import dev.jgraph.engine.runtime.State;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A handle on a graph that lives in Python. What either language adds, the other sees at once.
 *
 * <pre>{@code
 * try (Graph graph = new Graph()) {
 *   Ops tf = Ops.create(graph);
 *   Placeholder<Float> x = tf.placeholder(Float.class);
 *   graph.compile(Map.of("x", x), Map.of("y", tf.math.square(x))).save(Path.of("square.jgm"));
 * }
 * }</pre>
 *
 * <p>Threads may share a graph. A change that fails leaves it as it was. After {@link #close}, in
 * either language, its methods throw IllegalStateException.
 */
public final class Graph implements ExecutionEnvironment, AutoCloseable {
  /** Builds the condition or the body of a loop. */
  public interface WhileSubgraphBuilder {
    /**
     * Adds operations to {@code g}, and fills {@code outputs}: with one boolean scalar for a
     * condition, or the next value of each variable for a body. It may use tensors of outer graphs.
     *
     * @param g the graph to add to
     * @param inputs the present value of each variable
     * @param outputs the array to fill
     */
    void buildSubgraph(Graph g, Output<?>[] inputs, Output<?>[] outputs);
  }

  /** Builds one branch of a cond. */
  public interface BranchBuilder {
    /**
     * Adds operations to {@code g}, and returns the branch's results. It may use tensors of outer
     * graphs.
     *
     * @param g the graph to add to
     * @return the results
     */
    Output<?>[] buildBranch(Graph g);
  }

  private static final class Known extends WeakReference<Graph> {
    final long handle;

    Known(Graph graph) {
      super(graph, DROPPED);
      handle = graph.handle;
    }
  }

  private static final ReferenceQueue<Graph> DROPPED = new ReferenceQueue<>();

  /** Guarded by itself. Each entry stands for one giving of its handle by Python. */
  private static final Map<Long, Known> KNOWN = new HashMap<>();

  final long handle;

  /**
   * An empty graph.
   *
   * @throws IllegalStateException if Python cannot be started
   */
  public Graph() {
    this((Long) Failures.anyPython("new_graph"));
  }

  private Graph(long handle) {
    this.handle = handle;
    synchronized (KNOWN) {
      for (Known dropped; (dropped = (Known) DROPPED.poll()) != null; ) {
        if (KNOWN.remove(dropped.handle, dropped)) {
          Bridge.release(dropped.handle);
        }
      }
      KNOWN.put(handle, new Known(this));
    }
  }

  /**
   * The graph of an ONNX model, a GraphDef or anything else that Python's {@code jgraph.load}
   * reads. An ONNX model's tensors are fed, fetched and found by their ONNX names.
   *
   * @param path the file or folder
   * @return a new graph
   * @throws TensorFlowException if the file is missing or damaged
   */
  public static Graph load(Path path) {
    return adopt((Long) Failures.anyPython("load_file", path.toAbsolutePath().toString()));
  }

  /** The one object for a handle that Python has just given. */
  static Graph adopt(long handle) {
    synchronized (KNOWN) {
      Known known = KNOWN.get(handle);
      Graph graph = known == null ? null : known.get();
      if (known != null) {
        Bridge.release(handle);
      }
      if (graph == null) {
        KNOWN.remove(handle);
        graph = new Graph(handle);
      }
      return graph;
    }
  }

  /**
   * Ends the graph for Java and Python. Open sessions can still repeat the runs that they have
   * made.
   */
  @Override
  public void close() {
    try {
      python("close", handle);
    } catch (IllegalStateException pythonHasEnded) {
      // So has the graph.
    }
  }

  /**
   * The operation of that name, or null.
   *
   * @param name the operation's full name
   * @return the operation, or null if there is none
   */
  public GraphOperation operation(String name) {
    Object found = python("find", handle, Objects.requireNonNull(name, "name"));
    return found == null ? null : GraphOperation.adopt(found);
  }

  /** {@return the operations that the graph has now, in the order added} */
  public Iterator<Operation> operations() {
    List<?> ids = (List<?>) python("operations", handle);
    return ids.stream().<Operation>map(id -> new GraphOperation(this, (Long) id)).iterator();
  }

  /** A builder for an operation with TensorFlow's type name, such as "MatMul", and a free name. */
  @Override
  public GraphOperationBuilder opBuilder(String type, String name) {
    python("check_open", handle);
    return new GraphOperationBuilder(
        this, Objects.requireNonNull(type, "type"), Objects.requireNonNull(name, "name"));
  }

  /**
   * Adds the nodes of a GraphDef.
   *
   * @param graphDef a serialized GraphDef
   * @throws IllegalArgumentException if the bytes are not a GraphDef, or a name is taken
   */
  public void importGraphDef(byte[] graphDef) {
    importGraphDef(graphDef, "");
  }

  /**
   * Adds the nodes of a GraphDef, each as "prefix/name".
   *
   * @param graphDef a serialized GraphDef
   * @param prefix a name for the new nodes to lie under, or an empty string
   * @throws IllegalArgumentException if the bytes are not a GraphDef, or a name is taken
   */
  public void importGraphDef(byte[] graphDef, String prefix) {
    importGraphDef(graphDef, prefix, Map.of());
  }

  /**
   * The same, but the new nodes read tensors of this graph in place of the GraphDef's tensors that
   * {@code inputMap} names. This joins two models.
   *
   * @param graphDef a serialized GraphDef
   * @param prefix a name for the new nodes to lie under, or an empty string
   * @param inputMap tensors of this graph, by the names of those that they replace
   * @throws IllegalArgumentException if the bytes are not a GraphDef, or a name is taken
   */
  public void importGraphDef(
      byte[] graphDef, String prefix, Map<String, ? extends Operand<?>> inputMap) {
    if (graphDef == null || prefix == null) {
      throw new IllegalArgumentException("graphDef and prefix cannot be null.");
    }
    python("import_graph_def", handle, graphDef, prefix, named(inputMap));
  }

  /**
   * {@return a GraphDef that TensorFlow can import}
   *
   * @throws IndexOutOfBoundsException if it passes protobuf's limit of 2 GiB
   */
  public byte[] toGraphDef() {
    return (byte[]) python("to_graph_def", handle);
  }

  /**
   * The derivatives of the sum of {@code y} by each of {@code x}.
   *
   * @param y what to differentiate
   * @param x the tensors to differentiate by
   * @return a derivative for each x, in order
   * @throws IllegalArgumentException if the tensors or the prefix do not fit
   */
  public Output<?>[] addGradients(Output<?> y, Output<?>[] x) {
    return addGradients(null, new Output<?>[] {y}, x, null);
  }

  /**
   * The derivatives of the sum of all {@code y} by each of {@code x}.
   *
   * @param prefix a name that no node has or lies under, or null for "gradients" or the next free
   *     one
   * @param y what to differentiate
   * @param x the tensors to differentiate by
   * @param dx a weight for each y, or null for ones
   * @return a derivative for each x, in order
   * @throws IllegalArgumentException if the tensors or the prefix do not fit
   */
  public Output<?>[] addGradients(String prefix, Output<?>[] y, Output<?>[] x, Output<?>[] dx) {
    List<long[]> weights = dx == null ? null : Output.references(dx, "dx");
    return Output.adoptAll(
        python(
            "add_gradients",
            handle,
            prefix,
            Output.references(y, "y"),
            Output.references(x, "x"),
            weights));
  }

  /**
   * Adds a loop, and returns the last values of its variables. What a builder throws reaches the
   * caller as itself. If the body changes a variable's shape, the builders are called again, with
   * the shape that always holds.
   *
   * @param inputs the first value of each variable
   * @param cgBuilder builds the condition
   * @param bgBuilder builds the body
   * @param name a name for the new operations
   * @return a tensor for each variable
   * @throws IllegalArgumentException if the condition or the body gives tensors that do not fit
   */
  public Output<?>[] whileLoop(
      Output<?>[] inputs,
      WhileSubgraphBuilder cgBuilder,
      WhileSubgraphBuilder bgBuilder,
      String name) {
    Bridge.Callback condition = callback(cgBuilder, 1, "the condition's outputs");
    Bridge.Callback body = callback(bgBuilder, inputs.length, "the body's outputs");
    return Output.adoptAll(
        python(
            "while_loop",
            handle,
            Output.references(inputs, "inputs"),
            condition,
            body,
            Objects.requireNonNull(name, "name")));
  }

  /**
   * Adds a choice by a boolean scalar, and returns the results of the one branch that runs.
   *
   * @param predicate the boolean scalar
   * @param ifTrue builds the branch for true
   * @param ifFalse builds the branch for false, with results of the same types
   * @param name a name for the new operations
   * @return a tensor for each result
   * @throws IllegalArgumentException if the branches give tensors that do not fit each other
   */
  public Output<?>[] cond(
      Operand<?> predicate, BranchBuilder ifTrue, BranchBuilder ifFalse, String name) {
    return Output.adoptAll(
        python(
            "cond",
            handle,
            predicate.asOutput().reference(),
            callback(ifTrue),
            callback(ifFalse),
            Objects.requireNonNull(name, "name")));
  }

  /**
   * A builder for a node that calls Java code.
   *
   * @param function the code to call
   * @return a new builder
   */
  public FunctionBuilder functionBuilder(TensorFunction function) {
    return new FunctionBuilder(this, function);
  }

  /**
   * Compiles a model, with the variables at their initial values. It needs no Python, and can be
   * saved.
   *
   * @param feeds the inputs, under the names that the model gives them
   * @param fetches the outputs, likewise
   * @return a model with one entry point
   * @throws IllegalArgumentException if the fetches need a placeholder that is not fed
   * @throws UnsupportedOperationException if they need an op that jgraph lacks, or a function that
   *     has no name
   */
  public Model compile(
      Map<String, ? extends Operand<?>> feeds, Map<String, ? extends Operand<?>> fetches) {
    return compile(feeds, fetches, List.of(), Map.of());
  }

  /**
   * As {@link #compile(Map, Map)}, with targets and metadata.
   *
   * @param feeds the inputs, under the names that the model gives them
   * @param fetches the outputs, likewise
   * @param targets operations that each run also runs, for their effects
   * @param metadata text to store with the model, for {@link Model#metadata}
   * @return a model with one entry point
   */
  public Model compile(
      Map<String, ? extends Operand<?>> feeds,
      Map<String, ? extends Operand<?>> fetches,
      List<? extends Operation> targets,
      Map<String, String> metadata) {
    return Compilation.of(feeds, fetches, targets, metadata).run(this, State.EMPTY);
  }

  /**
   * As {@link #compile(Map, Map)}, for several entry points that share their weights and state.
   *
   * @param signatures the entry points, or none for all that the graph was loaded with
   * @return a model with an entry point for each signature, named by its key
   * @throws IllegalArgumentException if two signatures have one key
   */
  public Model compile(Signature... signatures) {
    return compile(List.of(signatures), Map.of());
  }

  /**
   * As {@link #compile(Signature...)}, with metadata.
   *
   * @param signatures the entry points, or none for all that the graph was loaded with
   * @param metadata text to store with the model, for {@link Model#metadata}
   * @return a model with an entry point for each signature
   */
  public Model compile(List<Signature> signatures, Map<String, String> metadata) {
    return Compilation.of(signatures, metadata).run(this, State.EMPTY);
  }

  /** A list of strings that Python returned. */
  static List<String> texts(Object reply) {
    return ((List<?>) reply).stream().map(String.class::cast).toList();
  }

  /**
   * A new graph that gives the same fetches from the same feeds, under the same names, with less
   * work. Only those tensors may be fed or fetched in it.
   *
   * @param feeds the names of the tensors that will be fed
   * @param fetches the names of the tensors that will be fetched
   * @return the new graph
   */
  public Graph optimize(List<String> feeds, List<String> fetches) {
    return optimize(feeds, fetches, new byte[0]);
  }

  /**
   * The same, with TensorFlow's RewriterConfig or ConfigProto: serialized, or its text in UTF-8.
   *
   * @param feeds the names of the tensors that will be fed
   * @param fetches the names of the tensors that will be fetched
   * @param rewriterConfig the optimizer's settings
   * @return the new graph
   */
  public Graph optimize(List<String> feeds, List<String> fetches, byte[] rewriterConfig) {
    Objects.requireNonNull(rewriterConfig, "rewriterConfig");
    return adopt(
        (Long)
            python("optimize", handle, List.copyOf(feeds), List.copyOf(fetches), rewriterConfig));
  }

  /**
   * A new graph from a pipeline of TensorFlow's Graph Transform Tool, such as "fold_constants
   * strip_unused_nodes". With empty lists, a SavedModel's signature names the feeds and fetches.
   *
   * @param pipeline the transforms, in order
   * @param feeds the names of the tensors that will be fed
   * @param fetches the names of the tensors that will be fetched
   * @return the new graph
   */
  public Graph transform(String pipeline, List<String> feeds, List<String> fetches) {
    Objects.requireNonNull(pipeline, "pipeline");
    return adopt(
        (Long) python("transform", handle, pipeline, List.copyOf(feeds), List.copyOf(fetches)));
  }

  static List<?> named(Map<String, ? extends Operand<?>> tensors) {
    return tensors.entrySet().stream()
        .map(item -> List.of(item.getKey(), item.getValue().asOutput().reference()))
        .toList();
  }

  private static Bridge.Callback callback(BranchBuilder builder) {
    Objects.requireNonNull(builder, "builder");
    return new Bridge.Callback(
        arguments ->
            Output.references(
                builder.buildBranch(adopt((Long) arguments.get(0))), "the branch's results"));
  }

  private static Bridge.Callback callback(WhileSubgraphBuilder builder, int count, String what) {
    Objects.requireNonNull(builder, "builder");
    return new Bridge.Callback(
        arguments -> {
          Output<?>[] outputs = new Output<?>[count];
          builder.buildSubgraph(
              adopt((Long) arguments.get(0)), Output.adoptAll(arguments.get(1)), outputs);
          return Output.references(outputs, what);
        });
  }
}
