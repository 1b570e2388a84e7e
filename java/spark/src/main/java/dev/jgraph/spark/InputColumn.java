package dev.jgraph.spark;

import dev.jgraph.Model;
import dev.jgraph.Shape;
import dev.jgraph.Tensor;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.UserDefinedType;

/**
 * A column that feeds an input. Its values lie {@code depth} arrays deep, or in an ML vector. The
 * pattern is the input's shape after the batch axis, where -1 is any size and null any shape.
 */
record InputColumn(
    String port,
    String column,
    int position,
    Conversion conversion,
    int depth,
    boolean isVector,
    long[] pattern)
    implements Serializable {

  /** An ML vector is stored as a struct of these. */
  private static final int KIND = 0, SIZE = 1, INDICES = 2, VALUES = 3, VECTOR_FIELDS = 4;

  private static final byte SPARSE = 0;

  static InputColumn of(String port, Model.TensorSpec spec, StructField field, int position) {
    DataType element = field.dataType();
    boolean isVector =
        element instanceof UserDefinedType<?>
            && element.getClass().getName().matches("org\\.apache\\.spark\\..*\\.VectorUDT");
    int depth = isVector ? 1 : 0;
    for (; element instanceof ArrayType array; depth++) {
      element = array.elementType();
    }
    String misfit =
        "The column '%s' (%s) does not fit the input '%s' (%s %s): "
            .formatted(
                field.name(), field.dataType().simpleString(), port, spec.dataType(), spec.shape());
    Conversion conversion =
        Conversion.of(isVector ? DataTypes.DoubleType : element, spec.dataType(), field.name());
    if (conversion == null) {
      throw new IllegalArgumentException(misfit + Conversion.remedy(spec.dataType()));
    }
    Shape shape = spec.shape();
    int rank = shape.numDimensions();
    if (rank == 0) {
      throw new IllegalArgumentException(
          misfit
              + "a scalar has no axis for rows. Give it one, or make it a constant of the model.");
    }
    if (rank > 0 && shape.size(0) != -1 && shape.size(0) != 1) {
      throw new IllegalArgumentException(
          misfit + "the first axis is for rows. Compile the model with that size unknown.");
    }
    long[] pattern = rank < 0 ? null : new long[rank - 1];
    for (int axis = 1; axis < rank; axis++) {
      pattern[axis - 1] = shape.size(axis);
    }
    if (pattern != null && !nestsAs(depth, pattern)) {
      throw new IllegalArgumentException(
          misfit + "each row needs values of shape " + Arrays.toString(pattern) + ". Use arrays.");
    }
    return new InputColumn(port, field.name(), position, conversion, depth, isVector, pattern);
  }

  /** A flat array fits any shape that it decides, and a single value one of ones. */
  private static boolean nestsAs(int depth, long[] pattern) {
    return depth == pattern.length
        || (depth == 1
            && pattern.length > 1
            && Arrays.stream(pattern).filter(size -> size < 0).count() <= 1)
        || (depth == 0 && Arrays.stream(pattern).allMatch(size -> Math.abs(size) == 1));
  }

  static long size(long[] shape) {
    long size = 1;
    for (long length : shape) {
      size *= Math.abs(length);
    }
    return size;
  }

  /** The shape that this row gives the input, or null if the value is or holds null. */
  long[] shapeIn(InternalRow row, int ordinal) {
    long[] shape = new long[depth];
    if (row.isNullAt(ordinal)) {
      return null;
    } else if (isVector) {
      InternalRow vector = row.getStruct(ordinal, VECTOR_FIELDS);
      boolean isSparse = vector.getByte(KIND) == SPARSE;
      shape[0] = isSparse ? vector.getInt(SIZE) : vector.getArray(VALUES).numElements();
    } else if (depth > 0 && !measured(row.getArray(ordinal), 0, shape, true)) {
      return null;
    }
    return pattern == null ? shape : fitted(shape);
  }

  private boolean measured(ArrayData array, int axis, long[] shape, boolean isFirst) {
    int length = array.numElements();
    if (!isFirst && length != shape[axis]) {
      throw new IllegalArgumentException(
          "The column '" + column + "' has arrays of different lengths in one row. Pad them.");
    }
    shape[axis] = length;
    boolean isWhole = true, nests = axis + 1 < depth;
    for (int k = 0; isWhole && k < length; k++) {
      isWhole =
          !array.isNullAt(k)
              && (!nests || measured(array.getArray(k), axis + 1, shape, isFirst && k == 0));
    }
    return isWhole;
  }

  private long[] fitted(long[] found) {
    long[] shape = pattern.clone();
    boolean isNested = depth == shape.length, fits = true, isEmpty = false;
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] < 0) {
        shape[axis] = isNested ? found[axis] : size(found) / Math.max(size(pattern), 1);
      }
      // The axes within an empty array have no size to see.
      fits &= !isNested || isEmpty || shape[axis] == found[axis];
      isEmpty |= shape[axis] == 0;
    }
    if (!fits || size(shape) != size(found)) {
      throw new IllegalArgumentException(
          "The column '%s' has a value of shape %s, but the input '%s' needs %s for each row."
              .formatted(column, Arrays.toString(found), port, Arrays.toString(pattern)));
    }
    return shape;
  }

  /** The values of rows that all have this shape. */
  Tensor<?> tensor(List<InternalRow> rows, int ordinal, long[] shape) {
    long[] whole = new long[1 + shape.length];
    whole[0] = rows.size();
    System.arraycopy(shape, 0, whole, 1, shape.length);
    Conversion.Elements elements = conversion.collector(Math.toIntExact(size(whole)));
    for (InternalRow row : rows) {
      if (isVector) {
        addVector(row.getStruct(ordinal, VECTOR_FIELDS), elements);
      } else {
        add(row, ordinal, ordinal + 1, depth, elements);
      }
    }
    return elements.tensor(whole);
  }

  private static void add(
      SpecializedGetters values, int from, int to, int depth, Conversion.Elements elements) {
    if (depth == 0) {
      elements.add(values, from, to);
      return;
    }
    for (int k = from; k < to; k++) {
      ArrayData array = values.getArray(k);
      add(array, 0, array.numElements(), depth - 1, elements);
    }
  }

  private static void addVector(InternalRow vector, Conversion.Elements elements) {
    ArrayData values = vector.getArray(VALUES);
    if (vector.getByte(KIND) == SPARSE) {
      double[] dense = new double[vector.getInt(SIZE)];
      ArrayData indices = vector.getArray(INDICES);
      for (int k = 0; k < indices.numElements(); k++) {
        dense[indices.getInt(k)] = values.getDouble(k);
      }
      values = ArrayData.toArrayData(dense);
    }
    elements.add(values, 0, values.numElements());
  }
}
