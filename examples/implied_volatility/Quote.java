import dev.jgraph.Model;
import dev.jgraph.Tensor;
import java.nio.file.Path;
import java.util.Map;

/** Prices one quote with the model that build.py saves. It needs no Python. */
public class Quote {
  public static void main(String[] arguments) {
    Map<String, Tensor<?>> quote =
        Map.of(
            "price", one(7.5), "spot", one(100), "strike", one(105), "years", one(0.75), "rate",
            one(0.03));
    try (Model model = Model.load(Path.of("option.jgm"))) {
      model
          .run(quote)
          .forEach(
              (name, value) -> System.out.println(name + " " + value.copyTo(new double[1])[0]));
    }
  }

  private static Tensor<?> one(double value) {
    return Tensor.create(new double[] {value});
  }
}
