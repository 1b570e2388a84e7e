/** A kernel for each primitive, under the name that Python gives it. Internal. */
package dev.jgraph.engine.kernels;
