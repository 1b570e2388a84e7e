package dev.jgraph.engine;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * Direct buffers that are done with. Only a collection frees one, and their size does not bring a
 * collection on, so they would pile up. Held weakly, each serves again until it is freed.
 */
final class DirectBufferPool {
  private static final List<WeakReference<ByteBuffer>> IDLE = new ArrayList<>();

  private DirectBufferPool() {}

  /** A little-endian buffer of any content, with at least that size and at most twice as much. */
  static ByteBuffer take(int size) {
    ByteBuffer idle = removeFitting(size);
    int roomy = (int) Math.min(size + size / 4L, Channel.MAX_CAPACITY);
    return idle != null ? idle : ByteBuffer.allocateDirect(roomy).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static synchronized ByteBuffer removeFitting(int size) {
    IDLE.removeIf(reference -> reference.refersTo(null));
    for (int k = IDLE.size() - 1; k >= 0; k--) {
      ByteBuffer buffer = IDLE.get(k).get();
      if (buffer != null && size <= buffer.capacity() && buffer.capacity() / 2 <= size) {
        IDLE.remove(k);
        return buffer.clear();
      }
    }
    return null;
  }

  static synchronized void give(ByteBuffer buffer) {
    IDLE.add(new WeakReference<>(buffer));
  }
}
