/** Reads, checks and writes .jgm files. Internal. */
package dev.jgraph.engine.file;
