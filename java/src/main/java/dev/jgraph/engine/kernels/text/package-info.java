/** Kernels for strings and serialized examples. */
package dev.jgraph.engine.kernels.text;
