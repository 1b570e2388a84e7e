"""Puts the Java libraries into empty Maven repositories in both ways, and builds examples/model_in_jar against one."""

import re
import shutil
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path

import pytest
from processes import ROOT, run

import jgraph as jg
from jgraph.jvm.machine import java_home

pytestmark = pytest.mark.long

GRADLE = [ROOT / "scripts" / "gradle", "--no-daemon", "--console=plain"]
MODULES = sorted(path.parent.name for path in ROOT.glob("java/*/build.gradle"))
ARTIFACTS = ["jgraph", *(f"jgraph-{name}" for name in MODULES)]
PUBLISHER = {
    "projectUrl": "https://example.com/jgraph",
    "scmUrl": "https://example.com/jgraph.git",
    "developerName": "Test",
    "developerEmail": "test@example.com",
}
TERMS = ["200000", "0.05", "25"]
PAYMENT = pytest.approx(200000 * (0.05 / 12) / (1 - (1 + 0.05 / 12) ** -300), rel=1e-12)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What `jgraph install-jars` writes."""
    if not shutil.which("mvn"):
        pytest.skip("Maven is not on PATH")
    folder = tmp_path_factory.mktemp("repository")
    run("jgraph", "install-jars", *MODULES, "--into", folder, JGRAPH_CACHE=str(tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """What Gradle publishes, with a key that is made for the test."""
    if not shutil.which("gpg"):
        pytest.skip("GnuPG is not on PATH")
    folder, keys = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("keys")
    gpg = ["gpg", "--homedir", keys, "--batch", "--pinentry-mode=loopback", "--passphrase", "secret"]
    try:
        run(*gpg, "--quick-generate-key", "Test <test@example.com>", "rsa2048")
        key = run(*gpg, "--armor", "--export-secret-keys").stdout
    finally:
        run("gpgconf", "--homedir", keys, "--kill", "gpg-agent")
    properties = {**PUBLISHER, "signingKey": key, "signingPassword": "secret", "releaseFolder": str(folder)}
    run(*GRADLE, "publish", cwd=ROOT, **{f"ORG_GRADLE_PROJECT_{name}": value for name, value in properties.items()})
    return folder


@pytest.fixture
def sample(tmp_path):
    built = shutil.ignore_patterns("build", "target", ".gradle")
    return shutil.copytree(ROOT / "examples" / "model_in_jar", tmp_path / "sample", ignore=built)


def stem(folder, artifact):
    return folder / "dev" / "jgraph" / artifact / jg.__version__ / f"{artifact}-{jg.__version__}"


def contents(jar):
    with zipfile.ZipFile(jar) as archive:
        names = {name for name in archive.namelist() if not re.search("/$|^META-INF/maven/|package-info.class", name)}
        return names, sorted(archive.read("META-INF/MANIFEST.MF").decode().splitlines())


def dependencies(pom):
    return sorted([part.text for part in each] for each in ET.parse(pom).findall(".//{*}dependency"))


@pytest.mark.parametrize("artifact", ARTIFACTS)
def test_the_command_installs_what_gradle_publishes(repository, release, artifact):
    ours, gradles = stem(repository, artifact), stem(release, artifact)
    names, manifest = contents(f"{ours}.jar")
    assert (names, manifest) == contents(f"{gradles}.jar")
    assert f"Implementation-Version: {jg.__version__}" in manifest
    assert contents(f"{ours}-sources.jar")[0] == contents(f"{gradles}-sources.jar")[0]
    assert dependencies(f"{ours}.pom") == dependencies(f"{gradles}.pom")


@pytest.mark.parametrize("artifact", ARTIFACTS)
def test_a_release_has_what_maven_central_asks_for(release, artifact):
    start = stem(release, artifact)
    for suffix, extension in ((".jar", ".class"), ("-sources.jar", ".java"), ("-javadoc.jar", ".html")):
        names, _ = contents(f"{start}{suffix}")
        assert any(name.endswith(extension) and "dev/jgraph/" in name for name in names)
        assert "META-INF/LICENSE" in names
        assert not any(re.search(r"dev/jgraph/engine/.*\.html", name) for name in names)
    for suffix in (".jar", "-sources.jar", "-javadoc.jar", ".pom"):
        assert all(Path(f"{start}{suffix}.{proof}").stat().st_size for proof in ("asc", "md5", "sha1"))
    pom = ET.parse(f"{start}.pom")
    assert pom.findtext("{*}description")
    assert pom.findtext(".//{*}license/{*}name") == "Apache-2.0"
    paths = ["{*}url", "{*}scm/{*}url", ".//{*}developer/{*}name", ".//{*}developer/{*}email"]
    assert list(map(pom.findtext, paths)) == list(PUBLISHER.values())


def test_a_release_without_a_publisher_is_refused(tmp_path):
    failed = run(*GRADLE, ":publish", f"-PreleaseFolder={tmp_path}", "-PscmUrl=x", cwd=ROOT, status=1)
    assert "properties projectUrl, developerName, developerEmail, signingKey." in failed.stderr
    assert not list(tmp_path.iterdir())


def test_maven_compiles_a_model_into_the_jar(repository, sample, tmp_path):
    run("mvn", "--batch-mode", f"-Dmaven.repo.local={repository}", "package", cwd=sample)
    jar = shutil.move(sample / "target" / "payment.jar", tmp_path)
    java = [java_home() / "bin" / "java", "--add-modules=jdk.incubator.vector"]
    assert float(run(*java, "-jar", jar, *TERMS, cwd=tmp_path, PATH="").stdout) == PAYMENT


def test_gradle_compiles_a_model_into_the_jar(repository, sample, tmp_path):
    run(*GRADLE, f"-Dmaven.repo.local={repository}", "installDist", cwd=sample)
    program = shutil.move(sample / "build" / "install" / "payment", tmp_path)
    assert float(run(f"{program}/bin/payment", *TERMS, cwd=tmp_path).stdout) == PAYMENT
