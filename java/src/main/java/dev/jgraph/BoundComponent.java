package dev.jgraph;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.runtime.Executable.Port;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;

/** A record's component that fits an input or an output, and the copying between the two. */
final class BoundComponent {
  static final String REMEDY = "`jgraph inspect --java` prints records that fit the model.";

  /** Whether the tensor has a batch axis that the component lacks. */
  final boolean isRow;

  /** The shape of the tensor for one record, in which -1 is any size. */
  final int[] pattern;

  private final String name;
  private final Port port;
  private final Method accessor;

  /** The component's type, without a box. */
  private final Class<?> type;

  private final int rank;

  BoundComponent(RecordComponent component, Port port, String what, boolean mayBeRow) {
    this.port = port;
    name = nameOf(component);
    type = MethodType.methodType(component.getType()).unwrap().returnType();
    rank = NestedArrays.rank(type, port.dtype());
    isRow = mayBeRow && mayHaveBatchAxis(port);
    int first = isRow ? 1 : 0;
    if (port.shape() == null) {
      pattern = new int[first + rank];
      Arrays.fill(pattern, -1);
    } else {
      pattern = port.shape().clone();
    }
    Arrays.fill(pattern, 0, first, 1);
    boolean isOneNumber = isRow && rank == 0 && Arrays.stream(pattern).allMatch(size -> size == 1);
    if (rank < 0
        || !NestedArrays.holds(NestedArrays.elementClass(type), port.dtype())
        || pattern.length != first + rank && !isOneNumber) {
      throw new IllegalArgumentException(
          String.format(
              "%s is %s, but the model's %s is %s. %s",
              name,
              component.getType().getSimpleName(),
              what,
              describe(port),
              port.dtype().isComplex()
                  ? "No component holds complex numbers, so call Model.run."
                  : "Declare it as " + fittingType(pattern.length - first) + ". " + REMEDY));
    }
    accessor = Reflection.opened(component.getAccessor());
  }

  static String nameOf(RecordComponent component) {
    return component.getDeclaringRecord().getSimpleName() + "." + component.getName();
  }

  static String describe(Port port) {
    return "'" + port.name() + "' " + port.dtype() + Shapes.show(port.shape());
  }

  private static boolean mayHaveBatchAxis(Port port) {
    return port.shape() == null || port.shape().length > 0 && Math.abs(port.shape()[0]) == 1;
  }

  static boolean hasFullRank(RecordComponent component, Port port) {
    return port.shape() == null
        || port.shape().length == NestedArrays.rank(component.getType(), port.dtype());
  }

  private String fittingType(int dimensions) {
    return NestedArrays.usualClass(port.dtype()).getSimpleName()
        + "[]".repeat(Math.max(dimensions, 0));
  }

  boolean takesManyRows() {
    return isRow && (port.shape() == null || port.shape()[0] < 0);
  }

  /** The input for one record. */
  NdArray tensor(Object record) {
    Object value = Reflection.get(accessor, record);
    if (value == null) {
      throw new IllegalArgumentException(
          name + " is null, but the model needs a value for " + describe(port) + ".");
    }
    int first = pattern.length - rank;
    int[] shape = pattern.clone();
    NestedArrays.measure(value, shape, first);
    if (!Shapes.matches(pattern, shape)) {
      throw new IllegalArgumentException(
          String.format(
              "%s has %s, but the model's input %s needs %s.",
              name, sizes(shape, first), describe(port), sizes(pattern, first)));
    }
    NdArray tensor = NdArray.zeros(port.dtype(), shape);
    try {
      NestedArrays.fill(tensor, first, value);
    } catch (IllegalArgumentException | NullPointerException refused) {
      throw new IllegalArgumentException(name + ": " + refused.getMessage());
    }
    return tensor;
  }

  private static String sizes(int[] shape, int first) {
    return shape.length == first + 1
        ? "length " + shape[first]
        : "the shape " + Shapes.show(Arrays.copyOfRange(shape, first, shape.length));
  }

  /** The component's value for one row of an output. */
  Object value(NdArray tensor, int row, int rows) {
    int first = tensor.rank() - rank;
    boolean fits =
        isRow
            ? first > 0
                && tensor.shape[0] == rows
                && (first == 1 || rank == 0 && tensor.size == rows)
            : first == 0;
    if (!fits) {
      throw new IllegalArgumentException(
          String.format(
              "%s is %s, but for %d row(s) the model gave %s as '%s'. Correct the component's rank."
                  + " If the first axis is not a batch, give every component of both records the"
                  + " full rank of its tensor.",
              name, type.getSimpleName(), rows, tensor, port.name()));
    }
    try {
      return NestedArrays.extract(tensor, first, row * (tensor.size / rows), type);
    } catch (IllegalArgumentException refused) {
      throw new IllegalArgumentException(name + ": " + refused.getMessage());
    }
  }
}
