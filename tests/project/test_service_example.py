"""Builds examples/http_service as a user does: with Maven, outside the checkout, from an installed wheel alone."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
from processes import ROOT, run

from jgraph.jvm.machine import java_home

pytestmark = [pytest.mark.long, pytest.mark.skipif(not shutil.which("mvn"), reason="Maven is not on PATH")]


@pytest.fixture
def user(tmp_path):
    """The environment of someone who has installed the wheel, and whose Maven repository is empty."""
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env" / "bin" / "pip", "install", "--no-compile", *tmp_path.glob("*.whl"), PYTHONPATH="")
    return {
        "PATH": os.pathsep.join([str(tmp_path / "env" / "bin"), os.environ["PATH"]]),
        "PYTHONPATH": "",
        "HOME": str(tmp_path),
        "MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} -Dmaven.repo.local={tmp_path}/.m2/repository",
    }


def get(port, path):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def ask_until(port, rate):
    """Every request succeeds, and is right for the model that answers it. Returns how many it made."""
    deadline, count = time.monotonic() + 60, 0
    while time.monotonic() < deadline:
        status, text = get(port, "/payment/1000/1")
        answer, count = {name: float(value) for name, value in map(str.split, text.splitlines())}, count + 1
        monthly = answer["rate"] / 12
        assert (status, answer["payment"]) == (200, pytest.approx(1000 * monthly / (1 - (1 + monthly) ** -12), 1e-12))
        if answer["rate"] == rate:
            return count
    pytest.fail(f"The model with the rate {rate} was never served.")


def test_the_service_swaps_its_model_under_load_and_counts_its_calls(user, tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "http_service", tmp_path / "service")
    *build, serve, _ = (folder / "build_model.py").read_text().split('"""')[1].splitlines()[2:]
    run("\n".join(build), cwd=folder, **user)
    command = ["/bin/sh", "-c", "exec " + serve.replace("8080 &", "0")]
    without_python = {"PATH": str(java_home() / "bin")}
    with subprocess.Popen(command, cwd=folder, env=without_python, stdout=subprocess.PIPE) as service:
        try:
            port, count = int(service.stdout.readline().split()[-1]), 0
            for rate in (0.06, 0.07, 0.08):
                (folder / "payment.jgm").write_text("A damaged file leaves the old model in service.")
                with ThreadPoolExecutor(4) as clients:
                    asking = [clients.submit(ask_until, port, rate) for _ in range(4)]
                    run(f"python build_model.py {rate}", cwd=folder, **user)
                count += sum(client.result() for client in asking)
            assert [get(port, path)[0] for path in ("/payment/1", "/payment/one/1", "/other")] == [400, 400, 404]
            assert f"model_predict_seconds_count {count}\n" in get(port, "/metrics")[1]
        finally:
            service.kill()
