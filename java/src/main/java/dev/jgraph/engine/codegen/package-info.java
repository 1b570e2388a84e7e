/** The loop IR, and the bytecode that is generated from it. Internal. */
package dev.jgraph.engine.codegen;
