"""Normalizations, activations, losses and recurrent layers give ONNX Runtime's results."""

import numpy as np
import pytest
from onnx_oracle import Const, check, imported, one_node, run_onnxruntime, sample

import jgraph as jg


@pytest.mark.parametrize("shape", [(4, 3), (2, 3, 5), (2, 3, 4, 5)])
def test_batch_normalization(shape):
    parameters = [sample((3,), low=0.5, seed=seed) for seed in range(4)]
    check("BatchNormalization", sample(shape), *parameters, epsilon=0.01)
    check("BatchNormalization", sample(shape), *parameters, outputs=3, training_mode=1, momentum=0.7)


def test_batch_normalization_of_each_feature():
    parameters = [sample((3, 4), low=0.5, seed=seed) for seed in range(4)]
    check("BatchNormalization", sample((2, 3, 4)), *parameters, opset=7, spatial=0)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_normalizations(dtype):
    x, scale, bias = sample((2, 6, 3, 4), dtype), sample((6,), dtype), sample((6,), dtype, seed=1)
    check("InstanceNormalization", x, scale, bias)
    check("GroupNormalization", x, scale, bias, num_groups=2)
    check("LayerNormalization", x, sample((3, 4), dtype), sample((3, 4), dtype, seed=1), axis=2, outputs=3)
    check("RMSNormalization", x, sample((4,), dtype), opset=23)
    check("SimplifiedLayerNormalization", x, sample((4,), dtype), epsilon=0.1)
    check("LRN", x, size=3, alpha=0.5)


def test_normalizations_without_parameters():
    check("LpNormalization", np.float32([[0, 0], [3, -4]]))
    check("LpNormalization", sample((2, 3, 4)), p=1, axis=1)
    check("MeanVarianceNormalization", sample((2, 3, 4, 5)))


@pytest.mark.parametrize(
    ("op_type", "attrs"),
    [
        *(
            (name, {})
            for name in ("Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "HardSwish", "Mish", "Gelu", "Selu")
        ),
        *((name, {"alpha": 1.5}) for name in ("LeakyRelu", "ThresholdedRelu", "Elu", "Celu", "HardSigmoid")),
        ("Gelu", {"approximate": "tanh"}),
        ("Shrink", {"bias": 0.25, "lambd": 1.0}),
    ],
)
def test_activations(op_type, attrs):
    check(op_type, np.float32([-50, 0, 50, *sample((20,))]), **attrs)


def test_prelu_and_dropout():
    check("PRelu", sample((2, 3, 4)), sample((3, 1)))
    check("Dropout", sample((2, 3)), np.float32(0.5), np.bool_(False), outputs=2)


@pytest.mark.parametrize("op_type", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [11, 13])
def test_softmax_changed_its_meaning(op_type, opset):
    check(op_type, sample((2, 3, 4)).round(), opset=opset)
    check(op_type, sample((2, 3, 4)).round(), opset=opset, axis=-2)


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
def test_losses(reduction):
    scores, labels, weights = sample((3, 4, 2)), sample((3, 2), "int64", -1, 3), sample((4,), low=0.1)
    check("NegativeLogLikelihoodLoss", scores, labels, weights, ignore_index=-1, reduction=reduction)
    check("SoftmaxCrossEntropyLoss", scores, abs(labels), outputs=2, reduction=reduction)


@pytest.mark.parametrize(
    ("op_type", "attrs"),
    [
        ("RNN", {"direction": "reverse", "activations": ["LeakyRelu"], "activation_alpha": [0.3]}),
        ("GRU", {"direction": "bidirectional", "linear_before_reset": 1}),
        ("GRU", {"clip": 0.5}),
        ("LSTM", {"direction": "bidirectional", "clip": 0.7}),
        (
            "LSTM",
            {
                "input_forget": 1,
                "activations": ["HardSigmoid", "Softsign", "Tanh"],
                "activation_alpha": [0.3],
                "activation_beta": [0.4],
            },
        ),
    ],
)
def test_recurrent_layers(op_type, attrs):
    ways, width = 1 + (attrs.get("direction") == "bidirectional"), 3 * {"RNN": 1, "GRU": 3, "LSTM": 4}[op_type]
    x, weights = sample((4, 3, 2)), [Const(sample((ways, width, depth), low=-1, high=1)) for depth in (2, 3)]
    rest = [sample((ways, 2 * width)), np.int32([4, 0, 2]), sample((ways, 3, 3))]
    if op_type == "LSTM":
        rest += [sample((ways, 3, 3), seed=1), sample((ways, 9))]
    outputs = 3 if op_type == "LSTM" else 2
    check(op_type, x, *weights, outputs=outputs, hidden_size=3, **attrs)
    check(op_type, x, *weights, *rest, outputs=outputs, hidden_size=3, **attrs)


def test_recurrent_layer_with_the_batch_first():
    x, weights, start = sample((4, 3, 2)), [sample((2, 15, 2)), sample((2, 15, 5)), None, None], sample((2, 3, 5))
    attrs = {"hidden_size": 5, "direction": "bidirectional"}
    y, last = run_onnxruntime(*one_node("GRU", [x, *weights, start], attrs, outputs=2))
    expected = [y.transpose(2, 0, 1, 3), last.swapaxes(0, 1)]
    check("GRU", x.swapaxes(0, 1), *weights, start.swapaxes(0, 1), outputs=2, layout=1, expected=expected, **attrs)


def test_group_normalization_had_a_scale_for_each_group():
    x, scale, bias = sample((2, 6, 3)), sample((2,)), sample((2,), seed=1)
    expected = run_onnxruntime(*one_node("GroupNormalization", [x, scale.repeat(3), bias.repeat(3)], {"num_groups": 2}))
    check("GroupNormalization", x, scale, bias, opset=18, num_groups=2, expected=expected)


def test_dropout_in_training():
    model, feeds = one_node("Dropout", [np.ones(4000, "float32"), np.float32(0.75), np.True_], {"seed": 1}, outputs=2)
    y, kept = jg.Session(imported(model)).run(["out0", "out1"], feeds)
    np.testing.assert_array_equal(y, kept * 4)
    assert 0.2 < kept.mean() < 0.3
