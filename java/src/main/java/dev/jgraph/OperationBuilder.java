package dev.jgraph;

/** Builds an operation piece by piece. Nothing is checked or added until {@link #build}. */
public interface OperationBuilder {
  /**
   * Adds the operation. The builder cannot be used afterwards.
   *
   * @throws IllegalArgumentException if the name is taken, or the inputs and attributes do not fit
   */
  Operation build();

  /** Adds the next input. */
  OperationBuilder addInput(Output<?> input);

  /** Adds one input that is a list of tensors. */
  OperationBuilder addInputList(Output<?>[] list);

  /** Makes the operation run after another. */
  OperationBuilder addControlInput(Operation control);

  /** Records a device for export. jgraph itself runs everything on the CPU. */
  OperationBuilder setDevice(String name);

  /** Sets an attribute to a string, as UTF-8. */
  OperationBuilder setAttr(String name, String value);

  /** Sets an attribute to a list of strings, as UTF-8. */
  OperationBuilder setAttr(String name, String[] value);

  /** Sets a string attribute to any bytes. */
  OperationBuilder setAttr(String name, byte[] value);

  /** Sets an attribute to an integer. */
  OperationBuilder setAttr(String name, long value);

  /** Sets an attribute to a list of integers. */
  OperationBuilder setAttr(String name, long[] value);

  /** Sets an attribute to a float. */
  OperationBuilder setAttr(String name, float value);

  /** Sets an attribute to a list of floats. */
  OperationBuilder setAttr(String name, float[] value);

  /** Sets an attribute to a boolean. */
  OperationBuilder setAttr(String name, boolean value);

  /** Sets an attribute to a list of booleans. */
  OperationBuilder setAttr(String name, boolean[] value);

  /** Sets an attribute to a type. */
  OperationBuilder setAttr(String name, DataType value);

  /** Sets an attribute to a list of types. */
  OperationBuilder setAttr(String name, DataType[] value);

  /** Sets an attribute to a tensor. */
  OperationBuilder setAttr(String name, Tensor<?> value);

  /** Sets an attribute to a list of tensors. */
  OperationBuilder setAttr(String name, Tensor<?>[] value);

  /** Sets an attribute to a shape. */
  OperationBuilder setAttr(String name, Shape value);

  /** Sets an attribute to a list of shapes. */
  OperationBuilder setAttr(String name, Shape[] value);
}
