import dev.jgraph.Graph;
import dev.jgraph.NamedFunction;
import dev.jgraph.Operand;
import dev.jgraph.Output;
import dev.jgraph.Session;
import dev.jgraph.Tensor;
import dev.jgraph.TensorFunction;
import dev.jgraph.op.Ops;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Java code that the Python tests drive. It is also a function that its folder provides as a
 * service.
 */
public class Pipeline implements NamedFunction {
  public static final AtomicInteger CALLS = new AtomicInteger();
  public static FloatBuffer kept;

  @Override
  public String name() {
    return "negate";
  }

  @Override
  public List<Tensor<?>> apply(List<Tensor<?>> inputs) {
    return List.of(Tensor.create(-inputs.get(0).floatValue()));
  }

  public static TensorFunction counting() {
    return inputs -> List.of(Tensor.create(CALLS.incrementAndGet()));
  }

  public static Graph.WhileSubgraphBuilder doubling() {
    return (g, inputs, outputs) ->
        outputs[0] =
            g.opBuilder("Add", "twice").addInput(inputs[0]).addInput(inputs[0]).build().output(0);
  }

  public static Output<?> doubleWhile(
      Graph g, Output<?>[] start, Graph.WhileSubgraphBuilder condition) {
    return g.whileLoop(start, condition, doubling(), "loop")[0];
  }

  public static Tensor<?> negated(Graph g, Session session, Operand<Float> x, Tensor<?> value) {
    return session.runner().feed(x, value).fetch(Ops.create(g).math.neg(x)).run().get(0);
  }

  public static void keepTail(FloatBuffer values) {
    kept = values.slice(1, values.limit() - 1);
  }

  public static void startEndlessThread() {
    new Thread(
            () -> {
              while (true) {
                java.util.concurrent.locks.LockSupport.park();
              }
            })
        .start();
  }
}
