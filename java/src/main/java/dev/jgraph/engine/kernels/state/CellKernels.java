package dev.jgraph.engine.kernels.state;

import dev.jgraph.engine.core.Cell;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import dev.jgraph.engine.kernels.Attributes;
import dev.jgraph.engine.kernels.Call;
import dev.jgraph.engine.kernels.Kernel;

/** Primitives on cells. */
public final class CellKernels {
  private CellKernels() {}

  public static Kernel create(String name, Attributes attributes) {
    return switch (name) {
      case "named_cell" -> {
        String cell = attributes.text("name");
        yield call -> new Cell(cell);
      }
      case "new_cell" -> call -> new Cell("");
      case "cell_member" -> {
        String key = attributes.text("key");
        yield call ->
            cell(call).name.isEmpty()
                ? cell(call).member(key)
                : new Cell(cell(call).name + "#" + key);
      }
      case "read_cell" -> {
        DType dtype = attributes.dtype("dtype");
        yield call -> read(call, cell(call), dtype);
      }
      case "write_cell" ->
          call -> {
            call.write(cell(call), call.value(1));
            return null;
          };
      case "cell_is_set" -> call -> NdArray.scalar(call.read(cell(call)) != null);
      default -> null;
    };
  }

  private static Cell cell(Call call) {
    return (Cell) call.value(0);
  }

  private static Object read(Call call, Cell cell, DType dtype) {
    Object value = call.read(cell);
    if (value == null) {
      String name = cell.name.isEmpty() ? "A resource" : cell.name;
      throw new EngineException(
          EngineException.FAILED_PRECONDITION,
          "'" + name + "' has no value. Assign it first, or load the model with its checkpoint.");
    }
    if (value instanceof NdArray tensor && tensor.dtype != dtype) {
      throw EngineException.invalid("'%s' holds %s, not %s.", cell.name, tensor.dtype, dtype);
    }
    return value;
  }
}
