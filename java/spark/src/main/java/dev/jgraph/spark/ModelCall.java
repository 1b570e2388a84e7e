package dev.jgraph.spark;

import dev.jgraph.Model;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * A model as a function of arguments of known types. It scores one row at a time, so it works
 * wherever Spark takes an expression. {@link Batching} replaces it where rows can share a run.
 */
@SuppressWarnings("serial")
final class ModelCall implements ScalarFunction<Object> {
  final Scoring scoring;
  private final String name;
  private final List<DataType> types;
  private final int[] ordinals;

  /** Null until a row needs it. */
  private transient volatile Model model;

  ModelCall(String name, Scoring scoring, List<DataType> types) {
    this.name = name;
    this.scoring = scoring;
    this.types = types;
    ordinals = IntStream.range(0, types.size()).toArray();
  }

  /** Whether the result has a field for each output, or else is the only output. */
  boolean givesStruct() {
    return scoring.outputs().size() > 1;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public DataType[] inputTypes() {
    return types.toArray(DataType[]::new);
  }

  @Override
  public DataType resultType() {
    StructType struct = new StructType();
    for (OutputColumn output : scoring.outputs()) {
      struct = struct.add(output.column(), output.sparkType());
    }
    return givesStruct() ? struct : struct.fields()[0].dataType();
  }

  /** For a null argument, a struct holds nulls. */
  @Override
  public boolean isResultNullable() {
    return !givesStruct();
  }

  @Override
  public Object produceResult(InternalRow arguments) {
    Object[] values = new Object[scoring.outputs().size()];
    long[][] shapes = scoring.shapes(arguments, ordinals);
    if (shapes != null) {
      if (model == null) {
        model = scoring.model().shared();
      }
      List<Object[]> results = scoring.score(model, List.of(arguments), ordinals, shapes);
      for (int k = 0; k < values.length; k++) {
        values[k] = results.get(k)[0];
      }
    }
    return givesStruct() ? new GenericInternalRow(values) : values[0];
  }

  /** Spark must see that two calls are the same, to group by one or to compute it once. */
  @Override
  public boolean equals(Object other) {
    return other instanceof ModelCall call
        && registration() == call.registration()
        && types.equals(call.types);
  }

  @Override
  public int hashCode() {
    return Objects.hash(registration(), types);
  }

  /** Each registration broadcasts its model anew. */
  private long registration() {
    return scoring.model().content().id();
  }

  @Override
  public String toString() {
    return name;
  }
}
