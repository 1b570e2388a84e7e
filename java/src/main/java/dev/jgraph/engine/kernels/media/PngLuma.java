package dev.jgraph.engine.kernels.media;

import dev.jgraph.engine.core.DType;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Turns colors into gray as libpng does. This alone heeds a file's gamma: libpng then weighs the
 * light of the colors, and not their numbers.
 */
final class PngLuma {
  private static final int UNIT_GAMMA = 100_000, SRGB_GAMMA = 45_455;

  private final boolean isDeep;

  /** For a result of 8 bits from 16, libpng's tables have 11. */
  private final int shift;

  /** Both are null if the file's numbers are linear in light. */
  private final int[] toLight, fromLight;

  PngLuma(byte[] srgbChunk, byte[] gammaChunk, int depth, DType result) {
    int gamma = gammaChunk.length == 4 ? ByteBuffer.wrap(gammaChunk).getInt() : 0;
    if (srgbChunk.length == 1) {
      gamma = SRGB_GAMMA;
    } else if (gamma < 16 || gamma > 625_000_000) {
      gamma = UNIT_GAMMA;
    }
    isDeep = depth == 16;
    shift = isDeep && result == DType.UINT8 ? 5 : 0;
    int inverse = reciprocal(gamma);
    boolean isCurved = isSignificant(gamma) || isSignificant(inverse);
    toLight = isCurved ? curve(inverse) : null;
    fromLight = isCurved ? curve(reciprocal(inverse)) : null;
  }

  private static boolean isSignificant(int gamma) {
    return Math.abs(gamma - UNIT_GAMMA) > 5000;
  }

  private static int reciprocal(int gamma) {
    return (int) ((double) UNIT_GAMMA * UNIT_GAMMA / gamma + 0.5);
  }

  private int[] curve(int gamma) {
    int most = isDeep ? 65535 : 255, steps = most >> shift;
    double exponent = isSignificant(gamma) ? (double) gamma / UNIT_GAMMA : 1;
    int[] curve = new int[steps + 1];
    Arrays.setAll(curve, k -> (int) (most * Math.pow((double) k / steps, exponent) + 0.5));
    return curve;
  }

  int of(int red, int green, int blue) {
    if (toLight == null) {
      return weighed(red, green, blue) + (isDeep ? 16384 : 0) >> 15;
    }
    if (red == green && red == blue) {
      return shift == 0 ? red : ((red >> shift) * 65535 + 2047 * 129 - 32769) / (2047 * 257) * 257;
    }
    int light = weighed(toLight[red >> shift], toLight[green >> shift], toLight[blue >> shift]);
    return fromLight[light + 16384 >> 15 + shift];
  }

  /** In 32768ths. */
  private static int weighed(int red, int green, int blue) {
    return 9797 * red + 19234 * green + 3737 * blue;
  }
}
