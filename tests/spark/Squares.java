import dev.jgraph.Model;
import dev.jgraph.spark.ModelFunction;
import dev.jgraph.spark.SparkModels;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

public class Squares {
  public static void main(String[] args) {
    SparkSession spark =
        SparkSession.builder().master("local[1]").config("spark.ui.enabled", false).getOrCreate();
    Dataset<Row> scored;
    try (Model model = SparkModels.load(spark, "square.jgm", Model.Options.defaults())) {
      scored = SparkModels.predict(spark.range(3), model, Map.of("x", "id"), Map.of("y", "square"));
      ModelFunction square = SparkModels.register(spark, "from_model", model);
      scored = scored.withColumn("fourth", square.apply(scored.col("square")));
    }
    SparkModels.register(spark, "from_path", "square.jgm");
    System.out.println(scored.selectExpr("*", "from_path(id)").collectAsList());
    spark.stop();
  }
}
