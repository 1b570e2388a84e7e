package dev.jgraph.engine.simd;

import dev.jgraph.engine.core.Shapes;

/**
 * Where panels lie. A vector that straddles two cache lines loads at half the speed, and Java
 * cannot align an array. But G1 starts an array of half a region or more at a region's start, and
 * leaves it there. So a large model's panels share such arrays.
 */
public final class Storage {
  record Place(Object array, int at) {}

  /** Each group of panels has an array of its own. */
  public static final Storage APART = new Storage(0);

  /** In floats, as G1 chooses it. */
  private static final int REGION =
      (int)
              Math.min(
                  Math.max(
                      2 * Long.highestOneBit(Runtime.getRuntime().maxMemory() / 2048 - 1), 1 << 20),
                  1 << 25)
          / Float.BYTES;

  /** The floats that an array's header takes, and those that fill the rest of its cache line. */
  private static final int HEADER = 4, LEAD = 12;

  private static final int MOST_SHARED = 1 << 23;

  private final int sharedLength;
  private float[] shared;
  private int used;

  private Storage(int sharedLength) {
    this.sharedLength = sharedLength;
  }

  /** For weights of so many elements in all, which live as long as each other. */
  public static Storage forWeights(long elements) {
    int regions = (int) (Math.min(elements / 8, MOST_SHARED - 1) / REGION) + 1;
    return elements < REGION / 2 ? APART : new Storage(regions * REGION - HEADER);
  }

  Place take(int length) {
    return this == APART ? apart(length) : takeShared(length);
  }

  private static Place apart(int length) {
    return new Place(new float[Shapes.checked((long) LEAD + length)], LEAD);
  }

  private synchronized Place takeShared(int length) {
    if (shared == null || length > shared.length - used) {
      if (length > sharedLength / 3) {
        return apart(length);
      }
      shared = new float[sharedLength];
      used = LEAD;
    }
    used += length;
    return new Place(shared, used - length);
  }
}
