package dev.jgraph.engine.kernels.shaping;

import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Strided;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;

/** A strided slice, whose operands are the tensor, begin, end and strides. */
public final class Slicing implements Kernel {
  /** The masks of x[t], which loops take on every trip. */
  private static final long[] FIRST_INDEX = {0, 0, 0, 0, 1};

  private final long[] masks;
  private final boolean picksRow;

  Slicing(Attributes attributes) {
    masks = attributes.longs("masks");
    picksRow = Arrays.equals(masks, FIRST_INDEX);
  }

  public SliceView view(Call call) {
    return SliceView.of(
        call.tensor(0).shape, call.tensor(1), call.tensor(2), call.tensor(3), masks);
  }

  @Override
  public NdArray run(Call call) {
    NdArray x = call.tensor(0);
    if (picksRow && x.rank() > 0 && isOneIndex(call)) {
      int position = SliceView.index(call.tensor(1).longAt(0), x.shape[0]);
      NdArray row = call.result(0, x.dtype, Arrays.copyOfRange(x.shape, 1, x.rank()));
      Strided.copyRun(x.data, position * row.size, row.data, 0, row.size);
      return row;
    }
    SliceView view = view(call);
    return Strided.read(x, view.start(), view.strides(), call.result(0, x.dtype, view.shape()));
  }

  private static boolean isOneIndex(Call call) {
    return isSingle(call.tensor(1))
        && isSingle(call.tensor(2))
        && isSingle(call.tensor(3))
        && call.tensor(3).longAt(0) > 0;
  }

  private static boolean isSingle(NdArray vector) {
    return vector.rank() == 1 && vector.size == 1;
  }
}
