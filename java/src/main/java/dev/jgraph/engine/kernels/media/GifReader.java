package dev.jgraph.engine.kernels.media;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Reads a GIF file. As in TensorFlow, each frame is drawn over the one before, and nothing is ever
 * erased.
 */
final class GifReader {
  private static final byte[] MARK = "GIF8".getBytes(US_ASCII);
  private static final byte EXTENSION = '!', IMAGE = ',', TRAILER = ';', CONTROL = (byte) 0xF9;
  private static final int HAS_PALETTE = 0x80, INTERLACED = 0x40;

  /** The first row and the step of each pass of an interlaced frame. */
  private static final int[][] PASSES = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};

  /**
   * @param transparent an index, or -1
   */
  private record Frame(
      int left,
      int top,
      int width,
      int height,
      boolean isInterlaced,
      ByteBuffer palette,
      int transparent,
      byte codeSize,
      ByteBuffer blocks) {}

  private final ByteBuffer in;
  private final List<Frame> frames = new ArrayList<>();

  /** Some programs leave out the trailer, so anything but another block ends the file. */
  GifReader(NdArray contents) {
    in = ByteBuffer.wrap(ImageFiles.contents(contents, "GIF", MARK));
    ByteBuffer shared = palette(take(13).get(10)), control = null;
    for (byte kind; in.hasRemaining() && ((kind = in.get()) == EXTENSION || kind == IMAGE); ) {
      if (kind == IMAGE) {
        frames.add(frame(shared, control));
        control = null;
      } else {
        boolean isControl = take(1).get() == CONTROL;
        ByteBuffer blocks = blocks();
        control = control == null && isControl ? blocks : control;
      }
    }
    if (frames.isEmpty()) {
      throw ImageFiles.damaged("GIF", "it has no frame");
    }
  }

  private ByteBuffer take(int count) {
    if (count > in.remaining()) {
      throw ImageFiles.damaged("GIF", "it is cut short");
    }
    ByteBuffer part = in.slice(in.position(), count).order(ByteOrder.LITTLE_ENDIAN);
    in.position(in.position() + count);
    return part;
  }

  private ByteBuffer palette(int flags) {
    return take((flags & HAS_PALETTE) == 0 ? 0 : 6 << (flags & 7));
  }

  /** A run of blocks, with their lengths and the empty one that ends it. */
  private ByteBuffer blocks() {
    int start = in.position();
    for (int length; (length = take(1).get() & 0xFF) > 0; ) {
      take(length);
    }
    return in.slice(start, in.position() - start);
  }

  private Frame frame(ByteBuffer shared, ByteBuffer control) {
    ByteBuffer header = take(9);
    int left = header.getChar(), top = header.getChar();
    int width = header.getChar(), height = header.getChar(), flags = header.get();
    ByteBuffer palette = (flags & HAS_PALETTE) == 0 ? shared : palette(flags);
    byte codeSize = take(1).get();
    if (width == 0 || height == 0 || palette.limit() == 0 || codeSize < 1 || codeSize > 8) {
      throw ImageFiles.damaged("GIF", "a frame's header is wrong");
    }
    boolean hasTransparent = control != null && control.get(0) == 4 && (control.get(1) & 1) != 0;
    int transparent = hasTransparent ? control.get(4) & 0xFF : -1;
    boolean isInterlaced = (flags & INTERLACED) != 0;
    return new Frame(
        left, top, width, height, isInterlaced, palette, transparent, codeSize, blocks());
  }

  NdArray decode(boolean animated) {
    int height = frames.stream().mapToInt(Frame::height).max().orElseThrow();
    int width = frames.stream().mapToInt(Frame::width).max().orElseThrow();
    ImageFiles.admit(height, width, 3, 1);
    NdArray images = NdArray.zeros(DType.UINT8, animated ? frames.size() : 1, height, width, 3);
    for (int k = 0, size = height * width * 3; k < images.dim(0); k++) {
      System.arraycopy(images.data, Math.max(k - 1, 0) * size, images.data, k * size, size);
      draw(frames.get(k), images, k);
    }
    return images;
  }

  private static void draw(Frame frame, NdArray images, int index) {
    int height = images.dim(1), width = images.dim(2);
    int[] rows = rowsInOrder(frame);
    ImageFiles.unpack(
        "GIF",
        bareFile(frame),
        (stored, indices) -> {
          int row = frame.top + rows[stored];
          for (int k = 0; row < height && k < Math.min(frame.width, width - frame.left); k++) {
            if (indices[k] == frame.transparent) {
              continue;
            }
            if (3 * indices[k] >= frame.palette.limit()) {
              throw ImageFiles.damaged("GIF", "a color is not in its palette");
            }
            int to = 3 * ((index * height + row) * width + frame.left + k);
            frame.palette.get(3 * indices[k], images.bytes(), to, 3);
          }
        });
  }

  private static int[] rowsInOrder(Frame frame) {
    int[] rows = IntStream.range(0, frame.height).toArray();
    for (int pass = 0, k = 0; frame.isInterlaced && pass < PASSES.length; pass++) {
      for (int row = PASSES[pass][0]; row < frame.height; row += PASSES[pass][1]) {
        rows[k++] = row;
      }
    }
    return rows;
  }

  /**
   * A file of this frame alone, with 256 colors so that every index is kept. It is not interlaced,
   * since ImageIO misplaces the rows of such a frame if it has few.
   */
  private static byte[] bareFile(Frame frame) {
    char width = (char) frame.width, height = (char) frame.height;
    ByteBuffer file = ByteBuffer.allocate(13 + 768 + 12 + frame.blocks.limit());
    file.order(ByteOrder.LITTLE_ENDIAN).put("GIF89a".getBytes(US_ASCII));
    file.putChar(width).putChar(height).put((byte) (HAS_PALETTE | 7)).put(new byte[2 + 768]);
    file.put(IMAGE).putInt(0).putChar(width).putChar(height).put((byte) 0).put(frame.codeSize);
    return file.put(frame.blocks.duplicate()).put(TRAILER).array();
  }
}
