package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import dev.jgraph.engine.core.EngineException;

/** Finds the matches of a compiled pattern, in time linear in the text. */
final class Pattern {
  private static final int DEAD = 0;
  private static final int START = 1;
  private static final int MOST_CLASSES = 255;

  /**
   * A search may read far ahead, fail, and read the same text again. It may do so only this often.
   */
  private static final int MOST_READINGS = 16;

  private static final int SPARE_STEPS = 1 << 16;

  private final CharacterTable classes;
  private final int endClass;
  private final int width;
  private final int[] transitions;

  Pattern(Message message) {
    endClass = message.integer(2);
    check(endClass > 0 && endClass <= MOST_CLASSES);
    width = endClass + 1;
    classes = new CharacterTable(message.message(1), endClass - 1);
    transitions = message.integers(3);
    int states = transitions.length / width;
    check(states > START && transitions.length % width == 0);
    check(Message.isWithin(transitions, 0, 2 * states - 1));
  }

  /** Goes through the matches in one piece. */
  final class Search {
    private final Piece piece;
    private final Encoding out;
    private long stepsLeft;

    /** Where the latest match lies. */
    int start, stop;

    Search(Piece piece, Encoding out) {
      this.piece = piece;
      this.out = out;
      stepsLeft = (long) MOST_READINGS * piece.length() + SPARE_STEPS;
      stop = piece.start();
    }

    boolean find() {
      for (int from = stop; from < piece.stop(); from = Utf8.next(piece.bytes(), from)) {
        int to = matchFrom(from);
        if (to > from) {
          start = from;
          stop = to;
          return true;
        }
      }
      return false;
    }

    private int matchFrom(int from) {
      byte[] text = piece.bytes();
      int end = piece.stop(), accepted = from, at = from, state = START;
      for (; state != DEAD && at < end; at = Utf8.next(text, at)) {
        int entry = transitions[state * width + classes.at(text, at)];
        accepted = (entry & 1) != 0 ? at : accepted;
        state = entry >> 1;
      }
      out.spend(at - from);
      if ((stepsLeft -= at - from) < 0) {
        throw new EngineException(
            EngineException.RESOURCE_EXHAUSTED,
            "A pattern of the tokenizer would take too long on this text."
                + " Split the text into shorter ones.");
      }
      return state != DEAD && (transitions[state * width + endClass] & 1) != 0 ? end : accepted;
    }
  }

  Search search(Piece piece, Encoding out) {
    return new Search(piece, out);
  }
}
