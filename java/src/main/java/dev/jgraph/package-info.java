/**
 * Runs compiled models with {@link dev.jgraph.Model}, and builds and runs graphs that are shared
 * with Python with {@link dev.jgraph.Graph} and {@link dev.jgraph.Session}.
 */
package dev.jgraph;
