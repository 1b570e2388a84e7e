package dev.jgraph.engine.kernels.media;

import static dev.jgraph.engine.core.EngineException.require;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.util.Arrays;

/** Reads a JPEG file. Like TensorFlow, it ignores color profiles and the orientation in EXIF. */
final class JpegReader {
  private static final byte[] MARK = {(byte) 0xFF, (byte) 0xD8, (byte) 0xFF};
  private static final int BASELINE = 0xC0, PROGRESSIVE = 0xC2, END = 0xD9, SCAN = 0xDA;
  private static final int JFIF = 0xE0, PROFILE = 0xE2, ADOBE = 0xEE, COMMENT = 0xFE;

  /** A copy of the file, with room for an end marker. */
  private final byte[] data;

  private final int length;
  private int frameMarker, bits, height, width, components;
  private boolean hasJfif, hasRgbNames, hasScan, hasEnd;

  /** What Adobe's marker says of the colors, or -1 without one. With 0, they are RGB or CMYK. */
  private int adobeTransform = -1;

  JpegReader(NdArray contents) {
    byte[] file = ImageFiles.contents(contents, "JPEG", MARK);
    length = file.length;
    data = Arrays.copyOf(file, length + 2);
    readSegments();
    if (!hasScan || bits == 0 || height == 0 || width == 0 || components == 0) {
      throw ImageFiles.damaged("JPEG", "its header is cut short or wrong");
    }
  }

  private int byteAt(int at) {
    return data[at] & 0xFF;
  }

  private int shortAt(int at) {
    return byteAt(at) << 8 | byteAt(at + 1);
  }

  private void readSegments() {
    for (int at = 2; at + 1 < length; ) {
      int marker = byteAt(at + 1);
      // In coded pixels, 0xFF is followed by a zero or by a restart marker.
      if (byteAt(at) != 0xFF || marker <= 1 || marker == 0xFF || marker >= 0xD0 && marker < END) {
        at++;
        continue;
      }
      hasEnd = marker == END;
      int body = at + 4, size = shortAt(at + 2) - 2;
      if (hasEnd || size < 0 || size > length - body) {
        return;
      }
      if (marker == PROFILE) {
        data[at + 1] = (byte) COMMENT; // ImageIO would parse the profile, and may fail on it.
      } else if (!hasScan && !readHeader(marker, body, size)) {
        return;
      }
      at = body + size;
    }
  }

  /** Notes what a segment before the first scan says. It gives false if the segment is wrong. */
  private boolean readHeader(int marker, int body, int size) {
    if (marker >> 4 == 0xC && (marker == BASELINE || marker % 4 != 0)) {
      if (frameMarker != 0 || size < 6) {
        return false;
      }
      frameMarker = marker;
      bits = byteAt(body);
      height = shortAt(body + 1);
      width = shortAt(body + 3);
      components = byteAt(body + 5);
      hasRgbNames =
          size >= 15 && data[body + 6] == 'R' && data[body + 9] == 'G' && data[body + 12] == 'B';
    } else if (marker == JFIF) {
      hasJfif |= size >= 14 && ImageFiles.matches(data, body, "JFIF\0".getBytes(US_ASCII));
    } else if (marker == ADOBE) {
      if (size >= 12 && ImageFiles.matches(data, body, "Adobe".getBytes(US_ASCII))) {
        adobeTransform = byteAt(body + 11);
      }
    }
    hasScan = marker == SCAN;
    return true;
  }

  NdArray shape() {
    return NdArray.vector(height, width, components);
  }

  NdArray decode(int wanted, boolean recovers) {
    require(
        frameMarker <= PROGRESSIVE && bits == 8 && components != 2 && components <= 4,
        "Only baseline and progressive JPEG data, of 8 bits and 1, 3 or 4 components, can be read."
            + " Convert it to that.");
    int channels = wanted == 0 ? Math.min(components, 3) : wanted;
    require(
        components != 4 || channels != 1,
        "A CMYK image cannot be decoded to 1 channel. Ask for 3.");
    ImageFiles.admit(height, width, Math.max(components, channels), 1);
    if (!hasEnd && !recovers) {
      throw ImageFiles.damaged("JPEG", "it is cut short");
    }
    data[length] = (byte) 0xFF;
    data[length + 1] = (byte) END;
    NdArray image = NdArray.zeros(DType.UINT8, height, width, channels);
    ImageFiles.unpack(
        "JPEG",
        data,
        (row, samples) -> convert(samples, image.bytes(), row * width * channels, channels));
    return image;
  }

  /** Whether the first three components are luma and chroma, by libjpeg's rules. */
  private boolean isYCbCr() {
    if (components != 3) {
      return components == 4 && adobeTransform > 0;
    }
    return hasJfif || (adobeTransform < 0 ? !hasRgbNames : adobeTransform > 0);
  }

  /** Turns a row into gray or RGB, with libjpeg's arithmetic. */
  private void convert(int[] samples, byte[] out, int to, int channels) {
    boolean isYCbCr = isYCbCr();
    for (int at = 0; at < samples.length; at += components, to += channels) {
      int first = samples[at], red = first, green = first, blue = first;
      if (isYCbCr && channels == 3) {
        int cb = samples[at + 1] - 128, cr = samples[at + 2] - 128;
        red = clamped(first + (91881 * cr + 32768 >> 16));
        green = clamped(first + (-22554 * cb - 46802 * cr + 32768 >> 16));
        blue = clamped(first + (116130 * cb + 32768 >> 16));
      } else if (!isYCbCr && components > 1) {
        green = samples[at + 1];
        blue = samples[at + 2];
      }
      if (components == 4) {
        // Adobe stores the light that each ink leaves, and YCCK the opposite for the colored inks.
        int light = adobeTransform < 0 ? 255 - samples[at + 3] : samples[at + 3];
        int flip = adobeTransform == 0 ? 0 : 255;
        red = (red ^ flip) * light / 255;
        green = (green ^ flip) * light / 255;
        blue = (blue ^ flip) * light / 255;
      }
      if (channels == 1) {
        out[to] = (byte) (19595 * red + 38470 * green + 7471 * blue + 32768 >> 16);
      } else {
        out[to] = (byte) red;
        out[to + 1] = (byte) green;
        out[to + 2] = (byte) blue;
      }
    }
  }

  private static int clamped(int sample) {
    return Math.max(0, Math.min(sample, 255));
  }
}
