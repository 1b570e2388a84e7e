package dev.jgraph.engine.kernels.media;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.util.Arrays;
import java.util.Locale;

/**
 * What the readers of image files share. Each reads its format's headers itself, and leaves to
 * ImageIO only the unpacking of the pixels. So the size is known before anything is allocated, and
 * no library's way with palettes, color profiles or animation changes a number.
 */
final class ImageFiles {
  private static final long MOST_SAMPLES = (1 << 29) - 1;

  /** Takes the rows of an image in order, each as the samples of its pixels. */
  interface Rows {
    void accept(int row, int[] samples);
  }

  private ImageFiles() {}

  /** The bytes of a file, which must start with its format's mark. */
  static byte[] contents(NdArray x, String kind, byte[] mark) {
    require(x.dtype == DType.STRING, "Image data must be a string.");
    byte[] data = x.requireRank("the image data", 0, 0).stringAt(0);
    if (!matches(data, 0, mark)) {
      throw invalid("This is not %s data.", kind);
    }
    return data;
  }

  static boolean matches(byte[] data, int at, byte[] mark) {
    int end = Math.min(at + mark.length, data.length);
    return Arrays.equals(data, at, end, mark, 0, mark.length);
  }

  static EngineException damaged(String kind, String fault) {
    return invalid("The %s data is damaged: %s. Copy or save the image again.", kind, fault);
  }

  /** Refuses the size that a file declares, unless the limits allow it. */
  static void admit(int height, int width, int channels, int bytesEach) {
    long samples = (long) height * width * channels;
    if (samples > MOST_SAMPLES) {
      String format =
          "An image of %d by %d pixels and %d channels is past the limit of %,d values."
              + " Make it smaller.";
      throw new EngineException(
          EngineException.RESOURCE_EXHAUSTED,
          String.format(Locale.ROOT, format, height, width, channels, MOST_SAMPLES));
    }
    Budget.admit(samples, bytesEach);
  }

  /** Hands over the samples of a file, as it stores them. */
  static void unpack(String kind, byte[] file, Rows rows) {
    try {
      ImageIoUnpacker.unpack(kind, file, rows);
    } catch (LinkageError error) {
      throw new EngineException(
          EngineException.FAILED_PRECONDITION,
          "Decoding an image needs the module java.desktop, which this Java runtime cannot load ("
              + error
              + "). Use a whole runtime, or give jlink or java --add-modules java.desktop.");
    }
  }
}
