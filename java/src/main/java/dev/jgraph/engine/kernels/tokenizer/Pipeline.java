package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.WireReader;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Takes a text through the steps and the model of a compiled tokenizer. */
final class Pipeline {
  private static final int MOST_STEPS = 64;

  /** The fields of the message Pipeline. */
  private static final int STEPS = 1, WORD_PIECE = 2, BYTE_PAIRS = 3, UNIGRAM = 4;

  /** The fields of the message Step. */
  private static final int CHARACTER_MAP = 1,
      CLUSTER_MAP = 2,
      REORDER = 3,
      COMPOSE = 4,
      REPLACE = 5,
      STRIP = 6,
      PREPEND = 7,
      SPLIT = 8,
      ADDED_TOKENS = 9;

  private final Encoder first;

  Pipeline(NdArray compiled) {
    try {
      check(compiled.dtype == DType.UINT8 && compiled.rank() == 1);
      first = encoder(new Message(ByteBuffer.wrap(compiled.bytes(), 0, compiled.size)));
    } catch (WireReader.Malformed malformed) {
      throw invalid("The compiled tokenizer is not valid. Build or compile the model again.");
    }
  }

  /** The ids of valid UTF-8. Words are no longer encoded once there are {@code wanted} ids. */
  Encoding encode(byte[] text, int wanted) {
    Encoding out = new Encoding(wanted);
    first.encodePart(new Piece(text, 0, text.length, true), 0, text.length, out);
    return out;
  }

  private static Encoder encoder(Message pipeline) {
    List<Message> steps = pipeline.messages(STEPS);
    check(steps.size() <= MOST_STEPS);
    Encoder rest = model(pipeline);
    Deque<Normalizer> normalizers = new ArrayDeque<>();
    for (int k = steps.size() - 1; k >= 0; k--) {
      int kind = steps.get(k).oneOf(CHARACTER_MAP, ADDED_TOKENS);
      Message step = steps.get(k).message(kind);
      if (kind == SPLIT || kind == ADDED_TOKENS) {
        rest = Normalizing.of(normalizers, rest);
        rest = kind == SPLIT ? new Split(step, rest) : new AddedTokens(step, rest);
        normalizers.clear();
      } else {
        normalizers.addFirst(normalizer(kind, step));
      }
    }
    return Normalizing.of(normalizers, rest);
  }

  private static Encoder model(Message pipeline) {
    int kind = pipeline.oneOf(WORD_PIECE, UNIGRAM);
    return switch (kind) {
      case WORD_PIECE -> new WordPiece(pipeline.message(kind));
      case BYTE_PAIRS -> new BytePairs(pipeline.message(kind));
      case UNIGRAM -> new Unigram(pipeline.message(kind));
      default -> throw new WireReader.Malformed();
    };
  }

  private static Normalizer normalizer(int kind, Message step) {
    return switch (kind) {
      case CHARACTER_MAP -> new Normalizers.CharacterMap(step);
      case CLUSTER_MAP -> new Normalizers.ClusterMap(step);
      case REORDER -> new NormalForms.Reorder(step);
      case COMPOSE -> new NormalForms.Compose(step);
      case REPLACE -> new Normalizers.Replace(step);
      case STRIP -> new Normalizers.Strip(step);
      case PREPEND -> new Normalizers.Prepend(step);
      default -> throw new WireReader.Malformed();
    };
  }

  /** Normalizers in a row. They run in a loop, so that a long text's earlier forms can be freed. */
  private record Normalizing(Normalizer[] normalizers, Encoder rest) implements Encoder {
    static Encoder of(Deque<Normalizer> normalizers, Encoder rest) {
      return normalizers.isEmpty()
          ? rest
          : new Normalizing(normalizers.toArray(new Normalizer[0]), rest);
    }

    @Override
    public void encode(Piece piece, Encoding out) {
      for (int k = 0; k < normalizers.length && piece.length() > 0; k++) {
        out.spend(piece.length());
        piece = normalizers[k].normalize(piece, out);
      }
      rest.encodePart(piece, piece.start(), piece.stop(), out);
    }
  }
}
