package dev.jgraph;

import static dev.jgraph.Failures.python;

import dev.jgraph.bridge.HostFunctions;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * Builds a node that calls Java code. Only a {@link NamedFunction} service can be part of a .jgm
 * file.
 *
 * <pre>{@code
 * Output<?> upper =
 *     graph.functionBuilder(in -> List.of(Tensor.create(in.get(0).stringValue().toUpperCase())))
 *         .addInput(text)
 *         .addOutput(DataType.STRING, Shape.scalar())
 *         .build("upper")[0];
 * }</pre>
 */
public final class FunctionBuilder {
  private final Graph graph;
  private final TensorFunction function;
  private final List<long[]> inputs = new ArrayList<>();
  private final List<Integer> types = new ArrayList<>();
  private final List<long[]> shapes = new ArrayList<>();
  private TensorFunction gradient;
  private boolean pure;

  FunctionBuilder(Graph graph, TensorFunction function) {
    this.graph = graph;
    this.function = Objects.requireNonNull(function, "function");
  }

  /**
   * Adds the function's next input.
   *
   * @param input a tensor of the same graph
   * @return this builder
   */
  public FunctionBuilder addInput(Operand<?> input) {
    inputs.add(input.asOutput().reference());
    return this;
  }

  /**
   * Declares the function's next output, which every run checks.
   *
   * @param type the type of its elements
   * @param shape what is known of its shape
   * @return this builder
   */
  public FunctionBuilder addOutput(DataType type, Shape shape) {
    types.add(type.code);
    shapes.add(shape.sizes);
    return this;
  }

  /**
   * Makes the node differentiable. The function takes the inputs and then the gradient of each
   * float output, and returns the gradient of each float input.
   *
   * @param backward the gradient function
   * @return this builder
   */
  public FunctionBuilder gradient(TensorFunction backward) {
    gradient = Objects.requireNonNull(backward, "backward");
    return this;
  }

  /**
   * Declares that the function has no effects, so that equal calls may be merged and unused ones
   * dropped.
   *
   * @return this builder
   */
  public FunctionBuilder pure() {
    pure = true;
    return this;
  }

  /**
   * Adds the node under that name, or one like it if that is taken, and returns its outputs.
   *
   * @param name the node's name
   * @return the outputs, in the order in which they were declared
   */
  public Output<?>[] build(String name) {
    String backward = gradient == null ? "" : nameOf(gradient);
    return Output.adoptAll(
        python(
            "add_function",
            graph.handle,
            nameOf(function),
            backward,
            inputs,
            types,
            shapes,
            pure,
            Objects.requireNonNull(name, "name")));
  }

  static String nameOf(TensorFunction function) {
    return function instanceof NamedFunction named && isProvided(named)
        ? named.name()
        : HostFunctions.register(forEngine(function));
  }

  /** Whether a model that names the function would find this same code. */
  private static boolean isProvided(NamedFunction function) {
    NamedFunction provided =
        PythonPeers.provided(function.name(), function.getClass().getClassLoader());
    return provided != null && provided.getClass() == function.getClass();
  }

  static UnaryOperator<NdArray[]> forEngine(TensorFunction function) {
    return forEngine(function, "The Java function");
  }

  static UnaryOperator<NdArray[]> forEngine(TensorFunction function, String what) {
    return inputs -> {
      try {
        List<Tensor<?>> results =
            function.apply(Arrays.stream(inputs).<Tensor<?>>map(Tensor::new).toList());
        return Objects.requireNonNull(results, "its results").stream()
            .map(Tensor::array)
            .toArray(NdArray[]::new);
      } catch (RuntimeException thrown) {
        EngineException failure =
            new EngineException(Failures.codeOf(thrown), what + " threw " + thrown);
        failure.initCause(thrown);
        throw failure;
      }
    };
  }
}
