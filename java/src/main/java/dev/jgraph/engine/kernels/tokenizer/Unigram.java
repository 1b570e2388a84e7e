package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import dev.jgraph.engine.core.Budget;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Spells a word with the tokens whose scores have the largest sum, by Viterbi's algorithm. */
final class Unigram implements Encoder {
  private final Vocabulary vocabulary;
  private final int unknownId;
  private final double[] scores;
  private final double unknownScore;
  private final int[] byteIds;

  Unigram(Message message) {
    vocabulary = new Vocabulary(message.message(1), true);
    unknownId = message.integer(2);
    ByteBuffer stored = message.message(3).content().order(ByteOrder.LITTLE_ENDIAN);
    scores = new double[vocabulary.ids.length];
    check(stored.remaining() == (long) Double.BYTES * scores.length);
    stored.asDoubleBuffer().get(scores);
    for (double score : scores) {
      check(Double.isFinite(score));
    }
    unknownScore = message.real(4);
    byteIds = message.integers(5);
    check(unknownId >= -1 && Double.isFinite(unknownScore));
    check(byteIds.length == 0 || byteIds.length == 256);
    check(Message.isWithin(byteIds, -1, Integer.MAX_VALUE));
  }

  /** For each length of a word's start, its best spelling: the score, and the last token. */
  private record Paths(double[] scores, int[] lengths, int[] ids) {
    Paths(int size) {
      this(new double[size], new int[size], new int[size]);
    }

    void offer(int start, int stop, double tokenScore, int id) {
      double score = scores[start] + tokenScore;
      if (lengths[stop] == 0 || score > scores[stop]) {
        scores[stop] = score;
        lengths[stop] = stop - start;
        ids[stop] = id >= 0 ? id : Encoding.requireUnknown(id);
      }
    }
  }

  @Override
  public void encode(Piece word, Encoding out) {
    word.requireShortWord();
    Budget.admitTogether((long) word.length() * (Double.BYTES + 2 * Integer.BYTES));
    Paths best = new Paths(word.length() + 1);
    for (int at = word.start(); at < word.stop(); at = Utf8.next(word.bytes(), at)) {
      offerFrom(word, at, best);
      out.spend(vocabulary.longest);
    }
    // The best path is known from its end. Turning its links round lets it be read from the start.
    int[] lengths = best.lengths;
    for (int place = word.length(), following = 0; following >= 0; ) {
      int previous = lengths[place];
      lengths[place] = following;
      following = place == 0 ? -1 : previous;
      place -= previous;
    }
    for (int start = 0, stop; start < word.length(); start = stop) {
      stop = start + lengths[start];
      if (best.ids[stop] != unknownId) {
        out.add(best.ids[stop]);
        continue;
      }
      while (stop < word.length() && best.ids[stop + lengths[stop]] == unknownId) {
        stop += lengths[stop];
      }
      addUnknown(word.bytes(), word.start() + start, word.start() + stop, out);
    }
  }

  private void offerFrom(Piece word, int from, Paths best) {
    byte[] text = word.bytes();
    int base = word.start(), next = Utf8.next(text, from), node = Vocabulary.ROOT;
    boolean isKnown = false;
    for (int at = from;
        at < word.stop() && (node = vocabulary.child(node, text[at++])) != Vocabulary.NONE; ) {
      int position = vocabulary.positionAt(node);
      if (position != Vocabulary.NONE) {
        best.offer(from - base, at - base, scores[position], vocabulary.ids[position]);
        isKnown |= at == next;
      }
    }
    if (!isKnown) {
      best.offer(from - base, next - base, unknownScore, unknownId);
    }
  }

  private void addUnknown(byte[] text, int from, int to, Encoding out) {
    int id = vocabulary.idOf(text, from, to);
    boolean isSpelled = id == Vocabulary.NONE && byteIds.length > 0;
    for (int at = from; isSpelled && at < to; at++) {
      isSpelled = byteIds[text[at] & 0xFF] >= 0;
    }
    if (!isSpelled) {
      out.add(id == Vocabulary.NONE ? unknownId : id);
    }
    for (int at = from; isSpelled && at < to; at++) {
      out.add(byteIds[text[at] & 0xFF]);
    }
  }
}
