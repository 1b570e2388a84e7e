package dev.jgraph.engine.runtime;

import dev.jgraph.engine.file.Header;
import dev.jgraph.engine.kernels.reductions.Ranking;
import dev.jgraph.engine.kernels.reductions.TopK;
import dev.jgraph.engine.kernels.shaping.Slicing;
import dev.jgraph.engine.runtime.Block.Step;
import java.util.List;

/** Joins a sort with the slice that alone uses it, since the first few need no full sort. */
final class TopKFusion extends Fusion {
  TopKFusion(List<Header.Value> values, int[] uses) {
    super(values, uses);
  }

  @Override
  Step fuse(Step slice) {
    Step sort = is(slice, "strided_slice", 4) ? onlyFor(slice.operands[0], "argsort", 1) : null;
    if (sort == null) {
      return null;
    }
    int[] operands = slice.operands.clone();
    operands[0] = sort.operands[0];
    return fused(
        "top_k",
        new TopK((Ranking) sort.kernel, (Slicing) slice.kernel),
        operands,
        List.of(sort, slice));
  }
}
