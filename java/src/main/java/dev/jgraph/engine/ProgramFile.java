package dev.jgraph.engine;

import static dev.jgraph.engine.core.EngineException.damaged;

import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.zip.CRC32;

/**
 * The content of a .jgm file, whose layout docs/file-format.md gives. It keeps no copy of the
 * weights' bytes.
 */
final class ProgramFile {
  static final int VERSION = 1;
  private static final byte[] MAGIC = {(byte) 0x89, 'J', 'G', 'M', '\r', '\n', 0x1A, '\n'};
  private static final int VERSION_AT = 8;
  private static final int CHECKSUM_AT = 12;
  private static final int HEADER_SIZE_AT = 16;
  private static final int FILE_SIZE_AT = 24;
  private static final int HEADER_AT = 32;
  private static final int ALIGNMENT = 64;

  final Header header;
  final NdArray[] weights;
  private final byte[] front;
  private final int size;

  /**
   * Weights are taken from {@code shared} by their digests where it has them, and else added to it.
   */
  ProgramFile(ByteBuffer content, Map<String, NdArray> shared) {
    ByteBuffer file = content.slice().order(ByteOrder.LITTLE_ENDIAN);
    size = file.limit();
    verifyFrame(file);
    long headerSize = file.getLong(HEADER_SIZE_AT);
    if (headerSize < 0 || headerSize > size - HEADER_AT) {
      throw damaged("its header is longer than the file");
    }
    front = new byte[(int) Math.min(size, (HEADER_AT + headerSize + ALIGNMENT - 1) & -ALIGNMENT)];
    file.get(0, front);
    header = new Header(ByteBuffer.wrap(front, HEADER_AT, (int) headerSize));
    weights = new NdArray[header.weights.size()];
    for (int k = 0; k < weights.length; k++) {
      Header.Weight weight = header.weights.get(k);
      NdArray known = shared.get(weight.digest);
      weights[k] = weight.held && known != null ? known : read(weight, file);
      shared.putIfAbsent(weight.digest, weights[k]);
    }
  }

  private static void verifyFrame(ByteBuffer file) {
    if (file.limit() < MAGIC.length
        || !file.slice(0, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))) {
      throw EngineException.invalid("This is not a .jgm model. Make one with `jgraph compile`.");
    }
    if (file.limit() < HEADER_AT) {
      throw damaged("it is cut short");
    }
    long version = Integer.toUnsignedLong(file.getInt(VERSION_AT));
    if (version > VERSION) {
      throw new EngineException(
          EngineException.UNIMPLEMENTED,
          "The model has format version "
              + version
              + ", and this is "
              + VERSION
              + ". Upgrade jgraph.");
    }
    if (file.getLong(FILE_SIZE_AT) != file.limit()) {
      throw damaged("it has " + file.limit() + " bytes of " + file.getLong(FILE_SIZE_AT));
    }
    if (version == 0 || file.getInt(CHECKSUM_AT) != checksum(file)) {
      throw damaged("its checksum does not match");
    }
  }

  private static int checksum(ByteBuffer file) {
    CRC32 crc = new CRC32();
    crc.update(file.slice(HEADER_SIZE_AT, file.limit() - HEADER_SIZE_AT));
    return (int) crc.getValue();
  }

  private NdArray read(Header.Weight weight, ByteBuffer file) {
    if (weight.held
        || weight.offset < 0
        || weight.size < 0
        || weight.offset > size - front.length - weight.size) {
      throw damaged("a weight lies outside the file");
    }
    try {
      ByteBuffer bytes = file.slice(front.length + (int) weight.offset, (int) weight.size);
      return Codec.read(DType.of(weight.dtype), weight.shape.indices(), bytes);
    } catch (EngineException misfit) {
      throw damaged("a weight's bytes do not fit its type and shape");
    }
  }

  byte[] toBytes() {
    ByteBuffer file = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN).put(front);
    for (int k = 0; k < weights.length; k++) {
      Codec.write(weights[k], file.position(front.length + (int) header.weights.get(k).offset));
    }
    return file.putInt(CHECKSUM_AT, checksum(file)).array();
  }
}
