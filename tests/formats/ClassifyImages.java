import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** Prints what model.jgm makes of the image files that the arguments name. */
public class ClassifyImages {
  public static void main(String[] arguments) throws Exception {
    byte[][] files = new byte[arguments.length][];
    for (int k = 0; k < files.length; k++) {
      files[k] = Files.readAllBytes(Path.of(arguments[k]));
    }
    Model model = Model.load(Path.of("model.jgm"));
    Tensor<?> batch = Tensor.create(new long[] {files.length}, files);
    Tensor<?> scores = model.run(Map.of("files", batch)).get("scores");
    System.out.println(Arrays.toString(scores.toFloatArray()));
  }
}
