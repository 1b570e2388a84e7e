package dev.jgraph.engine.kernels.media;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32;

/** Reads a PNG file, to the numbers that TensorFlow gets from libpng. */
final class PngReader {
  private static final byte[] MARK = "\u0089PNG\r\n\u001a\n".getBytes(ISO_8859_1);
  private static final byte[] ABSENT = {};
  private static final Set<String> REQUIRED_KINDS = Set.of("IHDR", "PLTE", "IDAT", "IEND");
  private static final int GRAY = 0, RGB = 2, PALETTE = 3, GRAY_ALPHA = 4, RGB_ALPHA = 6;
  private static final int HEADER_BYTES = 13, COLOR_TYPE_AT = 9, LONGEST_SIDE = 1_000_000;

  /** The first chunk of each kind that comes before the pixels. */
  private final Map<String, byte[]> chunks = new HashMap<>();

  private final ByteArrayOutputStream pixels = new ByteArrayOutputStream();
  private final int width, height, depth, colorType, samplesEach;

  /** All 256 entries. Those that the file lacks are black. */
  private final byte[] palette;

  /** The tRNS chunk, if it fits the image. */
  private final byte[] transparency;

  PngReader(NdArray contents) {
    readChunks(ImageFiles.contents(contents, "PNG", MARK));
    ByteBuffer header = ByteBuffer.wrap(Arrays.copyOf(chunk("IHDR"), HEADER_BYTES));
    width = header.getInt();
    height = header.getInt();
    depth = header.get();
    colorType = header.get();
    samplesEach =
        switch (colorType) {
          case GRAY, PALETTE -> 1;
          case GRAY_ALPHA -> 2;
          case RGB -> 3;
          case RGB_ALPHA -> 4;
          default -> 0;
        };
    int colorBytes = chunk("PLTE").length;
    boolean hasSize = Math.min(width, height) > 0 && Math.max(width, height) <= LONGEST_SIDE;
    boolean hasDepth =
        Integer.bitCount(depth) == 1
            && depth >= (samplesEach == 1 ? 1 : 8)
            && depth <= (colorType == PALETTE ? 8 : 16);
    boolean hasColors =
        colorType == PALETTE
            ? colorBytes > 0 && colorBytes <= 768 && colorBytes % 3 == 0
            : samplesEach > 0;
    boolean isStandard = header.getShort() == 0 && (header.get() & 0xFF) < 2;
    if (chunk("IHDR").length != HEADER_BYTES || !(hasSize && hasDepth && hasColors && isStandard)) {
      throw ImageFiles.damaged("PNG", "its header or its palette is wrong");
    }
    palette = Arrays.copyOf(chunk("PLTE"), 768);
    int keyBytes = chunk("tRNS").length;
    boolean fits =
        colorType == PALETTE
            ? keyBytes <= Math.min(colorBytes / 3, 1 << depth)
            : keyBytes == 2 * samplesEach;
    transparency = fits ? chunk("tRNS") : ABSENT;
  }

  private byte[] chunk(String kind) {
    return chunks.getOrDefault(kind, ABSENT);
  }

  private void readChunks(byte[] data) {
    ByteBuffer in = ByteBuffer.wrap(data).position(MARK.length);
    boolean hasPixels = false;
    for (String kind = ""; !kind.equals("IEND"); ) {
      int size = in.remaining() < 12 ? -1 : in.getInt(), at = in.position();
      if (size < 0 || size > in.remaining() - 8) {
        throw ImageFiles.damaged("PNG", "it is cut short");
      }
      kind = new String(data, at, 4, ISO_8859_1);
      CRC32 checksum = new CRC32();
      checksum.update(data, at, 4 + size);
      boolean isIntact = in.position(at + 4 + size).getInt() == (int) checksum.getValue();
      boolean isOptional = (data[at] & 0x20) != 0;
      if (!isOptional && !(isIntact && REQUIRED_KINDS.contains(kind))) {
        throw ImageFiles.damaged("PNG", "a chunk fails its checksum or is of an unknown kind");
      }
      if (kind.equals("IDAT")) {
        pixels.write(data, at + 4, size);
        hasPixels = true;
      } else if (isIntact && !hasPixels) {
        chunks.putIfAbsent(kind, Arrays.copyOfRange(data, at + 4, at + 4 + size));
      }
    }
  }

  /** A file of the pixels alone, in which indices are gray. ImageIO reads no checksum. */
  private byte[] bareFile() {
    byte[] header = chunk("IHDR").clone();
    header[COLOR_TYPE_AT] = (byte) (colorType == PALETTE ? GRAY : colorType);
    ByteBuffer file = ByteBuffer.allocate(MARK.length + 3 * 12 + HEADER_BYTES + pixels.size());
    putChunk(file.put(MARK), "IHDR", header);
    putChunk(file, "IDAT", pixels.toByteArray());
    putChunk(file, "IEND", ABSENT);
    return file.array();
  }

  private static void putChunk(ByteBuffer file, String kind, byte[] body) {
    file.putInt(body.length).put(kind.getBytes(ISO_8859_1)).put(body).putInt(0);
  }

  NdArray decode(int wanted, DType dtype) {
    int own = colorType != PALETTE ? samplesEach : transparency.length > 0 ? 4 : 3;
    int channels = wanted == 0 ? own : wanted;
    ImageFiles.admit(height, width, samplesEach, depth == 16 ? 2 : 1);
    ImageFiles.admit(height, width, channels, dtype.heapBytes());
    NdArray image = NdArray.zeros(dtype, height, width, channels);
    PngLuma luma =
        channels == 1 && own >= 3 ? new PngLuma(chunk("sRGB"), chunk("gAMA"), depth, dtype) : null;
    int[] converted = new int[width * channels];
    ImageFiles.unpack(
        "PNG",
        bareFile(),
        (row, samples) -> {
          convert(samples, converted, channels, luma);
          store(converted, image, row * converted.length);
        });
    return image;
  }

  /** Turns a row into the channels that are wanted, of 8 or 16 bits as the file has them. */
  private void convert(int[] samples, int[] out, int channels, PngLuma luma) {
    for (int at = 0, to = 0; at < samples.length; at += samplesEach) {
      if (luma != null) {
        out[to++] = luma.of(color(samples, at, 0), color(samples, at, 1), color(samples, at, 2));
        continue;
      }
      for (int k = 0; k < (channels < 3 ? 1 : 3); k++) {
        out[to++] = color(samples, at, k);
      }
      if (channels % 2 == 0) {
        out[to++] = alpha(samples, at);
      }
    }
  }

  private int color(int[] samples, int at, int channel) {
    if (colorType == PALETTE) {
      return palette[3 * samples[at] + channel] & 0xFF;
    }
    if (samplesEach >= 3) {
      return samples[at + channel];
    }
    return depth < 8 ? samples[at] * 255 / ((1 << depth) - 1) : samples[at];
  }

  private int alpha(int[] samples, int at) {
    if (samplesEach % 2 == 0) {
      return samples[at + samplesEach - 1];
    }
    int most = (1 << depth) - 1;
    if (transparency.length == 0) {
      return most; // TensorFlow does not scale this up from fewer than 8 bits.
    }
    if (colorType == PALETTE) {
      return samples[at] < transparency.length ? transparency[samples[at]] & 0xFF : 255;
    }
    for (int k = 0; k < samplesEach; k++) {
      int key = transparency[2 * k] << 8 | transparency[2 * k + 1] & 0xFF;
      if (samples[at + k] != (key & most)) {
        return Math.max(most, 255);
      }
    }
    return 0;
  }

  private void store(int[] row, NdArray image, int to) {
    if (image.data instanceof byte[] bytes) {
      for (int k = 0; k < row.length; k++) {
        bytes[to + k] = (byte) (depth == 16 ? row[k] >> 8 : row[k]);
      }
    } else {
      for (int k = 0; k < row.length; k++) {
        ((int[]) image.data)[to + k] = depth == 16 ? row[k] : row[k] * 257;
      }
    }
  }
}
