import dev.jgraph.Model;
import dev.jgraph.Predictor;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Swaps 1.jgm and 2.jgm for so many seconds, as docs/production.md says to, while four threads
 * check every answer. After each swap it prints the bytes in use and the loaded classes, and at the
 * end the number of requests.
 */
public class Swaps {
  record Row(float[] x) {}

  record Answer(float[] y) {}

  private static final Row ONES = new Row(new float[1024]);
  private static volatile Predictor<Row, Answer> current;
  private static volatile boolean isOver;

  public static void main(String[] arguments) throws Exception {
    Arrays.fill(ONES.x(), 1);
    swapIn(1);
    ExecutorService threads = Executors.newFixedThreadPool(4);
    List<Future<Integer>> callers = new ArrayList<>();
    for (int k = 0; k < 4; k++) {
      callers.add(threads.submit((Callable<Integer>) Swaps::call));
    }
    threads.shutdown();
    long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
    try {
      for (int swap = 1; swap <= 20 || System.nanoTime() - end < 0; swap++) {
        swapIn(swap % 2 + 1);
        Thread.sleep(Long.parseLong(arguments[1]));
        System.gc();
        System.out.println(
            ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                + " "
                + ManagementFactory.getClassLoadingMXBean().getLoadedClassCount());
      }
    } finally {
      isOver = true;
    }
    int requests = 0;
    for (Future<Integer> caller : callers) {
      requests += caller.get();
    }
    System.out.println(requests);
  }

  private static void swapIn(int version) {
    Predictor<Row, Answer> next =
        Model.load(Path.of(version + ".jgm")).predictor(Row.class, Answer.class);
    next.warmUp(ONES, Duration.ofMillis(10));
    current = next;
  }

  private static int call() throws InterruptedException {
    int requests = 0;
    for (; !isOver; requests++) {
      check(current);
      Thread.sleep(20);
    }
    return requests;
  }

  private static void check(Predictor<Row, Answer> predictor) {
    float expected = 1024 * Float.parseFloat(predictor.model().metadata().get("weight"));
    for (float value : predictor.predict(ONES).y()) {
      if (value != expected) {
        throw new AssertionError(value + " is not " + expected);
      }
    }
  }
}
