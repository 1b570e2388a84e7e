import dev.jgraph.SavedModelBundle;
import dev.jgraph.Signature;
import dev.jgraph.Tensor;
import java.util.List;
import java.util.Map;

/** Prints how a SavedModel whose signature takes the float "x" refuses each kind of bad request. */
public class BadRequests {
  public static void main(String[] arguments) {
    SavedModelBundle bundle = SavedModelBundle.load(arguments[0]);
    Signature signature = bundle.signatures().get(0);
    String x = signature.getInputs().get("x").name, sum = signature.getOutputs().get("sum").name;
    Tensor<?> one = Tensor.create(1f);
    for (Runnable request :
        List.<Runnable>of(
            () -> bundle.call(Map.of()),
            () -> bundle.session().runner().fetch(sum).run(),
            () -> bundle.call(Map.of("y", one)),
            () -> bundle.call(Map.of("x", Tensor.create(1))),
            () -> bundle.function("other"),
            () -> bundle.session().runner().feed("typo", one).fetch(sum).run(),
            () -> bundle.session().runner().feed(x, one).fetch("typo").run(),
            () -> bundle.session().runner().feed(x.replace(":0", ":1"), one).fetch(sum).run(),
            () -> bundle.session().runner().feed(x, one).fetch(sum.replaceAll(":.*", ":2")).run(),
            () -> bundle.session().runner().addTarget("typo").run())) {
      try {
        request.run();
      } catch (IllegalArgumentException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
  }
}
