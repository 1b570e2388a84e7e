package dev.jgraph.benchmarks;

import dev.jgraph.Model;
import dev.jgraph.Predictor;
import dev.jgraph.Tensor;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;

/**
 * Times a Predictor against Model.run on a tensor that is already made, in short turns, so that a
 * change in the machine's speed affects both alike. It prints the medians of the turns.
 *
 * <p>Arguments: MODEL FLOAT...
 */
public final class PredictorCost {
  record Row(float[] x) {}

  record Answer(float[] y) {}

  private static final int CALLS = 200, TURNS = 2000;
  static volatile Object sink;

  private PredictorCost() {}

  public static void main(String[] arguments) {
    Model model = Model.load(Path.of(arguments[0]), Model.Options.defaults().withThreads(1));
    Row row = new Row(new float[arguments.length - 1]);
    for (int k = 0; k < row.x().length; k++) {
      row.x()[k] = Float.parseFloat(arguments[k + 1]);
    }
    Map<String, Tensor<?>> inputs = Map.of("x", Tensor.create(new float[][] {row.x()}));
    Predictor<Row, Answer> predictor = model.predictor(Row.class, Answer.class);
    if (!predictor.warmUp(row) || !model.warmUp(inputs)) {
      throw new IllegalStateException("The model did not warm up.");
    }
    if (!Arrays.equals(predictor.predict(row).y(), model.run(inputs).get("y").toFloatArray())) {
      throw new IllegalStateException("The two calls give different results.");
    }
    double[] runs = new double[TURNS], predictions = new double[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
      runs[turn] = micros(() -> sink = model.run(inputs));
      predictions[turn] = micros(() -> sink = predictor.predict(row));
    }
    double run = median(runs), predict = median(predictions);
    System.out.printf(
        Locale.ROOT,
        "  run %.3f us, predict %.3f us, added %.3f us%n",
        run,
        predict,
        predict - run);
  }

  private static double micros(Runnable call) {
    long start = System.nanoTime();
    for (int k = 0; k < CALLS; k++) {
      call.run();
    }
    return (System.nanoTime() - start) / 1e3 / CALLS;
  }

  private static double median(double[] values) {
    Arrays.sort(values);
    return values[values.length / 2];
  }
}
