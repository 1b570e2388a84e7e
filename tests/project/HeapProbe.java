import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Runs a text encoder beside its vocabulary, and prints the megabytes of heap that it keeps. */
final class HeapProbe {
  public static void main(String[] arguments) throws Exception {
    Map<String, Integer> vocabulary = new HashMap<>();
    Files.readAllLines(Path.of(arguments[1])).forEach(w -> vocabulary.put(w, vocabulary.size()));
    long before = usedBytes();
    try (Model model = Model.load(Path.of(arguments[0]))) {
      System.out.println((usedBytes() - before) / 1e6);
      for (int length : new int[] {19, 256, 7, 256, 100, 256}) {
        long[] shape = {1, length}, ids = new long[length], ones = new long[length];
        Arrays.setAll(ids, k -> k * 119L % vocabulary.size());
        Arrays.fill(ones, 1);
        model.run(
            Map.of(
                "input_ids", Tensor.create(shape, ids),
                "attention_mask", Tensor.create(shape, ones),
                "token_type_ids", Tensor.create(shape, new long[length])));
      }
      System.out.println((usedBytes() - before) / 1e6);
    }
    System.out.println(vocabulary.size());
  }

  private static long usedBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
