import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Runs model.jgm on four threads, and prints the peak of direct memory as a count of inputs. */
public class ReuseBuffers {
  private static final int SIZE = 250_000;

  public static void main(String[] arguments) throws Exception {
    Model.Options options = Model.Options.defaults().withExecutor("onnxruntime");
    var pool = Executors.newFixedThreadPool(4);
    try (Model model = Model.load(Path.of("model.jgm"), options)) {
      long peak = 0;
      for (Future<Long> used :
          IntStream.range(0, 100).mapToObj(k -> pool.submit(() -> run(model, k))).toList()) {
        peak = Math.max(peak, used.get());
      }
      System.out.println(peak / (Float.BYTES * (double) SIZE));
    } finally {
      pool.shutdown();
    }
  }

  private static long run(Model model, int number) {
    float[] x = new float[SIZE];
    Arrays.fill(x, number);
    Map<String, Tensor<?>> inputs =
        Map.of("x", Tensor.create(x), "shift", Tensor.create(new float[] {1}));
    for (float result : model.run(inputs).get("y").toFloatArray()) {
      if (result != number + 1) {
        throw new AssertionError("Run " + number + " gave " + result);
      }
    }
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .mapToLong(BufferPoolMXBean::getMemoryUsed)
        .sum();
  }
}
