"""Runs the examples of each page in order, in one folder: Python blocks, Java classes and shell commands."""

import os
import re
import subprocess
from http.client import HTTPConnection

import numpy as np
import pytest
from processes import JAR, ROOT, run

from jgraph.compiler.passes import PASSES

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
WALKTHROUGH = ROOT / "docs" / "keras-to-java.md"
BLOCK = re.compile(r"^```(python|java|sh|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def run_examples(page, folder):
    """Returns the names that the Python blocks define.

    A shell block must print what its `# prints:` lines say, and a console block exactly what it shows.
    """
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "sh":
            printed = run(code, cwd=folder).stdout
            for promised in re.findall(r"^# prints: (.*)", code, re.MULTILINE):
                assert promised in printed
        elif language == "console":
            for command, listing in (part.split("\n", 1) for part in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]):
                assert run(command, cwd=folder).stdout == listing
        elif language == "java":
            (folder / f"{re.search(r'public class (.+?) ', code)[1]}.java").write_text(code)
        elif named := re.match(r"# (\S+\.py)\n", code):
            (folder / named[1]).write_text(code)
        else:
            exec(compile(code, str(page), "exec"), names)
    return names


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=pytest.mark.long if "import torch" in page.read_text() else pytest.mark.slow)
        for page in PAGES
        if page != WALKTHROUGH and BLOCK.search(page.read_text())
    ],
    ids=lambda page: page.name,
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page, tmp_path)


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@pytest.mark.slow
def test_the_walkthroughs_service_answers_as_keras_does(tmp_path, monkeypatch):
    if not os.environ.get("CI"):
        pytest.importorskip("tensorflow", reason="the walkthrough trains its model with TensorFlow, which is missing")
    monkeypatch.chdir(tmp_path)
    model = run_examples(WALKTHROUGH, tmp_path)["model"]
    expected = model(np.array([[1, 2, 3, 4]], "float32"))["score"].numpy().item()
    command = ["java", "--add-modules=jdk.incubator.vector", "-cp", f"{JAR}{os.pathsep}.", "Service", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            port = int(service.stdout.readline().removeprefix("Listening on port "))
            status, score = get(port, "/score?1,2,3,4")
            assert (status, float(score)) == (200, pytest.approx(expected, abs=1e-5))
            assert [get(port, path)[0] for path in ("/score?1,2,3", "/score?one", "/score")] == [400] * 3
        finally:
            service.kill()


def test_the_architecture_page_lists_the_compilers_passes_in_order():
    section = (ROOT / "docs" / "architecture.md").read_text().split("The passes\n")[1].split("\n#")[0]
    listed = re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)
    assert listed == [function.__module__.rpartition(".")[2] for function in PASSES]


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
