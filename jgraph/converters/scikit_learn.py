"""`from_sklearn`."""

import copy
import json
from typing import Any

import numpy as np

from jgraph.converters.exported import checked_graph, required
from jgraph.errors import InvalidArgumentError, UnimplementedError
from jgraph.program import Array
from jgraph.public_graph import Graph
from jgraph.runtime.columns import COLUMNS_SUFFIX

_OPSETS = {"": 18, "ai.onnx.ml": 3}
_BOOSTING_CONVERTERS = {"xgboost": "XGBoost", "lightgbm": "LightGbm"}
_REMEDY = "The converter computes in float32, and does not follow every option of an estimator."


def from_sklearn(estimator: Any, example_rows: Any, **options: Any) -> Graph:
    """The graph of a fitted estimator or pipeline, checked against it on the example's rows.

    The estimator may be scikit-learn's, XGBoost's or LightGBM's. The rows are a matrix, a list of texts or a pandas
    DataFrame. Numbers enter the graph as float32. `options` go to `skl2onnx.convert_sklearn`.
    """
    skl2onnx = required("skl2onnx", "sklearn")
    if not hasattr(estimator, "get_params"):
        raise InvalidArgumentError(
            f"Expected a fitted estimator, such as a Pipeline, an XGBRegressor or an LGBMClassifier, "
            f"but got {estimator!r:.80}."
        )
    try:
        inputs = _inputs(estimator, example_rows)
        expected = _results(estimator, example_rows)
    except Exception as error:
        raise InvalidArgumentError(f"The estimator fails on the example's rows: {error}") from error
    types = skl2onnx.common.data_types
    declared = [
        (name, (types.StringTensorType if x.dtype == object else types.FloatTensorType)([None, *x.shape[1:]]))
        for name, x in inputs.items()
    ]
    converted, options = _prepared(estimator), {"target_opset": _OPSETS, "options": _scaling(example_rows), **options}
    try:
        model = skl2onnx.convert_sklearn(converted, initial_types=declared, **options)
    except Exception as error:
        raise UnimplementedError(f"skl2onnx cannot convert the estimator: {error}") from error
    graph = checked_graph(model, list(inputs.values()), expected, _REMEDY)
    if hasattr(example_rows, "columns") and not _picks_columns(estimator):
        graph.metadata["X" + COLUMNS_SUFFIX] = json.dumps(list(map(str, example_rows.columns)))
    return graph


def _parts(estimator: Any) -> list[Any]:
    """The estimator, and all those inside it, fitted or not."""

    def inside(value: Any) -> list[Any]:
        if hasattr(value, "get_params") and not isinstance(value, type):
            return list(vars(value).values())
        return list(value) if isinstance(value, list | tuple) else []

    parts, pending = {}, [estimator]
    while pending:
        if id(value := pending.pop()) not in parts:
            parts[id(value)] = value
            pending += inside(value)
    return [part for part in parts.values() if hasattr(part, "get_params")]


def _picks_columns(estimator: Any) -> bool:
    from sklearn.compose import ColumnTransformer

    return any(isinstance(part, ColumnTransformer) for part in _parts(estimator))


def _inputs(estimator: Any, rows: Any) -> dict[str, Array]:
    """One input named "X" or, if the estimator picks a DataFrame's columns, one input for each column."""
    if hasattr(rows, "columns") and _picks_columns(estimator):
        return {str(name): _tensor(rows[name]).reshape(-1, 1) for name in rows.columns}
    return {"X": _tensor(rows)}


def _tensor(values: Any) -> Array:
    array = _dense(values)
    has_text = array.dtype.kind in "OU" and any(isinstance(item, str) for item in array.flat)
    return array.astype(str).astype(object) if has_text else array.astype(np.float32)


def _dense(values: Any) -> Array:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def _results(estimator: Any, rows: Any) -> list[Array]:
    """What the converted model's outputs stand for, in their order."""
    if not hasattr(estimator, "predict"):
        return [_dense(estimator.transform(rows))]
    second = next((name for name in ("predict_proba", "transform") if hasattr(estimator, name)), None)
    is_transforming_regressor = second == "transform" and _dense(estimator.predict(rows)).dtype.kind == "f"
    methods = ["predict", second] if second and not is_transforming_regressor else ["predict"]
    return [_dense(getattr(estimator, name)(rows)) for name in methods]


def _scaling(rows: Any) -> dict[type, dict[str, str]]:
    """Makes a StandardScaler round as scikit-learn's does. A tree after it may split exactly at a scaled value."""
    from sklearn.preprocessing import StandardScaler

    return {StandardScaler: {"div": "div" if _dense(rows).dtype == np.float32 else "div_cast"}}


def _prepared(estimator: Any) -> Any:
    """A copy that skl2onnx can convert. It is taught the boosting libraries, whose converters are in onnxmltools."""
    from skl2onnx import update_registered_converter
    from skl2onnx.common import shape_calculator
    from sklearn.base import is_classifier

    estimator = copy.deepcopy(estimator)
    for part in _parts(estimator):
        library = type(part).__module__.partition(".")[0]
        if library not in _BOOSTING_CONVERTERS:
            continue
        module = required(
            f"onnxmltools.convert.{library}.operator_converters.{_BOOSTING_CONVERTERS[library]}", "sklearn"
        )
        if library == "xgboost" and part.__sklearn_is_fitted__():
            part.get_booster().feature_names = None  # The converter can read features only by their numbers.
        if is_classifier(part):
            shapes = shape_calculator.calculate_linear_classifier_output_shapes
            known = {"nocl": [True, False], "zipmap": [True, False, "columns"]}
        else:
            shapes, known = shape_calculator.calculate_linear_regressor_output_shapes, {"split": None}
        convert = getattr(module, f"convert_{library}")
        update_registered_converter(type(part), type(part).__name__, shapes, convert, options=known)
    return estimator
