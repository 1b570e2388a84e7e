package dev.jgraph.engine.runtime;

import dev.jgraph.engine.core.BufferPool;
import java.lang.ref.SoftReference;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The buffers of runs that have ended, which later ones take without a lock. */
public final class IdleBufferPools {
  /** Places lie a cache line apart, so that callers on different cores do not contend. */
  private static final int SPACING = 16;

  /** A power of two. */
  private final int count =
      Math.max(8, 4 * Integer.highestOneBit(Runtime.getRuntime().availableProcessors()));

  private final AtomicReferenceArray<SoftReference<BufferPool>> places =
      new AtomicReferenceArray<>(count * SPACING);

  private volatile boolean isClosed;

  /** Each thread looks first in a place of its own, whose buffers may still be in its cache. */
  private int place(int turn) {
    return (Thread.currentThread().hashCode() + turn & count - 1) * SPACING;
  }

  /** An idle one, or else a new one for so many threads. */
  BufferPool take(int threads) {
    for (int turn = 0; turn < count; turn++) {
      int place = place(turn);
      SoftReference<BufferPool> found = places.get(place);
      if (found != null && places.compareAndSet(place, found, null)) {
        BufferPool buffers = found.get();
        return buffers != null ? buffers : new BufferPool(threads);
      }
    }
    return new BufferPool(threads);
  }

  void give(BufferPool buffers) {
    for (int turn = 0; turn < count; turn++) {
      if (places.compareAndSet(place(turn), null, buffers.whileIdle())) {
        break;
      }
    }
    if (isClosed) {
      close();
    }
  }

  /** Drops the buffers, and those of runs that end later. */
  public void close() {
    isClosed = true;
    for (int place = 0; place < places.length(); place += SPACING) {
      places.set(place, null);
    }
  }
}
