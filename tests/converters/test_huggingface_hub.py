"""`hf:` addresses, with a mock of the Hub behind the real client."""

import hashlib

import httpx2
import huggingface_hub.constants
import numpy as np
import pytest
from text_models import hidden_states, modules, write

import jgraph as jg
from jgraph.cli.main import main

COMMIT = "c0ffee" + "0" * 34
FILES = {
    "modules.json": modules("Pooling"),
    "1_Pooling/config.json": {"pooling_mode": "cls"},
    "model.safetensors": b"x",
}


class Hub:
    """Serves one folder as the repository me/tiny-1.5."""

    def __init__(self, folder):
        self.files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
        self.downloaded, self.failure = set(), None

    def __call__(self, request):
        path = request.url.path
        if isinstance(self.failure, Exception):
            raise self.failure
        if self.failure or "/me/tiny-1.5" not in path:
            status, code = self.failure or (404, "RepoNotFound")
            return httpx2.Response(status, headers={"X-Error-Code": code})
        if "/tree/" in path:
            listed = [{"type": "file", "path": x, "size": len(self.files[x]), "oid": self.oid(x)} for x in self.files]
            return httpx2.Response(200, json=listed)
        if path.startswith("/api/"):
            return httpx2.Response(200, json={"id": "me/tiny-1.5", "sha": COMMIT})
        name = path.partition(f"/resolve/{COMMIT}/")[2]
        self.downloaded.add(name)
        return httpx2.Response(200, headers={"X-Repo-Commit": COMMIT, "ETag": self.oid(name)}, content=self.files[name])

    def oid(self, name):
        return hashlib.sha1(self.files[name]).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    served = Hub(write(tmp_path / "served", FILES))
    client = httpx2.Client(transport=httpx2.MockTransport(served))
    monkeypatch.setattr("huggingface_hub.utils._http._GLOBAL_CLIENT", client)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    return served


def assert_is_the_model(model):
    model = jg.Model(model.program, engine="numpy")
    np.testing.assert_allclose(model.run({"text": ["a b"]})["embedding"], hidden_states("a b")[:1], atol=1e-6)


@pytest.mark.parametrize("library_keeps_lists", [True, False])
def test_only_the_needed_files_are_downloaded_and_then_serve_offline(hub, monkeypatch, library_keeps_lists):
    if not library_keeps_lists:
        monkeypatch.setattr(huggingface_hub, "get_cached_repo_tree", None)
    assert jg.load("hf:me/tiny-1.5").metadata["source"] == f"me/tiny-1.5@{COMMIT}"
    assert hub.downloaded == hub.files.keys() - {"model.safetensors"}
    hub.failure = httpx2.ConnectError("No route")
    assert_is_the_model(jg.compile(jg.load("hf:me/tiny-1.5")))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert_is_the_model(jg.compile(jg.load(f"hf:me/tiny-1.5@{COMMIT}")))


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_file_that_is_not_cached_does_not_count_as_absent(hub, monkeypatch, tmp_path, is_listed):
    jg.load("hf:me/tiny-1.5")
    next(tmp_path.glob("cache/*/snapshots/*/modules.json")).unlink()
    if not is_listed:
        next(tmp_path.glob("cache/*/trees/*.json")).unlink()
    hub.failure = httpx2.ConnectError("No route")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(jg.FailedPreconditionError, match=r"not all in the cache. Unset HF_HUB_OFFLINE"):
        jg.load("hf:me/tiny-1.5")


@pytest.mark.parametrize(
    ("address", "failure", "error", "message"),
    [
        ("me/other", None, jg.NotFoundError, "hf:me/other: Hugging Face has no such repository. Check the name"),
        ("me/tiny-1.5@v9", (404, "RevisionNotFound"), jg.NotFoundError, "no such revision"),
        ("me/tiny-1.5", (403, "GatedRepo"), jg.PermissionDeniedError, "Accept its terms"),
        ("me/tiny-1.5", (403, ""), jg.FailedPreconditionError, "status 403. Check the repository's name"),
        ("me/tiny-1.5", httpx2.ConnectError("No route"), jg.FailedPreconditionError, "Check the network"),
        ("me/tiny-1.5", httpx2.ProxyError("Refused"), jg.FailedPreconditionError, "Check the network"),
        ("a/b/c", None, jg.InvalidArgumentError, "hf:OWNER/NAME"),
        ("", None, jg.InvalidArgumentError, "hf:OWNER/NAME"),
    ],
)
def test_failures(hub, address, failure, error, message):
    hub.failure = failure
    with pytest.raises(error, match=message):
        jg.load(f"hf:{address}")


def test_the_commands(hub, tmp_path, monkeypatch, capsys):
    def printed(*arguments):
        monkeypatch.setattr("sys.argv", ["jgraph", *arguments, "hf:me/tiny-1.5", "--task", "embedding"])
        with pytest.raises(SystemExit) as ended:
            main()
        assert not ended.value.code
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    assert "serving_default(text) -> embedding" in printed("compile")
    assert_is_the_model(jg.Model.load("tiny-1.5.jgm"))
    assert all(map(printed("inspect").__contains__, ("float32[?, 4]", "Parameters: 68\n", "Tanh 1")))
    feed = ["--feed", '["a", "b c"]', "--engine", "numpy"]
    assert "embedding  float32[2, 4]" in printed("run", *feed)
    assert "text  string[2]" in printed("bench", *feed, "--seconds", "0.01", "--warm-up", "0")
