"""PyTorch is large, so only `make test-all` installs it, and no test imports it until it runs."""

import numpy as np
import pytest
from optional import library

import jgraph as jg

pytestmark = pytest.mark.long


@pytest.fixture
def torch():
    module = library("torch")
    module.manual_seed(0)
    return module


def convolutional(torch):
    nn = torch.nn
    network = nn.Sequential(
        nn.Conv2d(3, 8, 3, stride=2, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1),
        nn.Conv2d(8, 8, 3, padding=2, dilation=2, groups=2), nn.SiLU(), nn.Conv2d(8, 8, 3, padding=1, groups=8),
        nn.GroupNorm(2, 8), nn.ConvTranspose2d(8, 4, 2, stride=2), nn.AvgPool2d(2), nn.Upsample(scale_factor=2.0),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(), nn.Linear(4, 5),
    )  # fmt: skip
    return network, torch.randn(2, 3, 16, 16), "4.weight"


def transformer(torch):
    layer = torch.nn.TransformerEncoderLayer(16, 4, 32, activation="gelu", batch_first=True, norm_first=True)
    network = torch.nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)  # The layers start as copies, and the exporter merges equal weights.
    return network, torch.randn(2, 5, 16), "layers.0.self_attn.out_proj.weight"


@pytest.mark.parametrize("build", [convolutional, transformer])
def test_results_and_gradients_are_pytorchs(build, torch):
    module, example, weight = build(torch)
    graph = jg.from_torch(module, example)
    assert module.training
    x = torch.randn(3, *example.shape[1:], requires_grad=True)
    y = module.eval()(x)
    dy = torch.randn_like(y)
    expected = [y, *torch.autograd.grad(y, [x, module.get_parameter(weight)], dy)]
    (feed,) = graph.signatures["serving_default"].inputs.values()
    gradients = graph.add_gradients(graph.output("output"), [feed, graph.output(weight)], [dy.numpy()])
    for engine in ("numpy", "jvm"):
        results = jg.Session(graph, engine=engine).run(["output", *gradients], {feed: x.detach().numpy()})
        for got, want in zip(results, expected, strict=True):
            np.testing.assert_allclose(got, want.detach(), rtol=1e-4, atol=1e-5 * want.abs().max().item())


def test_inputs_and_outputs_keep_their_names(torch):
    class Both(torch.nn.Module):
        def forward(self, a, b, scale=1.0):
            return {"difference": (a - b) * scale, "larger": a > b}

    graph = jg.from_torch(Both(), {"scale": 2.0, "b": torch.ones(1, 2), "a": torch.zeros(1, 2)})
    results = jg.compile(graph).run({"a": [[5, 0]] * 3, "b": [[1, 1]] * 3})
    assert {name: value[2].tolist() for name, value in results.items()} == {
        "difference": [8, -2],
        "larger": [True, False],
    }


def test_a_conversion_that_disagrees_is_refused(torch):
    class Noisy(torch.nn.Module):
        def forward(self, x):
            return x + torch.rand_like(x)

    with pytest.raises(jg.FailedPreconditionError, match="'output' disagrees with the original"):
        jg.from_torch(Noisy(), torch.zeros(2, 3))


def test_a_module_that_cannot_be_exported_says_so(torch):
    class Branching(torch.nn.Module):
        def forward(self, x):
            return x if x.sum() > 0 else -x

    with pytest.raises(jg.UnimplementedError, match="PyTorch cannot export"):
        jg.from_torch(Branching(), torch.ones(2))
    with pytest.raises(jg.InvalidArgumentError, match="fails on the example"):
        jg.from_torch(torch.nn.Linear(2, 2), torch.ones(3))
