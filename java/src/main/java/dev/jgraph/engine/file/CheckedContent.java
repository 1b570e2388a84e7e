package dev.jgraph.engine.file;

import dev.jgraph.engine.core.EngineException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;

/**
 * Takes the checksum of a file as it is read, from front to back, with what the reads pass over.
 */
final class CheckedContent implements Content {
  private final Content file;
  private final CRC32 crc = new CRC32();
  private final int expected;
  private long checked = FileFrame.CHECKED_FROM;

  CheckedContent(Content file) {
    this.file = file;
    expected =
        file.read(FileFrame.CHECKSUM_AT, Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN).getInt(0);
  }

  @Override
  public long size() {
    return file.size();
  }

  @Override
  public ByteBuffer read(long at, int length) {
    passTo(at);
    ByteBuffer bytes = file.read(at, length);
    crc.update(bytes.duplicate().position((int) (checked - at)));
    checked = at + length;
    return bytes;
  }

  private void passTo(long end) {
    for (int count; checked < end; checked += count) {
      count = (int) Math.min(FileFrame.STRETCH, end - checked);
      crc.update(file.read(checked, count));
    }
  }

  void verify() {
    passTo(size());
    if ((int) crc.getValue() != expected) {
      throw EngineException.damaged("its checksum does not match");
    }
  }
}
