package dev.jgraph.spark;

import dev.jgraph.Model;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Internal: one call of jgraph.spark.predict. It is an object, because py4j cannot name a class of
 * a jar that was added to a running session.
 */
public final class PythonCall {
  private final Map<String, String> inputs = new LinkedHashMap<>();
  private final Map<String, String> outputs = new LinkedHashMap<>();
  private Model.Options options = Model.Options.defaults();

  public PythonCall() {}

  public void input(String port, String column) {
    inputs.put(port, column);
  }

  public void output(String port, String column) {
    outputs.put(port, column);
  }

  public void executor(String name) {
    options = options.withExecutor(name);
  }

  public void executorOption(String key, String value) {
    options = options.withExecutorOption(key, value);
  }

  public void fallback() {
    options = options.withFallback();
  }

  public Dataset<Row> predict(Dataset<?> data, String file, String entryPoint, int batchSize) {
    try (Model model = Model.load(Path.of(file), options)) {
      return SparkModels.predict(data, model, inputs, outputs, entryPoint, batchSize);
    }
  }
}
