/** Verifies programs, and runs them as transactions. Internal. */
package dev.jgraph.engine.runtime;
