package dev.jgraph.bridge;

import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The bytes that cross between the languages, as jgraph/bridge/messages.py describes them. */
final class Messages {
  private Messages() {}

  static byte[] encode(Object value) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    write(value, out);
    return out.toByteArray();
  }

  private static void write(Object value, ByteArrayOutputStream out) {
    if (value == null) {
      out.write('N');
    } else if (value instanceof NdArray tensor) {
      ByteBuffer content = ByteBuffer.allocate(Shapes.checked(Codec.byteSize(tensor)));
      Codec.write(tensor, content);
      out.write('T');
      write(
          List.of(tensor.dtype.code, Arrays.stream(tensor.shape).boxed().toList(), content.array()),
          out);
    } else if (value instanceof Boolean flag) {
      writeNumber('L', flag ? 1 : 0, Long.BYTES, out);
    } else if (value instanceof Float || value instanceof Double) {
      writeNumber('D', Double.doubleToRawLongBits(((Number) value).doubleValue()), Long.BYTES, out);
    } else if (value instanceof Number number) {
      writeNumber('L', number.longValue(), Long.BYTES, out);
    } else if (value instanceof String || value instanceof byte[]) {
      byte[] content =
          value instanceof String text ? text.getBytes(StandardCharsets.UTF_8) : (byte[]) value;
      writeNumber(value instanceof String ? 'S' : 'B', content.length, Integer.BYTES, out);
      out.writeBytes(content);
    } else {
      List<?> items =
          value instanceof long[] longs ? Arrays.stream(longs).boxed().toList() : (List<?>) value;
      writeNumber('A', items.size(), Integer.BYTES, out);
      items.forEach(item -> write(item, out));
    }
  }

  private static void writeNumber(char tag, long bits, int bytes, ByteArrayOutputStream out) {
    out.write(tag);
    for (int k = 0; k < bytes; k++) {
      out.write((int) (bits >> 8 * k));
    }
  }

  /** Null, a Long, a Double, a String, a byte[], an NdArray or a List of them. */
  static Object decode(byte[] message) {
    return read(ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN));
  }

  private static Object read(ByteBuffer in) {
    byte tag = in.get();
    switch (tag) {
      case 'N':
        return null;
      case 'L':
        return in.getLong();
      case 'D':
        return in.getDouble();
      case 'T':
        List<?> parts = (List<?>) read(in);
        int[] shape =
            ((List<?>) parts.get(1))
                .stream().mapToInt(size -> Shapes.checked((Long) size)).toArray();
        return Codec.read(
            DType.of((Long) parts.get(0)), shape, ByteBuffer.wrap((byte[]) parts.get(2)));
      case 'A':
        List<Object> items = new ArrayList<>();
        for (int count = in.getInt(); count > 0; count--) {
          items.add(read(in));
        }
        return items;
      default:
        byte[] content = new byte[in.getInt()];
        in.get(content);
        return tag == 'S' ? new String(content, StandardCharsets.UTF_8) : content;
    }
  }
}
