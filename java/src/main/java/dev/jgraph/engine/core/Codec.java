package dev.jgraph.engine.core;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Tensors as little-endian bytes. Strings are their 32-bit lengths, then their bytes. */
public final class Codec {
  private Codec() {}

  public static long byteSize(NdArray x) {
    long size = (long) x.size * (x.dtype == DType.STRING ? Integer.BYTES : x.dtype.bytes);
    for (int k = 0; x.dtype == DType.STRING && k < x.size; k++) {
      size += x.stringAt(k).length;
    }
    return size;
  }

  /** Writes at the buffer's position, and moves it past the tensor. */
  public static void write(NdArray x, ByteBuffer target) {
    int size = Math.toIntExact(byteSize(x));
    ByteBuffer out = target.slice(target.position(), size).order(ByteOrder.LITTLE_ENDIAN);
    target.position(target.position() + size);
    switch (x.dtype) {
      case FLOAT32 -> out.asFloatBuffer().put(x.floats());
      case FLOAT64, COMPLEX128 -> out.asDoubleBuffer().put(x.toDoubles());
      case INT32 -> out.asIntBuffer().put((int[]) x.data);
      case INT64, UINT64, COMPLEX64 -> out.asLongBuffer().put((long[]) x.data);
      case BOOL, INT8, UINT8 -> out.put(x.bytes());
      case STRING -> writeStrings(x, out);
      default -> writeNarrow(x, out);
    }
  }

  private static void writeStrings(NdArray x, ByteBuffer out) {
    for (int k = 0; k < x.size; k++) {
      out.putInt(x.stringAt(k).length);
    }
    for (int k = 0; k < x.size; k++) {
      out.put(x.stringAt(k));
    }
  }

  private static void writeNarrow(NdArray x, ByteBuffer out) {
    for (int k = 0; k < x.size; k++) {
      long bits = x.dtype.isFloating() ? Halves.toBits(x.dtype, x.floats()[k]) : x.longAt(k);
      if (x.dtype.bytes == Short.BYTES) {
        out.putShort((short) bits);
      } else {
        out.putInt((int) bits);
      }
    }
  }

  /** Reads all that remains in the buffer, and leaves its position as it is. */
  public static NdArray read(DType dtype, int[] shape, ByteBuffer source) {
    ByteBuffer in = source.slice().order(ByteOrder.LITTLE_ENDIAN);
    int size = Shapes.size(shape);
    boolean fits =
        dtype == DType.STRING
            ? in.remaining() >= (long) size * Integer.BYTES
            : dtype.storage != null && in.remaining() == (long) size * dtype.bytes;
    if (!fits) {
      throw misfit(dtype, shape, source);
    }
    if (dtype == DType.COMPLEX128) {
      double[] parts = new double[2 * size];
      in.asDoubleBuffer().get(parts);
      return NdArray.ofDoubles(dtype, shape, parts);
    }
    return read(in, NdArray.zeros(dtype, shape));
  }

  /** Sets the elements of a tensor that is being made, of any type but complex128. */
  public static NdArray read(ByteBuffer source, NdArray x) {
    ByteBuffer in = source.order(ByteOrder.LITTLE_ENDIAN);
    switch (x.dtype) {
      case FLOAT32 -> in.asFloatBuffer().get(x.floats(), 0, x.size);
      case FLOAT64 -> in.asDoubleBuffer().get((double[]) x.data, 0, x.size);
      case INT32 -> in.asIntBuffer().get((int[]) x.data, 0, x.size);
      case INT64, UINT64, COMPLEX64 -> in.asLongBuffer().get((long[]) x.data, 0, x.size);
      case INT8, UINT8 -> in.get(x.bytes(), 0, x.size);
      case BOOL -> readFlags(in, x.bytes(), x.size);
      case STRING -> readStrings(in, x);
      default -> readNarrow(in, x);
    }
    return x;
  }

  private static EngineException misfit(DType dtype, int[] shape, ByteBuffer source) {
    return EngineException.invalid(
        "%s bytes do not make a %s tensor of shape %s.", source.limit(), dtype, shape);
  }

  private static void readStrings(ByteBuffer in, NdArray x) {
    in.position(x.size * Integer.BYTES);
    for (int k = 0; k < x.size; k++) {
      int length = in.getInt(k * Integer.BYTES);
      if (length < 0 || length > in.remaining()) {
        throw misfit(x.dtype, x.shape, in);
      }
      byte[] item = new byte[length];
      in.get(item);
      ((Object[]) x.data)[k] = item;
    }
    if (in.hasRemaining()) {
      throw misfit(x.dtype, x.shape, in);
    }
  }

  /** Any byte but 0 is true. */
  private static void readFlags(ByteBuffer in, byte[] flags, int count) {
    in.get(flags, 0, count);
    for (int k = 0; k < count; k++) {
      flags[k] = (byte) (-(flags[k] & 0xFF) >>> 31);
    }
  }

  private static void readNarrow(ByteBuffer in, NdArray x) {
    for (int k = 0; k < x.size; k++) {
      switch (x.dtype) {
        case FLOAT16, BFLOAT16 -> x.floats()[k] = Halves.fromBits(x.dtype, in.getShort());
        case UINT32 -> ((long[]) x.data)[k] = x.dtype.wrap(in.getInt());
        default -> ((int[]) x.data)[k] = (int) x.dtype.wrap(in.getShort());
      }
    }
  }
}
