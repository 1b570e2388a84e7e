package dev.jgraph.engine.kernels.products;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Workers;
import dev.jgraph.engine.simd.WinogradLoops;
import java.util.Arrays;

/**
 * Finds where {@link Winograd}'s shortcut would lose digits that a direct sum keeps. It adds up
 * neighbouring pixels before it weighs them, so its error follows the largest of them, even where
 * the weight for that one is zero. It is safe only where no pixel dwarfs its neighbours, as a "no
 * data" marker does, or the differences between pixels, as a large offset does. Channels may have
 * any units, so each is weighed by its {@link FilterRange}.
 */
final class WinogradGuard implements Workers.Range {
  /** An input may be so many times what matters beside it, at a cost of eight bits. */
  private static final float MOST_RANGE = 256;

  private static final int SAMPLES = 15;

  /** A prime, so that the samples fall on no one column. */
  private static final long SAMPLE_STEP = 1_000_003;

  private final float[] x;
  private final int height, width, channels;
  private final FilterRange range;
  private final WinogradLoops loops;

  /**
   * The bits of the most that each pixel adds to an error. They are in the order of the numbers.
   */
  private final int[] greatest;

  /** The same for what it is sure to add to results, but the padding is never the least. */
  private final int[] least;

  WinogradGuard(NdArray padded, FilterRange range, Workers workers) {
    this.range = range;
    x = padded.floats();
    height = padded.dim(1);
    width = padded.dim(2);
    channels = padded.dim(3);
    loops = WinogradLoops.current(padded.size);
    greatest = new int[padded.size / channels];
    least = new int[greatest.length];
    workers.forRange(greatest.length / width, 16L * width * channels, this);
  }

  /** Measures the pixels of some lines. */
  @Override
  public void run(int worker, int from, int to) {
    for (int line = from, k = from * width; line < to; line++) {
      boolean isOuterLine = line % height == 0 || line % height == height - 1;
      for (int column = 0; column < width; column++, k++) {
        float most = loops.magnitude(x, k * channels, range.most);
        float sure =
            range.least == range.most ? most : loops.magnitude(x, k * channels, range.least);
        boolean isPadding = most == 0 && (isOuterLine || column == 0 || column == width - 1);
        greatest[k] = Float.floatToRawIntBits(most);
        least[k] = isPadding ? Integer.MAX_VALUE : Float.floatToRawIntBits(sure);
      }
    }
  }

  /** The median difference between pixels two apart: an enlarged image repeats the next one. */
  float contrast(int image) {
    float[] samples = new float[SAMPLES], differences = new float[channels];
    int count = 0, pixels = height * width;
    for (int k = 1; k <= 4 * SAMPLES && count < SAMPLES; k++) {
      int pixel = image * pixels + (int) (k * SAMPLE_STEP % (pixels - 2));
      if (greatest[pixel] != 0 && greatest[pixel + 2] != 0) {
        for (int c = 0, at = pixel * channels; c < channels; c++) {
          differences[c] = x[at + c] - x[at + 2 * channels + c];
        }
        samples[count++] = loops.magnitude(differences, 0, range.least);
      }
    }
    Arrays.sort(samples, 0, count);
    return samples[Math.max(count - 1, 0) / 2];
  }

  /** Whether the four by four pixels from this corner on suit the shortcut. */
  boolean allows(int image, int top, int left, float contrast) {
    int most = 0, fewest = Integer.MAX_VALUE, first = image * height + top;
    for (int line = first; line < first + 4; line++) {
      for (int k = line * width + left, end = k + 4; k < end; k++) {
        most = Math.max(most, greatest[k]);
        fewest = Math.min(fewest, least[k]);
      }
    }
    float size = Float.intBitsToFloat(most) / MOST_RANGE;
    return size <= Float.intBitsToFloat(fewest) && size <= contrast;
  }
}
