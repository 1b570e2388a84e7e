package dev.jgraph;

import dev.jgraph.engine.core.WireReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Picks fields out of the serialized TensorFlow messages that the API takes. */
final class Protos {
  private Protos() {}

  /** The last value of an integer field, or 0. A null message is empty. */
  static long integer(byte[] message, int field, String kind) {
    try {
      return integer(ByteBuffer.wrap(message == null ? new byte[0] : message), field);
    } catch (WireReader.Malformed malformed) {
      throw new IllegalArgumentException("The bytes are not a valid " + kind + ".");
    }
  }

  static long integer(ByteBuffer message, int field) {
    long value = 0;
    WireReader in = new WireReader(message);
    for (int number; (number = in.next()) != 0; ) {
      if (number == field) {
        value = in.integer();
      } else {
        in.skip();
      }
    }
    return value;
  }

  /** Every value of the string or message field that a path of field numbers leads to. */
  static List<ByteBuffer> all(ByteBuffer message, int... path) {
    List<ByteBuffer> found = List.of(message);
    for (int field : path) {
      List<ByteBuffer> inner = new ArrayList<>();
      for (ByteBuffer outer : found) {
        WireReader in = new WireReader(outer);
        for (int number; (number = in.next()) != 0; ) {
          if (number == field) {
            inner.add(in.delimited());
          } else {
            in.skip();
          }
        }
      }
      found = inner;
    }
    return found;
  }

  static List<String> texts(ByteBuffer message, int... path) {
    return all(message, path).stream()
        .map(text -> StandardCharsets.UTF_8.decode(text).toString())
        .toList();
  }
}
