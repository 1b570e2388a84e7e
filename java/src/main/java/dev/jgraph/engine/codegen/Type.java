package dev.jgraph.engine.codegen;

import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.simd.Platform;

/**
 * The types that generated code computes in. Narrower ones are wrapped or rounded after each op.
 */
public enum Type {
  /** The int 0 or 1, and in vector code a mask. */
  BOOL("I", 0, null),
  INT("I", 0, "Int"),
  LONG("J", 1, "Long"),
  FLOAT("F", 2, "Float"),
  DOUBLE("D", 3, "Double");

  final String descriptor;

  /** What is added to the opcode of an instruction on ints to get the one on this type. */
  final int opcodeOffset;

  /** As in {@code FloatVector} and {@code reinterpretAsFloats}. */
  final String laneName;

  Type(String descriptor, int opcodeOffset, String laneName) {
    this.descriptor = descriptor;
    this.opcodeOffset = opcodeOffset;
    this.laneName = laneName;
  }

  /**
   * The type that the elements of such a tensor are computed in, or null if they are no numbers.
   */
  public static Type of(DType dtype) {
    if (dtype.storage == null || dtype.isComplex()) {
      return null;
    }
    return switch (dtype.storage) {
      case BYTE -> dtype == DType.BOOL ? BOOL : INT;
      case INT -> INT;
      case LONG -> LONG;
      case FLOAT -> FLOAT;
      case DOUBLE -> DOUBLE;
      case OBJECT -> null;
    };
  }

  public boolean isFloating() {
    return this == FLOAT || this == DOUBLE;
  }

  boolean isWide() {
    return this == LONG || this == DOUBLE;
  }

  /** The other type of the same width, as which this one's bits can be read. */
  Type twin() {
    return isFloating() ? (isWide() ? LONG : INT) : isWide() ? DOUBLE : FLOAT;
  }

  /** How many fit in a vector: one, where the Vector API is not used. */
  public int lanes() {
    int floats = Math.max(Platform.vectorBits() / Float.SIZE, 1);
    return isWide() ? Math.max(floats / 2, 1) : floats;
  }
}
