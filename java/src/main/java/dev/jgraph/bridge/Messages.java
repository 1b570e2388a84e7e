package dev.jgraph.bridge;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.core.TensorFrames;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The bytes that cross between the languages, as jgraph/bridge/messages.py describes them. */
final class Messages {
  /** No call nests a tenth as deep. */
  private static final int MOST_DEPTH = 100;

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
      ByteBuffer frame = ByteBuffer.allocate(Shapes.checked(TensorFrames.byteSize(tensor)));
      TensorFrames.write(tensor, frame.order(ByteOrder.LITTLE_ENDIAN));
      out.write('T');
      out.writeBytes(frame.array());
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
    ByteBuffer in = ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN);
    try {
      Object value = read(in, 0);
      require(!in.hasRemaining());
      return value;
    } catch (BufferUnderflowException misfit) {
      throw damaged();
    }
  }

  private static EngineException damaged() {
    return new EngineException(
        EngineException.DATA_LOSS,
        "A message from Python is damaged. Use the jar that `jgraph classpath` names.");
  }

  private static void require(boolean condition) {
    if (!condition) {
      throw damaged();
    }
  }

  private static Object read(ByteBuffer in, int depth) {
    require(depth <= MOST_DEPTH);
    byte tag = in.get();
    switch (tag) {
      case 'N':
        return null;
      case 'L':
        return in.getLong();
      case 'D':
        return in.getDouble();
      case 'T':
        return TensorFrames.read(in).tensor();
      case 'A':
        List<Object> items = new ArrayList<>();
        for (int count = size(in); count > 0; count--) {
          items.add(read(in, depth + 1));
        }
        return items;
      case 'S', 'B':
        byte[] content = new byte[size(in)];
        in.get(content);
        return tag == 'S' ? new String(content, StandardCharsets.UTF_8) : content;
      default:
        throw damaged();
    }
  }

  private static int size(ByteBuffer in) {
    int size = in.getInt();
    require(size >= 0 && size <= in.remaining());
    return size;
  }
}
