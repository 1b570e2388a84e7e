package dev.jgraph.spark;

import dev.jgraph.DataType;
import dev.jgraph.Tensor;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Runs batches, and checks that their rows get the results that they get alone.
 *
 * <p>A difference does not yet prove that rows affect each other. A kernel may round a single row
 * in another way, and an argmax or a subtraction can make that large. So a model is refused only
 * when a second experiment, with batches that the kernels treat alike, shows what the row depends
 * on.
 */
record RowCheck(List<OutputColumn> outputs, UnaryOperator<List<Tensor<?>>> model) {
  /** Rounding in float32 stays below this part of a value. */
  private static final double ROUNDING = 3e-5;

  List<Rows> run(List<Rows> inputs) {
    List<Tensor<?>> tensors = model.apply(inputs.stream().<Tensor<?>>map(Rows::tensor).toList());
    List<Rows> results = new ArrayList<>();
    for (int k = 0; k < tensors.size(); k++) {
      outputs.get(k).requireRows(tensors.get(k), inputs.get(0).count());
      results.add(new Rows(tensors.get(k)));
    }
    return results;
  }

  /**
   * Whether the chosen rows of a batch get the same results alone. If one does not, and rounding
   * may be the cause, the batch's results should give way to those of its rows alone.
   *
   * @throws IllegalArgumentException if rounding is not the cause
   */
  boolean agrees(List<Rows> inputs, List<Rows> results, BitSet chosen) {
    for (int row : chosen.stream().toArray()) {
      List<Rows> alone = runCopies(inputs, row, 1);
      for (int k = 0; k < results.size(); k++) {
        Rows result = results.get(k);
        if (!result.matches(row, alone.get(k), 0, tolerance(result.tensor().dataType()))) {
          findCause(inputs, row, k, result);
          return false;
        }
      }
    }
    return true;
  }

  private void findCause(List<Rows> inputs, int row, int output, Rows result) {
    int count = result.count();
    // A float64 output may have been computed in float32.
    double tolerance = Math.max(tolerance(result.tensor().dataType()), ROUNDING);
    String changes = "a row's output '" + outputs.get(output).port() + "' changes ";
    Rows copies = runCopies(inputs, row, count).get(output);
    if (!copies.matches(row, runCopies(inputs, row, count).get(output), row, tolerance)) {
      throw new IllegalArgumentException(
          "The model gives no fixed scores: "
              + changes
              + "from run to run. Export it for inference, without assignments or random draws.");
    }
    if (!result.matches(row, copies, row, tolerance)) {
      throw refusal(changes + "with the other rows of its batch", null);
    }
    for (int position = 0; position < count; position++) {
      if (!result.matches(row, copies, position, tolerance)) {
        throw refusal(changes + "with its position in the batch", null);
      }
    }
    if (!result.matches(row, runCopies(inputs, row, count + 1).get(output), row, tolerance)) {
      throw refusal(changes + "with the size of its batch", null);
    }
  }

  private List<Rows> runCopies(List<Rows> inputs, int row, int count) {
    try {
      return run(inputs.stream().map(input -> input.repeated(row, count)).toList());
    } catch (IllegalArgumentException failure) {
      throw refusal("a row fails without the others (" + failure.getMessage() + ")", failure);
    }
  }

  private static IllegalArgumentException refusal(String evidence, Throwable cause) {
    return new IllegalArgumentException(
        "The model's rows affect each other, so its scores would depend on how the data is"
            + " partitioned: "
            + evidence
            + ". Export it for inference, and compute nothing across the first axis. To score each"
            + " row alone instead, set the batch size to 1.",
        cause);
  }

  private static double tolerance(DataType type) {
    return switch (type) {
      case DOUBLE -> 1e-12;
      case HALF -> 0x1p-9;
      case BFLOAT16 -> 0x1p-6;
      default -> ROUNDING;
    };
  }
}
