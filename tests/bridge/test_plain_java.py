import json
from pathlib import Path

import numpy as np
import pytest
from processes import JAR, jdks, run

import jgraph as jg


@pytest.mark.slow
@pytest.mark.parametrize("jdk", jdks(), ids=lambda home: home.name)
def test_mobilenet_runs_with_only_the_jar(cases, tmp_path, jdk):
    case = cases / "models" / "mobilenet-v1"
    spec = json.loads((case / "case.json").read_text())
    jg.compile(jg.load(case / spec["model"]), feeds=spec["feeds"], fetches=spec["fetches"]).save(tmp_path / "model.jgm")
    image, expected = np.load(case / "feeds.npz")["in0"], np.load(case / "expected.npz")
    image.tofile(tmp_path / "in")
    for options, kernels in (([], "plain Java"), (["--add-modules=jdk.incubator.vector"], "Vector API")):
        command = [jdk / "bin" / "java", *options, "-cp", JAR, Path(__file__).with_name("RunModel.java"), *image.shape]
        assert run(*command, cwd=tmp_path, PATH="").stdout.startswith(kernels)
        for name, want in expected.items():
            got = np.fromfile(tmp_path / name, "float32").reshape(want.shape)
            np.testing.assert_allclose(got, want, rtol=2e-4, atol=2e-4 * np.median(np.abs(want)))
