"""Scores Spark DataFrames inside the executors' JVMs."""

from jgraph.spark.scoring import predict, register

__all__ = ["predict", "register"]
