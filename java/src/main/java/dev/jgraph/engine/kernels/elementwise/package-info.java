/** Kernels that compute each element on its own. */
package dev.jgraph.engine.kernels.elementwise;
