/** Typed methods that add operations, starting from {@link dev.jgraph.op.Ops}. */
package dev.jgraph.op;
