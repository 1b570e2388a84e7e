package dev.jgraph.spark;

import dev.jgraph.DataType;
import dev.jgraph.Tensor;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A tensor whose first axis is for rows, which can be picked out and compared. */
final class Rows {
  /** So many rows tell the usual size of an element. */
  private static final int ROWS_FOR_SCALE = 16;

  private final Tensor<?> tensor;
  private final long[] shape;
  private final int width;

  /** The elements, copied from the tensor when first needed. */
  private ByteBuffer bytes;

  private byte[][] strings;
  private float[] halves;

  Rows(Tensor<?> tensor) {
    this.tensor = tensor;
    shape = tensor.shape();
    width = tensor.numElements() / count();
  }

  Tensor<?> tensor() {
    return tensor;
  }

  int count() {
    return (int) shape[0];
  }

  /** A tensor that has one of these rows so many times. */
  Rows repeated(int row, int times) {
    long[] whole = shape.clone();
    whole[0] = times;
    if (tensor.dataType() == DataType.STRING) {
      byte[][] copies = new byte[times * width][];
      Arrays.setAll(copies, k -> strings()[row * width + k % width]);
      return new Rows(Tensor.create(whole, copies));
    }
    ByteBuffer one = bytesOf(row);
    ByteBuffer copies = ByteBuffer.allocate(times * one.remaining());
    for (int k = 0; k < times; k++) {
      copies.put(one.duplicate());
    }
    return new Rows(
        Tensor.create(tensor.dataType(), whole, copies.flip().order(ByteOrder.LITTLE_ENDIAN)));
  }

  /**
   * Whether a row equals another tensor's. Floats may differ by the tolerance, as a part of their
   * own size, or of the size that they usually have, since one that is near zero by chance has the
   * rounding error of its larger terms.
   */
  boolean matches(int row, Rows other, int otherRow, double tolerance) {
    if (!Arrays.equals(shape, 1, shape.length, other.shape, 1, shape.length)) {
      return false;
    }
    int at = row * width, otherAt = otherRow * width;
    return switch (tensor.dataType()) {
      case STRING ->
          Arrays.equals(
              strings(),
              at,
              at + width,
              other.strings(),
              otherAt,
              otherAt + width,
              Arrays::compare);
      case FLOAT, DOUBLE, HALF, BFLOAT16 ->
          bytesOf(row).equals(other.bytesOf(otherRow))
              || IntStream.range(0, width)
                  .allMatch(k -> isClose(number(at + k), other.number(otherAt + k), k, tolerance));
      default -> bytesOf(row).equals(other.bytesOf(otherRow));
    };
  }

  private boolean isClose(double a, double b, int column, double tolerance) {
    if (!Double.isFinite(a) || !Double.isFinite(b)) {
      return Double.compare(a, b) == 0;
    }
    double error = Math.abs(a - b);
    return error <= tolerance * Math.abs(a) || error <= tolerance * usualSize(column);
  }

  /** It is a median, so that one huge row does not excuse an error in the others. */
  private double usualSize(int column) {
    double[] sizes =
        IntStream.range(0, count())
            .mapToDouble(row -> Math.abs(number(row * width + column)))
            .filter(size -> size > 0 && Double.isFinite(size))
            .limit(ROWS_FOR_SCALE)
            .sorted()
            .toArray();
    return sizes.length == 0 ? 0 : sizes[(sizes.length - 1) / 2];
  }

  /** An element of a floating-point tensor. */
  private double number(int index) {
    return switch (tensor.dataType()) {
      case FLOAT -> bytes().getFloat(index * Float.BYTES);
      case DOUBLE -> bytes().getDouble(index * Double.BYTES);
      default -> halves()[index];
    };
  }

  private float[] halves() {
    if (halves == null) {
      halves = flattened(float.class, new float[count() * width]);
    }
    return halves;
  }

  private byte[][] strings() {
    if (strings == null) {
      strings = flattened(byte[].class, new byte[count() * width][]);
    }
    return strings;
  }

  private <T> T flattened(Class<?> element, T flat) {
    int[] sizes = Arrays.stream(shape).mapToInt(Math::toIntExact).toArray();
    Stream<Object> lines = Stream.of(tensor.copyTo(Array.newInstance(element, sizes)));
    for (int axis = 1; axis < sizes.length; axis++) {
      lines = lines.flatMap(nested -> Arrays.stream((Object[]) nested));
    }
    int length = sizes[sizes.length - 1], at = 0;
    for (Object line : lines.toList()) {
      System.arraycopy(line, 0, flat, at, length);
      at += length;
    }
    return flat;
  }

  private ByteBuffer bytesOf(int row) {
    int size = width * tensor.dataType().byteSize();
    return bytes().slice(row * size, size);
  }

  private ByteBuffer bytes() {
    if (bytes == null) {
      bytes = ByteBuffer.allocate(tensor.numBytes()).order(ByteOrder.LITTLE_ENDIAN);
      tensor.writeTo(bytes);
    }
    return bytes;
  }
}
