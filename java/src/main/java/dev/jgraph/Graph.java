package dev.jgraph;

import static dev.jgraph.Failures.python;

import dev.jgraph.bridge.Bridge;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A handle on a graph that lives in Python. What either language adds, the other sees at once.
 *
 * <p>Threads may share a graph. A change that fails leaves it as it was. After {@link #close}, in
 * either language, its methods throw IllegalStateException.
 */
public final class Graph implements AutoCloseable {
  /** Builds the condition or the body of a loop. */
  public interface WhileSubgraphBuilder {
    /**
     * Adds operations to {@code g}, and fills {@code outputs}: with one boolean scalar for a
     * condition, or the next value of each variable for a body. It may use tensors of outer graphs.
     */
    void buildSubgraph(Graph g, Output<?>[] inputs, Output<?>[] outputs);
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

  /** An empty graph. */
  public Graph() {
    this((Long) python("new_graph"));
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
    python("close", handle);
  }

  /** The operation of that name, or null. */
  public GraphOperation operation(String name) {
    Object found = python("find", handle, Objects.requireNonNull(name, "name"));
    return found == null ? null : GraphOperation.adopt(found);
  }

  /** The operations that the graph has now, in the order added. */
  public Iterator<Operation> operations() {
    List<?> ids = (List<?>) python("operations", handle);
    return ids.stream().<Operation>map(id -> new GraphOperation(this, (Long) id)).iterator();
  }

  /** A builder for an operation with TensorFlow's type name, such as "MatMul", and a free name. */
  public GraphOperationBuilder opBuilder(String type, String name) {
    python("check_open", handle);
    return new GraphOperationBuilder(
        this, Objects.requireNonNull(type, "type"), Objects.requireNonNull(name, "name"));
  }

  /** Adds the nodes of a GraphDef. */
  public void importGraphDef(byte[] graphDef) {
    importGraphDef(graphDef, "");
  }

  /**
   * Adds the nodes of a GraphDef, each as "prefix/name".
   *
   * @throws IllegalArgumentException if the bytes are not a GraphDef, or a name is taken
   */
  public void importGraphDef(byte[] graphDef, String prefix) {
    if (graphDef == null || prefix == null) {
      throw new IllegalArgumentException("graphDef and prefix cannot be null.");
    }
    python("import_graph_def", handle, graphDef, prefix);
  }

  /** A GraphDef that TensorFlow can import. */
  public byte[] toGraphDef() {
    return (byte[]) python("to_graph_def", handle);
  }

  /** The derivatives of the sum of {@code y} by each of {@code x}. */
  public Output<?>[] addGradients(Output<?> y, Output<?>[] x) {
    return addGradients(null, new Output<?>[] {y}, x, null);
  }

  /**
   * The derivatives of the sum of all {@code y} by each of {@code x}.
   *
   * @param prefix a name that no node has or lies under, or null for "gradients" or the next free
   *     one
   * @param dx a weight for each y, or null for ones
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
   * Adds a loop, and returns the last values of its variables. Each builder is called once, and
   * what it throws reaches the caller as itself.
   */
  public Output<?>[] whileLoop(
      Output<?>[] inputs,
      WhileSubgraphBuilder cgBuilder,
      WhileSubgraphBuilder bgBuilder,
      String name) {
    Bridge.Callback condition = callback(cgBuilder, 1, "the condition's outputs");
    Bridge.Callback body = callback(bgBuilder, inputs.length, "the body's outputs");
    return Output.adoptAll(
        python("while_loop", handle, Output.references(inputs, "inputs"), condition, body, name));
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
