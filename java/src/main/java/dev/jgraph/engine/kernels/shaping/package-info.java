/** Kernels that move elements without changing them. */
package dev.jgraph.engine.kernels.shaping;
