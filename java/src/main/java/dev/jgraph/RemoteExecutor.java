package dev.jgraph;

import java.util.List;
import java.util.Map;

/**
 * Runs fused nodes. Provide it through {@link java.util.ServiceLoader}, in
 * META-INF/services/dev.jgraph.RemoteExecutor.
 *
 * <p>Each fused node of a Model or Session has an instance of its own. Several threads may call
 * {@link #run} at once.
 */
public interface RemoteExecutor extends AutoCloseable {
  /** The work of one fused node. Its arrays must not be changed. */
  interface Subgraph {
    /** {@return the names of the tensors that the node takes, in order} */
    List<String> inputs();

    /** {@return the names of the tensors that the node gives, in order} */
    List<String> outputs();

    /**
     * The nodes, in which the inputs are placeholders. Empty if there are parameters.
     *
     * @return a serialized GraphDef
     */
    byte[] graphDef();

    /**
     * {@return what the Python executor of the same name made of the nodes when they were fused, if
     * any}
     */
    byte[] parameters();

    /**
     * A new model of the nodes, on jgraph's own engine.
     *
     * @return the model, which the executor may keep
     * @throws IllegalStateException if they have ops that jgraph cannot run
     */
    Model model();

    /** {@return those of {@link Model.Options#withExecutorOption}} */
    Map<String, String> options();

    /** {@return the most threads that may work on one run} */
    int threads();
  }

  /** {@return the name by which nodes ask for it} */
  String name();

  /**
   * Whether fusing by executor should hand it the nodes of this type.
   *
   * @param opType an op type, such as "MatMul"
   * @return true if it can run such nodes
   */
  boolean supports(String opType);

  /**
   * Whether it hands the model's bytes to native code. If so, it runs a loaded file's nodes only
   * for a caller of {@link Model.Options#withExecutor}.
   *
   * @return true if it does, and false by default
   */
  default boolean isNative() {
    return false;
  }

  /**
   * Called once, before the first run.
   *
   * @param subgraph the nodes to run
   */
  void prepare(Subgraph subgraph);

  /**
   * One tensor for each of the node's outputs, given one for each of its inputs.
   *
   * @param inputs the values of the node's inputs, in order
   * @return the values of its outputs, in order
   */
  List<Tensor<?>> run(List<Tensor<?>> inputs);

  /** Called once, when the Model or Session is closed or collected, and its last run has ended. */
  @Override
  default void close() {}
}
