package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import java.util.Arrays;

/** The normalizers that replace, add or remove text. */
final class Normalizers {
  private Normalizers() {}

  static final class CharacterMap implements Normalizer {
    private final Strings replacements;
    private final CharacterTable table;
    private final boolean surrounds;

    CharacterMap(Message message) {
      replacements = new Strings(message.message(2), true);
      table = new CharacterTable(message.message(1), replacements.count());
      surrounds = message.flag(3);
    }

    @Override
    public Piece normalize(Piece piece, Encoding out) {
      byte[] text = piece.bytes();
      Rewrite rewrite = new Rewrite(piece);
      for (int at = piece.start(), stop = piece.stop();
          (at = table.skip(0, text, at, stop)) < stop; ) {
        int index = table.at(text, at) - 1, next = Utf8.next(text, at);
        rewrite.remove(at, next).append(replacements, index);
        if (surrounds) {
          rewrite.append(text, at, next).append(replacements, index);
        }
        out.spend(1);
        at = next;
      }
      return rewrite.result();
    }
  }

  static final class ClusterMap implements Normalizer {
    /** A rule applies to a whole cluster only if that has fewer bytes than this. */
    private static final int CLUSTER_BYTES = 6;

    private final Pattern clusters;
    private final Vocabulary keys;
    private final Strings replacements;

    ClusterMap(Message message) {
      clusters = new Pattern(message.message(1));
      keys = new Vocabulary(message.message(2), true);
      replacements = new Strings(message.message(3), true);
      check(Message.isWithin(keys.ids, 0, replacements.count() - 1));
    }

    @Override
    public Piece normalize(Piece piece, Encoding out) {
      Rewrite rewrite = new Rewrite(piece);
      int done = piece.start();
      for (Pattern.Search cluster = clusters.search(piece, out); cluster.find(); ) {
        if (cluster.stop - cluster.start < CLUSTER_BYTES) {
          replaceEach(piece.bytes(), done, cluster.start, rewrite);
          done =
              replace(piece.bytes(), cluster.start, cluster.stop, rewrite)
                  ? cluster.stop
                  : cluster.start;
        }
      }
      replaceEach(piece.bytes(), done, piece.stop(), rewrite);
      return rewrite.result();
    }

    private void replaceEach(byte[] text, int from, int to, Rewrite rewrite) {
      for (int at = from; at < to; at = Utf8.next(text, at)) {
        replace(text, at, Utf8.next(text, at), rewrite);
      }
    }

    /** Replaces all of those bytes, by the rule of the shortest key that they start with. */
    private boolean replace(byte[] text, int from, int to, Rewrite rewrite) {
      int node = Vocabulary.ROOT;
      for (int at = from; at < to && (node = keys.child(node, text[at])) != Vocabulary.NONE; at++) {
        if (keys.positionAt(node) != Vocabulary.NONE) {
          rewrite.remove(from, to).append(replacements, keys.ids[keys.positionAt(node)]);
          return true;
        }
      }
      return false;
    }
  }

  record Replace(Pattern pattern, byte[] content) implements Normalizer {
    Replace(Message message) {
      this(new Pattern(message.message(1)), message.text(2));
    }

    @Override
    public Piece normalize(Piece piece, Encoding out) {
      Rewrite rewrite = new Rewrite(piece);
      for (Pattern.Search match = pattern.search(piece, out); match.find(); ) {
        rewrite.remove(match.start, match.stop).append(content);
      }
      return rewrite.result();
    }
  }

  record Strip(CharacterTable spaces, boolean left, boolean right) implements Normalizer {
    Strip(Message message) {
      this(new CharacterTable(message.message(1), 1), message.flag(2), message.flag(3));
    }

    @Override
    public Piece normalize(Piece piece, Encoding out) {
      byte[] text = piece.bytes();
      int start = left ? spaces.skip(1, text, piece.start(), piece.stop()) : piece.start();
      int stop = right ? spaces.skipBack(1, text, piece.stop(), start) : piece.stop();
      return new Piece(text, start, stop, piece.isFirst());
    }
  }

  record Prepend(byte[] prefix, boolean unlessPresent, boolean onlyFirst) implements Normalizer {
    Prepend(Message message) {
      this(message.text(1), message.flag(2), message.flag(3));
    }

    @Override
    public Piece normalize(Piece piece, Encoding out) {
      int start = piece.start(), end = start + Math.min(prefix.length, piece.length());
      boolean isPresent = Arrays.equals(piece.bytes(), start, end, prefix, 0, prefix.length);
      return unlessPresent && isPresent || onlyFirst && !piece.isFirst()
          ? piece
          : new Rewrite(piece).remove(start, start).append(prefix).result();
    }
  }
}
