package dev.jgraph.spark;

import static dev.jgraph.spark.Ports.require;

import dev.jgraph.Model;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Scores rows with a model, in batches, inside the executors' JVMs.
 *
 * <pre>{@code
 * ModelFunction score = SparkModels.register(spark, "score", "hdfs:///models/risk.jgm");
 * customers.select(score.apply(col("features")));
 * spark.sql("SELECT score(features) FROM customers");
 * }</pre>
 *
 * <p>Rows share a run only if {@link Model.Runner#rowDependence} proves that they do not affect
 * each other. Otherwise each is scored alone. A model is refused if it changes its state, if it
 * draws random numbers, or if made-up rows are seen to affect each other.
 */
public final class SparkModels {
  private static final int DEFAULT_BATCH_SIZE = 256;

  private SparkModels() {}

  /**
   * Reads a model from any path that Spark can read. It needs a classic session.
   *
   * @param spark the session, whose settings for Hadoop's file systems apply
   * @param path a {@code .jgm} file, such as {@code s3a://bucket/model.jgm}
   * @param options how to load it
   * @return the model
   * @throws java.io.UncheckedIOException if there is no such file
   * @throws IllegalArgumentException if the path does not name a compiled model that can be read
   */
  public static Model load(SparkSession spark, String path, Model.Options options) {
    return HadoopFiles.load(spark, path, options);
  }

  /**
   * Makes a model of one input a function of a session, for queries of every kind.
   *
   * @param spark a classic session, or one of Spark Connect whose server has jgraph's jars
   * @param name the function's name in SQL. It replaces any function of that name.
   * @param path a {@code .jgm} file that the driver can read. It is read once, now.
   * @return the function, which gives the model's one output, or a struct of all its outputs
   * @throws IllegalArgumentException if the model does not fit rows
   */
  public static ModelFunction register(SparkSession spark, String name, String path) {
    return register(spark, name, path, null, null, null, DEFAULT_BATCH_SIZE);
  }

  /**
   * Makes a part of a model a function of a session.
   *
   * @param spark a classic session, or one of Spark Connect whose server has jgraph's jars
   * @param name the function's name in SQL. It replaces any function of that name.
   * @param path a {@code .jgm} file that the driver can read. It is read once, now.
   * @param inputs the model's inputs in the order of the arguments, or null if it has only one
   * @param outputs the outputs that are wanted, or null for all. Several make a struct.
   * @param entryPoint the entry point, or null for the default one
   * @param batchSize the most rows in one run
   * @return the function
   * @throws IllegalArgumentException if the model lacks those names, or does not fit rows
   */
  public static ModelFunction register(
      SparkSession spark,
      String name,
      String path,
      List<String> inputs,
      List<String> outputs,
      String entryPoint,
      int batchSize) {
    Request request =
        Request.of(path, Model.Options.defaults(), inputs, outputs, entryPoint, batchSize);
    if (ConnectClient.serves(spark)) {
      ConnectClient.register(spark, name, request, null);
    } else {
      FunctionBuilder.register(spark, name, request);
    }
    return new ModelFunction(name);
  }

  /**
   * Makes a loaded model of one input a function of a session.
   *
   * @param spark a classic session, or one of Spark Connect whose server has jgraph's jars
   * @param name the function's name in SQL. It replaces any function of that name.
   * @param model the model, which may be closed afterwards
   * @return the function, which gives the model's one output, or a struct of all its outputs
   * @throws IllegalArgumentException if the model does not fit rows
   */
  public static ModelFunction register(SparkSession spark, String name, Model model) {
    return register(spark, name, model, null, null, null, DEFAULT_BATCH_SIZE);
  }

  /**
   * Makes a part of a loaded model a function of a session.
   *
   * @param spark a classic session, or one of Spark Connect whose server has jgraph's jars
   * @param name the function's name in SQL. It replaces any function of that name.
   * @param model the model, which may be closed afterwards
   * @param inputs the model's inputs in the order of the arguments, or null if it has only one
   * @param outputs the outputs that are wanted, or null for all. Several make a struct.
   * @param entryPoint the entry point, or null for the default one
   * @param batchSize the most rows in one run
   * @return the function
   * @throws IllegalArgumentException if the model lacks those names, or does not fit rows
   */
  public static ModelFunction register(
      SparkSession spark,
      String name,
      Model model,
      List<String> inputs,
      List<String> outputs,
      String entryPoint,
      int batchSize) {
    Request request = Request.of(null, model.options(), inputs, outputs, entryPoint, batchSize);
    if (ConnectClient.serves(spark)) {
      ConnectClient.register(spark, name, request, model);
    } else {
      FunctionBuilder.register(spark, name, request, model);
    }
    return new ModelFunction(name);
  }

  /**
   * Adds a column for each chosen output. A run takes up to 256 rows.
   *
   * @param data a Dataset or a stream of a classic session
   * @param model the model, which may be closed afterwards
   * @param inputs for each of the model's inputs, the column that feeds it
   * @param outputs for each output that is wanted, the name of its new column
   * @return the data with the new columns
   * @throws IllegalArgumentException if the schema does not fit the model, or the model is refused
   */
  public static Dataset<Row> predict(
      Dataset<?> data, Model model, Map<String, String> inputs, Map<String, String> outputs) {
    return predict(data, model, inputs, outputs, null, DEFAULT_BATCH_SIZE);
  }

  /**
   * Adds a column for each chosen output of an entry point.
   *
   * @param data a Dataset or a stream of a classic session
   * @param model the model, which may be closed afterwards
   * @param inputs for each of the model's inputs, the column that feeds it
   * @param outputs for each output that is wanted, the name of its new column
   * @param entryPoint the entry point, or null for the default one
   * @param batchSize the most rows in one run
   * @return the data with the new columns
   * @throws IllegalArgumentException if the schema does not fit the model, or the model is refused
   */
  public static Dataset<Row> predict(
      Dataset<?> data,
      Model model,
      Map<String, String> inputs,
      Map<String, String> outputs,
      String entryPoint,
      int batchSize) {
    ConnectClient.refuse(data.sparkSession(), "predict");
    Ports ports = Ports.of(model, entryPoint);
    int rows = ports.batchSize(batchSize);
    ports.requireAllInputs(inputs.keySet());
    List<InputColumn> fed = new ArrayList<>();
    inputs.forEach(
        (name, column) -> {
          int position = position(data, column);
          fed.add(ports.input(name, data.schema().fields()[position], position));
        });
    List<OutputColumn> fetched = ports.outputColumns(outputs);
    requireNewNames(data, fetched);
    SharedModel shared = SharedModel.broadcast(data.sparkSession(), model, entryPoint);
    Scoring scoring = new Scoring(shared, fed, fetched, rows);
    try {
      scoring = scoring.withBatchSize(Trial.safeBatchSize(scoring, model));
    } catch (RuntimeException refusal) {
      shared.content().destroy();
      throw refusal;
    }
    return Planning.withPredictions(data, scoring);
  }

  private static int position(Dataset<?> data, String column) {
    List<String> names = Arrays.asList(data.columns());
    int position = names.indexOf(column);
    String hint = column.contains(".") ? " Give a struct's field a column of its own." : "";
    require(
        position >= 0, "There is no column '" + column + "'. The data has: " + names + "." + hint);
    require(
        position == names.lastIndexOf(column),
        "Several columns are named '" + column + "'. Rename all but one.");
    return position;
  }

  private static void requireNewNames(Dataset<?> data, List<OutputColumn> outputs) {
    List<String> names = new ArrayList<>(Arrays.asList(data.columns()));
    for (OutputColumn output : outputs) {
      require(
          names.stream().noneMatch(output.column()::equalsIgnoreCase),
          "There is already a column '%s'. Choose another name for '%s'."
              .formatted(output.column(), output.port()));
      names.add(output.column());
    }
  }
}
