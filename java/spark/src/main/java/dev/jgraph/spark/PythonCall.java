package dev.jgraph.spark;

import dev.jgraph.Model;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Internal: what jgraph.spark calls in a classic session. It is an object, because py4j cannot name
 * a class of a jar that was added to a running session.
 */
public final class PythonCall {
  public PythonCall() {}

  public void register(SparkSession spark, String name, String json) {
    FunctionBuilder.register(spark, name, Request.fromJson(json));
  }

  /** The columns are those for the request's inputs and outputs, in its order. */
  public Dataset<Row> predict(Dataset<?> data, String json, List<String> fed, List<String> added) {
    Request request = Request.fromJson(json);
    try (Model model = HadoopFiles.load(data.sparkSession(), request.path(), request.options())) {
      return SparkModels.predict(
          data,
          model,
          paired(request.inputs(), fed),
          paired(request.outputs(), added),
          request.entryPoint(),
          request.batchSize());
    }
  }

  private static Map<String, String> paired(List<String> ports, List<String> columns) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (int k = 0; k < ports.size(); k++) {
      pairs.put(ports.get(k), columns.get(k));
    }
    return pairs;
  }
}
