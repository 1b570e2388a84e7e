/** Ensembles of decision trees. */
package dev.jgraph.engine.kernels.trees;
