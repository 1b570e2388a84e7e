package dev.jgraph.engine.file;

import java.nio.ByteBuffer;

/** The bytes of a .jgm file, which may be more than one array can hold. */
public interface Content {
  long size();

  /** Bytes that lie within the content. They are valid until the next call. */
  ByteBuffer read(long at, int length);
}
