package dev.jgraph.engine.kernels.text;

import static java.lang.Long.rotateRight;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** FarmHash's Fingerprint64, which TensorFlow's hash buckets and feature crosses are defined by. */
final class FarmHash {
  private static final long K0 = 0xC3A5C85C97CB3127L;
  private static final long K1 = 0xB492B66FBE98F273L;
  private static final long K2 = 0x9AE16A3B2F90404FL;
  private static final long SEED = 81;

  private FarmHash() {}

  static long fingerprint64(byte[] bytes) {
    int size = bytes.length;
    long factor = K2 + 2L * size;
    if (size == 0) {
      return K2;
    }
    if (size < 4) {
      long y = (bytes[0] & 0xFF) + ((bytes[size >> 1] & 0xFF) << 8);
      return mixed(y * K2 ^ (size + ((bytes[size - 1] & 0xFF) << 2)) * K0) * K2;
    }
    ByteBuffer data = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    if (size < 8) {
      long first = Integer.toUnsignedLong(data.getInt(0));
      return merged(size + (first << 3), Integer.toUnsignedLong(data.getInt(size - 4)), factor);
    }
    if (size <= 16) {
      long a = data.getLong(0) + K2;
      long b = data.getLong(size - 8);
      return merged(rotateRight(b, 37) * factor + a, (rotateRight(a, 25) + b) * factor, factor);
    }
    return size <= 64 ? ofOneBlock(data, size, factor) : ofBlocks(data, size);
  }

  private static long mixed(long word) {
    return word ^ word >>> 47;
  }

  private static long merged(long u, long v, long factor) {
    return mixed((v ^ mixed((u ^ v) * factor)) * factor) * factor;
  }

  private static long ofOneBlock(ByteBuffer data, int size, long factor) {
    long a = data.getLong(0) * (size <= 32 ? K1 : K2);
    long b = data.getLong(8);
    long c = data.getLong(size - 8) * factor;
    long y = rotateRight(a + b, 43) + rotateRight(c, 30) + data.getLong(size - 16) * K2;
    long z = merged(y, a + rotateRight(b + K2, 18) + c, factor);
    if (size <= 32) {
      return z;
    }
    long e = data.getLong(16) * factor;
    long f = data.getLong(24);
    long g = (y + data.getLong(size - 32)) * factor;
    long h = (z + data.getLong(size - 24)) * factor;
    return merged(
        rotateRight(e + f, 43) + rotateRight(g, 30) + h, e + rotateRight(f + a, 18) + g, factor);
  }

  /** Mixes 32 bytes and two seeds into a pair of words. */
  private static void absorb(long[] pair, ByteBuffer data, int at, long seed, long otherSeed) {
    long a = seed + data.getLong(at);
    long total = a + data.getLong(at + 8) + data.getLong(at + 16);
    long last = data.getLong(at + 24);
    pair[0] = total + last;
    pair[1] = rotateRight(otherSeed + a + last, 21) + rotateRight(total, 44) + a;
  }

  private static long ofBlocks(ByteBuffer data, int size) {
    long x = SEED * K2 + data.getLong(0);
    long y = SEED * K1 + 113;
    long z = mixed(y * K2 + 113) * K2;
    long[] v = new long[2];
    long[] w = new long[2];
    long factor = K1;
    long weight = 1;
    for (int left = size; left > 0; left -= 64) {
      if (left <= 64) { // The last block overlaps the one before it.
        factor = K1 + ((z & 0xFF) << 1);
        weight = 9;
        w[0] += left - 1;
        v[0] += w[0];
        w[0] += v[0];
      }
      int at = size - Math.max(left, 64);
      long next = rotateRight(x + y + v[0] + data.getLong(at + 8), 37) * factor ^ w[1] * weight;
      y = rotateRight(y + v[1] + data.getLong(at + 48), 42) * factor;
      y += v[0] * weight + data.getLong(at + 40);
      x = rotateRight(z + w[0], 33) * factor;
      z = next;
      absorb(v, data, at, v[1] * factor, z + w[0]);
      absorb(w, data, at + 32, x + w[1], y + data.getLong(at + 16));
    }
    return merged(
        merged(v[0], w[0], factor) + mixed(y) * K0 + z, merged(v[1], w[1], factor) + x, factor);
  }
}
