package dev.jgraph.engine.kernels.effects;

import static dev.jgraph.engine.core.EngineException.invalid;

import dev.jgraph.bridge.HostFunctions;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;
import java.util.Arrays;
import java.util.function.UnaryOperator;

/** The primitives that call a Java function or a Python callable. */
public final class FunctionKernels {
  private FunctionKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    if (!name.equals("call_function") && !name.equals("call_pure_function")) {
      return null;
    }
    long[] codes = attributes.longs("dtypes");
    return calling(HostFunctions.find(attributes.text("name"), codes), codes, Integer.MAX_VALUE);
  }

  /** Passes the function that many of the first operands, and checks the types of its results. */
  public static Kernel calling(UnaryOperator<NdArray[]> function, long[] codes, int inputCount) {
    return new FunctionCall(function, codes, inputCount);
  }

  private record FunctionCall(UnaryOperator<NdArray[]> function, long[] codes, int inputCount)
      implements Kernel {
    @Override
    public boolean keepsOperands() {
      return true;
    }

    @Override
    public Object run(Call call) {
      NdArray[] inputs = new NdArray[Math.min(call.count(), inputCount)];
      Arrays.setAll(inputs, call::tensor);
      NdArray[] results = function.apply(inputs);
      if (results.length != codes.length) {
        throw invalid(
            "The function returned %s values, but the node has %s outputs.",
            results.length, codes.length);
      }
      for (int k = 0; k < codes.length; k++) {
        if (results[k].dtype != DType.of(codes[k])) {
          throw invalid(
              "The function returned %s as value %s, which must be %s.",
              results[k].dtype, k, DType.of(codes[k]));
        }
      }
      return results.length == 1 ? results[0] : results;
    }
  }
}
