/** The innermost float32 loops, with the Vector API and without. Internal. */
package dev.jgraph.engine.simd;
