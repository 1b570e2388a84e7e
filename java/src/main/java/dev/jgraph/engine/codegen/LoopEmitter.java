package dev.jgraph.engine.codegen;

import static dev.jgraph.engine.codegen.MethodWriter.*;

import dev.jgraph.engine.codegen.MethodWriter.Label;
import dev.jgraph.engine.codegen.MethodWriter.Local;
import dev.jgraph.engine.core.DType;
import java.lang.invoke.MethodHandles;
import java.util.Locale;
import java.util.function.IntConsumer;

/**
 * What scalar and vector code share: the loop over rows, with the values that are computed once for
 * a row. Every value gets a local, and the JIT allocates the registers.
 */
abstract class LoopEmitter {
  private static final String PACKAGE = "dev/jgraph/engine/codegen/";

  final Loop loop;
  final MethodWriter code;
  final boolean[] varies;
  final Local firstColumn, endColumn;

  /** By value. In vector code, those that vary are vectors. */
  final Local[] locals;

  /** By access. A start is the position of the row's column zero. */
  final Local[] arrays, starts;

  private final ClassWriter file;
  private final Local arrayList, layout, bases, row, endRow;
  private final Local[] columnStrides;

  Local column;

  LoopEmitter(Loop loop, String className) {
    this.loop = loop;
    varies = loop.varying();
    locals = new Local[varies.length];
    arrays = new Local[loop.accesses.size()];
    starts = new Local[arrays.length];
    columnStrides = new Local[arrays.length];
    file = new ClassWriter(PACKAGE + className);
    code = new MethodWriter(file, 20 + 2 * loop.results.length);
    arrayList = code.parameter("[Ljava/lang/Object;");
    layout = code.parameter("[I");
    bases = code.parameter("[I");
    row = code.parameter("I");
    endRow = code.parameter("I");
    firstColumn = code.parameter("I");
    endColumn = code.parameter("I");
  }

  /** Emits all that is done for the columns of one row. */
  abstract void emitColumns();

  /** Pushes what {@link LoopBody#run} returns. */
  abstract void pushOutcome();

  /** Emits what comes before the first row. */
  void emitPrologue() {}

  /** An instance of a hidden class, which is unloaded once nothing refers to it. */
  final LoopBody instantiate() {
    try {
      Class<?> type = MethodHandles.lookup().defineHiddenClass(classFile(), true).lookupClass();
      return (LoopBody) type.getConstructor().newInstance();
    } catch (ReflectiveOperationException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  final byte[] classFile() {
    Local[] origins = new Local[arrays.length], rowStrides = new Local[arrays.length];
    for (int k = 0; k < arrays.length; k++) {
      String type = "[" + (holdsBytes(k) ? "B" : elementType(k).descriptor);
      code.load(arrayList);
      pushElement(layout, LoopBody.LAYOUT_FIELDS * k);
      code.op(AALOAD);
      code.cast(type);
      arrays[k] = code.define(type);
      pushElement(bases, k);
      origins[k] = code.define("I");
      pushElement(layout, LoopBody.LAYOUT_FIELDS * k + 1);
      rowStrides[k] = code.define("I");
      if (loop.stride(k) == Loop.Stride.ANY) {
        pushElement(layout, LoopBody.LAYOUT_FIELDS * k + 2);
        columnStrides[k] = code.define("I");
      }
    }
    emitPrologue();
    Label eachRow = code.here();
    for (int k = 0; k < arrays.length; k++) {
      code.load(row);
      code.load(rowStrides[k]);
      code.op(Op.MULTIPLY.opcode);
      code.load(origins[k]);
      code.op(Op.ADD.opcode);
      starts[k] = code.define("I");
    }
    for (Value value : loop.values) {
      if (!varies[value.id]) {
        emitScalar(value);
      }
    }
    emitColumns();
    repeat(eachRow, row, 1, endRow);
    pushOutcome();
    code.op(IRETURN);
    file.addMethod("run", "([Ljava/lang/Object;[I[IIIII)I", code);
    return file.finish(PACKAGE + "LoopBody");
  }

  /** Starts a loop over columns at the int on the stack. */
  final Label beginColumns() {
    column = code.define("I");
    return code.here();
  }

  /** Ends a loop. It is tested at its end, so no shape takes a branch that the JIT has not seen. */
  final void repeat(Label head, Local counter, int step, Local end) {
    advance(counter, step);
    code.load(counter);
    code.load(end);
    code.jump(IF_ICMPLT, head);
  }

  final void advance(Local counter, int step) {
    code.load(counter);
    code.constant(Type.INT, step);
    code.op(Op.ADD.opcode);
    code.store(counter);
  }

  private boolean holdsBytes(int access) {
    return loop.accesses.get(access).storage() == DType.Storage.BYTE;
  }

  final Type elementType(int access) {
    return switch (loop.accesses.get(access).storage()) {
      case FLOAT -> Type.FLOAT;
      case DOUBLE -> Type.DOUBLE;
      case LONG -> Type.LONG;
      default -> Type.INT;
    };
  }

  /** Pushes an access's array, and its position in the present column plus any offset. */
  final void pushAddress(int access, Value... offset) {
    code.load(arrays[access]);
    code.load(starts[access]);
    if (offset.length > 0) {
      push(offset[0]);
      code.op(Op.ADD.opcode);
    }
    Loop.Stride stride = loop.stride(access);
    if (stride == Loop.Stride.ONE || stride == Loop.Stride.ANY) {
      code.load(column);
      if (stride == Loop.Stride.ANY) {
        code.load(columnStrides[access]);
        code.op(Op.MULTIPLY.opcode);
      }
      code.op(Op.ADD.opcode);
    }
  }

  final void loadElement(int access, Value... offset) {
    pushAddress(access, offset);
    code.op(holdsBytes(access) ? BALOAD : IALOAD + elementType(access).opcodeOffset);
  }

  /** Pops an address and an element. */
  final void storeElement(int access) {
    code.op(holdsBytes(access) ? BASTORE : IASTORE + elementType(access).opcodeOffset);
  }

  final void push(Value value) {
    if (value.op == Op.CONSTANT) {
      code.constant(value.type, value.immediate);
    } else {
      code.load(locals[value.id]);
    }
  }

  /** Pushes the number that the combiner leaves any other unchanged with. */
  final void pushNeutral(Type type) {
    push(loop.combiner.neutral(type));
  }

  /** Combines the two numbers on the stack. */
  final void combine(Type type) {
    apply(loop.combiner, type, type.descriptor + type.descriptor);
  }

  /** Declares an array with room for a partial result of each lane. */
  final Local newPartials(int lanes) {
    code.constant(Type.INT, lanes);
    code.newArray(loop.results[0].type);
    return code.define("[" + loop.results[0].type.descriptor);
  }

  /**
   * Combines a row's partial results, one for each lane, into its element. They are combined in
   * pairs, so that few steps wait for each other.
   */
  final void combineLanes(int lanes, IntConsumer pushLane) {
    pushAddress(0);
    loadElement(0);
    pushCombined(lanes, pushLane, 0, 1);
    code.convert(loop.results[0].type, loop.storedType());
    combine(loop.storedType());
    storeElement(0);
  }

  /** Of the lanes from the first on that are a step apart. */
  private void pushCombined(int lanes, IntConsumer pushLane, int first, int step) {
    if (step == lanes) {
      pushLane.accept(first);
    } else {
      pushCombined(lanes, pushLane, first, 2 * step);
      pushCombined(lanes, pushLane, first + step, 2 * step);
      combine(loop.results[0].type);
    }
  }

  final void pushElement(Local array, int index) {
    code.load(array);
    code.constant(Type.INT, index);
    code.op(IALOAD + "IJFD".indexOf(array.descriptor().charAt(1)));
  }

  final void emitScalar(Value value) {
    switch (value.op) {
      case CONSTANT -> {
        return;
      }
      case ARGUMENT ->
          pushElement(layout, LoopBody.LAYOUT_FIELDS * arrays.length + (int) value.immediate);
      case LOAD -> loadElement((int) value.immediate, value.operands);
      default -> {
        StringBuilder types = new StringBuilder();
        for (Value operand : value.operands) {
          push(operand);
          types.append(operand.type.descriptor);
        }
        if (value.op == Op.CONVERT) {
          code.convert(value.operands[0].type, value.type);
        } else {
          apply(value.op, value.type, types.toString());
        }
      }
    }
    locals[value.id] = code.define(value.type.descriptor);
  }

  /** Replaces the operands on the stack, whose descriptors are given, with the op's result. */
  private void apply(Op op, Type result, String operands) {
    String descriptor = "(" + operands + ")" + result.descriptor;
    if (op.opcode != 0) {
      if (op.isShift() && result == Type.LONG) {
        code.op(L2I);
      }
      code.op(op.opcode + result.opcodeOffset);
    } else if (op == Op.REINTERPRET) {
      String name =
          switch (result) {
            case FLOAT -> "intBitsToFloat";
            case DOUBLE -> "longBitsToDouble";
            case LONG -> "doubleToRawLongBits";
            default -> "floatToRawIntBits";
          };
      code.call(
          INVOKESTATIC, result.isWide() ? "java/lang/Double" : "java/lang/Float", name, descriptor);
    } else if (op == Op.ABSOLUTE || op == Op.MAXIMUM || op == Op.MINIMUM || op == Op.FMA) {
      code.call(
          INVOKESTATIC, "java/lang/Math", op.vectorOperator.toLowerCase(Locale.ROOT), descriptor);
    } else {
      code.call(INVOKESTATIC, PACKAGE + "ScalarOps", op.methodName(), descriptor);
    }
  }
}
