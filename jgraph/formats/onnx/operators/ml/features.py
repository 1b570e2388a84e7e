"""Operators that scale, fill, encode and select features."""

import math

import numpy as np

from jgraph import ops
from jgraph.errors import InvalidArgumentError
from jgraph.formats.onnx.node import ML, Node, translates
from jgraph.formats.onnx.operators.ml.scores import floats
from jgraph.graph import Output, apply
from jgraph.program import Array, dtypes
from jgraph.program.primitives.checks import require

_KINDS = {"strings": object, "int64s": np.int64, "floats": np.float32}


def _per_feature(node: Node, values: Array, like: Output) -> Output:
    """One value for all features, or one for each."""
    return node.const(values.astype(like.dtype.dtype).reshape(() if values.size == 1 else -1))


@translates("Scaler", ML)
def _scaler(node: Node) -> Output:
    x = node.input(0)
    x = x if x.dtype is dtypes.float64 else ops.cast(x, "float32")
    offset, scale = (_per_feature(node, floats(node, name), x) for name in ("offset", "scale"))
    return ops.cast((x - offset) * scale, "float32")


@translates("Normalizer", ML)
def _normalizer(node: Node) -> Output:
    x, kind = ops.cast(node.input(0), "float32"), node.attr("norm")
    if kind not in ("MAX", "L1", "L2"):
        raise InvalidArgumentError(f"Its norm cannot be {kind!r}.")
    if kind == "MAX":
        norm = ops.reduce_max(x, -1, keepdims=True)
    else:
        norm = ops.reduce_sum(ops.abs(x) if kind == "L1" else x * x, -1, keepdims=True)
    norm = ops.where(ops.equal(norm, 0), ops.ones_like(norm), norm)
    return x / (ops.sqrt(norm) if kind == "L2" else norm)


@translates("Binarizer", ML)
def _binarizer(node: Node) -> Output:
    x = node.input(0)
    return ops.cast((x if x.dtype.is_floating else ops.cast(x, "float64")) > node.attr("threshold"), x.dtype)


@translates("Imputer", ML)
def _imputer(node: Node) -> Output:
    x = node.input(0)
    kind = "float" if x.dtype.is_floating else "int64"
    missing, values = node.attr(f"replaced_value_{kind}"), np.array(node.attr(f"imputed_value_{kind}s", []))
    require(values.size, f"It lacks the attribute 'imputed_value_{kind}s'.")
    return ops.where(ops.is_nan(x) if math.isnan(missing) else ops.equal(x, missing), _per_feature(node, values, x), x)


def _mapped(node: Node, keys: Array, values: Array, default: object) -> Output:
    """The value of the last key that equals each element of the input."""
    require(len(keys) == len(values), "It must have as many values as keys.")
    table = node.const(np.concatenate([np.array([default], values.dtype), values]))
    return ops.gather(table, apply("JGraphFindKeys", node.const(keys), node.input(0)) + 1)


def _between_strings_and_integers(node: Node, strings: list[str], integers: list[int]) -> Output:
    texts, numbers = np.array(strings, object), np.array(integers, np.int64)
    if node.input(0).dtype is dtypes.string:
        return _mapped(node, texts, numbers, node.attr("default_int64"))
    return _mapped(node, numbers, texts, node.attr("default_string"))


@translates("CategoryMapper", ML)
def _category_mapper(node: Node) -> Output:
    return _between_strings_and_integers(node, node.attr("cats_strings", []), node.attr("cats_int64s", []))


def _listed(node: Node, prefix: str) -> Array:
    """The attribute that has the prefix, of whichever type it is."""
    if (tensor := node.attr(f"{prefix}_tensor")) is not None:
        return np.ravel(tensor)
    for kind, dtype in _KINDS.items():
        if items := node.attr(f"{prefix}_{kind}"):
            return np.array(items, dtype)
    raise InvalidArgumentError(f"It has none of the attributes that begin with '{prefix}_'.")


@translates("LabelEncoder", ML)
def _label_encoder(node: Node) -> Output:
    if node.opset < 2:
        classes = node.attr("classes_strings", [])
        return _between_strings_and_integers(node, classes, list(range(len(classes))))
    # As in ONNX Runtime, the first of equal keys counts, and NaN is a key only from version 4.
    keys, values = _listed(node, "keys")[::-1], _listed(node, "values")[::-1]
    if node.opset < 4 and keys.dtype.kind == "f":
        keys, values = keys[~np.isnan(keys)], values[~np.isnan(keys)]
    if (tensor := node.attr("default_tensor")) is not None:
        return _mapped(node, keys, values, tensor.item())
    kind = {"O": "string", "f": "float"}.get(values.dtype.kind, "int64")
    return _mapped(node, keys, values, node.attr(f"default_{kind}"))


@translates("OneHotEncoder", ML)
def _one_hot_encoder(node: Node) -> Output:
    x, categories = node.input(0), _listed(node, "cats")
    x = x if x.dtype is dtypes.string else ops.cast(x, "int64")
    positions = apply("JGraphFindKeys", node.const(categories), x)
    if not node.attr("zeros"):
        is_known = ops.reduce_all(positions >= 0)
        check = apply("Assert", is_known, [node.const("Some of these are not among its categories:"), x], summarize=9)
        with node.graph.control_dependencies([check]):
            positions = ops.identity(positions)
    return ops.cast(ops.equal(ops.expand_dims(positions, -1), node.const(np.arange(len(categories)))), "float32")


@translates("ArrayFeatureExtractor", ML)
def _array_feature_extractor(node: Node) -> Output:
    x = node.input(0)
    x = ops.expand_dims(x, 0) if node.rank(x) == 1 else x
    return ops.gather(x, ops.reshape(node.input(1), [-1]), axis=node.rank(x) - 1)


@translates("FeatureVectorizer", ML)
def _feature_vectorizer(node: Node) -> Output:
    """Each input is cut, or filled with zeros, to its stated width."""
    parts = []
    for x, width in zip(node.operands, node.attr("inputdimensions"), strict=True):
        rows = ops.expand_dims(x, 0) if node.rank(x) == 1 else x
        if node.rank(x) > 2:
            rows = ops.reshape(x, ops.stack([node.shape(x)[0], ops.reduce_prod(node.shape(x)[1:])]))
        rows = ops.cast(rows, "float32")
        if rows.shape is None or rows.shape[1] != width:
            rows = ops.ensure_shape(ops.pad(rows, [[0, 0], [0, width]])[:, :width], [None, width])
        parts.append(rows)
    return ops.concat(parts, 1)
