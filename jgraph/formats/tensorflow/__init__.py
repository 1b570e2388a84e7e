"""Reads and writes GraphDefs, SavedModels and checkpoints."""
