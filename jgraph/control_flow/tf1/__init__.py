"""Rebuilds TensorFlow 1's frames, conds and reference variables as structured ops.

Code outside `control_flow` that must recognize TF1 nodes needs only `scopes`.
"""
