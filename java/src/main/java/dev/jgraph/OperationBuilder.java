package dev.jgraph;

/**
 * Builds an operation piece by piece. Nothing is checked or added until {@link #build}.
 *
 * <pre>{@code
 * Output<Float> product =
 *     graph.opBuilder("MatMul", "product").addInput(a).addInput(b).build().output(0);
 * }</pre>
 */
public interface OperationBuilder {
  /**
   * Adds the operation. The builder cannot be used afterwards.
   *
   * @return the new operation
   * @throws IllegalArgumentException if the name is taken, or the inputs and attributes do not fit
   */
  Operation build();

  /**
   * Adds the next input.
   *
   * @param input a tensor of the same graph
   * @return this builder
   */
  OperationBuilder addInput(Output<?> input);

  /**
   * Adds one input that is a list of tensors.
   *
   * @param list tensors of the same graph
   * @return this builder
   */
  OperationBuilder addInputList(Output<?>[] list);

  /**
   * Makes the operation run after another.
   *
   * @param control the operation that runs first
   * @return this builder
   */
  OperationBuilder addControlInput(Operation control);

  /**
   * Records a device for export. jgraph itself runs everything on the CPU.
   *
   * @param name TensorFlow's name for the device
   * @return this builder
   */
  OperationBuilder setDevice(String name);

  /**
   * Sets an attribute to a string, as UTF-8.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, String value);

  /**
   * Sets an attribute to a list of strings, as UTF-8.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, String[] value);

  /**
   * Sets a string attribute to any bytes.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, byte[] value);

  /**
   * Sets an attribute to an integer.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, long value);

  /**
   * Sets an attribute to a list of integers.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, long[] value);

  /**
   * Sets an attribute to a float.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, float value);

  /**
   * Sets an attribute to a list of floats.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, float[] value);

  /**
   * Sets an attribute to a boolean.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, boolean value);

  /**
   * Sets an attribute to a list of booleans.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, boolean[] value);

  /**
   * Sets an attribute to a type.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, DataType value);

  /**
   * Sets an attribute to a list of types.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, DataType[] value);

  /**
   * Sets an attribute to a tensor.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, Tensor<?> value);

  /**
   * Sets an attribute to a list of tensors.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, Tensor<?>[] value);

  /**
   * Sets an attribute to a shape.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, Shape value);

  /**
   * Sets an attribute to a list of shapes.
   *
   * @param name the attribute's name
   * @param value its value
   * @return this builder
   */
  OperationBuilder setAttr(String name, Shape[] value);
}
