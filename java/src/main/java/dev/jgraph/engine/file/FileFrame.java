package dev.jgraph.engine.file;

import static dev.jgraph.engine.core.EngineException.damaged;

import dev.jgraph.engine.core.EngineException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The fixed fields that start a .jgm file. */
public final class FileFrame {
  static final int CHECKSUM_AT = 12;
  static final int CHECKED_FROM = 16;
  static final int SIZE = 32;

  /** Bytes move in stretches of this size, so that no copy of a large weight is made. */
  static final int STRETCH = 1 << 18;

  private static final int ALIGNMENT = 64;
  private static final int VERSION = 1;
  private static final byte[] MAGIC = {(byte) 0x89, 'J', 'G', 'M', '\r', '\n', 0x1A, '\n'};
  private static final int VERSION_AT = 8;
  private static final int HEADER_SIZE_AT = 16;
  private static final int FILE_SIZE_AT = 24;

  private FileFrame() {}

  private static ByteBuffer fields(Content file) {
    ByteBuffer start =
        file.read(0, (int) Math.min(file.size(), SIZE)).order(ByteOrder.LITTLE_ENDIAN);
    if (start.limit() < MAGIC.length
        || !start.slice(0, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))) {
      throw EngineException.invalid("This is not a .jgm model. Make one with `jgraph compile`.");
    }
    if (start.limit() < SIZE) {
      throw damaged("it is cut short");
    }
    long version = Integer.toUnsignedLong(start.getInt(VERSION_AT));
    if (version > VERSION) {
      throw new EngineException(
          EngineException.UNIMPLEMENTED,
          "The model has format version "
              + version
              + ", and this is "
              + VERSION
              + ". Upgrade jgraph.");
    }
    if (version == 0) {
      throw damaged("it has no version");
    }
    return start;
  }

  /** The next place at which the data section or a weight may start. */
  static long aligned(long offset) {
    return offset + ALIGNMENT - 1 & -ALIGNMENT;
  }

  /** The fields that the checksum does not cover. */
  static byte[] start(int checksum) {
    ByteBuffer fields = ByteBuffer.allocate(CHECKED_FROM).order(ByteOrder.LITTLE_ENDIAN);
    return fields.put(MAGIC).putInt(VERSION).putInt(checksum).array();
  }

  /** The fields after those. */
  static byte[] sizes(long header, long file) {
    ByteBuffer fields = ByteBuffer.allocate(SIZE - CHECKED_FROM).order(ByteOrder.LITTLE_ENDIAN);
    return fields.putLong(header).putLong(file).array();
  }

  public static long claimedSize(Content start) {
    return fields(start).getLong(FILE_SIZE_AT);
  }

  /** Verifies the sizes and the checksum, and returns the size of the header. */
  static int verify(Content file) {
    ByteBuffer fields = fields(file);
    long size = fields.getLong(FILE_SIZE_AT), headerSize = fields.getLong(HEADER_SIZE_AT);
    if (size != file.size()) {
      throw damaged("it has " + file.size() + " bytes of " + Long.toUnsignedString(size));
    }
    new CheckedContent(file).verify();
    if (headerSize < 0 || headerSize > Math.min(size - SIZE, Integer.MAX_VALUE - STRETCH)) {
      throw damaged("its header is longer than the file");
    }
    return (int) headerSize;
  }
}
