package dev.jgraph.spark;

import static dev.jgraph.spark.Ports.require;

import dev.jgraph.Model;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * A model among a session's functions. Spark's analyzer asks it for the expression of each call.
 */
final class FunctionBuilder {
  private final String name;
  private final Ports ports;
  private final List<String> inputs;
  private final List<OutputColumn> outputs;
  private final int batchSize;
  private final SharedModel model;

  /** Whether rows are independent may depend on the ranks that the arguments' types give. */
  private final Map<List<DataType>, Integer> safeBatchSizes = new ConcurrentHashMap<>();

  private FunctionBuilder(SparkSession spark, String name, Request request, Model loaded) {
    require(
        name.matches("[A-Za-z_]\\w*"),
        "'" + name + "' cannot name a function. Use letters, digits and underscores.");
    this.name = name;
    ports = Ports.of(loaded, request.entryPoint());
    Collection<String> known =
        ports.required().isEmpty() ? ports.inputs().keySet() : ports.required();
    require(
        request.inputs() != null || known.size() < 2,
        "The model has the inputs " + known + ". List them in the order of the arguments.");
    inputs = List.copyOf(Objects.requireNonNullElse(request.inputs(), known));
    ports.requireAllInputs(inputs);
    Map<String, String> fields = new LinkedHashMap<>();
    for (String output : Objects.requireNonNullElse(request.outputs(), ports.outputs().keySet())) {
      require(fields.put(output, output) == null, "The output '" + output + "' is given twice.");
    }
    outputs = ports.outputColumns(fields);
    batchSize = ports.batchSize(request.batchSize());
    model = SharedModel.broadcast(spark, loaded, request.entryPoint());
  }

  /** Registers the model at the request's path. */
  static void register(SparkSession spark, String name, Request request) {
    try (Model model = HadoopFiles.load(spark, request.path(), request.options())) {
      register(spark, name, request, model);
    }
  }

  static void register(SparkSession spark, String name, Request request, Model model) {
    FunctionBuilder builder = new FunctionBuilder(spark, name, request, model);
    Planning.install(spark.experimental());
    spark
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(
            name, arguments -> builder.call(Lists.toJava(arguments)), "java_udf");
  }

  private Expression call(List<Expression> arguments) {
    require(
        arguments.size() == inputs.size(),
        "The function %s takes an argument for each of %s, but is given %d."
            .formatted(name, inputs, arguments.size()));
    List<InputColumn> fed = new ArrayList<>();
    for (int k = 0; k < inputs.size(); k++) {
      Expression argument = arguments.get(k);
      String column = argument instanceof Attribute named ? named.name() : argument.sql();
      fed.add(
          ports.input(
              inputs.get(k), DataTypes.createStructField(column, argument.dataType(), true), k));
    }
    Scoring scoring = new Scoring(model, fed, outputs, batchSize);
    List<DataType> types = arguments.stream().map(Expression::dataType).toList();
    int rows =
        safeBatchSizes.computeIfAbsent(types, any -> Trial.safeBatchSize(scoring, model.shared()));
    return new ApplyFunctionExpression(
        new ModelCall(name, scoring.withBatchSize(rows), types), Lists.toScala(arguments));
  }
}
