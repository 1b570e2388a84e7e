package dev.jgraph.engine.kernels.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;

/** Unicode's full case mapping, in no locale. What is not UTF-8 becomes U+FFFD. */
final class LetterCase {
  private static final int CAPITAL_SIGMA = 0x3A3;
  private static final char FINAL_SIGMA = 0x3C2;

  /** Apostrophes, stops and colons, which may stand inside a word. */
  private static final String INNER_PUNCTUATION =
      "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a";

  private LetterCase() {}

  static byte[] changed(byte[] bytes, boolean upper) {
    int[] codes = decoded(bytes).codePoints().toArray();
    StringBuilder result = new StringBuilder(codes.length);
    for (int k = 0; k < codes.length; k++) {
      int code = codes[k];
      if (code < 0x80) {
        result.append((char) (upper ? Character.toUpperCase(code) : Character.toLowerCase(code)));
      } else if (upper) {
        result.append(Character.toString(code).toUpperCase(Locale.ROOT));
      } else if (code == CAPITAL_SIGMA && meetsLetter(codes, k, -1) && !meetsLetter(codes, k, 1)) {
        result.append(FINAL_SIGMA); // Java's own rule for the end of a word is not Unicode's.
      } else {
        result.append(Character.toString(code).toLowerCase(Locale.ROOT));
      }
    }
    return result.toString().getBytes(UTF_8);
  }

  /** Java takes an encoded surrogate for one fault, where Unicode counts each of its bytes. */
  private static String decoded(byte[] bytes) {
    byte[] marked = bytes.clone();
    for (int k = 0; k + 1 < marked.length; k++) {
      if (marked[k] == (byte) 0xED && (marked[k + 1] & 0xE0) == 0xA0) {
        marked[k] = (byte) 0xFF;
      }
    }
    return new String(marked, UTF_8);
  }

  /** Whether the nearest character in a direction, of those that count, has a case. */
  private static boolean meetsLetter(int[] codes, int from, int step) {
    for (int k = from + step; k >= 0 && k < codes.length; k += step) {
      int code = codes[k];
      if (!isIgnorable(code)) {
        return Character.isLowerCase(code)
            || Character.isUpperCase(code)
            || Character.isTitleCase(code);
      }
    }
    return false;
  }

  private static boolean isIgnorable(int code) {
    return switch (Character.getType(code)) {
      case Character.NON_SPACING_MARK,
          Character.ENCLOSING_MARK,
          Character.FORMAT,
          Character.MODIFIER_LETTER,
          Character.MODIFIER_SYMBOL ->
          true;
      default -> INNER_PUNCTUATION.indexOf(code) >= 0;
    };
  }
}
