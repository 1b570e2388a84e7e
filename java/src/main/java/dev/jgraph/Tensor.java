package dev.jgraph;

import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.nio.Buffer;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * An immutable array of any rank. It lives on the heap, so closing it is optional. After {@link
 * #close}, reading its elements throws IllegalStateException.
 *
 * <pre>{@code
 * Tensor<?> nested = Tensor.create(new float[][] {{1, 2}, {3, 4}});
 * Tensor<Float> flat = Tensor.create(new long[] {2, 2}, new float[] {1, 2, 3, 4});
 * float[] elements = flat.toFloatArray();
 * float[][] rows = flat.copyTo(new float[2][2]);
 * }</pre>
 *
 * @param <T> Float, Double, Integer, Long, Boolean, String or UInt8
 */
public final class Tensor<T> implements AutoCloseable {
  private final DType dtype;
  private final int[] shape;

  /** Null once closed. */
  private volatile NdArray array;

  Tensor(NdArray array) {
    this.dtype = array.dtype;
    this.shape = array.shape;
    this.array = array;
  }

  /**
   * A copy of a boxed scalar or of a rectangular array of primitives or Strings. A byte[] is one
   * string, and a String becomes its UTF-8 bytes.
   *
   * @param value a scalar or a nested array, which is copied
   * @return the new tensor
   * @throws IllegalArgumentException if the value is ragged, is of no tensor's type, or has an
   *     empty array that hides later sizes
   */
  public static Tensor<?> create(Object value) {
    return new Tensor<>(
        NestedArrays.read(Objects.requireNonNull(value, "value"), NestedArrays.naturalType(value)));
  }

  /**
   * As {@link #create(Object)}, for a value of that type. With UInt8, bytes are numbers.
   *
   * @param <T> the type of the elements
   * @param value a scalar or a nested array, which is copied
   * @param type the type of the elements
   * @return the new tensor
   * @throws IllegalArgumentException if the value is ragged, is of no tensor's type, or has an
   *     empty array that hides later sizes
   */
  public static <T> Tensor<T> create(Object value, Class<T> type) {
    return new Tensor<>(
        NestedArrays.read(
            Objects.requireNonNull(value, "value"), DataType.fromClass(type).ofTensor()));
  }

  /**
   * A tensor of all that remains in the buffer, in row-major order.
   *
   * @param shape the size of each dimension
   * @param data the elements, which are copied, and whose position moves to the limit
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Float> create(long[] shape, FloatBuffer data) {
    NdArray array = filledBy(data, DType.FLOAT32, shape);
    data.get((float[]) array.data);
    return new Tensor<>(array);
  }

  /**
   * A tensor of all that remains in the buffer, in row-major order.
   *
   * @param shape the size of each dimension
   * @param data the elements, which are copied, and whose position moves to the limit
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Double> create(long[] shape, DoubleBuffer data) {
    NdArray array = filledBy(data, DType.FLOAT64, shape);
    data.get((double[]) array.data);
    return new Tensor<>(array);
  }

  /**
   * A tensor of all that remains in the buffer, in row-major order.
   *
   * @param shape the size of each dimension
   * @param data the elements, which are copied, and whose position moves to the limit
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Integer> create(long[] shape, IntBuffer data) {
    NdArray array = filledBy(data, DType.INT32, shape);
    data.get((int[]) array.data);
    return new Tensor<>(array);
  }

  /**
   * A tensor of all that remains in the buffer, in row-major order.
   *
   * @param shape the size of each dimension
   * @param data the elements, which are copied, and whose position moves to the limit
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Long> create(long[] shape, LongBuffer data) {
    NdArray array = filledBy(data, DType.INT64, shape);
    data.get((long[]) array.data);
    return new Tensor<>(array);
  }

  /**
   * A tensor of the little-endian bytes that remain in the buffer, as {@link #writeTo(ByteBuffer)}
   * gives them.
   *
   * @param <T> the type of the elements
   * @param type the type of the elements
   * @param shape the size of each dimension
   * @param data the elements, which are copied, and whose position moves to the limit
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static <T> Tensor<T> create(Class<T> type, long[] shape, ByteBuffer data) {
    return create(DataType.fromClass(type), shape, data).expect(type);
  }

  /**
   * As {@link #create(Class, long[], ByteBuffer)}, also for the types that have no class.
   *
   * @param type the type of the elements
   * @param shape the size of each dimension
   * @param data the elements, which are copied, and whose position moves to the limit
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<?> create(DataType type, long[] shape, ByteBuffer data) {
    try {
      int[] sizes = sizes(shape);
      NdArray array =
          type == DataType.STRING
              ? StringBuffers.decode(sizes, data)
              : Codec.read(type.ofTensor(), sizes, data);
      data.position(data.limit());
      return new Tensor<>(array);
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  /**
   * A tensor with a copy of the elements, in row-major order.
   *
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Float> create(long[] shape, float[] elements) {
    return create(shape, FloatBuffer.wrap(elements));
  }

  /**
   * A tensor with a copy of the elements, in row-major order.
   *
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Double> create(long[] shape, double[] elements) {
    return create(shape, DoubleBuffer.wrap(elements));
  }

  /**
   * A tensor with a copy of the elements, in row-major order.
   *
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Integer> create(long[] shape, int[] elements) {
    return create(shape, IntBuffer.wrap(elements));
  }

  /**
   * A tensor with a copy of the elements, in row-major order.
   *
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Long> create(long[] shape, long[] elements) {
    return create(shape, LongBuffer.wrap(elements));
  }

  /**
   * A tensor with a copy of the elements, in row-major order.
   *
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<Boolean> create(long[] shape, boolean[] elements) {
    return flat(DType.BOOL, shape, elements, elements.length);
  }

  /**
   * A string tensor with the UTF-8 bytes of the elements, in row-major order.
   *
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<String> create(long[] shape, String[] elements) {
    return flat(DType.STRING, shape, elements, elements.length);
  }

  /**
   * A string tensor with a copy of the elements, in row-major order.
   *
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if the elements do not fill the shape exactly
   */
  public static Tensor<String> create(long[] shape, byte[][] elements) {
    return flat(DType.STRING, shape, elements, elements.length);
  }

  /**
   * A tensor of FLOAT, HALF or BFLOAT16, with the elements rounded to that type.
   *
   * @param type the type of the tensor
   * @param shape the size of each dimension
   * @param elements as many as the shape has
   * @return the new tensor
   * @throws IllegalArgumentException if a finite number would become infinite, or the elements do
   *     not fill the shape
   */
  public static Tensor<?> create(DataType type, long[] shape, float[] elements) {
    if (!NestedArrays.holds(float.class, type.ofTensor())) {
      throw new IllegalArgumentException("A Tensor of type " + type + " cannot be made of floats.");
    }
    return flat(type.ofTensor(), shape, elements, elements.length);
  }

  private static <T> Tensor<T> flat(DType dtype, long[] shape, Object elements, int count) {
    try {
      NdArray array = NdArray.zeros(dtype, count);
      NestedArrays.fill(array, 0, elements);
      return new Tensor<>(array.reshaped(sizes(shape)));
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private static int[] sizes(long[] shape) {
    try {
      int[] sizes = new int[shape.length];
      for (int k = 0; k < sizes.length; k++) {
        sizes[k] = Shapes.checked(shape[k]);
      }
      Shapes.size(sizes);
      return sizes;
    } catch (EngineException failure) {
      throw Failures.of(failure);
    }
  }

  private static NdArray filledBy(Buffer data, DType dtype, long[] shape) {
    int[] sizes = sizes(shape);
    if (data.remaining() != Shapes.size(sizes)) {
      throw new IllegalArgumentException(
          "A buffer with "
              + data.remaining()
              + " elements is not compatible with a Tensor with shape "
              + Shapes.show(sizes)
              + ".");
    }
    return NdArray.zeros(dtype, sizes);
  }

  NdArray array() {
    NdArray open = array;
    if (open == null) {
      throw new IllegalStateException("close() was called on the Tensor.");
    }
    return open;
  }

  private NdArray typed(DType wanted) {
    if (dtype != wanted) {
      throw new IllegalArgumentException(
          "The Tensor is of type " + dataType() + ", not " + DataType.of(wanted.code) + ".");
    }
    return array();
  }

  private NdArray scalar(DType wanted) {
    if (shape.length > 0 || dtype != wanted) {
      throw new IllegalStateException(
          "The Tensor is not a " + DataType.of(wanted.code) + " scalar, but a " + this + ".");
    }
    return array();
  }

  private float[] floats() {
    return typed(isHeldAsFloats() ? dtype : DType.FLOAT32).floats();
  }

  private boolean isHeldAsFloats() {
    return dtype.storage == DType.Storage.FLOAT;
  }

  /**
   * This tensor, once its elements are seen to be of that type.
   *
   * @param <U> the type of the elements
   * @param type the type of the elements
   * @return this tensor
   * @throws IllegalArgumentException if they are of another type
   */
  @SuppressWarnings("unchecked")
  public <U> Tensor<U> expect(Class<U> type) {
    typed(DataType.fromClass(type).ofTensor());
    return (Tensor<U>) this;
  }

  /** Lets go of the elements at once, rather than when the tensor is collected. */
  @Override
  public void close() {
    array = null;
  }

  /** {@return the type of the elements} */
  public DataType dataType() {
    return DataType.of(dtype.code);
  }

  /** {@return the rank, which is 0 for a scalar} */
  public int numDimensions() {
    return shape.length;
  }

  /** {@return the product of the sizes} */
  public int numElements() {
    return Shapes.size(shape);
  }

  /** {@return how many bytes {@link #writeTo(ByteBuffer)} writes} */
  public int numBytes() {
    return dtype == DType.STRING
        ? StringBuffers.encode(array()).length
        : Math.toIntExact(Codec.byteSize(array()));
  }

  /** {@return the size of each dimension} */
  public long[] shape() {
    return Arrays.stream(shape).asLongStream().toArray();
  }

  /**
   * {@return the value of a FLOAT, HALF or BFLOAT16 scalar}
   *
   * @throws IllegalStateException if the tensor is not such a scalar
   */
  public float floatValue() {
    return scalar(isHeldAsFloats() ? dtype : DType.FLOAT32).floats()[0];
  }

  /**
   * {@return the value of a DOUBLE scalar}
   *
   * @throws IllegalStateException if the tensor is not such a scalar
   */
  public double doubleValue() {
    return ((double[]) scalar(DType.FLOAT64).data)[0];
  }

  /**
   * {@return the value of an INT32 scalar}
   *
   * @throws IllegalStateException if the tensor is not such a scalar
   */
  public int intValue() {
    return ((int[]) scalar(DType.INT32).data)[0];
  }

  /**
   * {@return the value of an INT64 scalar}
   *
   * @throws IllegalStateException if the tensor is not such a scalar
   */
  public long longValue() {
    return ((long[]) scalar(DType.INT64).data)[0];
  }

  /**
   * {@return the value of a BOOL scalar}
   *
   * @throws IllegalStateException if the tensor is not such a scalar
   */
  public boolean booleanValue() {
    return scalar(DType.BOOL).longAt(0) != 0;
  }

  /**
   * {@return the bytes of a scalar string}
   *
   * @throws IllegalStateException if the tensor is not such a scalar
   */
  public byte[] bytesValue() {
    return scalar(DType.STRING).stringAt(0).clone();
  }

  /**
   * {@return the text of a scalar string, read as UTF-8}
   *
   * @throws IllegalArgumentException if its bytes are not UTF-8
   * @throws IllegalStateException if the tensor is not such a scalar
   */
  public String stringValue() {
    return NestedArrays.text(scalar(DType.STRING), 0);
  }

  /**
   * Fills and returns an array of the tensor's shape. Strings go to a byte[] each, or as UTF-8 to a
   * String. 16-bit floats go to floats, and integers with no class of their own to ints or longs.
   *
   * @param <U> the type of the target
   * @param target an array with the tensor's rank and sizes
   * @return the target
   * @throws IllegalArgumentException if the target has another type or shape
   */
  public <U> U copyTo(U target) {
    NestedArrays.write(array(), target);
    return target;
  }

  /**
   * Copies the elements in row-major order into a flat array, which may be longer and may be used
   * again. Its type is as for {@link #copyTo(Object)}.
   *
   * @param <U> the type of the target
   * @param target an array of one dimension, such as a float[]
   * @param offset where in the target the first element goes
   * @return the target
   * @throws IllegalArgumentException if the target cannot hold elements of this type
   * @throws IndexOutOfBoundsException if the elements do not fit from the offset on
   */
  public <U> U copyTo(U target, int offset) {
    NestedArrays.writeFlat(array(), target, offset);
    return target;
  }

  /**
   * {@return a copy of the elements of a FLOAT, HALF or BFLOAT16 tensor, in row-major order}
   *
   * @throws IllegalArgumentException if the elements are of another type
   */
  public float[] toFloatArray() {
    return floats().clone();
  }

  /**
   * {@return a copy of the elements of a DOUBLE tensor, in row-major order}
   *
   * @throws IllegalArgumentException if the elements are of another type
   */
  public double[] toDoubleArray() {
    return copyTo(new double[numElements()], 0);
  }

  /**
   * {@return a copy of the elements of a tensor of INT32 or narrower integers, in row-major order}
   *
   * @throws IllegalArgumentException if the elements are of another type
   */
  public int[] toIntArray() {
    return copyTo(new int[numElements()], 0);
  }

  /**
   * {@return a copy of the elements of an INT64 or UINT32 tensor, or the bits of a UINT64 one, in
   * row-major order}
   *
   * @throws IllegalArgumentException if the elements are of another type
   */
  public long[] toLongArray() {
    return copyTo(new long[numElements()], 0);
  }

  /**
   * {@return a copy of the elements of a BOOL tensor, in row-major order}
   *
   * @throws IllegalArgumentException if the elements are of another type
   */
  public boolean[] toBooleanArray() {
    return copyTo(new boolean[numElements()], 0);
  }

  /**
   * {@return the elements of a STRING tensor, read as UTF-8, in row-major order}
   *
   * @throws IllegalArgumentException if the elements are of another type, or are not UTF-8
   */
  public String[] toStringArray() {
    return copyTo(new String[numElements()], 0);
  }

  /**
   * Writes the elements in row-major order. 16-bit floats are widened.
   *
   * @param target a buffer, whose position moves past the elements
   * @throws IllegalArgumentException if the elements are of another type
   * @throws BufferOverflowException if the buffer has too little room
   */
  public void writeTo(FloatBuffer target) {
    target.put(floats());
  }

  /**
   * Writes the elements in row-major order.
   *
   * @param target a buffer, whose position moves past the elements
   * @throws IllegalArgumentException if the elements are of another type
   * @throws BufferOverflowException if the buffer has too little room
   */
  public void writeTo(DoubleBuffer target) {
    target.put((double[]) typed(DType.FLOAT64).data);
  }

  /**
   * Writes the elements in row-major order.
   *
   * @param target a buffer, whose position moves past the elements
   * @throws IllegalArgumentException if the elements are of another type
   * @throws BufferOverflowException if the buffer has too little room
   */
  public void writeTo(IntBuffer target) {
    target.put((int[]) typed(DType.INT32).data);
  }

  /**
   * Writes the elements in row-major order.
   *
   * @param target a buffer, whose position moves past the elements
   * @throws IllegalArgumentException if the elements are of another type
   * @throws BufferOverflowException if the buffer has too little room
   */
  public void writeTo(LongBuffer target) {
    target.put((long[]) typed(DType.INT64).data);
  }

  /**
   * Writes the elements in row-major order, little-endian. Strings are encoded as in TensorFlow
   * Java.
   *
   * @param target a buffer, whose position moves past the elements
   * @throws BufferOverflowException if the buffer has too little room
   */
  public void writeTo(ByteBuffer target) {
    if (dtype == DType.STRING) {
      target.put(StringBuffers.encode(array()));
    } else if (target.remaining() < numBytes()) {
      throw new BufferOverflowException();
    } else {
      Codec.write(array(), target);
    }
  }

  @Override
  public String toString() {
    return dataType() + " tensor with shape " + Arrays.toString(shape);
  }
}
