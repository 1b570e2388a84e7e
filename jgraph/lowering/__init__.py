"""Turns the ops of a graph into instructions."""
