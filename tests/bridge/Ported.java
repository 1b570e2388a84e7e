import dev.jgraph.SavedModelBundle;
import dev.jgraph.Tensor;
import dev.jgraph.Tensors;
import java.util.Map;

/**
 * Takes a SavedModel's folder and the tensors to feed and fetch, and runs it both as TensorFlow
 * Java does and by signature.
 */
public class Ported {
  public static void main(String[] arguments) {
    try (SavedModelBundle model = SavedModelBundle.load(arguments[0], "serve");
        Tensor<Float> x = Tensors.create(3f);
        Tensor<?> y =
            model.session().runner().feed(arguments[1], x).fetch(arguments[2]).run().get(0)) {
      float named = model.run("serving_default", Map.of("x", x)).get("sum").floatValue();
      System.out.println(y.floatValue() + " " + named + " " + (model.metaGraphDef().length > 100));
    }
  }
}
