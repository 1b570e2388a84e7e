"""Runtime images that hold only the modules which docs/packaging.md names."""

import os
import re

import pytest
from processes import JAR, ROOT, run

import jgraph as jg
from jgraph.jvm.machine import java_home

pytestmark = pytest.mark.slow

BIN = java_home() / "bin"
VECTORS = "--add-modules=jdk.incubator.vector"
PROBE = """
import dev.jgraph.*;

public class Probe {
  public static void main(String[] arguments) {
    Model model = Model.load(java.nio.file.Path.of("model.jgm"));
    System.out.println(model.run(java.util.Map.of("x", Tensor.create(3f))).get("y").floatValue());
    System.out.println(Model.kernels());
    Module module = Model.class.getModule();
    String inManifest = Model.class.getPackage().getImplementationVersion();
    System.out.println(module.isNamed() ? module.getDescriptor().version().get() : inManifest);
  }
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jlink")
    graph = jg.Graph()
    x = graph.placeholder("float32", [], name="x")
    jg.compile(graph, feeds={"x": x}, fetches={"y": x * x}).save(folder / "model.jgm")
    (folder / "Probe.java").write_text(PROBE)
    run(BIN / "javac", "-cp", JAR, "Probe.java", cwd=folder)
    return folder


def probe(folder, java, *options):
    # That is the width of ARM's vectors, which says nothing about fused multiply-add.
    return run(java, "-XX:MaxVectorSize=16", *options, "Probe", cwd=folder).stdout.splitlines()


def test_an_image_keeps_the_kernels_and_the_version(folder):
    (command,) = re.findall(r"^jlink .*?--output runtime$", (ROOT / "docs/packaging.md").read_text(), re.MULTILINE)
    run(command.replace("$(jgraph classpath)", JAR), cwd=folder, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    java = folder / "runtime" / "bin" / "java"
    held = {line.partition("@")[0] for line in run(java, "--list-modules").stdout.split()}
    assert held == {"dev.jgraph", "java.base", "java.management", "jdk.management", "jdk.incubator.vector"}
    result, kernels, version = probe(folder, BIN / "java", VECTORS, "-cp", f"{JAR}:.")
    assert (result, version) == ("9.0", jg.__version__)
    assert probe(folder, java, VECTORS, "-cp", ".") == [result, kernels, version]


def test_a_runtime_that_lacks_a_module_names_it(folder):
    result, kernels, _ = probe(folder, BIN / "java", VECTORS, "--limit-modules=java.base", "-cp", f"{JAR}:.")
    assert result == "9.0"
    assert "add the module jdk.management" in kernels
