package dev.jgraph;

import dev.jgraph.engine.core.DType;
import dev.jgraph.types.UInt8;

/** The type of a tensor's elements. */
public enum DataType {
  /** IEEE float32. */
  FLOAT(1, 4),
  /** IEEE float64. */
  DOUBLE(2, 8),
  /** A signed 32-bit integer. */
  INT32(3, 4),
  /** An unsigned 8-bit integer. */
  UINT8(4, 1),
  /** Any bytes, of any length. */
  STRING(7, -1),
  /** A signed 64-bit integer. */
  INT64(9, 8),
  /** True or false. */
  BOOL(10, 1),
  /** A signed 8-bit integer. */
  INT8(6, 1),
  /** A signed 16-bit integer. */
  INT16(5, 2),
  /** An unsigned 16-bit integer. */
  UINT16(17, 2),
  /** An unsigned 32-bit integer. */
  UINT32(22, 4),
  /** An unsigned 64-bit integer. */
  UINT64(23, 8),
  /** IEEE float16. */
  HALF(19, 2),
  /** The upper 16 bits of a float32. */
  BFLOAT16(14, 2),
  /** A pair of float32, real and imaginary. */
  COMPLEX64(8, 8),
  /** A pair of float64, real and imaginary. */
  COMPLEX128(18, 16),
  /** A variable or a table, in a graph. No Tensor has this type, or those that follow. */
  RESOURCE(20, -1),
  /** A list, in a graph. */
  VARIANT(21, -1),
  /** A quantized signed 8-bit integer. */
  QINT8(11, 1),
  /** A quantized unsigned 8-bit integer. */
  QUINT8(12, 1),
  /** A quantized signed 16-bit integer. */
  QINT16(15, 2),
  /** A quantized unsigned 16-bit integer. */
  QUINT16(16, 2),
  /** A quantized signed 32-bit integer. */
  QINT32(13, 4);

  private static final DataType[] ALL = values();

  final int code;
  private final int byteSize;

  DataType(int code, int byteSize) {
    this.code = code;
    this.byteSize = byteSize;
  }

  /** {@return the size of one element, or -1 if it varies} */
  public int byteSize() {
    return byteSize;
  }

  /**
   * The type for Float, Double, Integer, Long, Boolean, String or UInt8.
   *
   * @param type one of those classes
   * @return the matching type
   * @throws IllegalArgumentException for any other class
   */
  public static DataType fromClass(Class<?> type) {
    Class<?>[] classes = {
      Float.class, Double.class, Integer.class, UInt8.class, String.class, Long.class, Boolean.class
    };
    for (int k = 0; k < classes.length; k++) {
      if (classes[k] == type) {
        return ALL[k];
      }
    }
    throw new IllegalArgumentException(
        type.getName() + " objects cannot be used as elements in a Tensor.");
  }

  static DataType of(long code) {
    DataType type = find(code);
    if (type == null) {
      throw new UnsupportedOperationException("Type " + code + " is not supported.");
    }
    return type;
  }

  /** Null if no type has that code. */
  static DataType find(long code) {
    for (DataType type : ALL) {
      if (type.code == code) {
        return type;
      }
    }
    return null;
  }

  DType ofTensor() {
    if (ordinal() >= RESOURCE.ordinal()) {
      throw new IllegalArgumentException("A Tensor cannot be of type " + this + ".");
    }
    return DType.of(code);
  }
}
