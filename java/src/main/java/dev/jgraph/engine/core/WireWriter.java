package dev.jgraph.engine.core;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;

/** Writes one protobuf message, field by field. */
public final class WireWriter {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  public WireWriter integer(int field, long value) {
    varint(field << 3 | WireReader.VARINT);
    varint(value);
    return this;
  }

  /** A field of the type sint64. */
  public WireWriter signed(int field, long value) {
    return integer(field, value << 1 ^ value >> 63);
  }

  public WireWriter bytes(int field, byte[] value) {
    varint(field << 3 | WireReader.DELIMITED);
    varint(value.length);
    out.writeBytes(value);
    return this;
  }

  public WireWriter text(int field, String value) {
    return bytes(field, value.getBytes(StandardCharsets.UTF_8));
  }

  public WireWriter message(int field, WireWriter value) {
    return bytes(field, value.toBytes());
  }

  public byte[] toBytes() {
    return out.toByteArray();
  }

  private void varint(long value) {
    for (; value >>> 7 != 0; value >>>= 7) {
      out.write((int) value | 0x80);
    }
    out.write((int) value);
  }
}
