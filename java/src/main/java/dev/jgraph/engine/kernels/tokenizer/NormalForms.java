package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import dev.jgraph.engine.core.Budget;
import java.nio.charset.StandardCharsets;

/** The steps of Unicode's normal forms that follow decomposition, which is a character map. */
final class NormalForms {
  private static final int MOST_CLASS = 255;

  private NormalForms() {}

  /** Sorts each run of combining marks by their classes, in linear time. */
  static final class Reorder implements Normalizer {
    private final CharacterTable classes;

    Reorder(Message message) {
      classes = new CharacterTable(message, MOST_CLASS);
    }

    @Override
    public Piece normalize(Piece piece, Encoding out) {
      byte[] text = piece.bytes();
      Rewrite rewrite = new Rewrite(piece);
      for (int at = piece.start(), stop = piece.stop();
          (at = classes.skip(0, text, at, stop)) < stop; ) {
        int start = at;
        boolean isSorted = true;
        for (int last = 0, rank; at < stop && (rank = classes.at(text, at)) != 0; last = rank) {
          isSorted &= last <= rank;
          at = Utf8.next(text, at);
        }
        if (!isSorted) {
          rewrite.remove(start, at).append(sorted(text, start, at));
        }
        out.spend(at - start);
      }
      return rewrite.result();
    }

    private byte[] sorted(byte[] text, int start, int stop) {
      int[] places = new int[MOST_CLASS + 2];
      for (int at = start; at < stop; at = Utf8.next(text, at)) {
        places[classes.at(text, at) + 1] += Utf8.next(text, at) - at;
      }
      for (int rank = 1; rank < places.length; rank++) {
        places[rank] += places[rank - 1];
      }
      byte[] sorted = new byte[Budget.admit(stop - start, 1)];
      for (int at = start; at < stop; ) {
        for (int rank = classes.at(text, at), next = Utf8.next(text, at); at < next; ) {
          sorted[places[rank]++] = text[at++];
        }
      }
      return sorted;
    }
  }

  static final class Compose implements Normalizer {
    private final CharacterTable classes;
    private final PairTable composites;

    Compose(Message message) {
      classes = new CharacterTable(message.message(1), MOST_CLASS);
      int[] pairs = message.integers(2);
      for (int code : pairs) {
        boolean isSurrogate = code >= Character.MIN_SURROGATE && code <= Character.MAX_SURROGATE;
        check(Character.isValidCodePoint(code) && !isSurrogate);
      }
      composites = new PairTable(pairs);
    }

    @Override
    public Piece normalize(Piece piece, Encoding out) {
      Rewrite rewrite = new Rewrite(piece);
      IntList codes = new IntList();
      for (int at = piece.start(); at < piece.stop(); ) {
        at = composeFrom(piece, at, codes, rewrite);
        out.spend(codes.size);
      }
      return rewrite.result();
    }

    /** Composes one starter with what follows it, and returns where the next starter is. */
    private int composeFrom(Piece piece, int start, IntList codes, Rewrite rewrite) {
      byte[] text = piece.bytes();
      codes.size = 0;
      codes.add(Utf8.codeAt(text, start));
      boolean isStarter = classes.at(text, start) == 0, isChanged = false;
      int at = Utf8.next(text, start);
      for (int lastClass = -1; isStarter && at < piece.stop(); at = Utf8.next(text, at)) {
        int code = Utf8.codeAt(text, at), rank = classes.at(text, at);
        int rule = lastClass < rank ? composites.rankOf(codes.values[0], code) : PairTable.NONE;
        if (rule != PairTable.NONE) {
          codes.values[0] = composites.result(rule);
          isChanged = true;
        } else if (rank == 0) {
          break;
        } else {
          codes.add(code);
          lastClass = rank;
        }
      }
      if (isChanged) {
        String composed = new String(codes.values, 0, codes.size);
        rewrite.remove(start, at).append(composed.getBytes(StandardCharsets.UTF_8));
      }
      return at;
    }
  }
}
