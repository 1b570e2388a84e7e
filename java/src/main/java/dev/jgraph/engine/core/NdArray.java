package dev.jgraph.engine.core;

import static dev.jgraph.engine.core.EngineException.invalid;

import java.util.Arrays;

/**
 * A dense row-major tensor. Only the kernel that makes one writes to it, so tensors share their
 * arrays and shapes freely, between threads too.
 */
public final class NdArray {
  private static final byte[] EMPTY_STRING = {};
  private static final double[] COMPLEX_ZERO = {0, 0};
  private static final NdArray FALSE = new NdArray(DType.BOOL, Shapes.SCALAR, new byte[] {0});
  private static final NdArray TRUE = new NdArray(DType.BOOL, Shapes.SCALAR, new byte[] {1});

  public final DType dtype;
  public final int[] shape;
  public final int size;

  /** An array of the dtype's storage, with exactly {@code size} elements unless it is leased. */
  public final Object data;

  /** Null, unless the array is borrowed from a run's buffers and will be used again. */
  public final BufferPool.Lease lease;

  /** What a kernel has derived from this tensor and may use again, such as packed weights. */
  public volatile Object derived;

  /** Zero until {@link #finishedBytes} has counted them. */
  private volatile long countedBytes;

  public NdArray(DType dtype, int[] shape, Object data) {
    this(dtype, shape, data, null);
  }

  NdArray(DType dtype, int[] shape, Object data, BufferPool.Lease lease) {
    this.lease = lease;
    this.dtype = dtype;
    this.shape = shape;
    this.size = Shapes.size(shape);
    this.data = data;
  }

  /** Zeros, or empty strings. */
  public static NdArray zeros(DType dtype, int... shape) {
    int size = Budget.admit(dtype, shape);
    Object data =
        switch (dtype.storage) {
          case FLOAT -> new float[size];
          case DOUBLE -> new double[size];
          case BYTE -> new byte[size];
          case INT -> new int[size];
          case LONG -> new long[size];
          case OBJECT -> new Object[size];
        };
    if (data instanceof Object[] objects) {
      Arrays.fill(objects, dtype == DType.STRING ? EMPTY_STRING : COMPLEX_ZERO);
    }
    return new NdArray(dtype, shape, data);
  }

  public static NdArray scalar(long value) {
    return new NdArray(DType.INT64, Shapes.SCALAR, new long[] {value});
  }

  public static NdArray scalar(boolean value) {
    return value ? TRUE : FALSE;
  }

  /** An int64 vector. */
  public static NdArray vector(int... values) {
    long[] longs = new long[values.length];
    for (int k = 0; k < values.length; k++) {
      longs[k] = values[k];
    }
    return new NdArray(DType.INT64, new int[] {values.length}, longs);
  }

  /** Floats, rounded to the type. For a complex type, real and imaginary parts alternate. */
  public static NdArray ofDoubles(DType dtype, int[] shape, double[] values) {
    if (dtype == DType.FLOAT64) {
      return new NdArray(dtype, shape, values);
    }
    NdArray result = zeros(dtype, shape);
    if (result.data instanceof float[] floats) {
      for (int k = 0; k < floats.length; k++) {
        floats[k] = (float) values[k];
      }
      return ofFloats(dtype, shape, floats);
    }
    for (int k = 0; k < result.size; k++) {
      if (dtype == DType.COMPLEX64) {
        long real = Float.floatToRawIntBits((float) values[2 * k]) & 0xFFFFFFFFL;
        long imaginary = Float.floatToRawIntBits((float) values[2 * k + 1]);
        ((long[]) result.data)[k] = real | imaginary << 32;
      } else {
        ((Object[]) result.data)[k] = new double[] {values[2 * k], values[2 * k + 1]};
      }
    }
    return result;
  }

  /** Takes over the array, and rounds it to the type. */
  public static NdArray ofFloats(DType dtype, int[] shape, float[] values) {
    return new NdArray(dtype, shape, values).rounded();
  }

  /** Rounds a tensor that is being made of floats to its type, and returns it. */
  public NdArray rounded() {
    for (int k = 0; dtype != DType.FLOAT32 && k < size; k++) {
      floats()[k] = dtype.round(floats()[k]);
    }
    return this;
  }

  /** Integers or booleans, wrapped to the type. */
  public static NdArray ofLongs(DType dtype, int[] shape, long[] values) {
    if (dtype.bytes == Long.BYTES) {
      return new NdArray(dtype, shape, values);
    }
    NdArray result = zeros(dtype, shape);
    result.putLongs(values, 0, result.size);
    return result;
  }

  /** Wraps the first so many values to the type, and writes them to a tensor that is being made. */
  public void putLongs(long[] values, int at, int count) {
    if (data instanceof byte[] bytes) {
      int mask = dtype == DType.BOOL ? 1 : -1;
      for (int k = 0; k < count; k++) {
        bytes[at + k] = (byte) (values[k] & mask);
      }
    } else if (data instanceof int[] ints) {
      for (int k = 0; k < count; k++) {
        ints[at + k] = (int) dtype.wrap(values[k]);
      }
    } else {
      for (int k = 0; k < count; k++) {
        ((long[]) data)[at + k] = dtype.wrap(values[k]);
      }
    }
  }

  /** Its bytes in the heap, once it is made. A vocabulary is not counted again on each run. */
  public long finishedBytes() {
    if (dtype != DType.STRING) {
      return (long) size * dtype.heapBytes();
    }
    if (countedBytes == 0) {
      long total = (long) size * dtype.heapBytes();
      for (int k = 0; k < size; k++) {
        // Objects lie on multiples of 8 bytes.
        total += stringAt(k).length + 7L & -8;
      }
      countedBytes = total;
    }
    return countedBytes;
  }

  public int rank() {
    return shape.length;
  }

  /** The size of an axis, which may count from the end. */
  public int dim(int axis) {
    return shape[Shapes.axis(axis, shape.length)];
  }

  public NdArray reshaped(int... newShape) {
    NdArray result = new NdArray(dtype, newShape, data, lease);
    if (result.size != size) {
      throw invalid("Cannot reshape a tensor of shape %s to %s.", shape, newShape);
    }
    return result;
  }

  public NdArray copy() {
    NdArray result = zeros(dtype, shape);
    System.arraycopy(data, 0, result.data, 0, size);
    return result;
  }

  /** This tensor, if its rank is from {@code least} to {@code most}. */
  public NdArray requireRank(String what, int least, int most) {
    if (rank() < least || rank() > most) {
      String range = most == Integer.MAX_VALUE ? "at least " + least : least + " to " + most;
      String wanted = least == most ? Integer.toString(least) : range;
      throw invalid("The rank of %s must be %s, but its shape is %s.", what, wanted, shape);
    }
    return this;
  }

  public NdArray requireRank(String what, int least) {
    return requireRank(what, least, Integer.MAX_VALUE);
  }

  public float[] floats() {
    return (float[]) data;
  }

  /** The elements of a bool, int8 or uint8 tensor. */
  public byte[] bytes() {
    return (byte[]) data;
  }

  public byte[] stringAt(int index) {
    return (byte[]) ((Object[]) data)[index];
  }

  /** An element of an integer or boolean tensor. */
  public long longAt(int index) {
    if (data instanceof byte[] bytes) {
      return bytes[index] & byteMask();
    }
    return data instanceof int[] ints ? ints[index] : ((long[]) data)[index];
  }

  /** A byte has a sign in Java. Joined to this by {@code &}, it gives the element's value. */
  public int byteMask() {
    return dtype == DType.UINT8 ? 0xFF : -1;
  }

  /** Reads so many integers or booleans, {@code step} apart, into the start of an array. */
  public void getLongs(int from, int step, long[] values, int count) {
    if (data instanceof byte[] bytes) {
      int mask = byteMask();
      for (int k = 0; k < count; k++) {
        values[k] = bytes[from + k * step] & mask;
      }
    } else if (data instanceof int[] ints) {
      for (int k = 0; k < count; k++) {
        values[k] = ints[from + k * step];
      }
    } else {
      Strided.copyRun(data, from, step, values, 0, 1, count);
    }
  }

  /** The only element of an integer or boolean tensor. */
  public long item() {
    if (size != 1) {
      throw invalid("Expected a single value, but the shape is %s.", shape);
    }
    return longAt(0);
  }

  /** Integers or booleans as longs. It may be the tensor's own array. */
  public long[] toLongs() {
    if (data instanceof long[] longs && longs.length == size) {
      return longs;
    }
    long[] longs = new long[Budget.admit(size, Long.BYTES)];
    getLongs(0, 1, longs, size);
    return longs;
  }

  /** Integers that are sizes or axes, in a new array. */
  public int[] toSizes() {
    int[] sizes = new int[size];
    for (int k = 0; k < size; k++) {
      sizes[k] = Shapes.checked(longAt(k));
    }
    return sizes;
  }

  /** Numbers as doubles, two for each complex one. It may be the tensor's own array. */
  public double[] toDoubles() {
    if (data instanceof double[] doubles) {
      return doubles.length == size ? doubles : Arrays.copyOf(doubles, size);
    }
    double[] doubles = new double[Budget.admit(dtype.isComplex() ? 2L * size : size, Double.BYTES)];
    if (data instanceof float[] floats) {
      for (int k = 0; k < size; k++) {
        doubles[k] = floats[k];
      }
      return doubles;
    }
    for (int k = 0; k < size; k++) {
      if (dtype == DType.COMPLEX128) {
        System.arraycopy(((Object[]) data)[k], 0, doubles, 2 * k, 2);
      } else if (dtype == DType.COMPLEX64) {
        doubles[2 * k] = Float.intBitsToFloat((int) longAt(k));
        doubles[2 * k + 1] = Float.intBitsToFloat((int) (longAt(k) >> 32));
      } else {
        long value = longAt(k);
        doubles[k] = dtype == DType.UINT64 && value < 0 ? 2.0 * (value >>> 1 | value & 1) : value;
      }
    }
    return doubles;
  }

  @Override
  public String toString() {
    return dtype + Shapes.show(shape);
  }
}
