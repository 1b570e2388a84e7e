/** Kernels for cells, lists and random numbers. */
package dev.jgraph.engine.kernels.state;
