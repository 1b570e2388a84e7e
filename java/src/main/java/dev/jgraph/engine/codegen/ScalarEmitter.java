package dev.jgraph.engine.codegen;

import static dev.jgraph.engine.codegen.MethodWriter.*;

import dev.jgraph.engine.codegen.MethodWriter.Label;
import dev.jgraph.engine.codegen.MethodWriter.Local;

/** Emits a loop that does one column at a time. */
final class ScalarEmitter extends LoopEmitter {
  private final int lanes;
  private Local outcome = endColumn;
  private Local partials;

  /** It combines a row's columns in the order of vector code with so many lanes. */
  ScalarEmitter(Loop loop, int lanes) {
    super(loop.expanded(false), "ScalarLoop");
    this.lanes = lanes;
  }

  @Override
  void emitPrologue() {
    if (lanes > 1) {
      partials = newPartials(lanes);
    }
  }

  @Override
  void emitColumns() {
    if (loop.isCarried()) {
      emitTrips();
    } else if (loop.copiesRows()) {
      emitCopy();
    } else if (lanes > 1) {
      emitReductionByLanes();
    } else if (loop.reducesColumns()) {
      emitReduction();
    } else {
      emitStores();
    }
  }

  @Override
  void pushOutcome() {
    code.load(outcome);
  }

  private void emitVarying() {
    for (Value value : loop.values) {
      if (varies[value.id]) {
        emitScalar(value);
      }
    }
  }

  private void pushResult(Type type) {
    push(loop.results[0]);
    code.convert(loop.results[0].type, type);
  }

  /** C2 moves bounds checks out of a loop, and unrolls it, only if it is tested at its start. */
  private void emitStores() {
    code.load(firstColumn);
    Label head = beginColumns(), exit = code.label();
    code.load(column);
    code.load(endColumn);
    code.jump(IF_ICMPGE, exit);
    emitVarying();
    pushAddress(0, loop.targetOffset);
    if (loop.combiner == null) {
      push(loop.results[0]);
    } else {
      loadElement(0, loop.targetOffset);
      pushResult(loop.storedType());
      combine(loop.storedType());
    }
    storeElement(0);
    advance(column, 1);
    code.jump(GOTO, head);
    code.bind(exit);
  }

  private void emitCopy() {
    column = firstColumn;
    pushAddress((int) loop.results[0].immediate, loop.results[0].operands);
    pushAddress(0);
    code.load(endColumn);
    code.load(firstColumn);
    code.op(Op.SUBTRACT.opcode);
    code.call(
        INVOKESTATIC,
        "java/lang/System",
        "arraycopy",
        "(Ljava/lang/Object;ILjava/lang/Object;II)V");
  }

  private void emitReduction() {
    loadElement(0);
    Local total = code.define(loop.storedType().descriptor);
    accumulate(total, loop.storedType(), firstColumn);
    pushAddress(0);
    code.load(total);
    storeElement(0);
  }

  private void emitReductionByLanes() {
    Type lane = loop.results[0].type;
    code.constant(Type.INT, lanes);
    Local count = code.define("I");
    code.constant(Type.INT, 0);
    Local k = code.define("I");
    Label eachLane = code.here();
    code.load(firstColumn);
    code.load(k);
    code.op(Op.ADD.opcode);
    Local first = code.define("I");
    pushNeutral(lane);
    Local partial = code.define(lane.descriptor);
    accumulate(partial, lane, first);
    code.load(partials);
    code.load(k);
    code.load(partial);
    code.op(IASTORE + lane.opcodeOffset);
    repeat(eachLane, k, 1, count);
    combineLanes(lanes, each -> pushElement(partials, each));
  }

  /** Combines the columns of one lane into a local. */
  private void accumulate(Local total, Type type, Local first) {
    code.load(first);
    Label head = beginColumns();
    emitVarying();
    code.load(total);
    pushResult(type);
    combine(type);
    code.store(total);
    repeat(head, column, lanes, endColumn);
  }

  /** Each column is a trip. An exit leaves the variables as they were before its trip. */
  private void emitTrips() {
    Local[] variables = new Local[loop.results.length];
    for (int k = 0; k < variables.length; k++) {
      loadElement(k);
      variables[k] = code.define(elementType(k).descriptor);
    }
    code.load(firstColumn);
    Label head = beginColumns(), exit = code.label();
    for (Value value : loop.values) {
      if (value.op == Op.EXIT_UNLESS) {
        push(value.operands[0]);
        code.jump(IFEQ, exit);
      } else if (value.op == Op.LOAD && value.immediate < variables.length) {
        locals[value.id] = variables[(int) value.immediate];
      } else if (varies[value.id]) {
        emitScalar(value);
      }
    }
    // All are read before any is written, since one's next value may be another's present one.
    for (Value next : loop.results) {
      push(next);
    }
    for (int k = variables.length - 1; k >= 0; k--) {
      code.store(variables[k]);
    }
    repeat(head, column, 1, endColumn);
    code.bind(exit);
    for (int k = 0; k < variables.length; k++) {
      pushAddress(k);
      code.load(variables[k]);
      storeElement(k);
    }
    outcome = column;
  }
}
