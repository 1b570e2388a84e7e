package dev.jgraph.spark;

import dev.jgraph.Model;
import java.io.ByteArrayOutputStream;
import java.io.Serializable;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;

/**
 * A model that each executor loads once. Its bytes are what is broadcast, because Kryo would pass
 * over a Model's own serialization.
 */
record SharedModel(Broadcast<byte[]> content, Model.Options options, String entryPoint)
    implements Serializable {
  /** An executor has one array for a broadcast, so a model goes when Spark drops that. */
  private static final Map<byte[], Model> LOADED = new WeakHashMap<>();

  /** A run uses as many threads as Spark has given its task. */
  static SharedModel broadcast(SparkSession spark, Model model, String entryPoint) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    int threads = Math.max((int) context.getConf().getDouble("spark.task.cpus", 1), 1);
    return new SharedModel(
        context.broadcast(bytesOf(model)), model.options().withThreads(threads), entryPoint);
  }

  private static byte[] bytesOf(Model model) {
    try {
      ByteArrayOutputStream content = new ByteArrayOutputStream();
      model.save(content);
      return content.toByteArray();
    } catch (OutOfMemoryError exhausted) {
      throw new IllegalStateException(
          "The model is too large to broadcast. The limit is 2 GiB; below that, raise"
              + " spark.driver.memory.");
    }
  }

  /** This JVM's copy of the model, which its tasks share. */
  Model shared() {
    byte[] bytes = content.value();
    synchronized (LOADED) {
      return LOADED.computeIfAbsent(bytes, any -> load());
    }
  }

  private Model load() {
    LoggerFactory.getLogger(SparkModels.class)
        .info("Loading the model of broadcast {}, with {}", content.id(), Model.kernels());
    return Model.load(content.value(), options);
  }
}
