package dev.jgraph.spark;

import dev.jgraph.DataType;
import dev.jgraph.Model;
import dev.jgraph.RowDependence;
import dev.jgraph.Tensor;
import dev.jgraph.TensorFlowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import org.slf4j.LoggerFactory;

/**
 * Decides whether a model's rows may share a run. If they are not proved to be independent, it
 * tries the model on made-up rows. If those evidently affect each other, the model was not meant to
 * score each row alone, so it is refused.
 */
final class Trial {
  private static final int ROWS = 5, UNKNOWN_SIZE = 3;

  /** Values that often stand for a missing one, which a model might fill in from other rows. */
  private static final double[] MARKERS = {0, 1, -1, Double.NaN, 2};

  private Trial() {}

  /**
   * The batch size that was asked for if rows are proved not to affect each other, and else 1.
   *
   * @throws IllegalArgumentException if the model is refused
   */
  static int safeBatchSize(Scoring scoring, Model model) {
    RowDependence dependence = scoring.runner(model, example(scoring)).rowDependence();
    if (dependence == RowDependence.STATE) {
      throw new IllegalArgumentException(
          "The model changes its state or draws random numbers when it runs, so a row has no fixed"
              + " score. Export it for inference, without assignments, table inserts or random"
              + " draws.");
    } else if (dependence == RowDependence.NONE) {
      return scoring.batchSize();
    }
    tryMadeUpRows(scoring, model);
    if (scoring.batchSize() > 1) {
      LoggerFactory.getLogger(SparkModels.class)
          .warn("Scoring each row alone, because the rows of a batch might affect each other.");
    }
    return 1;
  }

  private static void tryMadeUpRows(Scoring scoring, Model model) {
    RowCheck check = new RowCheck(scoring, model);
    Random random = new Random(0);
    int count = scoring.batchSize() == 1 ? 1 : ROWS;
    // Models that look up an integer take only small ones that are not negative.
    List<IntToDoubleFunction> kinds =
        List.of(
            row -> random.nextDouble(2),
            row -> random.nextDouble(100),
            row -> random.nextDouble(-1e6, 1e6),
            row -> MARKERS[row],
            row -> row / 2);
    for (IntToDoubleFunction kind : kinds) {
      tryBatch(check, scoring.inputs().stream().map(input -> madeUp(input, count, kind)).toList());
    }
  }

  private static void tryBatch(RowCheck check, List<Rows> inputs) {
    List<Rows> results;
    try {
      results = check.run(inputs);
    } catch (RuntimeException unfit) {
      // The model need not accept made-up rows.
      return;
    }
    try {
      check.compare(inputs, results);
    } catch (TensorFlowException timedOut) {
      // That shows nothing about its rows.
    }
  }

  /** A row for each input, with the rank that real ones will have. */
  private static List<Tensor<?>> example(Scoring scoring) {
    return scoring.inputs().stream()
        .<Tensor<?>>map(input -> madeUp(input, 1, row -> 0).tensor())
        .toList();
  }

  /** Each element is what {@code kind} gives for the number of its row. */
  private static Rows madeUp(InputColumn input, int count, IntToDoubleFunction kind) {
    int rank = input.pattern() == null ? input.depth() : input.pattern().length;
    long[] shape = new long[1 + rank];
    shape[0] = count;
    for (int axis = 0; axis < rank; axis++) {
      boolean isKnown = input.pattern() != null && input.pattern()[axis] >= 0;
      shape[1 + axis] = isKnown ? input.pattern()[axis] : UNKNOWN_SIZE;
    }
    int size = Math.toIntExact(InputColumn.size(shape));
    double[] values = new double[size];
    Arrays.setAll(values, k -> kind.applyAsDouble(k / (size / count)));
    DataType type = input.conversion().target();
    if (type == DataType.STRING) {
      // Numerals suit both a model that parses its text and one that looks it up.
      byte[][] strings = new byte[size][];
      Arrays.setAll(strings, k -> Long.toString((long) values[k]).getBytes(StandardCharsets.UTF_8));
      return new Rows(Tensor.create(shape, strings));
    }
    ByteBuffer bytes = ByteBuffer.allocate(size * type.byteSize()).order(ByteOrder.LITTLE_ENDIAN);
    for (double value : values) {
      switch (type) {
        case FLOAT -> bytes.putFloat((float) value);
        case DOUBLE -> bytes.putDouble(value);
        case BOOL -> bytes.put((byte) ((long) value & 1));
        default -> {
          for (int k = 0; k < type.byteSize(); k++) {
            bytes.put((byte) ((long) value >> Byte.SIZE * k));
          }
        }
      }
    }
    return new Rows(Tensor.create(type, shape, bytes.flip()));
  }
}
