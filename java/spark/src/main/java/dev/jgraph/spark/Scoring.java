package dev.jgraph.spark;

import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.io.Serializable;
import java.util.List;

/** What one call of predict asks for. */
record Scoring(
    SharedModel model, List<InputColumn> inputs, List<OutputColumn> outputs, int batchSize)
    implements Serializable {

  /** A run that is ready to start, given a tensor for each input. */
  Model.Runner runner(Model loaded, List<Tensor<?>> tensors) {
    Model.Runner runner =
        model.entryPoint() == null ? loaded.runner() : loaded.runner(model.entryPoint());
    for (int k = 0; k < inputs.size(); k++) {
      runner.feed(inputs.get(k).port(), tensors.get(k));
    }
    outputs.forEach(output -> runner.fetch(output.port()));
    return runner;
  }

  /** Checks that each of a run's results has one entry for each of so many rows. */
  List<Tensor<?>> withRows(List<Tensor<?>> results, int rows) {
    for (int k = 0; k < results.size(); k++) {
      outputs.get(k).requireRows(results.get(k), rows);
    }
    return results;
  }

  /** Spark shows this in a query's plan. */
  @Override
  public String toString() {
    return "jgraph.predict" + outputs.stream().map(OutputColumn::column).toList();
  }
}
