package dev.jgraph.engine.kernels.tokenizer;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;

/** Steps through UTF-8. All but {@link #firstInvalid} count on its being valid. */
final class Utf8 {
  private static final int DECODED_AT_ONCE = 512;

  private Utf8() {}

  /** The position of the first invalid sequence, or -1. */
  static int firstInvalid(byte[] text) {
    CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(text);
    CharBuffer out = CharBuffer.allocate(Math.min(text.length, DECODED_AT_ONCE));
    CoderResult result;
    do {
      result = decoder.decode(in, out.clear(), true);
    } while (result.isOverflow() && out.position() > 0);
    return result.isUnderflow() ? -1 : in.position();
  }

  static boolean isContinuation(byte item) {
    return (item & 0xC0) == 0x80;
  }

  /** The position after the character at {@code at}. */
  static int next(byte[] text, int at) {
    return at + (text[at] >= 0 ? 1 : Integer.numberOfLeadingZeros(~text[at] << 24));
  }

  static int previous(byte[] text, int at) {
    do {
      at--;
    } while (isContinuation(text[at]));
    return at;
  }

  static int codeAt(byte[] text, int at) {
    int code = text[at];
    if (code < 0) {
      int end = next(text, at);
      for (code &= 0x7F >> end - at; ++at < end; ) {
        code = code << 6 | text[at] & 0x3F;
      }
    }
    return code;
  }
}
