import dev.jgraph.Model;
import dev.jgraph.langchain4j.JgraphEmbeddingModel;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.onnx.allminilml6v2.AllMiniLmL6V2EmbeddingModel;
import dev.langchain4j.store.embedding.CosineSimilarity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The Java half of benchmarks/text_embedding.py.
 *
 * <pre>
 * TextEmbedding first MODEL CONTENDER      prints a line once it has embedded the query
 * TextEmbedding turns MODEL PASSAGES       prints "WORKLOAD CONTENDER SECONDS" for each call
 * </pre>
 */
public class TextEmbedding {
  private static final String QUERY = "How long should I let bread dough rise before baking it?";
  private static final int WARM_TURNS = 2, TURNS = 6;
  private static final long TURN_NANOS = 1_500_000_000;

  /** Idle workers spin for a while, which must not count against the next contender. */
  private static final long PAUSE_MILLIS = 200;

  public static void main(String[] arguments) throws IOException, InterruptedException {
    // The peer's tokenizer would otherwise try to report its use over the network.
    System.setProperty("ai.djl.offline", "true");
    System.setProperty("OPT_OUT_TRACKING", "true");
    Path file = Path.of(arguments[1]);
    if (arguments[0].equals("first")) {
      EmbeddingModel model = arguments[2].equals("jgraph") ? ours(file) : theirs();
      System.out.println(model.embed(QUERY).content().dimension());
    } else {
      takeTurns(ours(file), theirs(), Files.readAllLines(Path.of(arguments[2])));
    }
    System.exit(0);
  }

  private static EmbeddingModel ours(Path file) {
    return new JgraphEmbeddingModel(Model.load(file));
  }

  private static EmbeddingModel theirs() {
    return new AllMiniLmL6V2EmbeddingModel();
  }

  private static void takeTurns(EmbeddingModel ours, EmbeddingModel theirs, List<String> passages)
      throws InterruptedException {
    var contenders = new TreeMap<>(Map.of("jgraph", ours, "peer", theirs));
    var workloads =
        Map.of(
            "query", List.of(TextSegment.from(QUERY)),
            "passages", passages.stream().map(TextSegment::from).toList());
    for (var workload : new TreeMap<>(workloads).entrySet()) {
      List<TextSegment> texts = workload.getValue();
      List<Embedding> a = ours.embedAll(texts).content(), b = theirs.embedAll(texts).content();
      for (int k = 0; k < texts.size(); k++) {
        report(workload.getKey(), "cosine", CosineSimilarity.between(a.get(k), b.get(k)));
      }
      for (int turn = -WARM_TURNS; turn < TURNS; turn++) {
        for (var contender : contenders.entrySet()) {
          Thread.sleep(PAUSE_MILLIS);
          long end = System.nanoTime() + TURN_NANOS;
          for (long start; (start = System.nanoTime()) < end; ) {
            contender.getValue().embedAll(texts);
            double seconds = (System.nanoTime() - start) / 1e9;
            if (turn >= 0) {
              report(workload.getKey(), contender.getKey(), seconds);
            }
          }
        }
      }
    }
  }

  private static void report(String workload, String name, double value) {
    System.out.println(workload + " " + name + " " + value);
  }
}
