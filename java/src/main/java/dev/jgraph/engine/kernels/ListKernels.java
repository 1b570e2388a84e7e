package dev.jgraph.engine.kernels;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.ValueList;
import java.util.Arrays;

/** Primitives on lists. An element shape is a vector with -1 for any size, or the scalar -1. */
final class ListKernels {
  private ListKernels() {}

  static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "list_new" -> call -> new ValueList(length(call.tensor(1)), pattern(call.tensor(0)));
      case "list_length" -> call -> NdArray.scalar(list(call).length);
      case "list_element_shape" ->
          call ->
              list(call).elementShape == null
                  ? NdArray.scalar(-1)
                  : NdArray.vector(list(call).elementShape);
      case "list_set" -> {
        boolean grow = attributes.flag("grow");
        yield call -> {
          long index = call.tensor(1).item();
          return set(
              list(call),
              grow && index >= 0 ? Shapes.checked(index) : index(list(call), index),
              call.value(2));
        };
      }
      case "list_push" -> call -> set(list(call), list(call).length, call.value(1));
      case "list_resize" -> call -> list(call).resized(length(call.tensor(1)));
      case "list_unstack" -> call -> unstack(call.tensor(0), pattern(call.tensor(1)));
      case "list_zeros" -> call -> list(call).zeros();
      case "list_add" -> call -> add(call.value(0), call.value(1));
      case "list_get", "list_pop", "list_gather", "list_concat" ->
          reading(name, attributes.dtype("dtype"));
      default -> null;
    };
  }

  private static Kernel reading(String name, DType dtype) {
    return switch (name) {
      case "list_get" ->
          call -> item(list(call), call.tensor(1).item(), pattern(call.tensor(2)), dtype);
      case "list_pop" ->
          call -> {
            ValueList items = list(call);
            require(items.length > 0, "Cannot take the last item of an empty list.");
            Object last = item(items, items.length - 1, pattern(call.tensor(1)), dtype);
            return new Object[] {items.resized(items.length - 1), last};
          };
      case "list_gather" ->
          call -> gather(list(call), call.tensor(1), pattern(call.tensor(2)), dtype);
      default -> call -> concat(list(call), pattern(call.tensor(1)), dtype);
    };
  }

  private static ValueList list(Call call) {
    return (ValueList) call.value(0);
  }

  private static int length(NdArray length) {
    if (length.item() < 0) {
      throw invalid("A list cannot have %s items.", length.item());
    }
    return Shapes.checked(length.item());
  }

  private static int[] pattern(NdArray elementShape) {
    return elementShape.rank() == 1 ? elementShape.toSizes() : null;
  }

  private static int index(ValueList items, long index) {
    if (index < 0 || index >= items.length) {
      throw invalid("Index %s is out of range for a list of %s items.", index, items.length);
    }
    return (int) index;
  }

  private static ValueList set(ValueList items, int index, Object item) {
    if (item instanceof NdArray tensor && !Shapes.matches(items.elementShape, tensor.shape)) {
      throw invalid("A list of %s cannot hold shape %s.", items.elementShape, tensor.shape);
    }
    return items.with(index, item);
  }

  private static int[] merged(int[] a, int[] b) {
    if (!Shapes.matches(a, b)) {
      throw invalid("A list's item shapes must match, but are %s and %s.", a, b);
    }
    if (a == null || b == null) {
      return a == null ? b : a;
    }
    int[] shape = new int[a.length];
    Arrays.setAll(shape, k -> Math.max(a[k], b[k]));
    return shape;
  }

  private static boolean isKnown(int[] pattern, int from) {
    return pattern != null
        && pattern.length >= from
        && Arrays.stream(pattern).skip(from).allMatch(size -> size >= 0);
  }

  private static int[] holeShape(ValueList items, int[] wanted) {
    int[] shape = merged(items.elementShape, wanted);
    if (!isKnown(shape, 0)) {
      for (Object item : items.stored().values()) {
        shape = merged(shape, ((NdArray) item).shape);
      }
    }
    if (!isKnown(shape, 0)) {
      throw invalid(
          "The list has no item here, and its item shape %s is not fully known.",
          Shapes.show(shape));
    }
    return shape;
  }

  private static Object item(ValueList items, long index, int[] wanted, DType dtype) {
    Object item = items.get(index(items, index));
    if (item == null) {
      if (dtype.storage == null) {
        throw invalid("Item %s of the list was never set.", index);
      }
      return NdArray.zeros(dtype, holeShape(items, wanted));
    }
    if (item instanceof NdArray tensor
        && (tensor.dtype != dtype || !Shapes.matches(wanted, tensor.shape))) {
      throw invalid(
          "Item %s of the list is %s, not %s%s.", index, tensor, dtype, Shapes.show(wanted));
    }
    return item;
  }

  private static NdArray gather(ValueList items, NdArray indices, int[] wanted, DType dtype) {
    if (indices.requireRank("the indices", 1, 1).size == 0) {
      return NdArray.zeros(dtype, Shapes.concat(new int[] {0}, holeShape(items, wanted)));
    }
    NdArray[] rows = new NdArray[indices.size];
    for (int k = 0; k < rows.length; k++) {
      NdArray item = (NdArray) item(items, indices.longAt(k), wanted, dtype);
      rows[k] = item.reshaped(Shapes.concat(new int[] {1}, item.shape));
    }
    return ShapingKernels.concat(rows, 0);
  }

  private static ValueList unstack(NdArray x, int[] elementShape) {
    int[] shape = Shapes.replace(x.requireRank("the tensor to take items from", 1).shape, 0);
    ValueList items = new ValueList(0, elementShape);
    for (int index = 0; index < x.shape[0]; index++) {
      NdArray row = NdArray.zeros(x.dtype, shape);
      System.arraycopy(x.data, index * row.size, row.data, 0, row.size);
      items = set(items, index, row);
    }
    return items;
  }

  private static Object[] concat(ValueList items, int[] wanted, DType dtype) {
    if (items.length == 0) {
      int[] shape = merged(items.elementShape, wanted);
      require(
          isKnown(shape, 1), "The list is empty, and the shape of its items is not fully known.");
      return new Object[] {NdArray.zeros(dtype, Shapes.replace(shape, 0, 0)), NdArray.vector()};
    }
    NdArray[] parts = new NdArray[items.length];
    Arrays.setAll(parts, k -> (NdArray) item(items, k, wanted, dtype));
    NdArray joined = ShapingKernels.concat(parts, 0);
    return new Object[] {
      joined, NdArray.vector(Arrays.stream(parts).mapToInt(part -> part.shape[0]).toArray())
    };
  }

  private static Object add(Object a, Object b) {
    if (a instanceof ValueList left && b instanceof ValueList right) {
      if (left.length != right.length) {
        throw invalid("Cannot add lists of %s and %s items.", left.length, right.length);
      }
      return left.plus(right, ListKernels::add);
    }
    NdArray x = (NdArray) a;
    return Arithmetic.apply(
        Arithmetic.loop("add", x.dtype),
        x,
        (NdArray) ShapingKernels.expectShape(b, x.shape, "an item to add"));
  }
}
