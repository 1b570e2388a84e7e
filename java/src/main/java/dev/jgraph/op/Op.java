package dev.jgraph.op;

/** What a method of {@link Ops} returns: one operation, or several that act as one. */
public interface Op {}
