import dev.jgraph.Tensor;
import dev.jgraph.TensorFunction;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** A function that waits until its thread is interrupted. */
public final class Blocking implements TensorFunction {
  @Override
  public List<Tensor<?>> apply(List<Tensor<?>> inputs) {
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException interrupted) {
      throw new IllegalStateException(interrupted);
    }
    return inputs;
  }
}
