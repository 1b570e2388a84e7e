package dev.jgraph.spark;

import dev.jgraph.Model;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Reads models on the driver, from the file systems that Spark reads data from. */
final class HadoopFiles {
  private HadoopFiles() {}

  static Model load(SparkSession spark, String path, Model.Options options) {
    ConnectClient.refuse(spark, "load");
    try {
      Path file = new Path(path);
      FileSystem system = file.getFileSystem(spark.sessionState().newHadoopConf());
      Ports.require(
          !system.getFileStatus(file).isDirectory(),
          "It is a folder. Give the .jgm file that `jgraph compile` makes of a model.");
      try (InputStream content = system.open(file)) {
        return Model.load(content, options);
      }
    } catch (FileNotFoundException missing) {
      throw new UncheckedIOException(path + ": Spark finds no such file. Check the path.", missing);
    } catch (IOException unreadable) {
      throw new IllegalArgumentException(
          "%s: Spark cannot read it (%s). Check the path, and the settings of its file system."
              .formatted(path, unreadable.getMessage()),
          unreadable);
    } catch (IllegalArgumentException refusal) {
      throw new IllegalArgumentException(path + ": " + refusal.getMessage(), refusal);
    }
  }
}
