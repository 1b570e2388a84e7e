package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

/** Cuts a piece at the matches of a pattern. */
final class Split implements Encoder {
  /** In the order of their numbers in the file. */
  private enum Behavior {
    ISOLATED,
    REMOVED,
    KEPT_ALONE,
    MERGED_WITH_PREVIOUS,
    MERGED_WITH_NEXT,
    CONTIGUOUS
  }

  private final Pattern pattern;
  private final Behavior behavior;
  private final Encoder rest;

  Split(Message message, Encoder rest) {
    pattern = new Pattern(message.message(1));
    int number = message.integer(2);
    check(number >= 0 && number < Behavior.values().length);
    behavior = Behavior.values()[number];
    this.rest = rest;
  }

  @Override
  public void encode(Piece piece, Encoding out) {
    int done = piece.start(), lastStop = done;
    for (Pattern.Search match = pattern.search(piece, out); !out.isFull() && match.find(); ) {
      if (behavior == Behavior.MERGED_WITH_PREVIOUS) {
        rest.encodePart(piece, done, match.stop, out);
        done = match.stop;
      } else if (behavior == Behavior.MERGED_WITH_NEXT) {
        rest.encodePart(piece, done, match.start, out);
        done = match.start;
      } else if (behavior != Behavior.CONTIGUOUS) {
        if (behavior != Behavior.KEPT_ALONE) {
          rest.encodePart(piece, done, match.start, out);
        }
        if (behavior != Behavior.REMOVED) {
          rest.encodePart(piece, match.start, match.stop, out);
        }
        done = match.stop;
      } else if (match.start > lastStop) {
        rest.encodePart(piece, done, lastStop, out);
        rest.encodePart(piece, lastStop, match.start, out);
        done = match.start;
      }
      lastStop = match.stop;
    }
    if (behavior == Behavior.CONTIGUOUS) {
      rest.encodePart(piece, done, lastStop, out);
      done = lastStop;
    }
    if (behavior != Behavior.KEPT_ALONE) {
      rest.encodePart(piece, done, piece.stop(), out);
    }
  }
}
