/**
 * Fuses tensor expressions of known shapes into loop nests, and gives them their arrays. Internal.
 */
package dev.jgraph.engine.plan;
