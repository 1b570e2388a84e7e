package dev.jgraph.op.internal;

import dev.jgraph.DataType;
import dev.jgraph.Operand;
import dev.jgraph.Operation;
import dev.jgraph.OperationBuilder;
import dev.jgraph.Output;
import dev.jgraph.Shape;
import dev.jgraph.Tensor;
import dev.jgraph.op.Operands;
import dev.jgraph.op.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** What the generated op classes have in common. */
public final class OpCall {
  private final OperationBuilder builder;

  public OpCall(Scope scope, String type, String defaultName) {
    builder =
        scope.applyControlDependencies(scope.env().opBuilder(type, scope.makeOpName(defaultName)));
  }

  public OpCall input(Operand<?> operand) {
    builder.addInput(operand.asOutput());
    return this;
  }

  public OpCall inputs(Iterable<? extends Operand<?>> operands) {
    builder.addInputList(Operands.asOutputs(operands));
    return this;
  }

  /** Null leaves the attribute unset. */
  public OpCall attr(String name, Object value) {
    if (value instanceof List<?> list) {
      setList(name, list);
    } else if (value instanceof Class<?> type) {
      builder.setAttr(name, DataType.fromClass(type));
    } else if (value instanceof Long number) {
      builder.setAttr(name, number);
    } else if (value instanceof Float number) {
      builder.setAttr(name, number);
    } else if (value instanceof Boolean flag) {
      builder.setAttr(name, flag);
    } else if (value instanceof Shape shape) {
      builder.setAttr(name, shape);
    } else if (value instanceof Tensor<?> tensor) {
      builder.setAttr(name, tensor);
    } else if (value != null) {
      builder.setAttr(name, (String) value);
    }
    return this;
  }

  private void setList(String name, List<?> list) {
    Object first = list.isEmpty() ? null : list.get(0);
    if (first instanceof Class<?>) {
      builder.setAttr(
          name,
          list.stream().map(type -> DataType.fromClass((Class<?>) type)).toArray(DataType[]::new));
    } else if (first instanceof Shape) {
      builder.setAttr(name, list.stream().map(Shape.class::cast).toArray(Shape[]::new));
    } else if (first instanceof String) {
      builder.setAttr(name, list.stream().map(String.class::cast).toArray(String[]::new));
    } else if (first instanceof Float) {
      float[] floats = new float[list.size()];
      for (int k = 0; k < floats.length; k++) {
        floats[k] = (Float) list.get(k);
      }
      builder.setAttr(name, floats);
    } else {
      builder.setAttr(name, list.stream().mapToLong(Long.class::cast).toArray());
    }
  }

  public void attrs(Map<String, Object> values) {
    values.forEach(this::attr);
  }

  public Operation build() {
    return builder.build();
  }

  /**
   * The tensors of the last named output. The names before it are those of the outputs before it.
   */
  @SuppressWarnings("unchecked")
  public static <E extends Operand<?>> List<E> outputs(Operation operation, String... names) {
    int start = 0;
    for (int k = 0; k < names.length - 1; k++) {
      start += operation.outputListLength(names[k]);
    }
    List<Output<?>> outputs = new ArrayList<>();
    Collections.addAll(
        outputs, operation.outputList(start, operation.outputListLength(names[names.length - 1])));
    return (List<E>) (List<?>) outputs;
  }

  /** Widens the outputs of a list to the operands that an op iterates over. */
  @SuppressWarnings("unchecked")
  public static <T> Iterator<Operand<T>> operands(List<? extends Output<?>> outputs) {
    return ((List<Operand<T>>) (List<?>) outputs).iterator();
  }
}
