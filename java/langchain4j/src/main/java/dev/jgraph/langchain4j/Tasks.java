package dev.jgraph.langchain4j;

import dev.jgraph.DataType;
import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.util.Set;
import java.util.stream.Stream;

/** What the models that {@code jgraph compile --task} writes have in common. */
final class Tasks {
  private Tasks() {}

  /** Checks that the model takes these texts, and gives floats of that rank. */
  static Model.TensorSpec require(
      Model model, String task, Set<String> inputs, String output, int rank) {
    Model.TensorSpec result = model.outputs().get(output);
    boolean fits =
        model.inputs().keySet().equals(inputs)
            && model.inputs().values().stream().allMatch(x -> x.dataType() == DataType.STRING)
            && result != null
            && result.dataType() == DataType.FLOAT
            && result.shape().numDimensions() == rank;
    if (!fits) {
      throw new IllegalArgumentException(
          "The model is not for the task %s: it takes %s and gives %s. Compile one with --task %s."
              .formatted(task, model.inputs().keySet(), model.outputs().keySet(), task));
    }
    return result;
  }

  static Tensor<?> tensorOf(Stream<String> texts) {
    return Tensor.create(texts.toArray(String[]::new));
  }
}
