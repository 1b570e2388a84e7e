import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from processes import JAR, run

import jgraph as jg
from jgraph import ops
from jgraph.cli.main import app, main


def test_inspect(cli):
    assert "  x:0  float32[?, 2]\nOutputs:\n  y:0  float32[?, 1]\nParameters: 2\n" in cli("inspect m.pb")
    report = json.loads(cli("inspect m.pb --json"))
    assert (report["runs"], report["ops"]["MatMul"], report["inputs"][0]["shape"]) == (True, 1, [None, 2])


def test_inspect_prints_each_stage(cli):
    assert "  y: float32[?, 1] = Identity(" in cli("inspect m.pb --stage graph")
    planned = cli("inspect m.pb --stage plan --fetch hidden")
    assert planned.startswith("plan serving_default(x: float32[?, 2]):") and planned.endswith("  return hidden\n")
    assert "= read_cell(%0, dtype=float32)" in cli("inspect m.pb --stage lowered")
    optimized = cli("inspect m.pb --stage optimized")
    assert "  %0: float32[?, 1] = matmul(x, [[1.0], [2.0]], [1.0])  # MatMul\n" in optimized
    cli("compile m.pb")
    assert json.loads(cli("inspect m.jgm --stage optimized --json"))["lines"] == optimized.splitlines()
    assert "only the last stage" in cli("inspect m.jgm --stage plan", status=1)


def test_inspect_fails_for_a_compiled_model_that_does_not_load(cli):
    graph = jg.Graph()
    found = ops.java_function("absent", [graph.constant(1.0)], "float32")
    jg.compile(graph, feeds={}, fetches={"y": found}).save("bad.jgm")
    report = json.loads(cli("inspect bad.jgm --json", status=1))
    assert not report["runs"] and "absent" in report["problems"][0]


def test_inspect_lists_every_op_that_stops_a_model(cli, tmp_path):
    (tmp_path / "odd.pbtxt").write_text(
        'node { name: "a" op: "DecodeWebP" } node { name: "b\\033[2J" op: "Mystery" input: "a" }'
    )
    report, text = json.loads(cli("inspect odd.pbtxt --json", status=1)), cli("inspect odd.pbtxt", status=1)
    assert (report["runs"], report["unsupported"]) == (False, ["DecodeWebP", "Mystery"])
    assert "cannot run" in text
    assert "\033" not in text


def test_run(cli):
    assert cli("run m.pb --feed x=x.npy") == "y:0  float32[1, 1]\n[[12.]]\n"
    cli("run m.pb --feed x=x.npy --fetch y --fetch h=hidden --out out.npz --engine numpy")
    assert {name: value.item() for name, value in np.load("out.npz").items()} == {"y": 12, "h": 11}


def test_compile_and_freeze(cli):
    assert "serving_default(rows) -> score" in cli("compile m.pb --feed rows=x --fetch score=y --metadata a=b=c")
    assert json.loads(cli("inspect m.jgm --json"))["metadata"] == {"a": "b=c"}
    cli("run m.jgm --feed rows=x.npy --fetch score --out score.npy")
    assert np.load("score.npy") == 12
    cli("freeze m.pb -o frozen.pb")
    assert "VarHandleOp" not in cli("inspect frozen.pb")
    assert "[[12.]]" in cli("run frozen.pb --feed x=x.npy")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("inspect absent.pb", "Cannot read absent.pb"),
        ("inspect x.npy", "x.npy: The file is NumPy data"),
        ("run m.pb", "needs a value for: x:0"),
        ("run m.pb --feed x", "Cannot read x: there is no such file. Give a .npy"),
        ("run m.pb --feed x=m.pb", "m.pb is not a .npy file"),
        ("run m.pb --feed x=x.npy --fetch hiden", "Did you mean 'hidden'?"),
        ("run m.pb --feed x=x.npy --engine gpu", "no engine 'gpu'"),
        ("run m.pb --feed x=x.npy --fetch x --fetch y --out a.npy", "Use a .npz file"),
        ("compile m.pb -o absent/m.jgm", "Cannot write absent/m.jgm"),
        ("run m.pb --feed [[1,2]] --fetch a=x --fetch a=y", "'a' is the name of two tensors"),
        ("run m.pb --feed x=[[1,2]] --feed x:0=[[3,4]]", "name the same tensor"),
        ("view m.pb -o m.txt", "End it in one of: .svg"),
        ("view m.pb -o m.dot --open hiden", "Did you mean 'hidden'?"),
        ("compile m.pb --signature other", "no signature 'other'"),
    ],
)
def test_errors_are_one_clear_message(cli, command, message):
    printed = cli(command, status=1)
    assert printed.startswith("jgraph: ")
    assert message in printed


def test_classpath(cli):
    assert cli("classpath") == f"{JAR}\n"
    assert json.loads(cli("classpath --json")) == {"jars": [JAR]}


def test_classpath_for_spark(cli, monkeypatch):
    monkeypatch.setattr("jgraph.cli.main.spark_jars", lambda: ["core.jar", "spark.jar"])
    assert cli("classpath --spark") == "core.jar,spark.jar\n"


@pytest.mark.slow
def test_demo(tmp_path):
    printed = run("jgraph demo", cwd=tmp_path).stdout
    assert "95.00    5.00     10  5.6687%    7.6191  0.0724" in printed
    assert "yield 5.6687%, duration 7.6191, dv01 0.0724" in printed


def test_a_training_graph_is_not_taken_to_predict_its_loss(cli, tmp_path):
    graph = jg.Graph()
    output = ops.identity(graph.placeholder("float32", []) * graph.variable(1.0), name="output")
    jg.train.minimize(ops.square(output, name="loss"), jg.train.SGD(0.1))
    (tmp_path / "training.pb").write_bytes(graph.to_graph_def())
    assert "-> output:0\n" in cli("compile training.pb")


def test_optimize(cli, tmp_path):
    printed = cli("optimize m.pb -o small.pbtxt --verbose")
    assert "constant_folding" in printed and "serving_default(x:0) -> y:0" in printed
    assert [op.type for op in jg.load(tmp_path / "small.pbtxt").operations() if op.type != "Const"] == [
        "Placeholder", "MatMul", "AddV2", "Identity",
    ]  # fmt: skip
    cli("optimize m.pb -o stateful.pb --keep-variables")
    assert jg.load(tmp_path / "stateful.pb").variables()
    for model in ("small.pbtxt", "stateful.pb"):
        assert "[[12.]]" in cli(f"run {model} --feed x=x.npy --engine numpy")
    assert "no field named" in cli("optimize m.pb -o none.pb --config remaping:OFF", status=1)
    assert not (tmp_path / "none.pb").exists()


def test_transform(cli, tmp_path):
    flags = "transform --in_graph=m.pb --out_graph=t.out --inputs=x --outputs=y"
    assert "remove_nodes" in cli(f"{flags} --transforms=remove_nodes(op=Identity) --output_as_text=true")
    assert 'name: "y"' in (text := (tmp_path / "t.out").read_text()) and 'name: "hidden"' not in text
    assert "[[12.]]" in cli("run t.out --feed x=x.npy --fetch y --engine numpy")
    assert "Did you mean 'fold_constants'" in cli(f"{flags} --transforms=fold_constant", status=1)


def test_help_and_version(cli):
    assert cli("--version") == f"jgraph {jg.__version__}\n"
    for command in app.registered_commands:
        assert f"Examples:\n    jgraph {command.name}" in cli(f"{command.name} --help")
    assert "Did you mean 'inspect'?" in cli("inspcet m.pb", status=2)


def test_each_report_is_also_json(cli, tmp_path):
    def report(command):
        return json.loads(cli(f"{command} --json"))

    assert report("run m.pb --feed x.npy") == {
        "outputs": {"y:0": {"dtype": "float32", "shape": [1, 1], "value": [[12]]}}
    }
    assert report("compile m.pb")["signatures"]["serving_default"]["outputs"][0]["shape"] == [None, 1]
    for command in (
        "run m.jgm --feed x.npy -o out.npz",
        "compile m.pb -o out.jgm",
        "freeze m.pb -o out.pb",
        "optimize m.pb -o out.pb --verbose",
        "transform --in_graph m.pb -o out.pb --inputs x --outputs y --transforms strip_unused_nodes",
        "view m.pb -o out.dot",
        "view m.jgm -o out.dot",
    ):
        found = report(command)
        assert (tmp_path / found["path"]).stat().st_size == found["bytes"]


def test_doctor_fails_with_its_findings(cli, monkeypatch, capsys):
    def missing():
        raise jg.FailedPreconditionError("No jar.")

    monkeypatch.setattr("jgraph.jvm.machine.jar_path", missing)
    monkeypatch.setattr(sys, "argv", ["jgraph", "doctor", "--json"])
    with pytest.raises(SystemExit, match="1"):
        main()
    report = json.loads(capsys.readouterr().out)
    assert (report["ok"], report["findings"][-1]) == (False, {"status": "FAIL", "subject": "Jar", "text": "No jar."})


def test_near_names_are_suggested(cli, tmp_path, cases):
    assert "Did you mean 'pnet/while/Softmax'?" in cli(
        f"compile {cases}/models/mtcnn/model.pb --fetch while/softmax", 1
    )
    saved = cases / "models" / "stronghold-rnn" / "saved_model"
    assert "Did you mean 'serving_default'?" in cli(f"run {saved} --signature serving_defualt", 1)
    assert "Did you mean 'lstm_input'?" in cli(f"run {saved} --feed lstm_inptu=1", 1)
    cli("compile m.pb")
    assert "Did you mean 'serving_default'?" in cli("run m.jgm --signature serving", 1)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([sys.executable, "-m", "jgraph", "classpath"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.slow
def test_a_terminal_sees_progress_and_can_interrupt(tmp_path):
    pty, graph = pytest.importorskip("pty"), jg.Graph()
    graph.while_loop([graph.placeholder("float32", [], name="x")], lambda _, v: v[0] > 0, lambda _, v: [v[0] + 1.0])
    (tmp_path / "endless.pb").write_bytes(graph.to_graph_def())
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "jgraph", "run", "endless.pb", "--feed=1", "--engine=numpy", "--timeout=60"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as process:
        os.close(terminal)
        shown = b""
        while b"Compiling and running" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == (b"", 130)
    assert b"Traceback" not in os.read(screen, 1 << 16)
    os.close(screen)


@pytest.mark.parametrize(
    "command",
    [
        "compile m.pb -o m.pb",
        "compile link.pb -o ./sub/../m.pb",
        "freeze m.pb -o link.pb",
        "optimize m.pb -o hard.pb",
        "transform --in_graph m.pb --out_graph m.pb --transforms remove_device",
        "view m.pb -o link.dot",
        "run m.pb --feed x.npy --engine numpy -o link.json",
        "run m.pb --feed x=x.npy --engine numpy -o x.npy",
        "run m.pb --feed - --engine numpy -o x.npy",
    ],
)
def test_no_command_overwrites_its_input(cli, tmp_path, monkeypatch, command):
    (tmp_path / "sub").mkdir()
    (tmp_path / "hard.pb").hardlink_to("m.pb")
    for link in ("link.pb", "link.dot", "link.json"):
        (tmp_path / link).symlink_to("m.pb")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    with (tmp_path / "x.npy").open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert "it is an input of this command" in cli(command, status=1)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_no_flag_is_dropped(cli):
    cli("compile m.pb --fetch y --fetch hidden")
    for command, message in (
        ("compile m.pb --metadata a=1 --metadata a=2", "gives 'a' two values"),
        ("run m.jgm --feed x.npy --engine numpy --fetch a=y --fetch a=hidden", "name of two tensors"),
        ("run m.jgm --feed x.npy --out y.csv", "End its name in .npz"),
        ("inspect m.jgm --fetch absent", "Drop --feed and --fetch"),
        ("inspect m.jgm --task rerank", "Drop --task"),
        ("run m.jgm --feed x.npy --task rerank", "Drop --task"),
        ("bench m.jgm --tags serve", "Drop --tags"),
    ):
        assert message in cli(command, status=1)


def test_every_path_may_start_with_a_tilde(cli, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    cli("freeze m.pb --out=~/a.pb")
    cli("transform --in_graph=~/a.pb --out_graph=~/b.pb --transforms=remove_device")
    cli("compile ~/b.pb --out=~/c.jgm")
    cli("view ~/c.jgm --out=~/d.dot")
    cli("run ~/c.jgm --feed=x.npy --engine=numpy --out=~/e.npy")
    assert sorted(os.listdir(home)) == ["a.pb", "b.pb", "c.jgm", "d.dot", "e.npy"]


def test_compile_stores_weights_in_8_bits(cli):
    graph = jg.Graph()
    weights = np.random.default_rng(0).normal(size=(64, 64)).astype("float32")
    ops.matmul(graph.placeholder("float32", [None, 64], name="x"), weights, name="y")
    with open("wide.pb", "wb") as stream:
        stream.write(graph.to_graph_def())
    cli("compile wide.pb --quantize")
    assert os.path.getsize("wide.jgm") < weights.nbytes / 3
    assert "int8[64, 64]" in cli("inspect wide.jgm --stage optimized")
