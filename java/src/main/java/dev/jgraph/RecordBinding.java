package dev.jgraph;

import dev.jgraph.engine.batching.RowAnalysis;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.runtime.Executable;
import dev.jgraph.engine.runtime.Executable.Port;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Matches a predictor's two records to the inputs and outputs of an entry point. */
final class RecordBinding<O> {
  /** What computes the outputs that the record asks for. */
  final Executable part;

  /** In the order of the part's inputs. */
  private final BoundComponent[] inputs;

  /** In the order of the record's components, beside their positions among the part's outputs. */
  private final BoundComponent[] outputs;

  private final int[] positions;
  private final Constructor<O> constructor;

  /** Null until a batch needs to know. */
  private volatile Boolean canBatch;

  RecordBinding(Executable entry, Class<?> inputType, Class<O> outputType) {
    Map<Port, RecordComponent> fed = matched(inputType, entry.inputs(), "input");
    Map<Port, RecordComponent> fetched = matched(outputType, entry.outputs(), "output");
    BitSet wanted = new BitSet();
    fetched.keySet().forEach(port -> wanted.set(entry.outputs().indexOf(port)));
    Executable needed =
        wanted.isEmpty() || fetched.size() == entry.outputs().size() ? entry : entry.only(wanted);
    part = needed.withDefaults(fed.keySet().stream().map(Port::name).toList()::contains);

    // A tensor of unknown rank would take an added axis in silence, so another must call for it.
    boolean isRow = !hasFullRanks(fed, fetched);
    inputs = new BoundComponent[part.inputs().size()];
    for (int k = 0; k < inputs.length; k++) {
      Port port =
          entry.inputs().get(ByName.position(entry.inputs(), part.inputs().get(k).name(), "input"));
      if (!fed.containsKey(port)) {
        throw new IllegalArgumentException(
            String.format(
                "%s has no component for the model's input %s. %s",
                inputType.getSimpleName(), BoundComponent.describe(port), BoundComponent.REMEDY));
      }
      inputs[k] = new BoundComponent(fed.get(port), port, "input", isRow);
    }
    boolean hasRows = Arrays.stream(inputs).anyMatch(input -> input.isRow);
    outputs = new BoundComponent[fetched.size()];
    positions = new int[outputs.length];
    List<Class<?>> types = new ArrayList<>();
    fetched.forEach(
        (port, component) -> {
          boolean mayBeRow = isRow && (hasRows || port.shape() != null);
          outputs[types.size()] = new BoundComponent(component, port, "output", mayBeRow);
          positions[types.size()] = ByName.position(part.outputs(), port.name(), "output");
          types.add(component.getType());
        });
    try {
      constructor =
          Reflection.opened(outputType.getDeclaredConstructor(types.toArray(Class[]::new)));
    } catch (NoSuchMethodException impossible) {
      throw new AssertionError("Every record has a canonical constructor.", impossible);
    }
  }

  /** The port of each component, in the order of the components. */
  private static Map<Port, RecordComponent> matched(Class<?> type, List<Port> ports, String what) {
    if (!type.isRecord()) {
      throw new IllegalArgumentException(
          type.getTypeName() + " is not a record. " + BoundComponent.REMEDY);
    }
    Map<Port, RecordComponent> matched = new LinkedHashMap<>();
    for (RecordComponent component : type.getRecordComponents()) {
      List<Port> found = candidates(component, ports);
      String name = BoundComponent.nameOf(component);
      if (found.size() != 1) {
        throw new IllegalArgumentException(
            String.format(
                "%s matches %s of the model's %ss: %s. Rename it, or choose one with @TensorName.",
                name,
                found.isEmpty() ? "none" : "several",
                what,
                (found.isEmpty() ? ports : found).stream().map(BoundComponent::describe).toList()));
      }
      RecordComponent other = matched.put(found.get(0), component);
      if (other != null) {
        throw new IllegalArgumentException(
            String.format(
                "%s and %s both match the model's %s %s. Remove one of them.",
                BoundComponent.nameOf(other), name, what, BoundComponent.describe(found.get(0))));
      }
    }
    return matched;
  }

  /** The ports of the nearest spelling that any has. */
  private static List<Port> candidates(RecordComponent component, List<Port> ports) {
    TensorName given = component.getAnnotation(TensorName.class);
    String name = given == null ? component.getName() : given.value();
    List<Port> found = ports.stream().filter(port -> port.name().equals(name)).toList();
    if (found.isEmpty()) {
      found = ports.stream().filter(port -> port.name().equals(name + ":0")).toList();
    }
    if (found.isEmpty() && given == null) {
      found = ports.stream().filter(port -> folded(port.name()).equals(folded(name))).toList();
    }
    return found;
  }

  private static String folded(String name) {
    return name.replaceAll(":0$|[^\\p{L}\\p{N}]", "").toLowerCase(Locale.ROOT);
  }

  /** Whether every component has the full rank of its tensor, as far as that is known. */
  private static boolean hasFullRanks(
      Map<Port, RecordComponent> fed, Map<Port, RecordComponent> fetched) {
    return Stream.concat(fed.entrySet().stream(), fetched.entrySet().stream())
        .allMatch(pair -> BoundComponent.hasFullRank(pair.getValue(), pair.getKey()));
  }

  /** The part's arguments for one record. */
  NdArray[] tensors(Object record) {
    NdArray[] tensors = new NdArray[inputs.length];
    for (int k = 0; k < tensors.length; k++) {
      tensors[k] = inputs[k].tensor(record);
    }
    return tensors;
  }

  /** The record for one row of a run on so many rows. */
  O record(NdArray[] results, int row, int rows) {
    Object[] values = new Object[outputs.length];
    for (int k = 0; k < values.length; k++) {
      values[k] = outputs[k].value(results[positions[k]], row, rows);
    }
    return Reflection.construct(constructor, values);
  }

  /** Whether a row is sure to get the same answer in a batch as it gets alone. */
  boolean canBatch() {
    if (canBatch == null) {
      RowAnalysis analysis = new RowAnalysis(part);
      canBatch =
          inputs.length > 0
              && Arrays.stream(inputs).allMatch(BoundComponent::takesManyRows)
              && Arrays.stream(outputs).allMatch(output -> output.isRow)
              && analysis.provesIndependence(
                  Arrays.stream(inputs).mapToInt(input -> input.pattern.length).toArray())
              && !analysis.isStateful();
    }
    return canBatch;
  }
}
