import dev.jgraph.Model;
import dev.jgraph.NamedFunction;
import dev.jgraph.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A function that counts its calls, and a program that warms a model which uses it. */
public class Audit implements NamedFunction {
  private static int calls;

  @Override
  public String name() {
    return "audit";
  }

  @Override
  public List<Tensor<?>> apply(List<Tensor<?>> inputs) {
    calls++;
    return inputs;
  }

  public static void main(String[] arguments) {
    Model model = Model.load(Path.of(arguments[0]));
    Map<String, Tensor<?>> inputs = Map.of("x", Tensor.create(2f));
    model.warmUp();
    model.warmUp(inputs);
    System.out.println(calls);
    float total = model.run(inputs).get("total").floatValue();
    System.out.println(calls + " " + total);
  }
}
