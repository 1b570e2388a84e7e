package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import java.util.Arrays;

/** A number for each code point. */
final class CharacterTable {
  private static final int ASCII = 0x80;
  private static final int BLOCK_BITS = 6;

  private final int[] starts;
  private final int[] values;
  private final int[] ascii = new int[ASCII];

  /** The range in which each block of the Basic Multilingual Plane starts, and the one after it. */
  private final int[] blockRanges = new int[(0x10000 >> BLOCK_BITS) + 1];

  CharacterTable(Message message, int mostValue) {
    starts = message.integers(1);
    values = message.integers(2);
    check(starts.length == values.length && starts.length > 0 && starts[0] == 0);
    check(Message.isWithin(values, 0, mostValue));
    for (int k = 1; k < starts.length; k++) {
      check(starts[k - 1] < starts[k] && starts[k] <= Character.MAX_CODE_POINT);
    }
    for (int block = 0, range = 0; block < blockRanges.length; block++) {
      while (range + 1 < starts.length && starts[range + 1] <= block << BLOCK_BITS) {
        range++;
      }
      blockRanges[block] = range;
    }
    for (int code = 0; code < ASCII; code++) {
      ascii[code] = get(code);
    }
  }

  int get(int code) {
    int last = blockRanges.length - 1, block = Math.min(code >> BLOCK_BITS, last);
    int end = block == last ? starts.length : blockRanges[block + 1] + 1;
    int found = Arrays.binarySearch(starts, blockRanges[block], end, code);
    return values[found >= 0 ? found : -found - 2];
  }

  /** The value of the character at that position. */
  int at(byte[] text, int at) {
    return text[at] >= 0 ? ascii[text[at]] : get(Utf8.codeAt(text, at));
  }

  /** Where a run of characters of that value ends, going right from {@code at}. */
  int skip(int value, byte[] text, int at, int limit) {
    while (at < limit && at(text, at) == value) {
      at = Utf8.next(text, at);
    }
    return at;
  }

  /** Where a run of characters of that value starts, going left from {@code at}. */
  int skipBack(int value, byte[] text, int at, int limit) {
    while (at > limit && at(text, Utf8.previous(text, at)) == value) {
      at = Utf8.previous(text, at);
    }
    return at;
  }
}
