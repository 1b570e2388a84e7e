/** Proves, by abstract interpretation, that the rows of a batch do not affect each other. */
package dev.jgraph.engine.batching;
