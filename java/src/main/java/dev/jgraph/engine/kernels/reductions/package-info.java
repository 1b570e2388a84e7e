/** Kernels that combine, order or search elements. */
package dev.jgraph.engine.kernels.reductions;
