package dev.jgraph.demo;

import dev.jgraph.DataType;
import dev.jgraph.Graph;
import dev.jgraph.Model;
import dev.jgraph.Output;
import dev.jgraph.Tensor;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;

/** The Java half of {@code jgraph demo}. Internal. */
public final class BondRisk {
  private BondRisk() {}

  /**
   * Adds "duration" and "dv01", the price's sensitivities, to a graph that finds "yield" from
   * "price".
   */
  public static void addTo(Graph graph) {
    Output<?> price = graph.operation("price").output(0);
    Output<?> rate = graph.operation("yield").output(0);
    Output<?> slope = graph.addGradients(rate, new Output<?>[] {price})[0];
    Output<?> fall = quotient(graph, "fall", constant(graph, "minus_one", -1), slope);
    quotient(graph, "duration", fall, price);
    quotient(graph, "dv01", fall, constant(graph, "basis_points", 10_000));
  }

  private static Output<?> constant(Graph graph, String name, double value) {
    return graph
        .opBuilder("Const", name)
        .setAttr("dtype", DataType.DOUBLE)
        .setAttr("value", Tensor.create(value))
        .build()
        .output(0);
  }

  private static Output<?> quotient(Graph graph, String name, Output<?> x, Output<?> y) {
    return graph.opBuilder("RealDiv", name).addInput(x).addInput(y).build().output(0);
  }

  /** Takes the compiled model's path, and a bond's price, coupon and years. */
  public static void main(String[] arguments) {
    try (Model model = Model.load(Path.of(arguments[0]))) {
      Map<String, Tensor<?>> bond =
          Map.of(
              "price", one(arguments[1]), "coupon", one(arguments[2]), "years", one(arguments[3]));
      Map<String, Tensor<?>> risk = model.run(bond);
      System.out.printf(
          Locale.ROOT,
          "    At a price of %s: yield %.4f%%, duration %.4f, dv01 %.4f%n    Java %d, %s%n",
          arguments[1],
          100 * first(risk.get("yield")),
          first(risk.get("duration")),
          first(risk.get("dv01")),
          Runtime.version().feature(),
          Model.kernels());
    }
  }

  private static Tensor<?> one(String number) {
    return Tensor.create(new double[] {Double.parseDouble(number)});
  }

  private static double first(Tensor<?> vector) {
    return vector.copyTo(new double[1])[0];
  }
}
