package dev.jgraph.spark;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;

/** Calls a model that {@link SparkModels#register} has made a function of a session. */
public final class ModelFunction {
  private final String name;

  ModelFunction(String name) {
    this.name = name;
  }

  /**
   * Calls the function that has this one's name, as SQL would. Scala can write {@code score(x)}.
   *
   * @param arguments a column for each of the model's inputs
   * @return the model's output, or a struct of its outputs
   */
  public Column apply(Column... arguments) {
    return functions.call_function(name, arguments);
  }
}
