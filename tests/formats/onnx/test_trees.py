"""Tree ensembles give ONNX Runtime's results, and damaged ones are refused."""

import json

import numpy as np
import pytest
from onnx import helper
from onnx_oracle import ENGINES, check, check_refused, imported, make_model, one_node, run_onnxruntime

import jgraph as jg

ML = "ai.onnx.ml"
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
EDGES = [-np.inf, -1.0, -0.0, 0.0, 0.1, 1.0, 2.0, np.inf, np.nan]


def rows(dtype="float32", count=200):
    return np.random.default_rng(1).choice([*EDGES, 0.5, 1e-45, -1e-45], (count, 4)).astype(dtype)


def forest(prefix, targets, *, trees=7, least=-1.0):
    """Random trees with every kind of split, whose leaves vote for each of the targets."""
    rng, nodes, votes = np.random.default_rng(trees), [], []
    for tree in range(trees):
        splits = rng.integers(0, 8)
        for k in range(2 * splits + 1):
            mode = MODES[rng.integers(6)] if k < splits else "LEAF"
            links = (2 * k + 1, 2 * k + 2) if k < splits else (0, 0)
            nodes.append((tree, k, mode, int(rng.integers(4)), float(rng.choice(EDGES)), *links, int(rng.integers(2))))
            votes += [(tree, k, target, rng.uniform(least, 1) / trees) for target in targets(tree) if k >= splits]
    names = ["treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids"]
    names = [f"nodes_{name}" for name in (*names, "missing_value_tracks_true")]
    names += [f"{prefix}_{name}" for name in ("treeids", "nodeids", "ids", "weights")]
    return dict(zip(names, map(list, (*zip(*nodes, strict=True), *zip(*votes, strict=True))), strict=True))


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("targets", [lambda tree: [tree % 3], lambda _: [0, 2]])
def test_regressor(aggregate, targets):
    attrs = forest("target", targets, trees=30) | {"n_targets": 4, "base_values": [1.0, 0.0, 3.0, 0.0]}
    check("TreeEnsembleRegressor", rows(), domain=ML, aggregate_function=aggregate, **attrs)


@pytest.mark.parametrize("x", [rows("float64"), rows(count=0)])
def test_regressor_inputs(x):
    check("TreeEnsembleRegressor", x, domain=ML, n_targets=1, **forest("target", lambda _: [0]))


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO", "PROBIT"])
def test_many_classes(transform):
    attrs = forest("class", lambda _: [0, 1, 2], least=0.1) | {"classlabels_strings": ["a", "b", "c", "d"]}
    check("TreeEnsembleClassifier", rows(), outputs=2, domain=ML, post_transform=transform, tolerance=1e-4, **attrs)


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC"])
@pytest.mark.parametrize("least", [-1, 0])
def test_two_classes(transform, least):
    attrs = forest("class", lambda _: [0], least=least) | {"classlabels_int64s": [5, 7], "base_values": [0.01]}
    check("TreeEnsembleClassifier", rows(), outputs=2, domain=ML, post_transform=transform, **attrs)


def with_sets(dtype, **changes):
    return {
        "n_targets": 2, "tree_roots": [2, 3], "nodes_modes": np.uint8([6, 0, 6, 1]), "nodes_featureids": [0, 1, 2, 3],
        "nodes_splits": np.array([0, 0.5, 0, 1], dtype), "nodes_missing_value_tracks_true": [1, 0, 0, 1],
        "membership_values": np.array([2, 0.5, np.nan, -1, 1, 2, np.nan], dtype),
        "nodes_truenodeids": [0, 2, 0, 4], "nodes_trueleafs": [1, 1, 0, 1],
        "nodes_falsenodeids": [1, 3, 1, 5], "nodes_falseleafs": [1, 1, 0, 1],
        "leaf_targetids": [0, 1, 0, 1, 1, 0], "leaf_weights": np.array([1, 2, 4, 8, 16, 32], dtype),
    } | changes  # fmt: skip


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sets_and_links_to_earlier_nodes(dtype):
    check("TreeEnsemble", rows(dtype), domain=ML, opset=5, **with_sets(dtype))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"nodes_trueleafs": [0, 1, 0, 1]}, "cycle"),
        ({"nodes_truenodeids": [0, 9, 0, 4]}, "node that it lacks"),
        ({"leaf_targetids": [0, 1, 0, 1, 1, 2]}, "target"),
        ({"nodes_featureids": [0, 1, 2, 4]}, "need 5 features"),
    ],
)
def test_faulty_trees_are_refused(changes, words):
    check_refused("TreeEnsemble", rows(), domain=ML, opset=5, match=words, **with_sets("float32", **changes))


def test_a_file_whose_trees_loop_does_not_load(tmp_path):
    model, _ = one_node("TreeEnsemble", [rows()], with_sets("float32"), domain=ML, opset=5)
    compiled = jg.compile(imported(model))
    (step,) = (step for step in compiled.program.walk() if step.primitive.name == "tree_ensemble")
    step.operands[4].constant = np.zeros_like(step.operands[4].constant)
    compiled.save(tmp_path / "looping.jgm")
    for engine in ENGINES:
        with pytest.raises(jg.InvalidArgumentError, match="links to an earlier one"):
            jg.Model.load(tmp_path / "looping.jgm", engine=engine)


def test_sums_have_the_same_bits_on_any_threads():
    attrs = forest("target", lambda _: [0], trees=101) | {"n_targets": 1}
    model, feeds = one_node("TreeEnsembleRegressor", [rows(count=3000)], attrs, domain=ML)
    expected = jg.Session(imported(model), engine="numpy").run("out0", feeds)
    np.testing.assert_allclose(expected, run_onnxruntime(model, feeds)[0], atol=1e-6)
    for threads in (1, 2):
        np.testing.assert_array_equal(jg.Session(imported(model), threads=threads).run("out0", feeds), expected)


def test_zip_map_gives_a_matrix_and_stores_its_labels():
    node = helper.make_node("ZipMap", ["x"], ["scores"], domain=ML, classlabels_strings=["no", "sí"])
    feeds = {"x": np.float32([[0.25, 0.75]])}
    model = jg.compile(imported(make_model([node], feeds, ["scores"])))
    np.testing.assert_array_equal(model.run(feeds)["scores"], feeds["x"])
    assert json.loads(model.metadata["scores.labels"]) == ["no", "sí"]
