package dev.jgraph.spark;

import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;

/** A new column with an output's rows: single values, or arrays nested {@code depth} deep. */
record OutputColumn(String port, String column, Element element, int depth)
    implements Serializable {

  enum Element {
    FLOAT(float.class, DataTypes.FloatType),
    DOUBLE(double.class, DataTypes.DoubleType),
    INT(int.class, DataTypes.IntegerType),
    LONG(long.class, DataTypes.LongType),
    BOOLEAN(boolean.class, DataTypes.BooleanType),
    STRING(byte[].class, DataTypes.StringType);

    final Class<?> inJava;
    final DataType inSpark;

    Element(Class<?> inJava, DataType inSpark) {
      this.inJava = inJava;
      this.inSpark = inSpark;
    }
  }

  static OutputColumn of(String port, Model.TensorSpec spec, String column, boolean takesOneRow) {
    String misfit =
        "The output '%s' (%s %s) cannot be the column '%s': "
            .formatted(port, spec.dataType(), spec.shape(), column);
    Element element =
        switch (spec.dataType()) {
          case FLOAT, HALF, BFLOAT16 -> Element.FLOAT;
          case DOUBLE -> Element.DOUBLE;
          case INT8, INT16, INT32, UINT8, UINT16 -> Element.INT;
          case INT64, UINT32 -> Element.LONG;
          case BOOL -> Element.BOOLEAN;
          case STRING -> Element.STRING;
          default ->
              throw new IllegalArgumentException(
                  misfit + "Spark has no such type. Cast it in the model.");
        };
    int rank = spec.shape().numDimensions();
    if (rank < 0) {
      throw new IllegalArgumentException(
          misfit + "its rank is unknown. End the model with ops.ensure_shape.");
    }
    if (rank == 0 || spec.shape().size(0) != -1 && !(takesOneRow && spec.shape().size(0) == 1)) {
      throw new IllegalArgumentException(misfit + "it needs a first axis with one entry a row.");
    }
    return new OutputColumn(port, column, element, rank - 1);
  }

  DataType sparkType() {
    DataType type = element.inSpark;
    for (int k = 0; k < depth; k++) {
      type = DataTypes.createArrayType(type, false);
    }
    return type;
  }

  /** A new attribute of a query's plan. */
  Attribute attribute(String name) {
    return DataTypeUtils.toAttribute(DataTypes.createStructField(name, sparkType(), true));
  }

  void requireRows(Tensor<?> tensor, int rows) {
    long[] shape = tensor.shape();
    if (shape.length != depth + 1 || shape[0] != rows) {
      throw new IllegalArgumentException(
          "The output '%s' for the column '%s' has the shape %s for %d rows. It needs one entry a row."
              .formatted(port, column, Arrays.toString(shape), rows));
    }
  }

  /** A value for each row, as Spark holds it. */
  Object[] values(Tensor<?> tensor) {
    int[] shape = Arrays.stream(tensor.shape()).mapToInt(Math::toIntExact).toArray();
    if (tensor.dataType() == dev.jgraph.DataType.UINT8) {
      tensor = widened(tensor);
    }
    return items(tensor.copyTo(Array.newInstance(element.inJava, shape)), depth);
  }

  /** Spark has no unsigned bytes. */
  private static Tensor<?> widened(Tensor<?> tensor) {
    ByteBuffer bytes = ByteBuffer.allocate(tensor.numBytes());
    tensor.writeTo(bytes);
    int[] values = new int[tensor.numElements()];
    Arrays.setAll(values, k -> Byte.toUnsignedInt(bytes.get(k)));
    return Tensor.create(tensor.shape(), values);
  }

  private Object[] items(Object array, int nesting) {
    Object[] items = new Object[Array.getLength(array)];
    for (int k = 0; k < items.length; k++) {
      Object item = array instanceof Object[] objects ? objects[k] : Array.get(array, k);
      if (nesting == 0) {
        items[k] = item instanceof byte[] text ? UTF8String.fromBytes(text) : item;
      } else if (item instanceof Object[]) {
        items[k] = new GenericArrayData(items(item, nesting - 1));
      } else {
        items[k] = ArrayData.toArrayData(item);
      }
    }
    return items;
  }
}
