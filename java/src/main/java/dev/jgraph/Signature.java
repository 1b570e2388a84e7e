package dev.jgraph;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Names for the inputs and outputs of one way to call a graph. A SavedModel {@linkplain
 * SavedModelBundle#signatures has some}, and {@linkplain Graph#compile(Signature...) compiling}
 * makes an entry point of each that it is given. It is immutable.
 *
 * <pre>{@code
 * Signature predict = Signature.builder("predict").input("x", x).output("y", y).build();
 * }</pre>
 */
public final class Signature {
  /** The key of the signature that is used when none is named. */
  public static final String DEFAULT_KEY = "serving_default";

  /** A tensor of a signature. Its fields are public, as TensorFlow Java's are. */
  public static final class TensorDescription {
    /** Its name in the graph, such as "StatefulPartitionedCall:0". */
    public final String name;

    /** The type of its elements, or null if a SavedModel records none that jgraph has. */
    public final DataType dataType;

    /** What is known of its shape. */
    public final Shape shape;

    /** Null in a SavedModel, which knows the tensor only by name. */
    private final Output<?> output;

    TensorDescription(String name, DataType dataType, Shape shape, Output<?> output) {
      this.name = name;
      this.dataType = dataType;
      this.shape = shape;
      this.output = output;
    }

    /** What Python finds it by. */
    Object reference() {
      return output == null ? name : output.reference();
    }

    @Override
    public String toString() {
      return dataType + " " + shape + " (" + name + ")";
    }
  }

  /** Collects the tensors of a signature. It is for one thread. */
  public static final class Builder {
    private final String key;
    private final Map<String, TensorDescription> inputs = new LinkedHashMap<>();
    private final Map<String, TensorDescription> outputs = new LinkedHashMap<>();

    private Builder(String key) {
      this.key = Objects.requireNonNull(key, "key");
    }

    /**
     * Adds an input.
     *
     * @param name what callers call it
     * @param tensor the tensor that they feed
     * @return this builder
     * @throws IllegalArgumentException if another input has that name
     */
    public Builder input(String name, Operand<?> tensor) {
      return add(inputs, name, tensor.asOutput());
    }

    /**
     * Adds an output.
     *
     * @param name what callers call it
     * @param tensor the tensor that they get
     * @return this builder
     * @throws IllegalArgumentException if another output has that name
     */
    public Builder output(String name, Operand<?> tensor) {
      return add(outputs, name, tensor.asOutput());
    }

    private Builder add(Map<String, TensorDescription> tensors, String name, Output<?> tensor) {
      if (tensors.containsKey(Objects.requireNonNull(name, "name"))) {
        throw new IllegalArgumentException(
            "'" + name + "' is the name of two tensors. Give each its own.");
      }
      String inGraph = tensor.op().name() + ":" + tensor.index();
      tensors.put(name, new TensorDescription(inGraph, tensor.dataType(), tensor.shape(), tensor));
      return this;
    }

    /** {@return the signature} */
    public Signature build() {
      return new Signature(key, inputs, outputs);
    }
  }

  private final String key;
  private final Map<String, TensorDescription> inputs;
  private final Map<String, TensorDescription> outputs;

  Signature(
      String key, Map<String, TensorDescription> inputs, Map<String, TensorDescription> outputs) {
    this.key = key;
    this.inputs = Collections.unmodifiableMap(new LinkedHashMap<>(inputs));
    this.outputs = Collections.unmodifiableMap(new LinkedHashMap<>(outputs));
  }

  /** {@return a builder for a signature with the {@link #DEFAULT_KEY}} */
  public static Builder builder() {
    return builder(DEFAULT_KEY);
  }

  /**
   * Starts a signature.
   *
   * @param key its name
   * @return a new builder
   */
  public static Builder builder(String key) {
    return new Builder(key);
  }

  /** {@return its name, such as "serving_default"} */
  public String key() {
    return key;
  }

  /** {@return the names of its inputs} */
  public Set<String> inputNames() {
    return inputs.keySet();
  }

  /** {@return the names of its outputs} */
  public Set<String> outputNames() {
    return outputs.keySet();
  }

  /** {@return its inputs, by name} */
  public Map<String, TensorDescription> getInputs() {
    return inputs;
  }

  /** {@return its outputs, by name} */
  public Map<String, TensorDescription> getOutputs() {
    return outputs;
  }

  @Override
  public String toString() {
    return key + ": " + inputs + " -> " + outputs;
  }
}
