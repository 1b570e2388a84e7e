"""Linear models, support vector machines and the preparation of features give ONNX Runtime's results."""

import functools

import numpy as np
import onnx_oracle
import pytest
from onnx_oracle import check_refused, sample

check = functools.partial(onnx_oracle.check, domain="ai.onnx.ml")
X = sample((9, 3))


def numbers(count, low=-1.0, high=1.0):
    return sample((count,), low=low, high=high).tolist()


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX"])
@pytest.mark.parametrize("columns", [1, 3])
def test_linear_models(transform, columns):
    attrs = {"coefficients": numbers(3 * columns), "intercepts": numbers(columns), "post_transform": transform}
    check("LinearRegressor", X, targets=columns, **attrs)
    check("LinearClassifier", X, outputs=2, classlabels_ints=[4, 2, 9][: max(columns, 2)], **attrs)


@pytest.mark.parametrize("kernel", ["LINEAR", "POLY", "RBF", "SIGMOID"])
@pytest.mark.parametrize("one_class", [0, 1])
def test_svm_regressor(kernel, one_class):
    attrs = {"support_vectors": numbers(15), "coefficients": numbers(5), "rho": [0.1], "kernel_params": [0.5, 0.2, 3.0]}
    check("SVMRegressor", X, n_supports=5, kernel_type=kernel, one_class=one_class, **attrs)


@pytest.mark.parametrize("counts", [[2, 3], [2, 1, 3, 2]])
@pytest.mark.parametrize("has_probabilities", [False, True])
def test_svm_classifier(counts, has_probabilities):
    classes, vectors = len(counts), sum(counts)
    pairs = classes * (classes - 1) // 2
    attrs = {"prob_a": numbers(pairs, -4, -1), "prob_b": numbers(pairs)} if has_probabilities else {}
    attrs |= {"support_vectors": numbers(3 * vectors), "coefficients": numbers((classes - 1) * vectors, -3, 3)}
    attrs |= {"rho": numbers(pairs, -0.2, 0.2), "kernel_type": "RBF", "kernel_params": [0.3, 0.0, 0.0]}
    check("SVMClassifier", X, outputs=2, vectors_per_class=counts, classlabels_strings=list("abcd")[:classes], **attrs)


def test_svms_without_support_vectors():
    attrs = {"rho": [0.1], "kernel_params": [0.0, 0.0, 0.0]}
    check("SVMRegressor", X, coefficients=numbers(3), **attrs)
    check("SVMClassifier", X, outputs=2, coefficients=numbers(9), classlabels_ints=[3, 1, 2], **attrs)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
def test_scaling(dtype):
    x = np.array([[0, 0, 0], [-1, -2, -4], [1, -3, 2]], dtype)
    check("Scaler", x, offset=numbers(3), scale=numbers(3))
    for norm in ("MAX", "L1", "L2"):
        check("Normalizer", x, norm=norm)


def test_filling_and_selecting():
    check("Binarizer", X, threshold=0.5)
    check(
        "Imputer", np.float32([[np.nan, 1], [2, np.nan]]), imputed_value_floats=[7.0, 8.0], replaced_value_float=np.nan
    )
    check("Imputer", np.int64([[0, -1]]), imputed_value_int64s=[7], replaced_value_int64=-1)
    check("ArrayFeatureExtractor", X, np.int64([[2], [0]]))
    check("ArrayFeatureExtractor", np.array(["a", "b"]), np.int64([1, 1, 0]))
    check("FeatureVectorizer", X, sample((9, 1)), sample((9, 2, 2)), inputdimensions=[2, 3, 4])


@pytest.mark.parametrize("opset", [2, 4])
def test_label_encoder(opset):
    x = np.float32([np.nan, 1, -0.0, 5])
    check("LabelEncoder", x, opset=opset, keys_floats=[np.nan, 1.0, 1.0, 0.0], values_int64s=[1, 2, 3, 4])
    check("LabelEncoder", np.array([["b", "é", ""]]), opset=opset, keys_strings=["é", "b"], values_floats=[0.5, 2.0])
    check("LabelEncoder", np.int64([3, 4]), opset=opset, keys_int64s=[3], values_strings=["x"], default_string="?")


@pytest.mark.parametrize("x", [np.array([["b", "z"], ["a", "b"]]), np.int64([1, 7, -1])])
def test_categories(x):
    check("LabelEncoder", x, opset=1, classes_strings=["a", "b"])
    check("CategoryMapper", x, cats_strings=["a", "b"], cats_int64s=[7, 1])
    categories = {"cats_int64s": [7, 1]} if x.dtype == np.int64 else {"cats_strings": ["a", "b"]}
    check("OneHotEncoder", x, **categories)
    check_refused("OneHotEncoder", x, domain="ai.onnx.ml", zeros=0, match="not among its categories", **categories)
