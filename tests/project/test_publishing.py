"""Publishes the Java libraries to an empty Maven repository, and builds examples/model_in_jar against it."""

import re
import shutil
import xml.etree.ElementTree as ET
import zipfile

import pytest
from processes import ROOT, run

import jgraph as jg
from jgraph.jvm.machine import java_home

pytestmark = pytest.mark.long

GRADLE = [ROOT / "scripts" / "gradle", "--no-daemon", "--console=plain"]
TERMS = ["200000", "0.05", "25"]
PAYMENT = pytest.approx(200000 * (0.05 / 12) / (1 - (1 + 0.05 / 12) ** -300), rel=1e-12)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    run(*GRADLE, f"-Dmaven.repo.local={folder}", "publishToMavenLocal", cwd=ROOT)
    return folder


@pytest.fixture
def sample(tmp_path):
    built = shutil.ignore_patterns("build", "target", ".gradle")
    return shutil.copytree(ROOT / "examples" / "model_in_jar", tmp_path / "sample", ignore=built)


@pytest.mark.parametrize(
    ("artifact", "main_class", "dependencies"),
    [
        ("jgraph", "dev/jgraph/Model", []),
        ("jgraph-onnxruntime", "dev/jgraph/onnxruntime/OnnxRuntimeExecutor", ["jgraph", "onnxruntime"]),
        ("jgraph-spark", "dev/jgraph/spark/SparkModels", ["jgraph"]),
    ],
)
def test_published_files(repository, artifact, main_class, dependencies):
    stem = repository / "dev" / "jgraph" / artifact / jg.__version__ / f"{artifact}-{jg.__version__}"
    for suffix, extension in (("", "class"), ("-sources", "java"), ("-javadoc", "html")):
        with zipfile.ZipFile(f"{stem}{suffix}.jar") as jar:
            names = "\n".join(jar.namelist())
        assert f"{main_class}.{extension}" in names
        assert "META-INF/LICENSE" in names
        assert not re.search(r"dev/jgraph/engine/.*\.html", names)
    pom = ET.parse(f"{stem}.pom")
    assert pom.findtext("{*}description")
    assert pom.findtext(".//{*}license/{*}name") == "Apache-2.0"
    assert [each.text for each in pom.findall(".//{*}dependency/{*}artifactId")] == dependencies


@pytest.mark.skipif(not shutil.which("mvn"), reason="Maven is not on PATH")
def test_maven_compiles_a_model_into_the_jar(repository, sample, tmp_path):
    run("mvn", "--batch-mode", f"-Dmaven.repo.local={repository}", "package", cwd=sample)
    jar = shutil.move(sample / "target" / "payment.jar", tmp_path)
    java = [java_home() / "bin" / "java", "--add-modules=jdk.incubator.vector"]
    assert float(run(*java, "-jar", jar, *TERMS, cwd=tmp_path, PATH="").stdout) == PAYMENT


def test_gradle_compiles_a_model_into_the_jar(repository, sample, tmp_path):
    run(*GRADLE, f"-Dmaven.repo.local={repository}", "installDist", cwd=sample)
    program = shutil.move(sample / "build" / "install" / "payment", tmp_path)
    assert float(run(f"{program}/bin/payment", *TERMS, cwd=tmp_path).stdout) == PAYMENT
