package dev.jgraph;

/** Builds an operation piece by piece. Nothing is checked or added until {@link #build}. */
public interface OperationBuilder {
  /**
   * Adds the operation. The builder cannot be used afterwards.
   *
   * @throws IllegalArgumentException if the name is taken, or the inputs and attributes do not fit
   */
  Operation build();

  OperationBuilder addInput(Output<?> input);

  /** Adds one input that is a list of tensors. */
  OperationBuilder addInputList(Output<?>[] list);

  /** Makes the operation run after another. */
  OperationBuilder addControlInput(Operation control);

  /** Records a device for export. jgraph itself runs everything on the CPU. */
  OperationBuilder setDevice(String name);

  OperationBuilder setAttr(String name, String value);

  OperationBuilder setAttr(String name, String[] value);

  OperationBuilder setAttr(String name, byte[] value);

  OperationBuilder setAttr(String name, long value);

  OperationBuilder setAttr(String name, long[] value);

  OperationBuilder setAttr(String name, float value);

  OperationBuilder setAttr(String name, float[] value);

  OperationBuilder setAttr(String name, boolean value);

  OperationBuilder setAttr(String name, boolean[] value);

  OperationBuilder setAttr(String name, DataType value);

  OperationBuilder setAttr(String name, DataType[] value);

  OperationBuilder setAttr(String name, Tensor<?> value);

  OperationBuilder setAttr(String name, Tensor<?>[] value);

  OperationBuilder setAttr(String name, Shape value);

  OperationBuilder setAttr(String name, Shape[] value);
}
