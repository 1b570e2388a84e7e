package dev.jgraph.spark;

import dev.jgraph.Model;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/** What runs in a client of Spark Connect, which has only the classes of Spark's API. */
final class ConnectClient {
  private static final String SOURCE = "dev.jgraph.spark.ConnectCall";

  /** A row must fit in one message. */
  private static final int PIECE_BYTES = 1 << 20;

  private ConnectClient() {}

  static boolean serves(SparkSession spark) {
    return spark.getClass().getName().startsWith("org.apache.spark.sql.connect.");
  }

  static void refuse(SparkSession spark, String method) {
    if (serves(spark)) {
      throw new UnsupportedOperationException(
          method + " needs a classic session. Over Spark Connect, use SparkModels.register.");
    }
  }

  /** The model is null if the request has a path. */
  static void register(SparkSession spark, String name, Request request, Model model) {
    try {
      spark
          .createDataset(model == null ? List.<byte[]>of() : pieces(model), Encoders.BINARY())
          .write()
          .format(SOURCE)
          .option("name", name)
          .option("request", request.toJson())
          .save();
    } catch (Exception failure) {
      if (failure instanceof SparkThrowable
          && failure.toString().contains("DATA_SOURCE_NOT_FOUND")) {
        throw new IllegalStateException(
            "The server lacks jgraph's jars. Pass jgraph and jgraph-spark to spark.addArtifact.",
            failure);
      }
      throw failure;
    }
  }

  private static List<byte[]> pieces(Model model) {
    Ports.require(
        model.options().functions().isEmpty(),
        "A function in a model's options cannot be sent over Spark Connect. Make it a NamedFunction"
            + " in a jar of the server.");
    ByteArrayOutputStream stream = new ByteArrayOutputStream();
    model.save(stream);
    byte[] content = stream.toByteArray();
    List<byte[]> pieces = new ArrayList<>();
    for (int start = 0, end; start < content.length; start = end) {
      end = start + Math.min(PIECE_BYTES, content.length - start);
      pieces.add(Arrays.copyOfRange(content, start, end));
    }
    return pieces;
  }
}
