package dev.jgraph.engine.kernels.state;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.ValueList;
import dev.jgraph.engine.kernels.Allocator;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import dev.jgraph.engine.kernels.shaping.ShapingKernels;
import java.util.Arrays;

/** Primitives on lists. An element shape is a vector with -1 for any size, or the scalar -1. */
public final class ListKernels {
  private ListKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "list_new" ->
          call ->
              new ValueList(
                  length(call.tensor(1)),
                  pattern(call.tensor(0)),
                  call.count() > 2 ? call.tensor(2).item() : ValueList.NO_LIMIT);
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
      case "list_push" -> call -> push(list(call), call.value(1));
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
      default -> call -> concat(list(call), pattern(call.tensor(1)), call.tensor(2), dtype);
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
    if (elementShape.rank() == 0 && elementShape.item() == -1) {
      return null;
    }
    int[] sizes = elementShape.toSizes();
    boolean valid = elementShape.rank() == 1;
    for (int size : sizes) {
      valid &= size >= -1;
    }
    require(valid, "An item shape must be a vector of sizes, with -1 for any, or the scalar -1.");
    return sizes;
  }

  private static int index(ValueList items, long index) {
    if (index < 0 || index >= items.length) {
      throw invalid("Index %s is out of range for a list of %s items.", index, items.length);
    }
    return (int) index;
  }

  private static void checkFit(ValueList items, int[] shape) {
    if (!Shapes.matches(items.elementShape, shape)) {
      throw invalid("A list of %s cannot hold shape %s.", items.elementShape, shape);
    }
  }

  private static ValueList set(ValueList items, int index, Object item) {
    if (item instanceof NdArray tensor) {
      checkFit(items, tensor.shape);
    }
    return items.with(index, item);
  }

  private static ValueList push(ValueList items, Object item) {
    if (items.limit >= 0 && items.length >= items.limit) {
      throw invalid("The list is full: it was made to hold at most %s items.", items.limit);
    }
    return set(items, Shapes.checked(items.length), item);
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
        shape = merged(shape, tensor(item).shape);
      }
    }
    if (!isKnown(shape, 0)) {
      throw invalid(
          "The list has no item here, and its item shape %s is not fully known. Declare that"
              + " shape.",
          Shapes.show(shape));
    }
    return shape;
  }

  private static NdArray tensor(Object item) {
    require(item instanceof NdArray, "An item of the list is not a tensor.");
    return (NdArray) item;
  }

  private static Object itemIfSet(ValueList items, long index, int[] wanted, DType dtype) {
    Object item = items.get(index(items, index));
    if (item instanceof NdArray tensor) {
      if (tensor.dtype != dtype || !Shapes.matches(wanted, tensor.shape)) {
        throw invalid(
            "Item %s of the list is %s, not %s%s.", index, tensor, dtype, Shapes.show(wanted));
      }
    } else if (item != null) {
      // The handle of an old tensor array or table is declared a string.
      boolean isHandle = dtype == DType.RESOURCE || dtype == DType.STRING;
      if (item instanceof ValueList ? dtype != DType.VARIANT : !isHandle) {
        throw invalid("Item %s of the list is not %s.", index, dtype);
      }
    }
    return item;
  }

  private static NdArray hole(ValueList items, int[] wanted, DType dtype) {
    require(dtype.storage != null, "The item of the list was never set.");
    return NdArray.zeros(dtype, holeShape(items, wanted));
  }

  private static Object item(ValueList items, long index, int[] wanted, DType dtype) {
    Object item = itemIfSet(items, index, wanted, dtype);
    return item == null ? hole(items, wanted, dtype) : item;
  }

  private static NdArray gather(ValueList items, NdArray indices, int[] wanted, DType dtype) {
    NdArray[] rows = new NdArray[indices.requireRank("the indices", 1, 1).size];
    int[] shape = null;
    for (int k = 0; k < rows.length; k++) {
      Object item = itemIfSet(items, indices.longAt(k), wanted, dtype);
      if (item != null) {
        rows[k] = tensor(item);
        shape = merged(shape, rows[k].shape);
      }
    }
    shape = shape == null ? hole(items, wanted, dtype).shape : shape;
    NdArray stacked = NdArray.zeros(dtype, Shapes.concat(new int[] {rows.length}, shape));
    for (int k = 0; k < rows.length; k++) {
      if (rows[k] != null) {
        System.arraycopy(rows[k].data, 0, stacked.data, k * rows[k].size, rows[k].size);
      }
    }
    return stacked;
  }

  private static ValueList unstack(NdArray x, int[] elementShape) {
    int[] shape = Shapes.replace(x.requireRank("the tensor to take items from", 1).shape, 0);
    ValueList items = new ValueList(0, elementShape, ValueList.NO_LIMIT);
    checkFit(items, shape);
    Budget.admitItems(x.shape[0]);
    for (int index = 0; index < x.shape[0]; index++) {
      NdArray row = NdArray.zeros(x.dtype, shape);
      System.arraycopy(x.data, index * row.size, row.data, 0, row.size);
      items = items.with(index, row);
    }
    return items;
  }

  private static int[] anyLength(int[] pattern) {
    require(pattern == null || pattern.length > 0, "Scalars cannot be concatenated. Stack them.");
    return pattern == null ? null : Shapes.replace(pattern, 0, -1);
  }

  private static Object[] concat(ValueList items, int[] given, NdArray lengths, DType dtype) {
    lengths.requireRank("the lengths", 1, 1);
    int[] wanted = merged(anyLength(given), anyLength(items.elementShape));
    int[] shape = wanted;
    NdArray[] parts = new NdArray[Budget.admitItems(items.length)];
    for (int k = 0; k < parts.length; k++) {
      Object item = itemIfSet(items, k, wanted, dtype);
      if (item != null) {
        parts[k] = tensor(item);
        shape = merged(shape, anyLength(parts[k].shape));
      }
    }
    require(isKnown(shape, 1), "The list has no item set, and its item shape is not fully known.");
    int[] sizes = new int[parts.length];
    for (int k = 0; k < parts.length; k++) {
      if (parts[k] == null) {
        if (k < lengths.size && lengths.longAt(k) < 0) {
          throw invalid("An item cannot have the length %s.", lengths.longAt(k));
        }
        long length = k < lengths.size ? lengths.longAt(k) : given == null ? -1 : given[0];
        parts[k] = hole(items, Shapes.replace(shape, 0, Shapes.checked(length)), dtype);
      }
      sizes[k] = parts[k].shape[0];
    }
    NdArray joined =
        parts.length == 0
            ? NdArray.zeros(dtype, Shapes.replace(shape, 0, 0))
            : ShapingKernels.concat(parts, 0, Allocator.FRESH);
    return new Object[] {joined, NdArray.vector(sizes)};
  }

  private static Object add(Object a, Object b) {
    if (a instanceof ValueList left && b instanceof ValueList right) {
      if (left.length != right.length) {
        throw invalid("Cannot add lists of %s and %s items.", left.length, right.length);
      }
      return left.plus(right, merged(left.elementShape, right.elementShape), ListKernels::add);
    }
    NdArray x = tensor(a);
    NdArray y = tensor(b);
    boolean isNumber = x.dtype != DType.BOOL && x.dtype != DType.STRING;
    if (x.dtype != y.dtype || !Arrays.equals(x.shape, y.shape) || !isNumber) {
      throw invalid("Cannot add the list items %s and %s.", x, y);
    }
    return Arithmetic.apply(Arithmetic.loop("add", x.dtype), x, y);
  }
}
