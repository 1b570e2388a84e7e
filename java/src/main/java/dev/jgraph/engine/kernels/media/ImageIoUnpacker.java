package dev.jgraph.engine.kernels.media;

import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.Workers;
import java.awt.image.Raster;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.event.IIOReadProgressListener;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/** The only class that needs the module java.desktop. It is loaded when an image is decoded. */
final class ImageIoUnpacker implements IIOReadProgressListener {
  private float percentDone;

  private ImageIoUnpacker() {}

  static void unpack(String kind, byte[] file, ImageFiles.Rows rows) {
    Raster raster = new ImageIoUnpacker().read(kind, file);
    int[] samples = new int[raster.getWidth() * raster.getNumBands()];
    for (int row = 0; row < raster.getHeight(); row++) {
      rows.accept(row, raster.getPixels(0, row, raster.getWidth(), 1, samples));
    }
  }

  private Raster read(String kind, byte[] file) {
    ImageReader reader = reader(kind);
    // ImageIO's own choice of stream would write a temporary file.
    try (ImageInputStream stream =
        new MemoryCacheImageInputStream(new ByteArrayInputStream(file))) {
      reader.setInput(stream, true, true);
      reader.addIIOReadProgressListener(this);
      Raster raster = kind.equals("JPEG") ? reader.readRaster(0, null) : reader.read(0).getRaster();
      // The reader of GIF says nothing when the pixels end early.
      if (!kind.equals("GIF") || percentDone >= 100) {
        return raster;
      }
    } catch (IOException | RuntimeException failure) {
      // The reader of PNG wraps even a timeout.
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        if (cause instanceof EngineException ended) {
          throw ended;
        }
        if (cause instanceof Error error) {
          throw error;
        }
      }
    } finally {
      reader.dispose();
    }
    throw ImageFiles.damaged(kind, "its pixels cannot be unpacked");
  }

  /** The JDK's own reader. An application's plugin may come first, and give other samples. */
  private static ImageReader reader(String kind) {
    for (var readers = ImageIO.getImageReadersByFormatName(kind); ; ) {
      ImageReader reader = readers.next();
      if (reader.getClass().getModule() == ImageIO.class.getModule()) {
        return reader;
      }
      reader.dispose();
    }
  }

  @Override
  public void imageProgress(ImageReader source, float percentage) {
    percentDone = percentage;
    Workers.poll();
  }

  @Override
  public void imageStarted(ImageReader source, int image) {}

  @Override
  public void imageComplete(ImageReader source) {}

  @Override
  public void readAborted(ImageReader source) {}

  @Override
  public void sequenceStarted(ImageReader source, int first) {}

  @Override
  public void sequenceComplete(ImageReader source) {}

  @Override
  public void thumbnailStarted(ImageReader source, int image, int thumbnail) {}

  @Override
  public void thumbnailProgress(ImageReader source, float percentage) {}

  @Override
  public void thumbnailComplete(ImageReader source) {}
}
