import dev.jgraph.Model;
import dev.jgraph.spark.ModelFunction;
import dev.jgraph.spark.SparkModels;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** The arguments are the server's address, a model's file, and jgraph's two jars. */
public class ConnectedSquares {
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().connect().remote(args[0]).getOrCreate();
    try {
      SparkModels.register(spark, "from_path", args[1]);
    } catch (IllegalStateException withoutJars) {
      System.out.println(withoutJars.getMessage());
    }
    spark.addArtifact(args[2]);
    spark.addArtifact(args[3]);
    SparkModels.register(spark, "from_path", args[1]);
    ModelFunction square = SparkModels.register(spark, "from_model", Model.load(Path.of(args[1])));
    System.out.println(
        spark
            .range(2, 4)
            .select(square.apply(functions.col("id")), functions.expr("from_path(id + 1)"))
            .collectAsList());
    spark.stop();
  }
}
