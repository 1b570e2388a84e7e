"""jgraph: one graph, shared by Python and Java, and run by a small pure-Java engine."""

from jgraph import jvm, limits, ops, optimizer, remote, rewrite, spark, train, view
from jgraph.autodiff.custom import custom_gradient, register_gradient
from jgraph.autodiff.gradients import add_gradients as _add_gradients
from jgraph.bridge import conversions as _conversions  # noqa: F401 (it installs itself when the JVM starts)
from jgraph.bridge.crossing import from_java, to_java
from jgraph.bridge.crossing import java_function_name as _java_function_name
from jgraph.control_flow.lowering import lower_function as _lower_function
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
from jgraph.formats.tensorflow.exporting import export_graph_def as _export_graph_def
from jgraph.formats.tensorflow.importing import import_graph_def as _import_graph_def
from jgraph.formats.tensorflow.loading import load
from jgraph.graph import operators as _operators
from jgraph.graph.graph import Graph, Signature
from jgraph.graph.op_builder import OperationBuilder
from jgraph.graph.operation import Operation, Output, Variable
from jgraph.graph.seam import upper as _upper
from jgraph.ops import control_flow as _flow
from jgraph.ops import variables as _variables
from jgraph.optimizer.optimizing import optimize
from jgraph.program.dtypes import DType
from jgraph.remote.embedded import lower_fused as _lower_fused
from jgraph.runtime.compiling import compile
from jgraph.runtime.freezing import freeze
from jgraph.runtime.model import Model
from jgraph.runtime.session import Session
from jgraph.transforms.pipeline import transform
from jgraph.view.pictures import notebook_bundle as _notebook_bundle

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
    "to_java",
    "train",
    "transform",
    "view",
]

_upper.operators, _upper.flow, _upper.variables = _operators, _flow, _variables
_upper.lower_function, _upper.add_gradients = _lower_function, _add_gradients
_upper.import_graph_def, _upper.export_graph_def = _import_graph_def, _export_graph_def
_upper.java_function_name, _upper.lower_fused = _java_function_name, _lower_fused
_upper.notebook_bundle = _notebook_bundle
