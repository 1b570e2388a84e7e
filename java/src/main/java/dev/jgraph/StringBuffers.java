package dev.jgraph;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.WireReader;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * TensorFlow Java's bytes for a string tensor: a 64-bit offset for each string, then each after its
 * varint length.
 */
final class StringBuffers {
  private StringBuffers() {}

  static byte[] encode(NdArray strings) {
    ByteBuffer offsets =
        ByteBuffer.allocate(strings.size * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    for (int k = 0; k < strings.size; k++) {
      offsets.putLong(content.size());
      int length = strings.stringAt(k).length;
      for (; length >= 0x80; length >>>= 7) {
        content.write(length | 0x80);
      }
      content.write(length);
      content.writeBytes(strings.stringAt(k));
    }
    return ByteBuffer.allocate(offsets.capacity() + content.size())
        .put(offsets.flip())
        .put(content.toByteArray())
        .array();
  }

  static NdArray decode(int[] shape, ByteBuffer source) {
    ByteBuffer in = source.slice().order(ByteOrder.LITTLE_ENDIAN);
    try {
      int start = Math.multiplyExact(Shapes.size(shape), Long.BYTES);
      ByteBuffer content = in.slice(start, in.limit() - start);
      NdArray strings = NdArray.zeros(DType.STRING, shape);
      for (int k = 0; k < strings.size; k++) {
        content.position(Math.toIntExact(in.getLong(k * Long.BYTES)));
        ((Object[]) strings.data)[k] = new WireReader(content).lengthAndBytes();
      }
      return strings;
    } catch (ArithmeticException
        | IndexOutOfBoundsException
        | IllegalArgumentException
        | WireReader.Malformed misfit) {
      throw new IllegalArgumentException(
          "The bytes do not make strings of shape " + Shapes.show(shape) + ".");
    }
  }
}
