/** Carries the calls of the graph API to Python. Internal: it may change in any release. */
package dev.jgraph.bridge;
