package dev.jgraph;

import dev.jgraph.Model.TensorSpec;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.runtime.LoadedProgram;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A model's entry points, inputs and outputs, by the names that its callers use. */
final class ByName {
  private ByName() {}

  /** The inputs that a part of the entry point takes. The entry point's others may be given too. */
  static NdArray[] arguments(
      Executable entry, Executable part, Map<String, ? extends Tensor<?>> inputs) {
    NdArray[] arguments = new NdArray[entry.inputs().size()];
    for (Map.Entry<String, ? extends Tensor<?>> input : inputs.entrySet()) {
      int position = position(entry.inputs(), input.getKey(), "input");
      if (arguments[position] != null) {
        throw new IllegalArgumentException("The model was given '" + input.getKey() + "' twice.");
      }
      arguments[position] = input.getValue() == null ? null : input.getValue().array();
    }
    NdArray[] needed = part == entry ? arguments : new NdArray[part.inputs().size()];
    for (int k = 0; k < needed.length; k++) {
      String name = part.inputs().get(k).name();
      needed[k] = arguments[part == entry ? k : position(entry.inputs(), name, "input")];
      needed[k] = needed[k] == null ? part.defaultOf(k) : needed[k];
      if (needed[k] == null) {
        throw new IllegalArgumentException("The model needs a value for '" + name + "'.");
      }
    }
    return needed;
  }

  /** "x" and "x:0" name the same tensor, unless the model has both. */
  static int position(List<Executable.Port> ports, String name, String what) {
    int alike = -1;
    for (int k = 0; k < ports.size(); k++) {
      String own = ports.get(k).name();
      if (own.equals(name)) {
        return k;
      }
      alike = own.equals(name + ":0") || (own + ":0").equals(name) ? k : alike;
    }
    if (alike < 0) {
      throw new IllegalArgumentException(
          "The model has no " + what + " '" + name + "'. It has: " + specs(ports).keySet() + ".");
    }
    return alike;
  }

  static Map<String, Tensor<?>> defaults(Executable entry) {
    Map<String, Tensor<?>> defaults = new LinkedHashMap<>();
    for (int k = 0; k < entry.inputs().size(); k++) {
      if (entry.defaultOf(k) != null) {
        defaults.put(entry.inputs().get(k).name(), new Tensor<>(entry.defaultOf(k)));
      }
    }
    return Collections.unmodifiableMap(defaults);
  }

  static Executable defaultEntry(LoadedProgram program) {
    List<Executable> entries = program.entries();
    return entries.size() == 1 ? entries.get(0) : entry(program, Signature.DEFAULT_KEY);
  }

  static Executable entry(LoadedProgram program, String wanted) {
    List<Executable> entries = program.entries();
    for (Executable entry : entries) {
      if (entry.name().equals(wanted)) {
        return entry;
      }
    }
    throw new IllegalArgumentException(
        "The model has no entry point '"
            + wanted
            + "'. Choose one of: "
            + entries.stream().map(Executable::name).toList()
            + ".");
  }

  static Map<String, TensorSpec> specs(List<Executable.Port> ports) {
    Map<String, TensorSpec> specs = new LinkedHashMap<>();
    for (Executable.Port port : ports) {
      Shape shape =
          new Shape(
              port.shape() == null ? null : Arrays.stream(port.shape()).asLongStream().toArray());
      specs.put(port.name(), new TensorSpec(DataType.of(port.dtype().code), shape));
    }
    return Collections.unmodifiableMap(specs);
  }
}
