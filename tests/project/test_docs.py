"""Runs the examples of each page in order, in one folder: Python blocks, Java classes and shell commands."""

import re

import pytest
from processes import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|java|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "sh":
            run(code, cwd=tmp_path)
        elif language == "java":
            (tmp_path / f"{re.search(r'public class (.+?) ', code)[1]}.java").write_text(code)
        elif named := re.match(r"# (\S+\.py)\n", code):
            (tmp_path / named[1]).write_text(code)
        else:
            exec(compile(code, str(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
