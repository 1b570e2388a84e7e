package dev.jgraph.types;

/** The type parameter of a tensor of unsigned bytes. It has no instances. */
public abstract class UInt8 extends Number {
  private static final long serialVersionUID = 1;

  private UInt8() {}
}
