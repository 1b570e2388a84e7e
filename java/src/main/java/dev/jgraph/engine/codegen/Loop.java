package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.DType;
import java.util.Arrays;
import java.util.List;

/**
 * The structure of a loop over rows and columns, which is all that its generated code depends on.
 * Sizes, strides and arrays are passed when it runs, so equal loops share one class.
 *
 * <p>A loop reaches arrays through numbered accesses. Access k is at {@code base + row * rowStride
 * + column * columnStride}.
 */
public final class Loop {
  /** How an access moves from one column to the next. */
  public enum Stride {
    ZERO,
    ONE,
    ANY,
    /** A variable, which is read before the first column and written after the last. */
    CARRIED
  }

  public record Access(DType.Storage storage, Stride stride) {}

  final List<Value> values;
  final List<Access> accesses;

  /** What each trip writes to the access with the same number. Only carried ones are several. */
  final Value[] results;

  /** Null, or the op that combines the result with what its access holds. */
  final Op combiner;

  /** Empty, or for a scatter the one value that is added to the position of its result. */
  final Value[] targetOffset;

  private final long[] key;

  public Loop(Expression body, List<Access> accesses, Op combiner, Value... results) {
    this(body, accesses, combiner, new Value[0], results);
  }

  public Loop(
      Expression body, List<Access> accesses, Op combiner, Value[] targetOffset, Value[] results) {
    this.targetOffset = targetOffset;
    this.values = body.values;
    this.accesses = accesses;
    this.results = results;
    this.combiner = combiner;
    key = new long[3 + accesses.size() + results.length + 3 * values.size()];
    int at = 0;
    key[at++] = combiner == null ? -1 : combiner.ordinal();
    key[at++] = targetOffset.length == 0 ? -1 : targetOffset[0].id;
    key[at++] = (long) accesses.size() << 32 | results.length;
    for (Access access : accesses) {
      key[at++] = access.storage.ordinal() << 8 | access.stride.ordinal();
    }
    for (Value result : results) {
      key[at++] = result.id;
    }
    for (Value value : values) {
      key[at++] = value.op.ordinal() << 8 | value.type.ordinal();
      key[at++] = value.immediate;
      for (Value operand : value.operands) {
        key[at] = key[at] << 16 | operand.id + 1;
      }
      at++;
    }
  }

  Stride stride(long access) {
    return accesses.get((int) access).stride;
  }

  boolean isCarried() {
    return stride(0) == Stride.CARRIED;
  }

  /** Whether the columns of each row are combined into one element. */
  public boolean reducesColumns() {
    return combiner != null && stride(0) == Stride.ZERO && targetOffset.length == 0;
  }

  /** Whether each row is a copy of consecutive elements. */
  boolean copiesRows() {
    Value result = results[0];
    return combiner == null
        && result.op == Op.LOAD
        && stride(0) == Stride.ONE
        && stride(result.immediate) == Stride.ONE
        && accesses.get((int) result.immediate).storage == accesses.get(0).storage
        && (result.operands.length == 0 || !varying()[result.operands[0].id]);
  }

  /** The type that the first access holds. It is wider than the result where floats are summed. */
  Type storedType() {
    return accesses.get(0).storage == DType.Storage.DOUBLE ? Type.DOUBLE : results[0].type;
  }

  /** For each value, whether it is computed for each column rather than once for a row. */
  boolean[] varying() {
    boolean[] varies = new boolean[values.size()];
    for (Value value : values) {
      // Nothing that may fail is moved ahead of an exit.
      boolean stays = isCarried() && value.operands.length > 0;
      varies[value.id] = stays || value.op == Op.LOAD && stride(value.immediate) != Stride.ZERO;
      for (Value operand : value.operands) {
        varies[value.id] |= varies[operand.id];
      }
    }
    return varies;
  }

  /** How many columns its vector code does at once, or one if it has no such code. */
  int lanes() {
    Type lane = results[0].type;
    boolean fits =
        accesses.get(0).storage != DType.Storage.BYTE
            && lane != Type.BOOL
            && (reducesColumns() || stride(0) == Stride.ONE && storedType() == lane);
    boolean[] varies = varying();
    fits &= targetOffset.length == 0 || !varies[targetOffset[0].id];
    for (Value value : values) {
      fits &= !varies[value.id] || fitsLanes(value, lane, varies);
    }
    return fits ? lane.lanes() : 1;
  }

  private boolean fitsLanes(Value value, Type lane, boolean[] varies) {
    Type type = value.op.isComparison() ? value.operands[0].type : value.type;
    if (!(value.op.hasVectorForm(type) || value.isFromBoolean())
        || type != lane && type != Type.BOOL) {
      return false;
    }
    if (value.op == Op.LOAD) {
      Access access = accesses.get((int) value.immediate);
      return access.stride == Stride.ONE
          && access.storage != DType.Storage.BYTE
          && (value.operands.length == 0 || !varies[value.operands[0].id]);
    }
    return !value.op.isShift() || !varies[value.operands[1].id];
  }

  /** The same loop, with its functions expanded into simpler ops. */
  Loop expanded(boolean forVectors) {
    Expression body = new Expression();
    Value[] copies = new Value[values.size()];
    for (Value value : values) {
      Value[] operands = new Value[value.operands.length];
      for (int k = 0; k < operands.length; k++) {
        operands[k] = copies[value.operands[k].id];
      }
      Value copy =
          value.op.isFunction() ? MathFunctions.expand(value.op, operands, forVectors) : null;
      // Scalar code converts, because the JIT may make a branch of a select.
      if (forVectors && value.isFromBoolean()) {
        copy = operands[0].select(body.integer(value.type, 1), body.integer(value.type, 0));
      }
      copies[value.id] =
          copy != null ? copy : body.add(value.op, value.type, value.immediate, operands);
    }
    return new Loop(body, accesses, combiner, among(copies, targetOffset), among(copies, results));
  }

  private static Value[] among(Value[] copies, Value[] originals) {
    Value[] copied = new Value[originals.length];
    for (int k = 0; k < copied.length; k++) {
      copied[k] = copies[originals[k].id];
    }
    return copied;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Loop that && Arrays.equals(key, that.key);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(key);
  }
}
