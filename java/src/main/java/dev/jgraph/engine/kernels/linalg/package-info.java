/** Kernels for decompositions and solvers. */
package dev.jgraph.engine.kernels.linalg;
