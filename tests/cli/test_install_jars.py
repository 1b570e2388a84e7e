"""`jgraph install-jars`, in a home folder of its own."""

import hashlib
import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from processes import JAR

import jgraph as jg

STEM = f"dev/jgraph/jgraph/{jg.__version__}/jgraph-{jg.__version__}"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home" / ".m2").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def name_repository(home, text):
    (home / ".m2" / "settings.xml").write_text(
        f'<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0"><localRepository>{text}</localRepository></settings>',
        "utf-8-sig",
    )


def test_the_jar_its_pom_and_its_sources_reach_the_local_repository(cli, home):
    repository = home / ".m2" / "repository"
    assert cli("install-jars") == f"Installed dev.jgraph:jgraph:{jg.__version__} in {repository}\n"
    jar = (repository / f"{STEM}.jar").read_bytes()
    assert jar == Path(JAR).read_bytes()
    assert (repository / f"{STEM}.jar.sha1").read_text() == hashlib.sha1(jar).hexdigest()
    pom = ElementTree.parse(repository / f"{STEM}.pom")
    assert [pom.findtext(f"{{*}}{tag}") for tag in ("groupId", "artifactId")] == ["dev.jgraph", "jgraph"]
    assert pom.findall(".//{*}dependency") == []
    with zipfile.ZipFile(repository / f"{STEM}-sources.jar") as sources:
        assert {"dev/jgraph/Model.java", "dev/jgraph/op/Ops.java", "META-INF/LICENSE"} <= set(sources.namelist())


def test_into_a_folder_again_and_again(cli, home):
    for _ in range(2):
        report = json.loads(cli("install-jars --into ~/libs --json"))
        assert report == {"repository": str(home / "libs"), "artifacts": [f"dev.jgraph:jgraph:{jg.__version__}"]}
    assert (home / "libs" / f"{STEM}.pom").is_file()


def test_the_repository_that_mavens_settings_name(cli, home, monkeypatch):
    monkeypatch.setenv("TEAM", "équipe")
    name_repository(home, "\n  ${user.home}/${env.TEAM}\n")
    cli("install-jars")
    assert (home / "équipe" / f"{STEM}.jar").is_file()


@pytest.mark.parametrize(
    ("repository", "arguments", "message"),
    [
        ("", "sprak", "There is no module 'sprak'. The modules are "),
        ("", "onnxruntime", "Put `mvn` on PATH"),
        ("", "--into ~/.m2/settings.xml", "Cannot make"),
        ("${maven.home}/r", "", "depends on maven.home"),
        ("<", "", "settings.xml: not well-formed"),
    ],
)
def test_a_failure_writes_nothing(cli, home, monkeypatch, repository, arguments, message):
    monkeypatch.setenv("PATH", "")
    name_repository(home, repository)
    assert message in cli(f"install-jars {arguments}", status=1)
    assert [path.name for path in home.rglob("*")] == [".m2", "settings.xml"]
