package dev.jgraph.spark;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.jgraph.Model;
import java.util.List;
import java.util.Map;

/**
 * Which model to load on the driver, and which part of it to use. Python and Spark Connect's
 * clients send it as JSON. The path is null if the model comes in another way.
 */
record Request(
    String path,
    List<String> executors,
    Map<String, String> executorOptions,
    boolean fallback,
    List<String> inputs,
    List<String> outputs,
    String entryPoint,
    int batchSize) {

  static Request of(
      String path,
      Model.Options options,
      List<String> inputs,
      List<String> outputs,
      String entryPoint,
      int batchSize) {
    return new Request(
        path,
        List.copyOf(options.executors()),
        options.executorOptions(),
        options.hasFallback(),
        inputs,
        outputs,
        entryPoint,
        batchSize);
  }

  static Request fromJson(String text) {
    try {
      return new ObjectMapper().readValue(text, Request.class);
    } catch (JsonProcessingException misfit) {
      throw new IllegalArgumentException(
          "jgraph's jars in Spark cannot read the request. Use those of this version of jgraph.",
          misfit);
    }
  }

  String toJson() {
    return new ObjectMapper().valueToTree(this).toString();
  }

  Model.Options options() {
    Model.Options options = Model.Options.defaults();
    for (String executor : executors) {
      options = options.withExecutor(executor);
    }
    for (Map.Entry<String, String> option : executorOptions.entrySet()) {
      options = options.withExecutorOption(option.getKey(), option.getValue());
    }
    return fallback ? options.withFallback() : options;
  }
}
