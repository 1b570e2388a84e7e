package dev.jgraph.engine;

import dev.jgraph.engine.file.Content;
import dev.jgraph.engine.file.FileFrame;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/** Content in memory, as a row of arrays. */
public final class Pieces extends OutputStream implements Content {
  /** Small enough not to be a humongous object to G1. */
  private static final int READ_AT_ONCE = 400_000;

  private final TreeMap<Long, byte[]> byStart = new TreeMap<>();
  private long size;

  /** It does not copy them. */
  public static Pieces of(byte[]... arrays) {
    Pieces pieces = new Pieces();
    for (byte[] array : arrays) {
      pieces.add(array);
    }
    return pieces;
  }

  /** The whole stream, unless its start already shows that it is no model. */
  public static Pieces readFrom(InputStream in) throws IOException {
    try {
      return readWhole(in);
    } catch (OutOfMemoryError exhausted) {
      throw Workspace.tooLargeToLoad();
    }
  }

  private static Pieces readWhole(InputStream in) throws IOException {
    Pieces pieces = of(in.readNBytes(READ_AT_ONCE));
    long claimed = FileFrame.claimedSize(pieces);
    for (byte[] more; pieces.size <= claimed && (more = in.readNBytes(READ_AT_ONCE)).length > 0; ) {
      pieces.add(more);
    }
    return pieces;
  }

  public void add(byte[] array) {
    if (array.length > 0) {
      byStart.put(size, array);
      size += array.length;
    }
  }

  public byte[][] arrays() {
    return byStart.values().toArray(new byte[0][]);
  }

  @Override
  public void write(int value) {
    add(new byte[] {(byte) value});
  }

  @Override
  public void write(byte[] bytes, int at, int length) {
    add(Arrays.copyOfRange(bytes, at, at + length));
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public ByteBuffer read(long at, int length) {
    ByteBuffer joined = null;
    for (int done = 0, count; done < length; done += count) {
      Map.Entry<Long, byte[]> piece = byStart.floorEntry(at + done);
      int within = (int) (at + done - piece.getKey());
      count = Math.min(piece.getValue().length - within, length - done);
      if (count == length) {
        return ByteBuffer.wrap(piece.getValue(), within, length).slice();
      }
      joined = joined == null ? ByteBuffer.allocate(length) : joined;
      joined.put(piece.getValue(), within, count);
    }
    return joined == null ? ByteBuffer.allocate(0) : joined.flip();
  }
}
