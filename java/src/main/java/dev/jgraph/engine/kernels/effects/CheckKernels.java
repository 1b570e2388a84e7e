package dev.jgraph.engine.kernels.effects;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Fusible;
import dev.jgraph.engine.kernels.Kernel;
import dev.jgraph.engine.plan.Term;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;

/** The primitive that fails a run. */
public final class CheckKernels {
  private static final int SHOWN_ELEMENTS = 10;

  private CheckKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    if (!name.equals("check")) {
      return null;
    }
    String message = attributes.text("message");
    int code = (int) attributes.integer("code");
    return Fusible.of(
        operands -> operands.assumes(operands.term(0)) ? new Term[0] : null,
        call -> {
          NdArray holds = call.tensor(0);
          for (int k = 0; k < holds.size; k++) {
            if (holds.bytes()[k] == 0) {
              throw new EngineException(code, filled(message, call));
            }
          }
          return null;
        });
  }

  private static String filled(String message, Call call) {
    String[] pieces = message.split("\\{\\}", call.count());
    StringBuilder text = new StringBuilder(pieces[0]);
    for (int k = 1; k < pieces.length; k++) {
      text.append(shown(call.tensor(k))).append(pieces[k]);
    }
    return text.toString();
  }

  private static String shown(NdArray x) {
    StringJoiner items = x.rank() == 0 ? new StringJoiner("") : new StringJoiner(", ", "[", "]");
    for (int k = 0; k < Math.min(x.size, SHOWN_ELEMENTS); k++) {
      items.add(element(x, k));
    }
    return (x.size > SHOWN_ELEMENTS ? items.add("...") : items).toString();
  }

  private static String element(NdArray x, int k) {
    return switch (x.dtype) {
      case STRING -> new String(x.stringAt(k), StandardCharsets.UTF_8);
      case BOOL -> x.longAt(k) == 0 ? "False" : "True";
      case FLOAT32, FLOAT16, BFLOAT16 -> Float.toString(x.floats()[k]);
      case FLOAT64 -> Double.toString(x.toDoubles()[k]);
      case COMPLEX64, COMPLEX128 ->
          "(" + x.toDoubles()[2 * k] + ", " + x.toDoubles()[2 * k + 1] + ")";
      default ->
          x.dtype == DType.UINT64 ? Long.toUnsignedString(x.longAt(k)) : Long.toString(x.longAt(k));
    };
  }
}
