package dev.jgraph.types;

/** The type parameter of a tensor of unsigned bytes. It has no instances. */
public final class UInt8 {
  private UInt8() {}
}
