/** Kernels that decode sequences. */
package dev.jgraph.engine.kernels.sequences;
