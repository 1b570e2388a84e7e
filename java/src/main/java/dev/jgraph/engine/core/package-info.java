/**
 * The engine's values and the means to move their elements. Internal: it may change in any release.
 */
package dev.jgraph.engine.core;
