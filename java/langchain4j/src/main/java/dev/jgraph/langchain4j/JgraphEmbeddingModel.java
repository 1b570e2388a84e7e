package dev.jgraph.langchain4j;

import dev.jgraph.Model;
import dev.jgraph.Tensor;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.request.EmbeddingInput;
import dev.langchain4j.model.embedding.request.EmbeddingInputType;
import dev.langchain4j.model.embedding.request.EmbeddingParameter;
import dev.langchain4j.model.embedding.request.EmbeddingRequest;
import dev.langchain4j.model.embedding.request.EmbeddingRequestParameters;
import dev.langchain4j.model.embedding.response.EmbeddingResponse;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Embeds texts with a model that {@code jgraph compile --task embedding} wrote. Threads may share
 * one.
 *
 * <pre>{@code
 * EmbeddingModel embedder = new JgraphEmbeddingModel(Model.load(Path.of("minilm.jgm")));
 * float[] vector = embedder.embed("How do I bake bread?").content().vector();
 * }</pre>
 *
 * <p>A text is cut off at the model's maximum length. If a request has an input type, and the model
 * has a prompt for queries or for documents, that prompt goes before each text.
 */
public final class JgraphEmbeddingModel implements EmbeddingModel {
  /** The names of the prompts, in the order in which sentence-transformers looks for them. */
  private static final Map<EmbeddingInputType, List<String>> PROMPTS =
      Map.of(
          EmbeddingInputType.QUERY, List.of("prompt.query"),
          EmbeddingInputType.DOCUMENT,
              List.of("prompt.document", "prompt.passage", "prompt.corpus"));

  private final Model model;
  private final long dimension;

  /**
   * Uses the model, which the caller still owns and closes.
   *
   * @throws IllegalArgumentException if the model is for another task
   */
  public JgraphEmbeddingModel(Model model) {
    this.model = model;
    dimension = Tasks.require(model, "embedding", Set.of("text"), "embedding", 2).shape().size(1);
  }

  @Override
  public EmbeddingResponse doEmbed(EmbeddingRequest request) {
    Tensor<?> texts = Tasks.tensorOf(request.inputs().stream().map(EmbeddingInput::text));
    String prompt = promptFor(request.inputType());
    Map<String, Tensor<?>> outputs =
        prompt == null
            ? model.run(Map.of("text", texts))
            : model.run("prompted", Map.of("text", texts, "prompt", Tensor.create(prompt)));
    Tensor<?> result = outputs.get("embedding");
    float[][] vectors = result.copyTo(new float[texts.numElements()][(int) result.shape()[1]]);
    return EmbeddingResponse.builder()
        .embeddings(Arrays.stream(vectors).map(Embedding::from).toList())
        .modelName(modelName())
        .build();
  }

  /** Null stands for the model's default prompt. */
  private String promptFor(EmbeddingInputType type) {
    List<String> names = type == null ? List.of() : PROMPTS.get(type);
    return names.stream()
        .map(model.metadata()::get)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  @Override
  public Set<EmbeddingParameter<?>> supportedParameters() {
    return Set.of(EmbeddingRequestParameters.INPUT_TYPE);
  }

  @Override
  public int dimension() {
    return dimension < 0 ? EmbeddingModel.super.dimension() : (int) dimension;
  }

  /** The repository and commit that the model came from, if it came from the Hugging Face Hub. */
  @Override
  public String modelName() {
    return model.metadata().getOrDefault("source", EmbeddingModel.super.modelName());
  }
}
