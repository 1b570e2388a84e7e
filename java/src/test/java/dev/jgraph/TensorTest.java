package dev.jgraph;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jgraph.types.UInt8;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import org.junit.jupiter.api.Test;

class TensorTest {
  @Test
  void scalars() {
    assertEquals(1.5f, Tensor.create(1.5f).floatValue());
    assertEquals(1.5, Tensor.create(1.5, Double.class).doubleValue());
    assertEquals(7, Tensor.create(7).intValue());
    assertEquals(1L << 40, Tensor.create(1L << 40).longValue());
    assertTrue(Tensor.create(true).booleanValue());
    assertArrayEquals("é".getBytes(UTF_8), Tensor.create("é").bytesValue());
    assertThrows(IllegalStateException.class, () -> Tensor.create(7).floatValue());
  }

  @Test
  void arraysAreCopiedInAndOut() {
    float[][] values = {{1, 2, 3}, {4, 5, 6}};
    Tensor<Float> tensor = Tensor.create(values, Float.class);
    values[0][0] = 9;
    assertArrayEquals(new long[] {2, 3}, tensor.shape());
    assertEquals(24, tensor.numBytes());
    assertArrayEquals(new float[][] {{1, 2, 3}, {4, 5, 6}}, tensor.copyTo(new float[2][3]));
    assertThrows(IllegalArgumentException.class, () -> tensor.copyTo(new float[3][2]));
    assertThrows(IllegalArgumentException.class, () -> tensor.copyTo(new int[2][3]));
    assertThrows(IllegalArgumentException.class, () -> tensor.expect(Double.class));
    boolean[][] flags = {{true}, {false}};
    assertArrayEquals(flags, Tensor.create(flags).copyTo(new boolean[2][1]));
    assertArrayEquals(new long[] {3, 0}, Tensor.create(new int[3][0]).shape());
  }

  @Test
  void bytesAreStringsUnlessTheyAreUnsigned() {
    byte[][] values = {{0, -1}, {5, 6}};
    assertEquals("STRING tensor with shape [2]", Tensor.create(values).toString());
    Tensor<UInt8> numbers = Tensor.create(values, UInt8.class);
    assertEquals("UINT8 tensor with shape [2, 2]", numbers.toString());
    assertArrayEquals(values, numbers.copyTo(new byte[2][2]));
  }

  @Test
  void raggedBoxedAndUnmeasurableArraysAreRefused() {
    for (Object bad :
        new Object[] {
          new int[][] {{1}, {1, 2}}, new Integer[] {1}, 'c', new int[3][0][1], new String[0][]
        }) {
      assertThrows(IllegalArgumentException.class, () -> Tensor.create(bad));
    }
  }

  @Test
  void nullIsRefusedAtAnyDepth() {
    for (Object bad :
        new Object[] {null, new int[2][], new int[][] {{1}, null}, new String[1], new byte[1][]}) {
      assertThrows(NullPointerException.class, () -> Tensor.create(bad));
    }
  }

  @Test
  void stringsAndBooleansGoInAndOutFlat() {
    String[] words = {"a", "", "größe", "😀"};
    Tensor<String> tensor = Tensor.create(new long[] {2, 2}, words);
    assertArrayEquals(new long[] {2, 2}, tensor.shape());
    assertArrayEquals(words, tensor.toStringArray());
    assertEquals("é", Tensor.create("é").stringValue());
    assertThrows(IllegalArgumentException.class, () -> Tensor.create(new long[] {3}, words));
    assertThrows(IllegalArgumentException.class, () -> Tensor.create(1f).toStringArray());
    boolean[] flags = {true, false};
    assertArrayEquals(flags, Tensor.create(new long[] {2, 1}, flags).toBooleanArray());
  }

  @Test
  void halfPrecisionGoesInAndOutAsFloats() {
    long[] shape = {2};
    float[] values = {0.1f, -2};
    assertArrayEquals(
        new float[] {0.099975586f, -2}, Tensor.create(DataType.HALF, shape, values).toFloatArray());
    FloatBuffer buffer = FloatBuffer.allocate(2);
    Tensor.create(DataType.BFLOAT16, shape, values).writeTo(buffer);
    assertArrayEquals(new float[] {0.100097656f, -2}, buffer.array());
    assertEquals(0.1f, values[0]);
    assertEquals(1.5f, Tensor.create(DataType.HALF, new long[0], new float[] {1.5f}).floatValue());
    assertThrows(
        IllegalArgumentException.class,
        () -> Tensor.create(DataType.HALF, shape, new float[] {0, 1e6f}));
    assertThrows(
        IllegalArgumentException.class, () -> Tensor.create(DataType.INT32, shape, values));
  }

  @Test
  void elementsGoIntoTheCallersArray() {
    Tensor<?> tensor = Tensor.create(new float[][] {{1}, {2}});
    assertArrayEquals(new float[] {9, 1, 2, 9}, tensor.copyTo(new float[] {9, 9, 9, 9}, 1));
    assertThrows(IndexOutOfBoundsException.class, () -> tensor.copyTo(new float[4], 3));
    assertThrows(IllegalArgumentException.class, () -> tensor.copyTo(new double[4], 0));
    assertThrows(IllegalArgumentException.class, () -> tensor.copyTo(new float[2][1], 0));
    Tensor<?> unsigned = Tensor.create(new byte[] {-1}, UInt8.class);
    assertArrayEquals(new int[] {0, 255}, unsigned.copyTo(new int[2], 1));
  }

  @Test
  void buffers() {
    Tensor<Long> tensor = Tensor.create(new long[] {2, 1}, LongBuffer.wrap(new long[] {3, 4}));
    LongBuffer out = LongBuffer.allocate(2);
    tensor.writeTo(out);
    assertArrayEquals(new long[] {3, 4}, out.array());
    assertThrows(BufferOverflowException.class, () -> tensor.writeTo(ByteBuffer.allocate(15)));
    assertThrows(IllegalArgumentException.class, () -> tensor.writeTo(FloatBuffer.allocate(2)));
    assertThrows(
        IllegalArgumentException.class,
        () -> Tensor.create(new long[] {3}, FloatBuffer.allocate(2)));
    ByteBuffer half = ByteBuffer.wrap(new byte[] {0, 0x3E});
    assertArrayEquals(
        new float[] {1.5f},
        Tensor.create(DataType.HALF, new long[] {1}, half).copyTo(new float[1]));
  }

  @Test
  void anyStringsSurviveAByteBuffer() {
    byte[][] strings = {new byte[300], {}, {-1, 0, -2}};
    Tensor<?> tensor = Tensor.create(strings);
    ByteBuffer bytes = ByteBuffer.allocate(tensor.numBytes());
    tensor.writeTo(bytes);
    assertEquals(3 * 8 + 302 + 1 + 4, bytes.position());
    assertArrayEquals(
        strings, Tensor.create(String.class, new long[] {3}, bytes.flip()).copyTo(new byte[3][]));
    assertThrows(
        IllegalArgumentException.class,
        () -> Tensor.create(String.class, new long[] {3}, bytes.flip().limit(100)));
  }

  @Test
  void aClosedTensorSaysSo() {
    Tensor<?> tensor = Tensor.create(1);
    tensor.close();
    tensor.close();
    assertThrows(IllegalStateException.class, tensor::intValue);
  }

  @Test
  void shapesWithUnknownSizesAreUnequal() {
    assertEquals(Shape.make(2, 3), Shape.make(2, 3));
    assertNotEquals(Shape.make(-1, 3), Shape.make(-1, 3));
    assertNotEquals(Shape.unknown(), Shape.unknown());
    assertEquals("[?, 3]", Shape.make(-1, 3).toString());
  }
}
