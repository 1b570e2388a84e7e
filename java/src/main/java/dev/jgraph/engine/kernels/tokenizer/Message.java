package dev.jgraph.engine.kernels.tokenizer;

import dev.jgraph.engine.core.WireReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A message of protos/tokenizer.proto, whose fields are asked for by number. Whatever is wrong with
 * one throws {@link WireReader.Malformed}.
 */
record Message(ByteBuffer content) {
  static void check(boolean condition) {
    if (!condition) {
      throw new WireReader.Malformed();
    }
  }

  static boolean isWithin(int[] values, int least, int most) {
    for (int value : values) {
      if (value < least || value > most) {
        return false;
      }
    }
    return true;
  }

  /** Moves the reader to the next value of that field, if it has one. */
  private static boolean seek(WireReader reader, int field) {
    for (int found; (found = reader.next()) != 0; reader.skip()) {
      if (found == field) {
        return true;
      }
    }
    return false;
  }

  /** Which of the fields from {@code first} to {@code last} is set, or 0. */
  int oneOf(int first, int last) {
    int set = 0;
    WireReader reader = new WireReader(content);
    for (int found; (found = reader.next()) != 0; reader.skip()) {
      set = found >= first && found <= last ? found : set;
    }
    return set;
  }

  List<Message> messages(int field) {
    List<Message> messages = new ArrayList<>();
    for (WireReader reader = new WireReader(content); seek(reader, field); ) {
      messages.add(new Message(reader.delimited()));
    }
    return messages;
  }

  Message message(int field) {
    List<Message> messages = messages(field);
    return messages.isEmpty()
        ? new Message(ByteBuffer.allocate(0))
        : messages.get(messages.size() - 1);
  }

  byte[] bytes(int field) {
    ByteBuffer value = message(field).content;
    byte[] bytes = new byte[value.remaining()];
    value.get(value.position(), bytes);
    return bytes;
  }

  /** Bytes that must be UTF-8. */
  byte[] text(int field) {
    byte[] text = bytes(field);
    check(Utf8.firstInvalid(text) < 0);
    return text;
  }

  int[] integers(int field) {
    IntList values = new IntList();
    for (WireReader reader = new WireReader(content); seek(reader, field); ) {
      reader.integers(values);
    }
    return values.toArray();
  }

  int integer(int field) {
    int[] values = integers(field);
    return values.length == 0 ? 0 : values[values.length - 1];
  }

  boolean flag(int field) {
    return integer(field) != 0;
  }

  double real(int field) {
    double value = 0;
    for (WireReader reader = new WireReader(content); seek(reader, field); ) {
      value = reader.fixedDouble();
    }
    return value;
  }
}
