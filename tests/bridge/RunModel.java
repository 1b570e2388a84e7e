import dev.jgraph.DataType;
import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/**
 * Runs model.jgm on the floats in the file "in", whose shape is the arguments, and writes "out0"
 * and so on.
 */
public class RunModel {
  public static void main(String[] arguments) throws Exception {
    long[] shape = Arrays.stream(arguments).mapToLong(Long::parseLong).toArray();
    Tensor<?> input =
        Tensor.create(DataType.FLOAT, shape, ByteBuffer.wrap(Files.readAllBytes(Path.of("in"))));
    try (Model model = Model.load(Path.of("model.jgm"))) {
      int count = 0;
      for (Tensor<?> output :
          model.run(Map.of(model.inputs().keySet().iterator().next(), input)).values()) {
        ByteBuffer bytes = ByteBuffer.allocate(output.numBytes());
        output.writeTo(bytes);
        Files.write(Path.of("out" + count++), bytes.array());
      }
    }
    System.out.println(Model.kernels());
  }
}
