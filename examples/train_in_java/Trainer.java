import dev.jgraph.Session;
import dev.jgraph.Tensor;
import java.util.Random;

/**
 * Trains the model of train.py on data from a process whose memory is 0.8 and whose gain is 0.5.
 */
public class Trainer {
  public static float train(Session session, int steps) {
    Random random = new Random(0);
    float loss = Float.NaN;
    for (int step = 0; step < steps; step++) {
      float[][] series = new float[5 + random.nextInt(5)][32];
      float[] target = new float[32];
      for (float[] moment : series) {
        for (int k = 0; k < moment.length; k++) {
          moment[k] = (float) random.nextGaussian();
          target[k] = (float) Math.tanh(0.8 * target[k] + 0.5 * moment[k]);
        }
      }
      Session.Runner runner =
          session
              .runner()
              .feed("series", Tensor.create(series))
              .feed("target", Tensor.create(target));
      loss = runner.addTarget("train").fetch("loss").run().get(0).floatValue();
    }
    return loss;
  }
}
