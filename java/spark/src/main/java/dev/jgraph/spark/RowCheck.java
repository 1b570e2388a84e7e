package dev.jgraph.spark;

import dev.jgraph.DataType;
import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.time.Duration;
import java.util.List;

/**
 * Runs batches, and checks that their rows get the results that they get alone.
 *
 * <p>A difference does not yet prove that rows affect each other. A kernel may round a single row
 * in another way, and an argmax or a subtraction can make that large. So a model is refused only
 * when a second experiment, with batches that the kernels treat alike, shows what the row depends
 * on.
 */
record RowCheck(Scoring scoring, Model model) {
  /** Rounding in float32 stays below this part of a value. */
  private static final double ROUNDING = 3e-5;

  /** A made-up value may keep a loop from ending. */
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  List<Rows> run(List<Rows> inputs) {
    List<Tensor<?>> fed = inputs.stream().<Tensor<?>>map(Rows::tensor).toList();
    List<Tensor<?>> results = scoring.runner(model, fed).timeout(TIMEOUT).run();
    return scoring.withRows(results, inputs.get(0).count()).stream().map(Rows::new).toList();
  }

  /**
   * Compares a batch's results with those of its rows alone.
   *
   * @throws IllegalArgumentException if they differ, and rounding is not the cause
   */
  void compare(List<Rows> inputs, List<Rows> results) {
    for (int row = 0; row < inputs.get(0).count(); row++) {
      List<Rows> alone = runCopies(inputs, row, 1);
      for (int k = 0; k < results.size(); k++) {
        Rows result = results.get(k);
        if (!result.matches(row, alone.get(k), 0, tolerance(result.tensor().dataType()))) {
          findCause(inputs, row, k, result);
        }
      }
    }
  }

  private void findCause(List<Rows> inputs, int row, int output, Rows result) {
    int count = result.count();
    // A float64 output may have been computed in float32.
    double tolerance = Math.max(tolerance(result.tensor().dataType()), ROUNDING);
    String changes = "a row's output '" + scoring.outputs().get(output).port() + "' changes ";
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
