package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.simd.WinogradLoops;
import java.util.Arrays;

/**
 * Finds where {@link Winograd}'s shortcut would lose digits that a direct sum keeps. It adds up
 * neighbouring pixels before it weighs them, so its error follows the largest of them, even where
 * the weight for that one is zero. It is safe only where no pixel dwarfs its neighbours, as a "no
 * data" marker does, or the differences between pixels, as a large offset does.
 */
final class WinogradGuard {
  /** An input may be so many times what matters beside it, at a cost of eight bits. */
  private static final float MOST_RANGE = 256;

  private static final int SAMPLES = 15;

  /** A prime, so that the samples fall on no one column. */
  private static final long SAMPLE_STEP = 1_000_003;

  private final int width;

  /** The bits of each pixel's greatest absolute value, which are in the order of the numbers. */
  private final int[] greatest;

  /** The same, but the padding is never the least. */
  private final int[] least;

  private final float contrast;

  /** For the padded image that starts at {@code at}. */
  WinogradGuard(float[] x, int at, int height, int width, int channels) {
    this.width = width;
    WinogradLoops loops = WinogradLoops.current((long) height * width * channels);
    greatest = new int[height * width];
    least = new int[height * width];
    for (int row = 0, k = 0; row < height; row++) {
      for (int column = 0; column < width; column++, k++) {
        float size = loops.magnitude(x, at + k * channels, channels);
        boolean isEdge = row == 0 || column == 0 || row == height - 1 || column == width - 1;
        greatest[k] = Float.floatToRawIntBits(size);
        least[k] = isEdge && size == 0 ? Integer.MAX_VALUE : greatest[k];
      }
    }
    contrast = contrast(x, at, channels);
  }

  /** The median difference between pixels two apart: an enlarged image repeats the next one. */
  private float contrast(float[] x, int at, int channels) {
    float[] samples = new float[SAMPLES];
    int count = 0;
    for (int k = 1; k <= 4 * SAMPLES && count < SAMPLES; k++) {
      int pixel = (int) (k * SAMPLE_STEP % (greatest.length - 2));
      if (greatest[pixel] != 0 && greatest[pixel + 2] != 0) {
        int most = 0;
        for (int i = at + pixel * channels, end = i + channels; i < end; i++) {
          most = Math.max(most, Float.floatToRawIntBits(Math.abs(x[i] - x[i + 2 * channels])));
        }
        samples[count++] = Float.intBitsToFloat(most);
      }
    }
    Arrays.sort(samples, 0, count);
    return samples[Math.max(count - 1, 0) / 2];
  }

  /** Whether the four by four pixels from this corner on suit the shortcut. */
  boolean allows(int top, int left) {
    int most = 0, fewest = Integer.MAX_VALUE;
    for (int row = top; row < top + 4; row++) {
      for (int k = row * width + left, end = k + 4; k < end; k++) {
        most = Math.max(most, greatest[k]);
        fewest = Math.min(fewest, least[k]);
      }
    }
    float size = Float.intBitsToFloat(most) / MOST_RANGE;
    return size <= Float.intBitsToFloat(fewest) && size <= contrast;
  }
}
