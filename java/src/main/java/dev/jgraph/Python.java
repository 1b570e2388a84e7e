package dev.jgraph;

import dev.jgraph.op.Operands;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Calls Python functions that build parts of a graph.
 *
 * <pre>{@code
 * Output<?> value = Python.build(graph, "pricing:discounted", amount, years)[0];
 * }</pre>
 *
 * <p>If Python started this JVM, they run there. Otherwise the first Graph starts a child Python:
 * the one that the property jgraph.python or the variable JGRAPH_PYTHON names, or else the one on
 * PATH.
 */
public final class Python {
  private static final List<String> MODULE_PATH = new CopyOnWriteArrayList<>();

  /** Other kinds of Number may not fit a long or a double. */
  private static final Set<Class<?>> NUMBERS =
      Set.of(Byte.class, Short.class, Integer.class, Long.class, Float.class, Double.class);

  private Python() {}

  /**
   * Lets Python import modules from a folder, as do those in the property jgraph.python.path.
   *
   * @param folder a folder of Python modules
   */
  public static void addModulePath(Path folder) {
    MODULE_PATH.add(folder.toAbsolutePath().toString());
  }

  /**
   * Calls {@code function(graph, inputs)} on this very graph, and returns the Outputs that it
   * returns. If it fails, the graph is left as it was, and the exception has Python's message and
   * traceback.
   *
   * @param graph the graph to add to
   * @param function "module:name"
   * @param inputs tensors of that graph
   * @return the function's results
   */
  public static Output<?>[] build(Graph graph, String function, Operand<?>... inputs) {
    return build(graph, function, inputs, Map.of());
  }

  /**
   * As {@link #build(Graph, String, Operand...)}, with keyword arguments: null, booleans, primitive
   * numbers, strings, byte arrays, Tensors, Operands, and lists and maps of those.
   *
   * @param graph the graph to add to
   * @param function "module:name"
   * @param inputs tensors of that graph
   * @param options the keyword arguments, by name
   * @return the function's results
   */
  public static Output<?>[] build(
      Graph graph, String function, Operand<?>[] inputs, Map<String, ?> options) {
    List<String> folders = new ArrayList<>(MODULE_PATH);
    folders.addAll(
        Arrays.asList(System.getProperty("jgraph.python.path", "").split(File.pathSeparator)));
    return Output.adoptAll(
        Failures.python(
            "build",
            graph.handle,
            Objects.requireNonNull(function, "function"),
            Output.references(inputs, "inputs"),
            option(options),
            folders));
  }

  /**
   * As {@link #build(Graph, String, Operand...)}, for a list of inputs.
   *
   * @param graph the graph to add to
   * @param function "module:name"
   * @param inputs tensors of that graph
   * @return the function's results
   */
  public static Output<?>[] build(Graph graph, String function, List<? extends Operand<?>> inputs) {
    return build(graph, function, Operands.asOutputs(inputs));
  }

  /**
   * A loop's condition or body, built by the Python function {@code function(subgraph, inputs)}.
   *
   * @param function "module:name"
   * @return a builder for {@link Graph#whileLoop}
   */
  public static Graph.WhileSubgraphBuilder builder(String function) {
    return (subgraph, inputs, outputs) -> {
      Output<?>[] results = build(subgraph, function, inputs);
      if (results.length != outputs.length) {
        throw new IllegalArgumentException(
            function
                + " returned "
                + results.length
                + " values, but must return "
                + outputs.length
                + ".");
      }
      System.arraycopy(results, 0, outputs, 0, outputs.length);
    };
  }

  /** A kind and a value. */
  private static List<Object> option(Object value) {
    if (value instanceof Map<?, ?> map) {
      return List.of(
          "dict",
          map.entrySet().stream()
              .map(item -> List.of(option(item.getKey()), option(item.getValue())))
              .toList());
    }
    if (value instanceof List<?> list) {
      return List.of("list", list.stream().map(Python::option).toList());
    }
    if (value instanceof Operand<?> operand) {
      return List.of("output", operand.asOutput().reference());
    }
    if (value == null
        || NUMBERS.contains(value.getClass())
        || value instanceof String
        || value instanceof byte[]
        || value instanceof Tensor<?>) {
      return Arrays.asList("plain", value instanceof Tensor<?> tensor ? tensor.array() : value);
    }
    if (value instanceof Boolean) {
      return List.of("bool", value);
    }
    throw new IllegalArgumentException(
        "A "
            + value.getClass().getName()
            + " cannot be passed to Python. Use a long, a double, a List or a Tensor.");
  }
}
