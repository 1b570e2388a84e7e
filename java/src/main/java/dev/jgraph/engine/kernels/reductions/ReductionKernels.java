package dev.jgraph.engine.kernels.reductions;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.engine.codegen.Op;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.core.Shapes;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.kernels.elementwise.Arithmetic;
import dev.jgraph.engine.plan.Term;
import dev.jgraph.engine.plan.Terms;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/** Primitives that combine or order the elements along axes. */
public final class ReductionKernels {
  private ReductionKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "reduce" -> new Reduction(attributes);
      case "accumulate" -> {
        String combine = attributes.text("combine");
        yield call -> accumulate(call.tensor(0), call.tensor(1).item(), combine);
      }
      case "arg_extreme" -> new ArgExtreme(attributes.flag("largest"));
      case "argsort" -> new Ranking(attributes.flag("descending"));
      case "softmax" -> Fusible.of(operands -> softmax(operands.term(0)), null);
      default -> null;
    };
  }

  private static NdArray accumulate(NdArray x, long position, String combine) {
    int axis = Shapes.axis(position, x.rank());
    int inner = Shapes.size(x.shape, axis + 1, x.rank());
    int block = inner * x.shape[axis];
    Arithmetic.Loop loop = Arithmetic.loop(combine, x.dtype);
    Object out = Arithmetic.widenedCopy(x);
    for (int at = 0; at < x.size; at += block) {
      loop.run(out, at, 1, out, at + inner, 1, out, at + inner, 1, block - inner);
    }
    return Arithmetic.narrow(x.dtype, x.shape, out);
  }

  /** Compares the elements at two positions. NaN is above every number, and the zeros are equal. */
  static IntBinaryOperator order(NdArray x) {
    if (x.dtype == DType.STRING) {
      return (i, j) -> Arrays.compareUnsigned(x.stringAt(i), x.stringAt(j));
    }
    if (x.dtype.isFloating()) {
      double[] keys = x.toDoubles();
      return (i, j) -> Double.compare(keys[i] + 0.0, keys[j] + 0.0);
    }
    long bias = x.dtype == DType.UINT64 ? Long.MIN_VALUE : 0;
    return (i, j) -> Long.compare(x.longAt(i) + bias, x.longAt(j) + bias);
  }

  /** A NaN anywhere in a row reaches all of it. */
  private static Term softmax(Term logits) {
    if (logits.rank() == 0) {
      throw invalid("The rank of the logits must be at least 1, but its shape is [].");
    }
    Term x =
        logits.dtype.storage == DType.Storage.FLOAT ? Terms.cast(logits, DType.FLOAT32) : logits;
    int[] rows = Shapes.replace(x.shape, x.rank() - 1, 1);
    Term weights =
        Terms.apply(Op.EXP, Terms.apply(Op.SUBTRACT, x, Reduction.of("maximum", x, rows)));
    return Terms.cast(
        Terms.apply(Op.DIVIDE, weights, Reduction.of("add", weights, rows)), logits.dtype);
  }
}
