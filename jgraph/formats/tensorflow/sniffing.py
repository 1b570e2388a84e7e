"""Tells by its content what a model file is."""

import contextlib
import re
from typing import Any

from jgraph.errors import InvalidArgumentError
from jgraph.formats.tensorflow import sorted_table
from jgraph.formats.tensorflow.parsing import as_text, is_text, parse, parse_binary
from jgraph.program.writer import MAGIC
from jgraph.protos.graph_pb2 import GraphDef
from jgraph.protos.saved_model_pb2 import MetaGraphDef, SavedModel

_EXPORT_KERAS = "Load it in Keras, call `model.export('folder')`, and give jgraph that folder."
_USE_SOURCE = "Give jgraph the SavedModel or GraphDef that it was converted from."
_UNPACK = "Unpack it, and give jgraph the model inside."
_CONVERT_TORCH = "Load the module in PyTorch, and convert it with `jgraph.from_torch`."
_CONVERT_ESTIMATOR = "Load the estimator in its own library, and convert it with `jgraph.from_sklearn`."
_CONVERT_PICKLE = (
    "jgraph never unpickles, since that runs code. If you trust the file, load it in Python, and convert the model "
    "with `jgraph.from_sklearn` or `jgraph.from_torch`."
)
_EXPORT_ONNX = "Export the model that it came from as ONNX."
CHUNKED = (
    "a chunked SavedModel (saved_model.cpb), which jgraph cannot read. "
    "Save it again with `tf.saved_model.SaveOptions(experimental_image_format=False)`."
)
_OTHERS = (
    (rb"\Z", "empty. Get the file again."),
    (rb"version https://git-lfs", "a Git LFS pointer, not the model itself. Run `git lfs pull` to get the model."),
    (re.escape(MAGIC), "a compiled .jgm model, which holds no graph. Open it with `Model.load` or `jgraph run`."),
    (rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff", "text in UTF-16 or UTF-32. Save it as UTF-8."),
    (rb"\x89HDF", f"a Keras HDF5 (.h5) file. {_EXPORT_KERAS}"),
    (rb"PK\x03\x04.{26}(metadata|config)\.json", f"a Keras .keras archive. {_EXPORT_KERAS}"),
    (
        rb"PK\x03\x04.{26}[^/]{1,255}/(data\.pkl|data/|\.data/|code/|archive_format)",
        f"a PyTorch file. {_CONVERT_TORCH}",
    ),
    (rb"\x93NUMPY|PK\x03\x04.{26}[ -~]{1,255}\.npy", "NumPy data, not a model. Give it to `jgraph run` with --feed."),
    (rb"PK\x03\x04", f"a zip archive. {_UNPACK} If it is a .keras file: {_EXPORT_KERAS}"),
    (rb"\x1f\x8b|.{257}ustar", f"a gzip or tar archive. {_UNPACK}"),
    (rb"BZh[1-9]|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x04\x22\x4d\x18", f"a compressed archive. {_UNPACK}"),
    (rb"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", f"a PyTorch file, which is a pickle. {_CONVERT_TORCH}"),
    (rb"\x80[\x02-\x05]|\([dl]p0\n|c[\w.]+\n\w+\n[pq][0\0]|[}\]]q\0", f"a Python pickle. {_CONVERT_PICKLE}"),
    (rb"\x78[\x01\x5e\x9c\xda]", f"compressed with zlib, as joblib compresses a pickle. {_CONVERT_PICKLE}"),
    (rb".{4}\0\0\0\0\{\s*[\"}]", f"a safetensors file, which holds weights but no graph. {_CONVERT_TORCH}"),
    (rb"GGUF", f"a GGUF model. {_EXPORT_ONNX}"),
    (rb".{4}ORTM", "a model in ONNX Runtime's own format (.ort). Give jgraph the .onnx file that it was made from."),
    (rb".{4}ET\d\d", f"an ExecuTorch (.pte) program. {_CONVERT_TORCH}"),
    (rb"\{(\s*\"|L\0{7}\x07)learner|binf", f"an XGBoost model. {_CONVERT_ESTIMATOR}"),
    (rb"tree\r?\nversion=", f"a LightGBM model. {_CONVERT_ESTIMATOR}"),
    (rb"CBM1", f"a CatBoost model. {_EXPORT_ONNX}"),
    (rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f", CHUNKED),
    (rb".{4}TFL3", f"a TensorFlow Lite (.tflite) model. {_USE_SOURCE}"),
    (rb"\s*<(?i:!doctype|html|\?xml)", "a web page, not a model. The download may have failed: get the file again."),
    (rb"\s*[{\[]", "JSON, not a TensorFlow graph. Give jgraph a SavedModel or a GraphDef."),
)
_FIRST_FIELD = re.compile(r"(?:\s|#.*\n)*+(\w+)")
_OP_TYPE = re.compile(r"[\w.>-]+\Z")


def is_onnx(data: bytes) -> bool:
    """An ONNX model starts with its IR version, 3 or more. A SavedModel starts with the same field, but holding 1."""
    return re.match(rb"\x08[\x03-\x20][\x12\x1a\x22\x28\x32\x3a\x42]", data) is not None


def other_kind(data: bytes) -> str | None:
    """What a file is and what to do with it, if its start shows that it is not a graph."""
    matching = (each for each in _OTHERS if re.match(each[0], data, re.DOTALL))
    return next((what for pattern, what in matching if is_text(data) or not pattern.startswith(rb"\s")), None)


def read_model(data: bytes) -> GraphDef | MetaGraphDef | SavedModel:
    if what := other_kind(data):
        raise InvalidArgumentError(f"The file is {what}")
    if data.endswith(sorted_table.MAGIC):
        raise InvalidArgumentError(
            "The file is part of a checkpoint, which holds no graph. Give jgraph the .meta file."
        )
    message = _from_text(as_text(data)) if is_text(data) else _from_binary(data)
    if isinstance(message, GraphDef) and not message.node and not message.HasField("versions"):
        raise InvalidArgumentError("The file has no nodes. Give jgraph a GraphDef, a .meta file or a SavedModel.")
    return message


def _from_text(text: str) -> GraphDef | MetaGraphDef | SavedModel:
    first = _FIRST_FIELD.match(text)
    if first and first[1] in SavedModel.DESCRIPTOR.fields_by_name:
        return parse(text, SavedModel, partial=True)
    if first and first[1] in MetaGraphDef.DESCRIPTOR.fields_by_name:
        return parse(text, MetaGraphDef, partial=True)
    return parse(text, GraphDef)


def _from_binary(data: bytes) -> GraphDef | MetaGraphDef | SavedModel:
    """The three kinds share field numbers, so the right one is the one that parses with valid nodes."""
    for kind in (GraphDef, SavedModel, MetaGraphDef):
        with contextlib.suppress(InvalidArgumentError):
            message: Any = parse_binary(data, kind)
            metas = message.meta_graphs if kind is SavedModel else [message]
            nodes = message.node if kind is GraphDef else [node for meta in metas for node in meta.graph_def.node]
            if nodes and all(_OP_TYPE.match(node.op) for node in nodes):
                return message  # type: ignore[no-any-return]
    return parse_binary(data, GraphDef)
