package dev.jgraph.engine.kernels.reductions;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.shaping.SliceView;
import dev.jgraph.engine.kernels.shaping.Slicing;
import java.util.Arrays;

/** A sort, and a slice whose operands come after the sort's. Null unless the slice is [..., :k]. */
public record TopK(Ranking sort, Slicing slice) implements Kernel {
  @Override
  public boolean borrowsOperands() {
    return true;
  }

  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0);
    if (x.rank() == 0 || x.size == 0 || !Ranking.hasKeys(x)) {
      return null;
    }
    SliceView view = slice.view(call);
    int last = x.rank() - 1;
    boolean isFront =
        view.start() == 0
            && Arrays.equals(view.strides(), Shapes.strides(x.shape))
            && Arrays.equals(view.shape(), 0, last, x.shape, 0, last);
    return isFront ? sort.leading(call, x, view.shape()[last]) : null;
  }
}
