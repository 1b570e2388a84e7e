package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

/** Spells a word with the longest token, again and again. */
final class WordPiece implements Encoder {
  private final Vocabulary vocabulary;
  private final int unknownId;
  private final int maxCharacters;

  /** The node after the prefix of the tokens that continue a word. */
  private final int continuing;

  WordPiece(Message message) {
    vocabulary = new Vocabulary(message.message(1), true);
    unknownId = message.integer(2);
    byte[] prefix = message.text(3);
    continuing = vocabulary.nodeOf(prefix, 0, prefix.length);
    maxCharacters = message.integer(4);
    check(unknownId >= -1 && maxCharacters >= 0);
  }

  @Override
  public void encode(Piece word, Encoding out) {
    int before = out.size;
    if (isTooLong(word) || !spell(word, out)) {
      out.size = before;
      out.add(Encoding.requireUnknown(unknownId));
    }
  }

  private boolean isTooLong(Piece word) {
    if (word.length() <= maxCharacters) {
      return false;
    }
    int at = word.start();
    for (int count = 0; count < maxCharacters && at < word.stop(); count++) {
      at = Utf8.next(word.bytes(), at);
    }
    return at < word.stop();
  }

  private boolean spell(Piece word, Encoding out) {
    for (int at = word.start(), node = Vocabulary.ROOT; at < word.stop(); node = continuing) {
      Vocabulary.Match match = vocabulary.longestMatch(node, word.bytes(), at, word.stop());
      if (match == null) {
        return false;
      }
      out.add(vocabulary.ids[match.position()]);
      out.spend(vocabulary.longest);
      at = match.stop();
    }
    return true;
  }
}
