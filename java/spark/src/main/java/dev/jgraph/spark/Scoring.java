package dev.jgraph.spark;

import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;

/** A model, with the columns that feed it and those that it adds. */
record Scoring(
    SharedModel model, List<InputColumn> inputs, List<OutputColumn> outputs, int batchSize)
    implements Serializable {

  Scoring withBatchSize(int rows) {
    return new Scoring(model, inputs, outputs, rows);
  }

  /** The shape of each input k, in the column {@code ordinals[k]}. Null if one is or holds null. */
  long[][] shapes(InternalRow row, int[] ordinals) {
    long[][] shapes = new long[ordinals.length][];
    for (int k = 0; k < shapes.length; k++) {
      if ((shapes[k] = inputs.get(k).shapeIn(row, ordinals[k])) == null) {
        return null;
      }
    }
    return shapes;
  }

  /** Runs rows that all have these shapes. For each output, it gives each row's value. */
  List<Object[]> score(Model loaded, List<InternalRow> rows, int[] ordinals, long[][] shapes) {
    List<Tensor<?>> tensors = new ArrayList<>();
    for (int k = 0; k < shapes.length; k++) {
      tensors.add(inputs.get(k).tensor(rows, ordinals[k], shapes[k]));
    }
    List<Tensor<?>> results = withRows(runner(loaded, tensors).run(), rows.size());
    List<Object[]> values = new ArrayList<>();
    for (int k = 0; k < results.size(); k++) {
      values.add(outputs.get(k).values(results.get(k)));
    }
    return values;
  }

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
