import dev.jgraph.DataType;
import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;
import java.util.stream.LongStream;

/**
 * For each number of seconds on standard input, runs model.jgm that long and prints the median time
 * of a run.
 */
public class TimeModel {
  static volatile Object sink;

  public static void main(String[] shapes) throws Exception {
    Model model = Model.load(Path.of("model.jgm"), Model.Options.defaults().withThreads(1));
    Map<String, Tensor<?>> inputs = new HashMap<>();
    for (String name : model.inputs().keySet()) {
      long[] shape =
          Arrays.stream(shapes[inputs.size()].split(","))
              .filter(size -> !size.isEmpty())
              .mapToLong(Long::parseLong)
              .toArray();
      inputs.put(
          name,
          Tensor.create(
              DataType.FLOAT,
              shape,
              ByteBuffer.wrap(Files.readAllBytes(Path.of("in" + inputs.size())))));
    }
    int count = 0;
    for (Tensor<?> output : model.run(inputs).values()) {
      ByteBuffer bytes = ByteBuffer.allocate(output.numBytes());
      output.writeTo(bytes);
      Files.write(Path.of("out" + count++), bytes.array());
    }
    for (Scanner requests = new Scanner(System.in); requests.hasNextLine(); ) {
      double nanos = Double.parseDouble(requests.nextLine()) * 1e9;
      LongStream.Builder times = LongStream.builder();
      long first = System.nanoTime(), start = first;
      do {
        sink = model.run(inputs);
        long end = System.nanoTime();
        times.add(end - start);
        start = end;
      } while (start - first < nanos);
      long[] sorted = times.build().sorted().toArray();
      System.out.println(sorted[sorted.length / 2] / 1e9);
    }
  }
}
