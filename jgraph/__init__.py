"""jgraph: one graph, shared by Python and Java, and run by a small pure-Java engine."""

from jgraph import jvm, limits, ops, optimizer, remote, rewrite, spark, text, train, view
from jgraph.autodiff.custom import custom_gradient, register_gradient
from jgraph.autodiff.jacobians import hessian, jacobian
from jgraph.bridge import conversions as _conversions  # noqa: F401 (it installs itself when the JVM starts)
from jgraph.bridge.counterparts import from_java, to_java
from jgraph.converters.pytorch import from_torch
from jgraph.converters.scikit_learn import from_sklearn
from jgraph.errors import (
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnimplementedError,
)
from jgraph.graph.core import Operation, Output, Signature, Variable
from jgraph.graph.op_builder import OperationBuilder
from jgraph.loading import load
from jgraph.optimizer.optimizing import optimize
from jgraph.program.dtypes import DType
from jgraph.public_graph import Graph
from jgraph.runtime.compiling import compile
from jgraph.runtime.freezing import freeze
from jgraph.runtime.model import Model
from jgraph.runtime.session import Session
from jgraph.transforms.pipeline import transform

__version__ = "0.1.0"

__all__ = [
    "CancelledError",
    "DType",
    "DataLossError",
    "DeadlineExceededError",
    "Error",
    "FailedPreconditionError",
    "Graph",
    "InternalError",
    "InvalidArgumentError",
    "Model",
    "NotFoundError",
    "Operation",
    "OperationBuilder",
    "OutOfRangeError",
    "Output",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "Session",
    "Signature",
    "UnimplementedError",
    "Variable",
    "compile",
    "custom_gradient",
    "freeze",
    "from_java",
    "from_sklearn",
    "from_torch",
    "hessian",
    "jacobian",
    "jvm",
    "limits",
    "load",
    "ops",
    "optimize",
    "optimizer",
    "register_gradient",
    "remote",
    "rewrite",
    "spark",
    "text",
    "to_java",
    "train",
    "transform",
    "view",
]
