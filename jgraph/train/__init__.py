"""Trains a graph's variables by gradient descent.

step = jg.train.minimize(loss, jg.train.Adam(0.01))
for batch in batches:
    session.run(loss, {x: batch}, targets=[step])
"""

from jgraph.train.clipping import clip_by_global_norm
from jgraph.train.optimizers import SGD, Adam, AdamW, Momentum
from jgraph.train.schedules import CosineDecay, ExponentialDecay, PiecewiseConstantDecay, PolynomialDecay
from jgraph.train.steps import apply_gradients, minimize, trainable_variables

__all__ = [
    "SGD",
    "Adam",
    "AdamW",
    "CosineDecay",
    "ExponentialDecay",
    "Momentum",
    "PiecewiseConstantDecay",
    "PolynomialDecay",
    "apply_gradients",
    "clip_by_global_norm",
    "minimize",
    "trainable_variables",
]
