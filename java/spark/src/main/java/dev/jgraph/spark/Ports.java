package dev.jgraph.spark;

import dev.jgraph.Model;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.types.StructField;

/** The inputs and outputs of an entry point, found by the names that a user gives. */
record Ports(
    Map<String, Model.TensorSpec> inputs,
    Map<String, Model.TensorSpec> outputs,
    Set<String> optional) {
  /** The entry point is the default one if null. */
  static Ports of(Model model, String entryPoint) {
    if (entryPoint == null) {
      return new Ports(model.inputs(), model.outputs(), model.defaults().keySet());
    }
    String name = named(model.entryPoints(), entryPoint, "entry point");
    Model.EntryPoint found = model.entryPoints().get(name);
    return new Ports(found.inputs(), found.outputs(), model.defaults(name).keySet());
  }

  /** The inputs that have no default. */
  List<String> required() {
    return inputs.keySet().stream().filter(name -> !optional.contains(name)).toList();
  }

  /** Checks that the names stand for inputs, each once, and for all that are required. */
  void requireAllInputs(Collection<String> names) {
    TreeSet<String> unfed = new TreeSet<>(inputs.keySet());
    for (String name : names) {
      String port = named(inputs, name, "input");
      require(unfed.remove(port), "The input '" + port + "' is given twice.");
    }
    unfed.removeAll(optional);
    require(unfed.isEmpty(), "The model needs a column for each of " + unfed + ".");
    require(!names.isEmpty(), "The model has no inputs, so there is nothing to score.");
  }

  InputColumn input(String name, StructField field, int position) {
    String port = named(inputs, name, "input");
    return InputColumn.of(port, inputs.get(port), field, position);
  }

  /** The keys are the names of outputs, and the values those of their columns. */
  List<OutputColumn> outputColumns(Map<String, String> columns) {
    require(!columns.isEmpty(), "Name at least one of the outputs " + outputs.keySet());
    List<OutputColumn> fetched = new ArrayList<>();
    columns.forEach(
        (name, column) -> {
          String port = named(outputs, name, "output");
          fetched.add(OutputColumn.of(port, outputs.get(port), column, takesOneRow()));
        });
    return fetched;
  }

  /** The most rows that a run can take, if so many are asked for. */
  int batchSize(int rows) {
    require(rows > 0, "The batch size must be positive, but is " + rows + ".");
    return takesOneRow() ? 1 : rows;
  }

  private boolean takesOneRow() {
    return inputs.values().stream()
        .anyMatch(spec -> spec.shape().numDimensions() > 0 && spec.shape().size(0) == 1);
  }

  /** "x" and "x:0" name the same tensor, unless the model has both. */
  private static String named(Map<String, ?> known, String name, String what) {
    for (String candidate : List.of(name, name + ":0", name.replaceFirst(":0$", ""))) {
      if (known.containsKey(candidate)) {
        return candidate;
      }
    }
    String hint = what.endsWith("put") ? " Give the model's names, not columns." : "";
    throw new IllegalArgumentException(
        "The model has no " + what + " '" + name + "'. It has: " + known.keySet() + "." + hint);
  }

  static void require(boolean condition, String fault) {
    if (!condition) {
      throw new IllegalArgumentException(fault);
    }
  }
}
