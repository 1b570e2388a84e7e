"""Turns a graph into a Program: it lowers entry points, refuses those that cannot run, and optimizes the rest."""
