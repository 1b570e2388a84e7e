package dev.jgraph.engine.codegen;

import static dev.jgraph.engine.codegen.MethodWriter.*;

import dev.jgraph.engine.codegen.MethodWriter.Label;
import dev.jgraph.engine.codegen.MethodWriter.Local;
import java.util.Arrays;
import java.util.List;

/**
 * Emits a loop that does a vector of columns at a time. Species and operators are read from their
 * static fields at each use, because C2 makes vector instructions only of constant ones.
 */
final class VectorEmitter extends LoopEmitter {
  private static final String API = "jdk/incubator/vector/", OPERATORS = API + "VectorOperators";
  private static final String VECTOR = "L" + API + "Vector;", MASK = "L" + API + "VectorMask;";
  private static final String SPECIES = "L" + API + "VectorSpecies;";

  /** Taking lanes one by one is quicker than storing them, but uses up C2's budget for inlining. */
  private static final int MOST_EXTRACTED_LANES = 4;

  private final Type lane;
  private final int vectors;

  /** Becomes 1 once a lane needs a function that only scalar code has. */
  private Local needsFallback;

  /** Null, or the array through which a row's partial results leave their vector. */
  private Local partials;

  /** Each row has so many vectors, which are unrolled, or else {@link CompiledLoop#ANY_VECTORS}. */
  VectorEmitter(Loop loop, int vectors) {
    super(loop.expanded(true), "VectorLoop");
    this.vectors = vectors;
    lane = loop.results[0].type;
  }

  private static String owner(Type type) {
    return API + type.laneName + "Vector";
  }

  private static String descriptor(Type type) {
    return type == Type.BOOL ? MASK : "L" + owner(type) + ";";
  }

  @Override
  void emitPrologue() {
    code.constant(Type.INT, 0);
    needsFallback = code.define("I");
    if (loop.reducesColumns() && lane.lanes() > MOST_EXTRACTED_LANES) {
      partials = newPartials(lane.lanes());
    }
  }

  @Override
  void pushOutcome() {
    code.load(endColumn);
    code.load(needsFallback);
    code.op(Op.SUBTRACT.opcode);
  }

  @Override
  void emitColumns() {
    Local accumulator = null;
    if (loop.reducesColumns()) {
      pushSpecies(lane);
      pushNeutral(lane);
      broadcast(lane);
      accumulator = code.define(descriptor(lane));
    }
    if (vectors == CompiledLoop.ANY_VECTORS) {
      code.load(firstColumn);
      Label head = beginColumns();
      emitVector(accumulator);
      repeat(head, column, lane.lanes(), endColumn);
    }
    for (int k = 0; k < vectors; k++) {
      code.load(firstColumn);
      code.constant(Type.INT, (long) k * lane.lanes());
      code.op(Op.ADD.opcode);
      column = code.define("I");
      emitVector(accumulator);
    }
    if (accumulator != null) {
      combineLanes(accumulator);
    }
  }

  /** Emits one vector of columns. The accumulator is null unless the columns are combined. */
  private void emitVector(Local accumulator) {
    Value result = loop.results[0];
    for (Value value : loop.values) {
      if (varies[value.id]) {
        compute(value);
        locals[value.id] = code.define(descriptor(value.type));
      }
    }
    if (loop.combiner == null) {
      pushVector(result);
    } else {
      if (accumulator == null) {
        loadVector(lane, 0, loop.targetOffset);
      } else {
        code.load(accumulator);
      }
      lanewise(loop.combiner, lane, result);
    }
    if (accumulator == null) {
      pushAddress(0, loop.targetOffset);
      intoArray();
    } else {
      code.store(accumulator);
    }
  }

  /** Not by reduceLanes, which changes its order of additions once it is compiled. */
  private void combineLanes(Local accumulator) {
    if (partials != null) {
      code.load(accumulator);
      code.load(partials);
      code.constant(Type.INT, 0);
      intoArray();
    }
    combineLanes(lane.lanes(), k -> pushLane(accumulator, k));
  }

  private void pushLane(Local accumulator, int k) {
    if (partials != null) {
      pushElement(partials, k);
    } else {
      code.load(accumulator);
      code.constant(Type.INT, k);
      code.call(INVOKEVIRTUAL, owner(lane), "lane", "(I)" + lane.descriptor);
    }
  }

  /** A scalar is broadcast where it is used, and C2 hoists that. JDK 17 boxes one that we hoist. */
  private void pushVector(Value value) {
    if (varies[value.id]) {
      code.load(locals[value.id]);
      return;
    }
    Type type = value.type == Type.BOOL ? lane : value.type;
    pushSpecies(type);
    push(value);
    code.convert(value.type, type);
    broadcast(type);
    if (value.type == Type.BOOL) {
      code.staticField(OPERATORS, "NE", "L" + OPERATORS + "$Comparison;");
      code.constant(type, 0);
      code.call(
          INVOKEVIRTUAL,
          owner(type),
          "compare",
          "(L" + OPERATORS + "$Comparison;" + type.descriptor + ")" + MASK);
    }
  }

  private void pushSpecies(Type type) {
    code.staticField(owner(type), "SPECIES_PREFERRED", SPECIES);
  }

  private void broadcast(Type type) {
    code.call(
        INVOKESTATIC,
        owner(type),
        "broadcast",
        "(" + SPECIES + type.descriptor + ")" + descriptor(type));
  }

  private void loadVector(Type type, int access, Value... offset) {
    pushSpecies(type);
    pushAddress(access, offset);
    code.call(
        INVOKESTATIC,
        owner(type),
        "fromArray",
        "(" + SPECIES + "[" + type.descriptor + "I)" + descriptor(type));
  }

  private void intoArray() {
    code.call(INVOKEVIRTUAL, owner(lane), "intoArray", "([" + lane.descriptor + "I)V");
  }

  private void compute(Value value) {
    Value[] operands = value.operands;
    Type type = value.type;
    if (value.op == Op.LOAD) {
      loadVector(type, (int) value.immediate, operands);
    } else if (value.op == Op.SELECT) {
      pushVector(operands[2]);
      pushVector(operands[1]);
      pushVector(operands[0]);
      code.call(INVOKEVIRTUAL, owner(type), "blend", "(" + VECTOR + MASK + ")" + descriptor(type));
    } else if (value.op.isFallback()) {
      pushVector(operands[0]);
      code.call(INVOKEVIRTUAL, API + "VectorMask", "allTrue", "()Z");
      code.constant(Type.INT, 1);
      code.op(Op.XOR.opcode);
      code.load(needsFallback);
      code.op(Op.OR.opcode);
      code.store(needsFallback);
      pushVector(operands[1]);
    } else if (value.op == Op.REINTERPRET) {
      pushVector(operands[0]);
      code.call(
          INVOKEVIRTUAL,
          owner(type.twin()),
          "reinterpretAs" + type.laneName + "s",
          "()" + descriptor(type));
    } else if (type == Type.BOOL && !value.op.isComparison()) {
      for (Value operand : operands) {
        pushVector(operand);
      }
      String others = operands.length == 1 ? "" : MASK;
      code.call(
          INVOKEVIRTUAL, API + "VectorMask", value.op.methodName(), "(" + others + ")" + MASK);
    } else {
      pushVector(operands[0]);
      lanewise(value.op, operands[0].type, Arrays.copyOfRange(operands, 1, operands.length));
    }
  }

  /** Applies an op to the vector on the stack and some others. */
  private void lanewise(Op op, Type type, Value... others) {
    String kind =
        op.isComparison() ? "Comparison" : List.of("Unary", "Binary", "Ternary").get(others.length);
    String declared =
        switch (op) {
          case ADD, MULTIPLY, MAXIMUM, MINIMUM, AND, OR, XOR -> "Associative";
          default -> kind;
        };
    code.staticField(OPERATORS, op.vectorOperator, "L" + OPERATORS + "$" + declared + ";");
    StringBuilder parameters = new StringBuilder("(L" + OPERATORS + "$" + kind + ";");
    for (Value other : others) {
      if (op.isShift()) {
        push(other);
        parameters.append(type.descriptor);
      } else {
        pushVector(other);
        parameters.append(VECTOR);
      }
    }
    String name = op.isComparison() ? "compare" : "lanewise";
    code.call(
        INVOKEVIRTUAL,
        owner(type),
        name,
        parameters + ")" + (op.isComparison() ? MASK : descriptor(type)));
  }
}
