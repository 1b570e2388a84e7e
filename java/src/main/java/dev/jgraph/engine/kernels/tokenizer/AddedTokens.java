package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

/** Turns the leftmost, longest added tokens into ids, and passes on the text between them. */
final class AddedTokens implements Encoder {
  private static final int SINGLE_WORD = 1;
  private static final int LEFT_STRIP = 2;
  private static final int RIGHT_STRIP = 4;

  private static final int SPACE = 1;
  private static final int WORD = 2;

  private final Vocabulary tokens;
  private final int[] flags;
  private final CharacterTable classes;
  private final Encoder rest;

  AddedTokens(Message message, Encoder rest) {
    tokens = new Vocabulary(message.message(1), true);
    flags = message.integers(2);
    check(flags.length == tokens.ids.length);
    check(Message.isWithin(flags, 0, SINGLE_WORD | LEFT_STRIP | RIGHT_STRIP));
    classes = new CharacterTable(message.message(3), WORD);
    this.rest = rest;
  }

  @Override
  public void encode(Piece piece, Encoding out) {
    byte[] text = piece.bytes();
    int done = piece.start(), end = piece.stop();
    for (int at = done; at < end && !out.isFull(); at = Math.max(at + 1, done)) {
      if (tokens.child(Vocabulary.ROOT, text[at]) == Vocabulary.NONE) {
        continue;
      }
      out.spend(tokens.longest);
      Vocabulary.Match match = tokens.longestMatch(Vocabulary.ROOT, text, at, end);
      if (match == null || has(match, SINGLE_WORD) && touchesWord(piece, at, match.stop())) {
        continue;
      }
      int start = has(match, LEFT_STRIP) ? classes.skipBack(SPACE, text, at, done) : at;
      rest.encodePart(piece, done, start, out);
      out.add(tokens.ids[match.position()]);
      done = has(match, RIGHT_STRIP) ? classes.skip(SPACE, text, match.stop(), end) : match.stop();
    }
    rest.encodePart(piece, done, end, out);
  }

  private boolean has(Vocabulary.Match match, int flag) {
    return (flags[match.position()] & flag) != 0;
  }

  private boolean touchesWord(Piece piece, int start, int stop) {
    byte[] text = piece.bytes();
    return start > piece.start() && classes.at(text, Utf8.previous(text, start)) == WORD
        || stop < piece.stop() && classes.at(text, stop) == WORD;
  }
}
