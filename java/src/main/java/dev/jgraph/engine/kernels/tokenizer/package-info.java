/** Turns texts into ids, by the steps and the models that protos/tokenizer.proto describes. */
package dev.jgraph.engine.kernels.tokenizer;
