package dev.jgraph.benchmarks;

import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Warms a model up on one batch, and then gives it ever larger ones. For each it prints the
 * nanoseconds of its first run and of its third.
 *
 * <p>Arguments: MODEL FEEDS_FOLDER WARM_UP_SECONDS SHAPES
 */
public final class NewShapes {
  static volatile Object sink;

  private NewShapes() {}

  public static void main(String[] arguments) throws Exception {
    Model model = Model.load(Path.of(arguments[0]), Model.Options.defaults().withThreads(1));
    List<StoredTensor> feeds = StoredTensor.read(Path.of(arguments[1]));
    Map<String, Tensor<?>> batch = StoredTensor.toJgraph(feeds);
    for (double left = Double.parseDouble(arguments[2]) * 1e9; left > 0; ) {
      left -= nanos(model, batch);
    }
    for (int more = 1; more <= Integer.parseInt(arguments[3]); more++) {
      List<StoredTensor> longer = new ArrayList<>();
      for (StoredTensor feed : feeds) {
        longer.add(feed.shape().length == 0 ? feed : withMoreRows(feed, more));
      }
      batch = StoredTensor.toJgraph(longer);
      long first = nanos(model, batch);
      nanos(model, batch);
      System.out.println(first + " " + nanos(model, batch));
    }
  }

  private static long nanos(Model model, Map<String, Tensor<?>> batch) {
    long start = System.nanoTime();
    sink = model.run(batch);
    return System.nanoTime() - start;
  }

  private static StoredTensor withMoreRows(StoredTensor feed, int more) {
    long[] shape = feed.shape().clone();
    int length = feed.bytes().length;
    byte[] bytes = new byte[length + (int) (length / shape[0]) * more];
    for (int at = 0; at < bytes.length; at += length) {
      System.arraycopy(feed.bytes(), 0, bytes, at, Math.min(length, bytes.length - at));
    }
    shape[0] += more;
    return new StoredTensor(feed.name(), feed.type(), shape, bytes);
  }
}
