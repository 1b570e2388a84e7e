package dev.jgraph.langchain4j;

import dev.jgraph.Model;
import dev.jgraph.Tensor;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.scoring.ScoringModel;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Scores how well texts answer a query, with a model that {@code jgraph compile --task rerank}
 * wrote. Threads may share one.
 *
 * <pre>{@code
 * ScoringModel reranker = new JgraphScoringModel(Model.load(Path.of("reranker.jgm")));
 * double score = reranker.score("Knead the dough well.", "How do I bake bread?").content();
 * }</pre>
 *
 * <p>A higher score is better. Its range depends on the model, and need not be from 0 to 1.
 */
public final class JgraphScoringModel implements ScoringModel {
  private final Model model;

  /**
   * Uses the model, which the caller still owns and closes.
   *
   * @throws IllegalArgumentException if the model is for another task
   */
  public JgraphScoringModel(Model model) {
    Tasks.require(model, "rerank", Set.of("query", "text"), "score", 1);
    this.model = model;
  }

  @Override
  public Response<List<Double>> scoreAll(List<TextSegment> segments, String query) {
    Tensor<?> queries = Tasks.tensorOf(segments.stream().map(segment -> query));
    Tensor<?> texts = Tasks.tensorOf(segments.stream().map(TextSegment::text));
    float[] scores = model.run(Map.of("query", queries, "text", texts)).get("score").toFloatArray();
    return Response.from(
        IntStream.range(0, scores.length).mapToObj(k -> (double) scores[k]).toList());
  }
}
