import dev.jgraph.Model;
import dev.jgraph.langchain4j.JgraphEmbeddingModel;
import dev.jgraph.langchain4j.JgraphScoringModel;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.request.EmbeddingInputType;
import dev.langchain4j.model.embedding.request.EmbeddingRequest;
import dev.langchain4j.model.scoring.ScoringModel;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Prints a name and a result on each line, for the texts that it is given. */
public class Probe {
  public static void main(String[] texts) {
    Model forEmbedding = Model.load(Path.of("embedding.jgm"));
    Model forScoring = Model.load(Path.of("rerank.jgm"));
    EmbeddingModel embedder = new JgraphEmbeddingModel(forEmbedding);
    ScoringModel scorer = new JgraphScoringModel(forScoring);
    List<TextSegment> segments = Stream.of(texts).map(TextSegment::from).toList();

    print("dimension", embedder.dimension());
    print("one", embedder.embed(texts[0]).content().vectorAsList());
    print("all", vectors(embedder.embedAll(segments).content()));
    print("none", vectors(embedder.embedAll(List.of()).content()));
    for (EmbeddingInputType type : EmbeddingInputType.values()) {
      EmbeddingRequest request = EmbeddingRequest.builder().inputs(texts).inputType(type).build();
      print(type.name(), vectors(embedder.embed(request).embeddings()));
    }
    print("score", scorer.score(texts[0], "find a").content());
    print("scores", scorer.scoreAll(segments, "find a").content());
    print("no_scores", scorer.scoreAll(List.of(), "find a").content());
    printRefusal("not_embedding", () -> new JgraphEmbeddingModel(forScoring));
    printRefusal("not_rerank", () -> new JgraphScoringModel(forEmbedding));
    printRefusal(
        "dimensions",
        () -> embedder.embed(EmbeddingRequest.builder().input("a").dimensions(2).build()));
  }

  private static List<List<Float>> vectors(List<Embedding> embeddings) {
    return embeddings.stream().map(Embedding::vectorAsList).toList();
  }

  private static void print(String name, Object result) {
    System.out.println(name + " " + result);
  }

  private static void printRefusal(String name, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException refusal) {
      print(name, refusal);
    }
  }
}
