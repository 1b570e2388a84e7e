/** Reads, verifies and runs compiled programs. Internal: it may change in any release. */
package dev.jgraph.engine;
