package dev.jgraph.engine.kernels.text;

import static dev.jgraph.engine.core.EngineException.require;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Call;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/**
 * Runs a compiled regular expression, whose steps jgraph/program/primitives/regex.py describes. It
 * backtracks, but never takes a fork twice at one position, so its time is linear in the text.
 */
final class Regex {
  private static final int ACCEPT = 0;
  private static final int CHARACTER = 1;
  private static final int BYTE = 2;
  private static final int FORK = 3;
  private static final int MARK = 4;
  private static final int ASSERT = 5;

  private static final int TEXT_START = 0;
  private static final int TEXT_END = 1;
  private static final int LINE_START = 2;
  private static final int LINE_END = 3;
  private static final int WORD_EDGE = 4;
  private static final int NO_WORD_EDGE = 5;

  private static final int SLOTS = 20;
  private static final int MALFORMED = 0x110000;
  private static final String NOT_VALID = "The compiled pattern is not valid.";

  private final int[] steps;
  private final int[] edges;
  private final byte[] openers;
  private final int[] forkNumbers;
  private final int[] slots = new int[SLOTS];
  private int forks;

  /** Pairs of a row and a position to try, or of a slot's complement and the value to put back. */
  private int[] pending = new int[64];

  private int pendingSize;
  private byte[] text;

  /** A bit for each position and fork. */
  private long[] taken;

  private Regex(NdArray steps, NdArray edges, NdArray openers) {
    require(steps.rank() == 2 && steps.shape[1] == 4 && steps.size > 0, NOT_VALID);
    require(edges.rank() == 1 && openers.size == 256, NOT_VALID);
    this.steps = (int[]) steps.data;
    this.edges = (int[]) edges.data;
    this.openers = openers.bytes();
    for (int edge : this.edges) {
      require(edge >= 0, NOT_VALID);
    }
    forkNumbers = new int[steps.shape[0]];
    for (int row = 0; row < forkNumbers.length; row++) {
      require(isValid(row), NOT_VALID);
      forkNumbers[row] = this.steps[4 * row] == FORK ? forks++ : -1;
    }
  }

  private boolean isValid(int row) {
    int kind = steps[4 * row];
    int next = steps[4 * row + 1];
    int a = steps[4 * row + 2];
    int b = steps[4 * row + 3];
    boolean leadsOn = next >= 0 && next < (kind == FORK ? forkNumbers.length : row) && a >= 0;
    return switch (kind) {
      case ACCEPT -> true;
      case CHARACTER -> leadsOn && a <= b && b <= edges.length;
      case BYTE -> leadsOn;
      case FORK -> leadsOn && a < forkNumbers.length;
      case MARK -> leadsOn && a < SLOTS;
      case ASSERT -> leadsOn && a <= NO_WORD_EDGE;
      default -> false;
    };
  }

  static Object[] replace(Call call, long groups, boolean every) {
    NdArray x = call.tensor(0);
    int[] parts = rewriteParts(TextKernels.only(call.tensor(1), "the rewrite"), groups, every);
    Regex regex = new Regex(call.tensor(2), call.tensor(3), call.tensor(4));
    Object[] texts = new Object[x.size];
    byte[] matched = new byte[x.size];
    for (int k = 0; k < x.size; k++) {
      byte[] result = regex.replace(x.stringAt(k), parts, every);
      texts[k] = result == null ? x.stringAt(k) : result;
      matched[k] = (byte) (result == null ? 0 : 1);
    }
    return new Object[] {
      new NdArray(DType.STRING, x.shape, texts), new NdArray(DType.BOOL, x.shape, matched)
    };
  }

  /**
   * Literal bytes, and the complements of group numbers. As in RE2, a faulty rewrite changes
   * nothing, or ends at its fault.
   */
  private static int[] rewriteParts(byte[] rewrite, long groups, boolean every) {
    int[] parts = new int[rewrite.length];
    int[] unchanged = {~0};
    int count = 0;
    int fault = parts.length;
    for (int at = 0; at < rewrite.length; at++) {
      int part = rewrite[at] & 0xFF;
      if (part == '\\') {
        int escaped = ++at < rewrite.length ? rewrite[at] : 0;
        if (escaped >= '0' && escaped <= '9') {
          part = ~(escaped - '0');
        } else if (escaped != '\\') {
          fault = Math.min(fault, count);
        }
      }
      if (~part > groups || fault < parts.length && !every) {
        return unchanged;
      }
      parts[count++] = part;
    }
    return Arrays.copyOf(parts, Math.min(count, fault));
  }

  /** The text with its matches rewritten, or null if it has none. */
  private byte[] replace(byte[] source, int[] parts, boolean every) {
    text = source;
    taken = new long[Budget.admit((text.length + 1L) * forks / Long.SIZE + 1, Long.BYTES)];
    ByteArrayOutputStream result = null;
    int copied = 0;
    for (int at = 0; at <= text.length; ) {
      int end = at == text.length || openers[text[at] & 0xFF] != 0 ? match(at) : -1;
      if (end < 0) {
        at++;
      } else if (result != null && end == copied) {
        // An empty match cannot touch the match before it.
        int code = character(at);
        at += code < 0 || code == MALFORMED ? 1 : width(at);
      } else {
        result = result == null ? new ByteArrayOutputStream(text.length) : result;
        result.write(text, copied, at - copied);
        slots[0] = at;
        slots[1] = end;
        rewrite(parts, result);
        at = copied = end;
        if (!every) {
          break;
        }
      }
    }
    if (result == null) {
      return null;
    }
    result.write(text, copied, text.length - copied);
    return result.toByteArray();
  }

  private void rewrite(int[] parts, ByteArrayOutputStream result) {
    for (int part : parts) {
      if (part >= 0) {
        result.write(part);
      } else {
        int start = slots[2 * ~part];
        result.write(text, start, Math.max(0, slots[2 * ~part + 1] - start));
      }
    }
  }

  /** Where the preferred match from {@code start} ends, or -1. */
  private int match(int start) {
    Arrays.fill(slots, 0);
    pendingSize = 0;
    push(forkNumbers.length - 1, start);
    while (pendingSize > 0) {
      int at = pending[--pendingSize];
      int row = pending[--pendingSize];
      if (row < 0) {
        slots[~row] = at;
      } else if ((at = follow(row, at)) >= 0) {
        // The forks on the way here did not fail, and the next match may start at this position.
        for (long bit = (long) at * forks; bit < (at + 1L) * forks; bit++) {
          taken[(int) (bit >> 6)] &= ~(1L << bit);
        }
        return at;
      }
    }
    return -1;
  }

  /** Takes the first way at each fork, to the end of a match or to -1. */
  private int follow(int row, int at) {
    for (; at >= 0 && steps[4 * row] != ACCEPT; row = steps[4 * row + 1]) {
      int a = steps[4 * row + 2];
      switch (steps[4 * row]) {
        case CHARACTER -> {
          int code = character(at);
          int found = Arrays.binarySearch(edges, a, steps[4 * row + 3], code);
          int edgesPassed = (found < 0 ? ~found : found + 1) - a;
          at = code >= 0 && edgesPassed % 2 == 1 ? at + width(at) : -1;
        }
        case FORK -> {
          long bit = (long) at * forks + forkNumbers[row];
          if ((taken[(int) (bit >> 6)] & 1L << bit) != 0) {
            return -1;
          }
          taken[(int) (bit >> 6)] |= 1L << bit;
          push(a, at);
        }
        case MARK -> {
          push(~a, slots[a]);
          slots[a] = at;
        }
        case BYTE -> at = at < text.length ? at + 1 : -1;
        default -> at = holds(a, at) ? at : -1;
      }
    }
    return at;
  }

  private void push(int row, int at) {
    if (pendingSize == pending.length) {
      pending = Arrays.copyOf(pending, Shapes.checked(2L * pendingSize));
    }
    pending[pendingSize++] = row;
    pending[pendingSize++] = at;
  }

  private boolean holds(int place, int at) {
    return switch (place) {
      case TEXT_START -> at == 0;
      case TEXT_END -> at == text.length;
      case LINE_START -> at == 0 || text[at - 1] == '\n';
      case LINE_END -> at == text.length || text[at] == '\n';
      default -> (isWord(at - 1) != isWord(at)) == (place == WORD_EDGE);
    };
  }

  private boolean isWord(int at) {
    int item = at >= 0 && at < text.length ? text[at] : 0;
    return item == '_' || item > 0 && Character.isLetterOrDigit(item);
  }

  private int width(int at) {
    int lead = text[at] & 0xFF;
    return lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  }

  /** The code point at a position, or -1 if there is none. */
  private int character(int at) {
    if (at == text.length || text[at] >= 0) {
      return at == text.length ? -1 : text[at];
    }
    int lead = text[at] & 0xFF;
    int width = width(at);
    if (lead < 0xC2 || lead > 0xF4 || width > text.length - at) {
      return -1;
    }
    int code = lead & 0x7F >> width;
    for (int k = 1; k < width; k++) {
      if ((text[at + k] & 0xC0) != 0x80) {
        return -1;
      }
      code = code << 6 | text[at + k] & 0x3F;
    }
    boolean overlong = width == 3 && code < 0x800 || width == 4 && code < 0x10000;
    return overlong ? MALFORMED : Math.min(code, MALFORMED);
  }
}
