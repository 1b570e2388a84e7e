/** Kernels for images and sound. */
package dev.jgraph.engine.kernels.media;
