package dev.jgraph.engine.kernels.media;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Codec;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Reads 16-bit PCM sound from the bytes of a WAV file. */
final class WavReader {
  private static final int FILE_HEADER = 12;
  private static final int CHUNK_HEADER = 8;
  private static final int PCM = 1;

  private record Format(int channels, long rate) {}

  private WavReader() {}

  /** The samples, [frames, channels], and how many frames make a second. */
  static Object[] decode(NdArray contents) {
    require(contents.dtype == DType.STRING, "WAV data must be a string.");
    byte[] data = contents.requireRank("the WAV data", 0, 0).stringAt(0);
    require(
        data.length >= FILE_HEADER && mark(data, 0).equals("RIFF") && mark(data, 8).equals("WAVE"),
        "This is not WAV data: it lacks the RIFF and WAVE marks.");
    Format format = null;
    List<NdArray> sounds = new ArrayList<>();
    for (long at = FILE_HEADER; at < data.length; ) {
      long size = Integer.toUnsignedLong(part(data, at, CHUNK_HEADER).getInt(4));
      String kind = mark(data, (int) at);
      at += CHUNK_HEADER;
      if (kind.equals("fmt ") && format == null) {
        format = format(part(data, at, size));
      } else if (kind.equals("data")) {
        require(format != null, "The WAV data has no format chunk before its samples.");
        long frames = size / (2 * format.channels);
        size = frames * 2 * format.channels;
        int[] shape = {(int) frames, format.channels};
        sounds.add(Codec.read(DType.INT16, shape, part(data, at, size)));
      }
      at += size;
    }
    if (sounds.size() != 1) {
      throw invalid("WAV data must have one chunk of samples, but this has %s.", sounds.size());
    }
    return new Object[] {sounds.get(0), NdArray.scalar(format.rate)};
  }

  private static String mark(byte[] data, int at) {
    return new String(data, at, 4, StandardCharsets.ISO_8859_1);
  }

  private static ByteBuffer part(byte[] data, long at, long size) {
    require(at + size <= data.length, "The WAV data is cut short.");
    return ByteBuffer.wrap(data, (int) at, (int) size).slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Format format(ByteBuffer chunk) {
    require(
        chunk.remaining() == 16 || chunk.remaining() == 18,
        "Only WAV data with a plain format chunk can be read. Convert it to 16-bit PCM.");
    int encoding = chunk.getChar();
    int channels = chunk.getChar();
    long rate = Integer.toUnsignedLong(chunk.getInt());
    long bytesPerSecond = Integer.toUnsignedLong(chunk.getInt());
    int bytesPerFrame = chunk.getChar();
    int bits = chunk.getChar();
    require(
        encoding == PCM && bits == 16, "Only 16-bit PCM WAV data can be read. Convert it to that.");
    require(
        channels > 0 && bytesPerFrame == 2 * channels && bytesPerSecond == bytesPerFrame * rate,
        "The sizes in the WAV data's format chunk disagree.");
    return new Format(channels, rate);
  }
}
