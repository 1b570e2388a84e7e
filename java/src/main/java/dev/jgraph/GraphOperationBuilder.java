package dev.jgraph;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Builds an operation of a {@link Graph}. It is for one thread. */
public final class GraphOperationBuilder implements OperationBuilder {
  private final Graph graph;
  private final String type;
  private final String operationName;
  private final List<Object> inputs = new ArrayList<>();
  private final List<Object> controls = new ArrayList<>();
  private final List<Object> attributes = new ArrayList<>();
  private String device = "";
  private boolean built;

  GraphOperationBuilder(Graph graph, String type, String name) {
    this.graph = graph;
    this.type = type;
    this.operationName = name;
  }

  @Override
  public GraphOperation build() {
    requireUnbuilt();
    Object added =
        Failures.pythonByName(
            "add_op", graph.handle, type, operationName, inputs, controls, attributes, device);
    built = true;
    return GraphOperation.adopt(added);
  }

  @Override
  public GraphOperationBuilder addInput(Output<?> input) {
    requireUnbuilt();
    inputs.add(List.of(false, input.reference()));
    return this;
  }

  @Override
  public GraphOperationBuilder addInputList(Output<?>[] list) {
    requireUnbuilt();
    inputs.add(List.of(true, Output.references(list, "the input list")));
    return this;
  }

  @Override
  public GraphOperationBuilder addControlInput(Operation control) {
    requireUnbuilt();
    controls.add(GraphOperation.of(control).reference());
    return this;
  }

  @Override
  public GraphOperationBuilder setDevice(String name) {
    requireUnbuilt();
    device = Objects.requireNonNull(name, "name");
    return this;
  }

  @Override
  public GraphOperationBuilder setAttr(String name, String value) {
    return set(name, "string", false, utf8(value));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, String[] value) {
    return setList(name, "string", value.length, k -> utf8(value[k]));
  }

  @Override
  public GraphOperationBuilder setAttr(String name, byte[] value) {
    return set(name, "string", false, value.clone());
  }

  @Override
  public GraphOperationBuilder setAttr(String name, long value) {
    return set(name, "int", false, value);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, long[] value) {
    return setList(name, "int", value.length, k -> value[k]);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, float value) {
    return set(name, "float", false, value);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, float[] value) {
    return setList(name, "float", value.length, k -> value[k]);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, boolean value) {
    return set(name, "bool", false, value);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, boolean[] value) {
    return setList(name, "bool", value.length, k -> value[k]);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, DataType value) {
    return set(name, "type", false, value.code);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, DataType[] value) {
    return setList(name, "type", value.length, k -> value[k].code);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Tensor<?> value) {
    return set(name, "tensor", false, value.array());
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Tensor<?>[] value) {
    return setList(name, "tensor", value.length, k -> value[k].array());
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Shape value) {
    return set(name, "shape", false, value.sizes);
  }

  @Override
  public GraphOperationBuilder setAttr(String name, Shape[] value) {
    return setList(name, "shape", value.length, k -> value[k].sizes);
  }

  private GraphOperationBuilder setList(
      String name, String kind, int length, IntFunction<Object> item) {
    return set(name, kind, true, IntStream.range(0, length).mapToObj(item).toList());
  }

  private GraphOperationBuilder set(String name, String kind, boolean isList, Object value) {
    requireUnbuilt();
    attributes.add(Arrays.asList(Objects.requireNonNull(name, "name"), kind, isList, value));
    return this;
  }

  private static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  private void requireUnbuilt() {
    if (built) {
      throw new IllegalStateException("Operation has already been built. Start a new builder.");
    }
  }
}
