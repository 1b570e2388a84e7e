package dev.jgraph.spark;

import dev.jgraph.Model;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.types.StructType;

/**
 * Internal: registers a function for a client of Spark Connect. A client cannot call the driver's
 * classes, but it can write to a data source, on a server with no special settings.
 *
 * <p>The options are the function's {@code name} and a {@code request}. If that has no path, the
 * rows are the pieces of the model's file.
 */
public final class ConnectCall implements CreatableRelationProvider {
  public ConnectCall() {}

  @Override
  public BaseRelation createRelation(
      SQLContext context,
      SaveMode mode,
      scala.collection.immutable.Map<String, String> options,
      Dataset<Row> pieces) {
    String name = options.apply("name");
    Request request = Request.fromJson(options.apply("request"));
    if (request.path() != null) {
      FunctionBuilder.register(context.sparkSession(), name, request);
    } else {
      try (Model model = Model.load(joined(pieces.collectAsList()), request.options())) {
        FunctionBuilder.register(context.sparkSession(), name, request, model);
      }
    }
    return new BaseRelation() {
      @Override
      public SQLContext sqlContext() {
        return context;
      }

      @Override
      public StructType schema() {
        return new StructType();
      }
    };
  }

  private static InputStream joined(List<Row> pieces) {
    return new SequenceInputStream(
        Collections.enumeration(
            pieces.stream().map(row -> new ByteArrayInputStream((byte[]) row.get(0))).toList()));
  }
}
