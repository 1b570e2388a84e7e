package dev.jgraph.engine.core;

import java.lang.reflect.Array;

/** The working arrays of one thread of a run. Their content lasts until the same use asks again. */
public final class Scratch {
  /** Arrays of different uses may be held at the same time. */
  public enum Use {
    EDGE,
    BIAS,
    LEFT,
    PANELS,
    KEYS,
    SUMS,
    TERMS,
    COLUMNS,
    FILTERS,
    TAPS,
    WINDOWS,
    SCORES,
    VALUES
  }

  private static final int USES = Use.values().length;
  private static final float[] FLOATS = {};

  private final Object[] arrays = new Object[2 * USES];
  private final Object[][] rows = new Object[2 * USES][];

  /** A float or double array, as {@code like} is, of at least that length. */
  public Object array(Use use, Object like, long length) {
    int slot = slot(use, like);
    if (arrays[slot] == null || Array.getLength(arrays[slot]) < length) {
      arrays[slot] =
          like instanceof float[]
              ? new float[Budget.admit(length, Float.BYTES)]
              : new double[Budget.admit(length, Double.BYTES)];
    }
    return arrays[slot];
  }

  public float[] floats(Use use, long length) {
    return (float[]) array(use, FLOATS, length);
  }

  /** At least {@code count} such arrays. */
  public Object[] rows(Use use, Object like, int count, int length) {
    int slot = slot(use, like);
    if (rows[slot] == null
        || rows[slot].length < count
        || Array.getLength(rows[slot][0]) < length) {
      Budget.admit((long) count * length, like instanceof float[] ? Float.BYTES : Double.BYTES);
      rows[slot] = like instanceof float[] ? new float[count][length] : new double[count][length];
    }
    return rows[slot];
  }

  private static int slot(Use use, Object like) {
    return use.ordinal() + (like instanceof float[] ? 0 : USES);
  }
}
