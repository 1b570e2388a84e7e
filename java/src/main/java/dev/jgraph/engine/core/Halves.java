package dev.jgraph.engine.core;

/** The bits of float16 and bfloat16. The JDK converts float16 only from version 20. */
final class Halves {
  private static final float SMALLEST_NORMAL = 0x1p-14f;
  private static final float OVERFLOWS = 65520f;

  private Halves() {}

  /** Rounds to the nearest, and ties to even. */
  static short toBits(DType type, float value) {
    int bits = Float.floatToRawIntBits(value);
    int sign = (bits >>> 16) & 0x8000;
    if (type == DType.BFLOAT16) {
      return (short)
          (value != value ? sign | 0x7FC0 : (bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16);
    }
    float magnitude = Math.abs(value);
    if (!(magnitude < OVERFLOWS)) {
      return (short) (sign | (value != value ? 0x7E00 : 0x7C00));
    }
    if (magnitude < SMALLEST_NORMAL) {
      return (short) (sign | (int) Math.rint(magnitude * 0x1p24f));
    }
    int rebiased = (bits & 0x7FFFFFFF) - ((127 - 15) << 23);
    return (short) (sign | (rebiased + 0xFFF + ((rebiased >>> 13) & 1)) >>> 13);
  }

  static float fromBits(DType type, short bits) {
    if (type == DType.BFLOAT16) {
      return Float.intBitsToFloat(bits << 16);
    }
    int exponent = (bits >> 10) & 0x1F;
    int fraction = bits & 0x3FF;
    float magnitude;
    if (exponent == 0x1F) {
      magnitude = fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
    } else if (exponent == 0) {
      magnitude = fraction * 0x1p-24f;
    } else {
      magnitude = Float.intBitsToFloat((exponent + 127 - 15) << 23 | fraction << 13);
    }
    return bits < 0 ? -magnitude : magnitude;
  }
}
