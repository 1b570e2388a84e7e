package dev.jgraph.spark;

import dev.jgraph.Model;
import dev.jgraph.RowDependence;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.slf4j.LoggerFactory;

/** Scores the rows of a Dataset with a model, in batches, inside the executors' JVMs. */
public final class SparkModels {
  private static final int DEFAULT_BATCH_SIZE = 256;

  private SparkModels() {}

  /**
   * The data with a column added for each chosen output. A run takes up to 256 rows. The model may
   * be closed afterwards.
   *
   * <p>Rows share a run only if {@link Model.Runner#rowDependence} proves that they do not affect
   * each other. Otherwise each is scored alone. A model is refused if it changes its state, if it
   * draws random numbers, or if made-up rows are seen to affect each other.
   *
   * @param inputs for each of the model's inputs, the column that feeds it
   * @param outputs for each output that is wanted, the name of its new column
   * @throws IllegalArgumentException if the schema does not fit the model, or the model is refused
   */
  public static Dataset<Row> predict(
      Dataset<?> data, Model model, Map<String, String> inputs, Map<String, String> outputs) {
    return predict(data, model, inputs, outputs, null, DEFAULT_BATCH_SIZE);
  }

  /** The same for an entry point, which is the default one if null, and a batch size. */
  public static Dataset<Row> predict(
      Dataset<?> data,
      Model model,
      Map<String, String> inputs,
      Map<String, String> outputs,
      String entryPoint,
      int batchSize) {
    require(batchSize > 0, "The batch size must be positive, but is " + batchSize + ".");
    require(!data.isStreaming(), "The data is a stream. Call predict inside foreachBatch.");
    Model.EntryPoint ports = ports(model, entryPoint);
    List<InputColumn> fed = inputColumns(data.schema().fields(), ports.inputs(), inputs);
    boolean takesOneRow = fed.stream().anyMatch(InputColumn::takesOneRow);
    List<String> names = new ArrayList<>(Arrays.asList(data.columns()));
    List<OutputColumn> fetched = new ArrayList<>();
    require(!outputs.isEmpty(), "Name at least one of the outputs " + ports.outputs().keySet());
    for (Map.Entry<String, String> output : outputs.entrySet()) {
      String port = named(ports.outputs(), output.getKey(), "output"), column = output.getValue();
      require(
          names.stream().noneMatch(column::equalsIgnoreCase),
          "There is already a column '" + column + "'. Choose another name for '" + port + "'.");
      names.add(column);
      fetched.add(OutputColumn.of(port, ports.outputs().get(port), column, takesOneRow));
    }
    SharedModel shared = SharedModel.broadcast(data.sparkSession(), model, entryPoint);
    Scoring scoring = new Scoring(shared, fed, fetched, takesOneRow ? 1 : batchSize);
    try {
      scoring = withSafeBatches(scoring, model);
    } catch (RuntimeException refusal) {
      shared.content().destroy();
      throw refusal;
    }
    return Planning.withPredictions(data, scoring);
  }

  private static Scoring withSafeBatches(Scoring scoring, Model model) {
    RowDependence dependence = scoring.runner(model, Trial.example(scoring)).rowDependence();
    require(
        dependence != RowDependence.STATE,
        "The model changes its state or draws random numbers when it runs, so a row has no fixed"
            + " score. Export it for inference, without assignments, table inserts or random"
            + " draws.");
    if (dependence == RowDependence.NONE) {
      return scoring;
    }
    Trial.run(scoring, model);
    if (scoring.batchSize() > 1) {
      LoggerFactory.getLogger(SparkModels.class)
          .warn("Scoring each row alone, because the rows of a batch might affect each other.");
    }
    return new Scoring(scoring.model(), scoring.inputs(), scoring.outputs(), 1);
  }

  private static Model.EntryPoint ports(Model model, String entryPoint) {
    if (entryPoint == null) {
      return new Model.EntryPoint(model.inputs(), model.outputs());
    }
    return model.entryPoints().get(named(model.entryPoints(), entryPoint, "entry point"));
  }

  private static List<InputColumn> inputColumns(
      StructField[] fields, Map<String, Model.TensorSpec> ports, Map<String, String> inputs) {
    List<String> names = Arrays.stream(fields).map(StructField::name).toList();
    List<InputColumn> columns = new ArrayList<>();
    TreeSet<String> unfed = new TreeSet<>(ports.keySet());
    for (Map.Entry<String, String> input : inputs.entrySet()) {
      String port = named(ports, input.getKey(), "input"), column = input.getValue();
      int position = names.indexOf(column);
      require(unfed.remove(port), "The input '" + port + "' is given twice.");
      String hint = column.contains(".") ? " Give a struct's field a column of its own." : "";
      require(
          position >= 0,
          "There is no column '" + column + "'. The data has: " + names + "." + hint);
      require(
          position == names.lastIndexOf(column),
          "Several columns are named '" + column + "'. Rename all but one.");
      columns.add(InputColumn.of(port, ports.get(port), fields[position], position));
    }
    require(unfed.isEmpty(), "The model needs a column for each of " + unfed + ".");
    require(!columns.isEmpty(), "The model has no inputs, so there is nothing to score.");
    return columns;
  }

  /** "x" and "x:0" name the same tensor, unless the model has both. */
  private static String named(Map<String, ?> known, String name, String what) {
    for (String candidate : List.of(name, name + ":0", name.replaceFirst(":0$", ""))) {
      if (known.containsKey(candidate)) {
        return candidate;
      }
    }
    String hint = what.endsWith("put") ? " The keys are the model's names, not columns." : "";
    throw new IllegalArgumentException(
        "The model has no " + what + " '" + name + "'. It has: " + known.keySet() + "." + hint);
  }

  private static void require(boolean condition, String fault) {
    if (!condition) {
      throw new IllegalArgumentException(fault);
    }
  }
}
