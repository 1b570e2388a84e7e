package dev.jgraph.engine.core;

import java.util.Locale;

/** Element types, with TensorFlow's numbers. */
public enum DType {
  FLOAT32(1, 4, Storage.FLOAT),
  FLOAT64(2, 8, Storage.DOUBLE),
  INT32(3, 4, Storage.INT),
  UINT8(4, 1, Storage.BYTE),
  INT16(5, 2, Storage.INT),
  INT8(6, 1, Storage.BYTE),
  STRING(7, 0, Storage.OBJECT),
  COMPLEX64(8, 8, Storage.LONG),
  INT64(9, 8, Storage.LONG),
  BOOL(10, 1, Storage.BYTE),
  BFLOAT16(14, 2, Storage.FLOAT),
  UINT16(17, 2, Storage.INT),
  COMPLEX128(18, 16, Storage.OBJECT),
  FLOAT16(19, 2, Storage.FLOAT),
  RESOURCE(20, 0, null),
  VARIANT(21, 0, null),
  UINT32(22, 4, Storage.LONG),
  UINT64(23, 8, Storage.LONG);

  /**
   * The kind of array that holds elements. The 16-bit types and uint32 are held wide, already
   * rounded or wrapped. A bool is the byte 0 or 1, and a uint8 is the byte with its bits. A
   * complex64 is the bits of its two parts, a complex128 a double[2], and a string a byte[].
   */
  public enum Storage {
    FLOAT,
    DOUBLE,
    BYTE,
    INT,
    LONG,
    OBJECT
  }

  private static final DType[] ALL = values();

  /** The most that a reference and the header of the array that it refers to take. */
  private static final int OBJECT_BYTES = 24;

  public final int code;

  /** The size of an element in a file. */
  public final int bytes;

  /** Null for lists and cells, which are not tensors. */
  public final Storage storage;

  DType(int code, int bytes, Storage storage) {
    this.code = code;
    this.bytes = bytes;
    this.storage = storage;
  }

  public static DType of(long code) {
    for (DType type : ALL) {
      if (type.code == code) {
        return type;
      }
    }
    throw new EngineException(EngineException.UNIMPLEMENTED, "Type " + code + " is not supported.");
  }

  /** What an element takes in the heap, apart from the text of a string. */
  public int heapBytes() {
    return switch (storage) {
      case BYTE -> Byte.BYTES;
      case FLOAT, INT -> Integer.BYTES;
      case DOUBLE, LONG -> Long.BYTES;
      case OBJECT -> OBJECT_BYTES + bytes;
    };
  }

  public boolean isFloating() {
    return storage == Storage.FLOAT || storage == Storage.DOUBLE;
  }

  public boolean isComplex() {
    return this == COMPLEX64 || this == COMPLEX128;
  }

  public boolean isUnsigned() {
    return this == UINT8 || this == UINT16 || this == UINT32 || this == UINT64;
  }

  /** An integer, wrapped into this type's range. */
  public long wrap(long value) {
    return switch (this) {
      case BOOL -> value & 1;
      case INT8 -> (byte) value;
      case UINT8 -> value & 0xFF;
      case INT16 -> (short) value;
      case UINT16 -> value & 0xFFFF;
      case INT32 -> (int) value;
      case UINT32 -> value & 0xFFFFFFFFL;
      default -> value;
    };
  }

  /** A float, rounded to this type's precision. */
  public float round(float value) {
    return bytes == 2 ? Halves.fromBits(this, Halves.toBits(this, value)) : value;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
