import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** Prints the megabytes of heap that a text encoder keeps once loaded, and after some runs. */
final class HeapProbe {
  public static void main(String[] arguments) throws Exception {
    long before = usedBytes();
    try (Model model = Model.load(Path.of(arguments[0]))) {
      System.out.println((usedBytes() - before) / 1e6);
      for (int words : new int[] {17, 300, 5, 300, 100}) {
        String[] texts = new String[Integer.parseInt(arguments[1])];
        Arrays.fill(texts, "tide ".repeat(words));
        model.run(Map.of("text", Tensor.create(texts)));
      }
      System.out.println((usedBytes() - before) / 1e6);
    }
  }

  private static long usedBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
