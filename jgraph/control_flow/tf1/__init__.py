"""Rebuilds TensorFlow 1's frames, conds and reference variables as structured ops."""
