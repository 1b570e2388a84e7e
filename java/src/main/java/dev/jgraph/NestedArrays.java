package dev.jgraph;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Copies between tensors and Java's scalars and arrays of arrays. */
final class NestedArrays {
  private NestedArrays() {}

  private static Class<?> elementClass(Object value) {
    Class<?> type = value.getClass();
    while (type.isArray()) {
      type = type.getComponentType();
    }
    return type;
  }

  /** The type that a value has unless another is asked for. Bytes are strings. */
  static DType naturalType(Object value) {
    Class<?> element = elementClass(value);
    if (element == byte.class || element == String.class) {
      return DType.STRING;
    }
    if (value.getClass().isArray() && !element.isPrimitive()) {
      throw new IllegalArgumentException(
          "A Tensor cannot be made from an array of "
              + element.getName()
              + ". Use an array of a primitive type.");
    }
    Class<?> boxed =
        element.isPrimitive() ? Array.get(Array.newInstance(element, 1), 0).getClass() : element;
    return boxed == Byte.class ? DType.UINT8 : DataType.fromClass(boxed).ofTensor();
  }

  /** Whether arrays of that element class hold the type's values without loss. */
  private static boolean holds(Class<?> element, DType dtype) {
    if (dtype == DType.STRING || (dtype == DType.UINT8 && element == byte.class)) {
      return element == byte.class || element == String.class;
    }
    if (dtype == DType.BOOL || dtype == DType.UINT8 || dtype.isComplex()) {
      return dtype == DType.BOOL && element == boolean.class;
    }
    return switch (dtype.storage) {
      case FLOAT -> element == float.class;
      case DOUBLE -> element == double.class;
      case BYTE, INT -> element == int.class;
      default -> element == long.class;
    };
  }

  private static int rank(Object value, DType dtype) {
    int rank = 0;
    for (Class<?> type = value.getClass(); type.isArray(); type = type.getComponentType()) {
      rank++;
    }
    return dtype == DType.STRING && elementClass(value) == byte.class ? rank - 1 : rank;
  }

  static NdArray read(Object value, DType dtype) {
    DType natural = naturalType(value);
    if (dtype != natural && !(dtype == DType.UINT8 && elementClass(value) == byte.class)) {
      throw new IllegalArgumentException(
          "The value is of type " + natural + ", not " + dtype + ".");
    }
    int[] shape = new int[rank(value, dtype)];
    Object first = value;
    for (int axis = 0; axis < shape.length && first != null; axis++) {
      shape[axis] = Array.getLength(first);
      first = shape[axis] == 0 ? null : Array.get(first, 0);
    }
    NdArray tensor = NdArray.zeros(dtype, shape);
    if (shape.length == 0) {
      store(value, tensor, 0);
    } else {
      copyRows(value, tensor, 0, 0, true);
    }
    return tensor;
  }

  static void write(NdArray tensor, Object target) {
    if (!holds(elementClass(target), tensor.dtype)
        || tensor.rank() == 0
        || rank(target, tensor.dtype) != tensor.rank()) {
      throw new IllegalArgumentException(
          "A "
              + tensor
              + " tensor cannot be copied to a "
              + target.getClass().getSimpleName()
              + ".");
    }
    copyRows(target, tensor, 0, 0, false);
  }

  /** Copies in either direction, and returns the position after the last element. */
  private static int copyRows(Object array, NdArray tensor, int axis, int at, boolean intoTensor) {
    int length = tensor.shape[axis];
    if (array == null || Array.getLength(array) != length) {
      throw new IllegalArgumentException(
          "The array is ragged or does not have the shape "
              + Shapes.show(tensor.shape)
              + ": see its dimension "
              + axis
              + ".");
    }
    if (axis < tensor.rank() - 1) {
      for (Object row : (Object[]) array) {
        at = copyRows(row, tensor, axis + 1, at, intoTensor);
      }
      return at;
    }
    if (array.getClass() == tensor.data.getClass()) {
      System.arraycopy(
          intoTensor ? array : tensor.data,
          intoTensor ? 0 : at,
          intoTensor ? tensor.data : array,
          intoTensor ? at : 0,
          length);
      return at + length;
    }
    for (int k = 0; k < length; k++) {
      if (intoTensor) {
        store(Array.get(array, k), tensor, at + k);
      } else {
        load(tensor, at + k, array, k);
      }
    }
    return at + length;
  }

  private static void store(Object element, NdArray tensor, int at) {
    if (element == null) {
      throw new IllegalArgumentException("Element " + at + " is null. A Tensor cannot hold null.");
    } else if (element instanceof String text) {
      element = text.getBytes(StandardCharsets.UTF_8);
    } else if (element instanceof byte[] bytes) {
      element = bytes.clone();
    } else if (element instanceof Boolean flag) {
      element = (byte) (flag ? 1 : 0);
    }
    Array.set(tensor.data, at, element);
  }

  private static void load(NdArray tensor, int at, Object row, int k) {
    if (row instanceof boolean[] flags) {
      flags[k] = tensor.longAt(at) != 0;
    } else if (row instanceof int[] ints) {
      ints[k] = (int) tensor.longAt(at);
    } else if (row instanceof String[] texts) {
      texts[k] = new String(tensor.stringAt(at), StandardCharsets.UTF_8);
    } else {
      ((byte[][]) row)[k] = Arrays.copyOf(tensor.stringAt(at), tensor.stringAt(at).length);
    }
  }
}
