/** Kernels that fail a run or call a function. */
package dev.jgraph.engine.kernels.effects;
