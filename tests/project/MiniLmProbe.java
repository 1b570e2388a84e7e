import dev.jgraph.Model;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * Prints, as JSON, the MiniLM example's ids and embeddings for the texts of a file, between NULs.
 */
public class MiniLmProbe {
  public static void main(String[] arguments) throws IOException {
    List<String> texts = List.of(Files.readString(Path.of(arguments[0])).split("\0", -1));
    try (Model model = Model.load(Path.of("minilm.jgm"))) {
      Encoder encoder = new Encoder(model);
      System.out.println(Arrays.deepToString(texts.stream().map(encoder::tokenize).toArray()));
      System.out.println(Arrays.deepToString(encoder.embed(texts)));
    }
  }
}
