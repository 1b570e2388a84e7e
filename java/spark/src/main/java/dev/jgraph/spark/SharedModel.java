package dev.jgraph.spark;

import dev.jgraph.Model;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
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
  private static final Map<byte[], Loaded> LOADED = new WeakHashMap<>();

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
  Loaded shared() {
    byte[] bytes = content.value();
    synchronized (LOADED) {
      return LOADED.computeIfAbsent(bytes, any -> load());
    }
  }

  /** A new copy of the model. */
  Loaded load() {
    LoggerFactory.getLogger(SparkModels.class)
        .info("Loading the model of broadcast {}, with {}", content.id(), Model.kernels());
    Model model = Model.load(content.value(), options);
    return new Loaded(model, checksum(model));
  }

  /** A model, with the checksum that it had before any run. */
  record Loaded(Model model, long checksum) {
    /** Saving a model stores its present state, so a change of state changes the checksum. */
    void requireUnchanged() {
      if (SharedModel.checksum(model) != checksum) {
        throw new IllegalArgumentException(
            "The model changes its state when it runs, so a row's score would depend on the rows"
                + " that were scored before it. Export it for inference, without assignments,"
                + " table inserts or random draws.");
      }
    }
  }

  private static long checksum(Model model) {
    CRC32 sum = new CRC32();
    model.save(new CheckedOutputStream(OutputStream.nullOutputStream(), sum));
    return sum.getValue();
  }
}
