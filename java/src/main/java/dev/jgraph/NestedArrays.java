package dev.jgraph;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;

/** Copies between tensors and Java's scalars and arrays of arrays. */
final class NestedArrays {
  private NestedArrays() {}

  static Class<?> elementClass(Class<?> type) {
    while (type.isArray()) {
      type = type.getComponentType();
    }
    return type;
  }

  /** The type that a value has unless another is asked for. Bytes are strings. */
  static DType naturalType(Object value) {
    Class<?> element = elementClass(value.getClass());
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

  /** The class that holds each value of a type that is not complex. */
  static Class<?> usualClass(DType dtype) {
    return switch (dtype.storage) {
      case FLOAT -> float.class;
      case DOUBLE -> double.class;
      case BYTE, INT -> dtype == DType.BOOL ? boolean.class : int.class;
      case LONG -> long.class;
      case OBJECT -> String.class;
    };
  }

  /** Whether arrays of that element class hold the type's values without loss. */
  static boolean holds(Class<?> element, DType dtype) {
    return element == byte.class
        ? dtype == DType.STRING || dtype == DType.UINT8
        : !dtype.isComplex() && element == usualClass(dtype);
  }

  /** The bytes of a string are no axis. */
  static int rank(Class<?> type, DType dtype) {
    int rank = 0;
    for (; type.isArray(); type = type.getComponentType()) {
      rank++;
    }
    return dtype == DType.STRING && type == byte.class ? rank - 1 : rank;
  }

  static NdArray read(Object value, DType dtype) {
    DType natural = naturalType(value);
    if (dtype != natural
        && !(dtype == DType.UINT8 && elementClass(value.getClass()) == byte.class)) {
      throw new IllegalArgumentException(
          "The value is of type " + natural + ", not " + dtype + ".");
    }
    int[] shape = new int[rank(value.getClass(), dtype)];
    measure(value, shape, 0);
    NdArray tensor = NdArray.zeros(dtype, shape);
    fill(tensor, 0, value);
    for (int axis = 0; axis < shape.length - 1; axis++) {
      if (shape[axis] == 0) {
        throw new IllegalArgumentException(
            "The array's dimension "
                + axis
                + " is empty, so the sizes after it cannot be known."
                + " Give the shape with Tensor.create(shape, elements).");
      }
    }
    return tensor;
  }

  /**
   * Sets the sizes from {@code axis} on to the lengths of the value's first arrays. Where there is
   * no array to measure, a size stays as it is, or becomes zero if it was unknown.
   */
  static void measure(Object value, int[] shape, int axis) {
    for (; axis < shape.length; axis++) {
      shape[axis] = value == null ? Math.max(shape[axis], 0) : Array.getLength(value);
      value = value instanceof Object[] rows && rows.length > 0 ? rows[0] : null;
    }
  }

  /** Fills a new tensor, whose axes before {@code axis} have size 1, and rounds it to its type. */
  static void fill(NdArray tensor, int axis, Object value) {
    if (axis == tensor.rank()) {
      store(value, tensor, 0);
    } else {
      copyRows(value, tensor, axis, axis, 0, true);
    }
    DType dtype = tensor.dtype;
    // These types are held in arrays that are wider than they are.
    for (int k = 0;
        dtype != DType.STRING && dtype.bytes < dtype.heapBytes() && k < tensor.size;
        k++) {
      if (tensor.data instanceof float[] floats) {
        float rounded = dtype.round(floats[k]);
        requireInRange(Float.isFinite(rounded) || !Float.isFinite(floats[k]), floats[k], dtype);
        floats[k] = rounded;
      } else {
        inRange(tensor.longAt(k), dtype);
      }
    }
  }

  static void write(NdArray tensor, Object target) {
    if (!holds(elementClass(target.getClass()), tensor.dtype)
        || tensor.rank() == 0
        || rank(target.getClass(), tensor.dtype) != tensor.rank()) {
      throw new IllegalArgumentException(
          "A "
              + tensor
              + " tensor cannot be copied to a "
              + target.getClass().getSimpleName()
              + ".");
    }
    copyRows(target, tensor, 0, 0, 0, false);
  }

  /** Copies all the elements into a flat array. */
  static void writeFlat(NdArray tensor, Object target, int offset) {
    Class<?> type = target.getClass();
    if (!holds(elementClass(type), tensor.dtype) || rank(type, tensor.dtype) != 1) {
      throw new IllegalArgumentException(
          "A " + tensor + " tensor cannot be copied flat to a " + type.getSimpleName() + ".");
    }
    Objects.checkFromIndexSize(offset, tensor.size, Array.getLength(target));
    if (type == tensor.data.getClass()) {
      System.arraycopy(tensor.data, 0, target, offset, tensor.size);
    } else {
      loadRow(tensor, 0, target, offset, tensor.size);
    }
  }

  /** A new scalar or array of that type, for the axes from {@code axis} on, starting {@code at}. */
  static Object extract(NdArray tensor, int axis, int at, Class<?> type) {
    if (axis == tensor.rank()) {
      return element(tensor, at, type);
    }
    Class<?> inner = type.getComponentType();
    Object array = Array.newInstance(inner, tensor.shape[axis]);
    if (array instanceof Object[] rows) {
      int stride = Shapes.size(tensor.shape, axis + 1, tensor.rank());
      for (int k = 0; k < rows.length; k++) {
        rows[k] = extract(tensor, axis + 1, at + k * stride, inner);
      }
    } else {
      copyRows(array, tensor, axis, axis, at, false);
    }
    return array;
  }

  /**
   * Copies in either direction, and returns the position after the last element.
   *
   * @param first the axis of the outermost array
   */
  private static int copyRows(
      Object array, NdArray tensor, int first, int axis, int at, boolean intoTensor) {
    int length = tensor.shape[axis];
    if (array == null) {
      throw new NullPointerException("The array holds null in place of a row.");
    }
    if (Array.getLength(array) != length) {
      throw new IllegalArgumentException(
          String.format(
              "The array is ragged or does not have the shape %s: see its dimension %d.",
              Shapes.show(Arrays.copyOfRange(tensor.shape, first, tensor.rank())), axis - first));
    }
    if (axis < tensor.rank() - 1) {
      for (Object row : (Object[]) array) {
        at = copyRows(row, tensor, first, axis + 1, at, intoTensor);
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
    } else if (intoTensor) {
      storeRow(array, tensor, at, length);
    } else {
      loadRow(tensor, at, array, 0, length);
    }
    return at + length;
  }

  private static void storeRow(Object row, NdArray tensor, int at, int length) {
    for (int k = 0; k < length; k++) {
      if (row instanceof boolean[] flags) {
        tensor.bytes()[at + k] = (byte) (flags[k] ? 1 : 0);
      } else if (row instanceof int[] ints) {
        tensor.bytes()[at + k] = (byte) inRange(ints[k], tensor.dtype);
      } else {
        store(((Object[]) row)[k], tensor, at + k);
      }
    }
  }

  private static void loadRow(NdArray tensor, int at, Object row, int offset, int length) {
    for (int k = 0; k < length; k++) {
      if (row instanceof boolean[] flags) {
        flags[offset + k] = tensor.longAt(at + k) != 0;
      } else if (row instanceof int[] ints) {
        ints[offset + k] = (int) tensor.longAt(at + k);
      } else {
        ((Object[]) row)[offset + k] = element(tensor, at + k, row.getClass().getComponentType());
      }
    }
  }

  private static void store(Object element, NdArray tensor, int at) {
    if (element == null) {
      throw new NullPointerException("Element " + at + " is null. A Tensor cannot hold null.");
    } else if (tensor.data instanceof float[] floats) {
      floats[at] = (Float) element;
    } else if (tensor.data instanceof double[] doubles) {
      doubles[at] = (Double) element;
    } else if (tensor.data instanceof int[] ints) {
      ints[at] = (Integer) element;
    } else if (tensor.data instanceof long[] longs) {
      longs[at] = (Long) element;
    } else if (tensor.data instanceof Object[] strings) {
      strings[at] = element instanceof String text ? utf8(text, at) : ((byte[]) element).clone();
    } else if (element instanceof Boolean flag) {
      tensor.bytes()[at] = (byte) (flag ? 1 : 0);
    } else {
      tensor.bytes()[at] =
          element instanceof Byte bits ? bits : (byte) inRange((Integer) element, tensor.dtype);
    }
  }

  /** {@code getBytes} alone would silently turn a lone surrogate into a question mark. */
  private static byte[] utf8(String text, int at) {
    for (int k = 0, code; k < text.length(); k += Character.charCount(code)) {
      code = text.codePointAt(k);
      if (code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE) {
        throw new IllegalArgumentException(
            "String %s has a lone surrogate at index %s, which UTF-8 cannot encode."
                    .formatted(at, k)
                + " Remove it, or cut the string between whole characters.");
      }
    }
    return text.getBytes(StandardCharsets.UTF_8);
  }

  private static Object element(NdArray tensor, int at, Class<?> type) {
    if (type == float.class) {
      return tensor.floats()[at];
    } else if (type == double.class) {
      return ((double[]) tensor.data)[at];
    } else if (type == int.class) {
      return (int) tensor.longAt(at);
    } else if (type == long.class) {
      return tensor.longAt(at);
    } else if (type == boolean.class) {
      return tensor.longAt(at) != 0;
    } else if (type == byte.class) {
      return tensor.bytes()[at];
    }
    return type == String.class ? text(tensor, at) : tensor.stringAt(at).clone();
  }

  /** {@code new String} would silently replace the bytes that are not UTF-8. */
  static String text(NdArray tensor, int at) {
    try {
      ByteBuffer bytes = ByteBuffer.wrap(tensor.stringAt(at));
      return StandardCharsets.UTF_8.newDecoder().decode(bytes).toString();
    } catch (CharacterCodingException notText) {
      throw new IllegalArgumentException(
          "String " + at + " is not UTF-8 text. Read it as a byte[] rather than a String.");
    }
  }

  private static long inRange(long value, DType dtype) {
    requireInRange(dtype.wrap(value) == value, value, dtype);
    return value;
  }

  private static void requireInRange(boolean fits, Object value, DType dtype) {
    if (!fits) {
      throw new IllegalArgumentException(value + " is out of the range of " + dtype + ".");
    }
  }
}
