package dev.jgraph;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * One signature of a SavedModel, ready to call. Threads may share one.
 *
 * <pre>{@code
 * SessionFunction serve = bundle.function("serving_default");
 * Tensor<?> scores = serve.call(Map.of("rows", rows)).get("scores");
 * }</pre>
 */
public final class SessionFunction {
  private final Signature signature;
  private final Session session;

  SessionFunction(Signature signature, Session session) {
    this.signature = signature;
    this.session = session;
  }

  /** {@return what it takes and gives} */
  public Signature signature() {
    return signature;
  }

  /**
   * Runs the signature.
   *
   * @param inputs a tensor for each input, under the signature's name for it
   * @return the outputs, under the signature's names
   * @throws IllegalArgumentException if an input is missing, unknown or of a wrong type or shape
   * @throws IllegalStateException if the bundle is closed
   */
  public Map<String, Tensor<?>> call(Map<String, ? extends Tensor<?>> inputs) {
    return named(runner(inputs).run());
  }

  /**
   * As {@link #call(Map)}, with a timeout.
   *
   * @param inputs a tensor for each input, under the signature's name for it
   * @param timeout the longest that the run may take
   * @return the outputs, under the signature's names
   * @throws TensorFlowException if it takes longer
   */
  public Map<String, Tensor<?>> call(Map<String, ? extends Tensor<?>> inputs, Duration timeout) {
    return named(runner(inputs).timeout(timeout).run());
  }

  /**
   * As {@link #call(Map)}, for a signature with one input and one output.
   *
   * @param input the input
   * @return the output
   * @throws IllegalArgumentException if the signature has more or fewer of either
   */
  public Tensor<?> call(Tensor<?> input) {
    if (signature.inputNames().size() != 1 || signature.outputNames().size() != 1) {
      throw new IllegalArgumentException(
          String.format(
              "The signature '%s' takes %s and gives %s. Call it with a Map.",
              signature.key(), signature.inputNames(), signature.outputNames()));
    }
    return runner(Map.of(signature.inputNames().iterator().next(), input)).run().get(0);
  }

  /**
   * Warms up as {@link Model#warmUp(Map)} does, for up to a minute.
   *
   * @param inputs like those that will come
   * @return whether calls have reached their full speed
   * @throws IllegalArgumentException if {@link #call(Map)} would refuse the inputs
   */
  public boolean warmUp(Map<String, ? extends Tensor<?>> inputs) {
    return warmUp(inputs, WarmUp.DEFAULT_LIMIT);
  }

  /**
   * Warms up as {@link Model#warmUp(Map)} does, for a limited time.
   *
   * @param inputs like those that will come
   * @param limit the longest that warming may take
   * @return whether calls have reached their full speed
   */
  public boolean warmUp(Map<String, ? extends Tensor<?>> inputs, Duration limit) {
    return runner(inputs).warmUp(limit);
  }

  /** The request that feeds every input and fetches every output. */
  Session.Request request() {
    return new Session.Request(
        tensors(signature.getInputs()).stream().distinct().toList(),
        tensors(signature.getOutputs()),
        List.of(),
        false);
  }

  private static List<Object> tensors(Map<String, Signature.TensorDescription> named) {
    return named.values().stream().<Object>map(tensor -> tensor.name).toList();
  }

  private Session.Runner runner(Map<String, ? extends Tensor<?>> inputs) {
    if (!signature.inputNames().containsAll(Objects.requireNonNull(inputs, "inputs").keySet())) {
      throw new IllegalArgumentException(
          String.format(
              "The signature takes %s, but was given %s.",
              signature.inputNames(), inputs.keySet()));
    }
    Session.Runner runner = session.runner();
    // In the signature's order, so that maps of any order share one compiled request.
    for (Map.Entry<String, Signature.TensorDescription> input : signature.getInputs().entrySet()) {
      if (inputs.containsKey(input.getKey())) {
        runner.feed(input.getValue().name, inputs.get(input.getKey()));
      }
    }
    for (Signature.TensorDescription output : signature.getOutputs().values()) {
      runner.fetch(output.name);
    }
    return runner;
  }

  private Map<String, Tensor<?>> named(List<Tensor<?>> results) {
    Map<String, Tensor<?>> outputs = new LinkedHashMap<>();
    for (String name : signature.outputNames()) {
      outputs.put(name, results.get(outputs.size()));
    }
    return outputs;
  }
}
