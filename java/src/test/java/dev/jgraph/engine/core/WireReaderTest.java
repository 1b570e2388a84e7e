package dev.jgraph.engine.core;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.protobuf.CodedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Reads what real protobuf writes. */
class WireReaderTest {
  private static final List<Long> NUMBERS =
      List.of(0L, 1L, -1L, 127L, 128L, 1L << 35, Long.MIN_VALUE, Long.MAX_VALUE);

  private static byte[] message() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    out.writeUInt32NoTag(1 << 3 | WireReader.DELIMITED);
    out.writeUInt32NoTag(
        NUMBERS.stream().mapToInt(CodedOutputStream::computeSInt64SizeNoTag).sum());
    for (long number : NUMBERS) {
      out.writeSInt64NoTag(number);
    }
    out.writeFixed32(90, 1);
    out.writeFixed64(91, 1);
    out.writeString(92, "skipped");
    out.writeInt64(536_870_911, -1);
    for (long number : NUMBERS) {
      out.writeSInt64(1, number);
    }
    out.writeDouble(2, Math.PI);
    out.writeString(3, "é".repeat(200));
    out.flush();
    return bytes.toByteArray();
  }

  private static List<Object> read(ByteBuffer bytes) {
    List<Object> values = new ArrayList<>();
    WireReader in = new WireReader(bytes);
    for (int field; (field = in.next()) != 0; ) {
      switch (field) {
        case 1 -> in.integers(number -> values.add(WireReader.unzigzag(number)));
        case 2 -> values.add(in.fixedDouble());
        case 3 -> values.add(in.text());
        default -> in.skip();
      }
    }
    return values;
  }

  @Test
  void readsPackedUnpackedAndUnknownFields() throws IOException {
    List<Object> expected = new ArrayList<>(NUMBERS);
    expected.addAll(NUMBERS);
    expected.addAll(List.of(Math.PI, "é".repeat(200)));
    assertEquals(expected, read(ByteBuffer.wrap(message())));
  }

  @Test
  void aCutValueIsMalformed() throws IOException {
    byte[] bytes = message();
    for (int length : new int[] {1, 5, bytes.length - 1}) {
      assertThrows(WireReader.Malformed.class, () -> read(ByteBuffer.wrap(bytes, 0, length)));
    }
  }
}
