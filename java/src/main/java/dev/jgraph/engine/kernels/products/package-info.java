/** Kernels for matrix products, convolutions and pooling. */
package dev.jgraph.engine.kernels.products;
