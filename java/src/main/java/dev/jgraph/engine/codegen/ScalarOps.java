package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.DType;

/**
 * The ops that are no single JVM instruction. Generated code calls them by name and the JIT inlines
 * them, so that code needs no branches of its own. A truth value is the int 0 or 1.
 */
final class ScalarOps {
  private ScalarOps() {}

  static int not(int x) {
    return x ^ 1;
  }

  static int select(int c, int x, int y) {
    return c != 0 ? x : y;
  }

  static long select(int c, long x, long y) {
    return c != 0 ? x : y;
  }

  static float select(int c, float x, float y) {
    return c != 0 ? x : y;
  }

  static double select(int c, double x, double y) {
    return c != 0 ? x : y;
  }

  static int equal(int x, int y) {
    return x == y ? 1 : 0;
  }

  static int equal(long x, long y) {
    return x == y ? 1 : 0;
  }

  static int equal(float x, float y) {
    return x == y ? 1 : 0;
  }

  static int equal(double x, double y) {
    return x == y ? 1 : 0;
  }

  static int less(int x, int y) {
    return x < y ? 1 : 0;
  }

  static int less(long x, long y) {
    return x < y ? 1 : 0;
  }

  static int less(float x, float y) {
    return x < y ? 1 : 0;
  }

  static int less(double x, double y) {
    return x < y ? 1 : 0;
  }

  static int lessEqual(int x, int y) {
    return x <= y ? 1 : 0;
  }

  static int lessEqual(long x, long y) {
    return x <= y ? 1 : 0;
  }

  static int lessEqual(float x, float y) {
    return x <= y ? 1 : 0;
  }

  static int lessEqual(double x, double y) {
    return x <= y ? 1 : 0;
  }

  static float sqrt(float x) {
    return (float) Math.sqrt(x);
  }

  static double sqrt(double x) {
    return Math.sqrt(x);
  }

  static float floor(float x) {
    return (float) Math.floor(x);
  }

  static double floor(double x) {
    return Math.floor(x);
  }

  static float ceil(float x) {
    return (float) Math.ceil(x);
  }

  static double ceil(double x) {
    return Math.ceil(x);
  }

  static float rint(float x) {
    return (float) Math.rint(x);
  }

  static double rint(double x) {
    return Math.rint(x);
  }

  static float atan2(float y, float x) {
    return (float) Math.atan2(y, x);
  }

  static double atan2(double y, double x) {
    return Math.atan2(y, x);
  }

  static float power(float x, float y) {
    return (float) power((double) x, y);
  }

  static double power(double x, double y) {
    // Math.pow on x86 loses the sign of minus infinity for some large odd exponents.
    if (Double.doubleToRawLongBits(x) < 0 && Math.abs(y) < 0x1p53 && (long) y == y) {
      return ((long) y & 1) == 0 ? Math.pow(-x, y) : -Math.pow(-x, y);
    }
    // C's pow, unlike Java's, gives 1 for these.
    return x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : Math.pow(x, y);
  }

  static int power(int x, int y) {
    return (int) power((long) x, y);
  }

  /** The exponent is read as unsigned. */
  static long power(long base, long exponent) {
    long result = 1;
    for (; exponent != 0; exponent >>>= 1, base *= base) {
      result *= (exponent & 1) == 0 ? 1 : base;
    }
    return result;
  }

  static double erfc(double x) {
    return ErrorFunction.erfc(x);
  }

  static float sinUnless(int c, float near, float x) {
    return c != 0 ? near : (float) Math.sin(x);
  }

  static double sinUnless(int c, double near, double x) {
    return c != 0 ? near : Math.sin(x);
  }

  static float cosUnless(int c, float near, float x) {
    return c != 0 ? near : (float) Math.cos(x);
  }

  static double cosUnless(int c, double near, double x) {
    return c != 0 ? near : Math.cos(x);
  }

  static float powerUnless(int c, float near, float x, float y) {
    return c != 0 ? near : power(x, y);
  }

  static double powerUnless(int c, double near, double x, double y) {
    return c != 0 ? near : power(x, y);
  }

  static long divideUnsigned(long x, long y) {
    return Long.divideUnsigned(x, y);
  }

  static long remainderUnsigned(long x, long y) {
    return Long.remainderUnsigned(x, y);
  }

  /** Keeping the lowest bit makes the halved number round as the whole one would. */
  static float unsignedToFloat(long x) {
    return x < 0 ? 2f * (x >>> 1 | x & 1) : x;
  }

  static double unsignedToDouble(long x) {
    return x < 0 ? 2.0 * (x >>> 1 | x & 1) : x;
  }

  /** As on x86: toward zero, and the least integer if out of range. */
  static int truncateToInt(double x) {
    return x < 0x1p31 ? (int) x : Integer.MIN_VALUE;
  }

  static long truncateToLong(double x) {
    return x < 0x1p63 ? (long) x : Long.MIN_VALUE;
  }

  static long truncateToUnsigned(double x) {
    return truncateToLong(x >= 0x1p63 ? x - 0x1p64 : x);
  }

  static float roundToHalf(float x) {
    return DType.FLOAT16.round(x);
  }

  static float roundToBfloat(float x) {
    return DType.BFLOAT16.round(x);
  }
}
