"""What a Java service relies on. For a long run of swaps, set SWAP_SECONDS."""

import json
import os

import jpype
import numpy as np
import pytest
from processes import JAR, run

import jgraph as jg
from jgraph import ops
from jgraph.jvm.machine import java_class, java_home

JAVA = java_home() / "bin" / "java"


def test_a_function_in_the_options_serves_every_part_of_the_model(tmp_path):
    g = jg.Graph()
    x = g.placeholder("float32", [])
    fetches = {"y": ops.java_function("own", [x], "float32"), "z": -x}
    jg.compile(g, feeds={"x": x}, fetches=fetches).save(tmp_path / "m.jgm")
    model_class, content = java_class("dev.jgraph.Model"), (tmp_path / "m.jgm").read_bytes()

    def giving(value):
        results = java_class("java.util.List").of(jg.to_java(np.float32(value)))
        function = jpype.JProxy("dev.jgraph.TensorFunction", {"apply": lambda _: results})
        return model_class.load(content, model_class.Options.defaults().withFunction("own", function))

    one, two, inputs = giving(1), giving(2), {"x": jg.to_java(np.float32(0))}
    assert [model.run(inputs)["y"].floatValue() for model in (one, two)] == [1, 2]
    assert one.runner().feed("x", inputs["x"]).fetch("y").run()[0].floatValue() == 1
    with pytest.raises(Exception, match=r"no Java function named 'own'.*withFunction"):
        model_class.load(content)


@pytest.mark.slow
def test_swapping_under_load_fails_no_request_and_frees_the_old_model(classes, tmp_path):
    for weight in (1, 2):
        g = jg.Graph()
        x = g.placeholder("float32", [None, 1024])
        y = ops.abs(x @ np.full((1024, 1024), weight, "float32"))
        jg.compile(g, feeds={"x": x}, fetches={"y": y}, metadata={"weight": str(weight)}).save(
            tmp_path / f"{weight}.jgm"
        )
    seconds = float(os.environ.get("SWAP_SECONDS", 0))
    options = ["-Xmx64m", "--add-modules=jdk.incubator.vector", "-cp", f"{JAR}{os.pathsep}{classes}"]
    pause = 1000 if seconds else 20
    *lines, requests = run(
        JAVA, *options, "Swaps", seconds, pause, cwd=tmp_path, seconds=seconds + 600
    ).stdout.splitlines()
    samples = np.array([line.split() for line in lines], int)
    # A request in flight may hold the model before, so the lowest sample is what stays.
    (first, first_classes), (last, last_classes) = samples[5:10].min(0), samples[-5:].min(0)
    print(f"{len(lines)} swaps, {requests} requests, heap {first} -> {last}, classes {first_classes} -> {last_classes}")
    assert int(requests) > len(lines)
    assert last < first + (2 << 20)  # half of one model's weights


SERVICE = """
package app;

import dev.jgraph.*;
import java.nio.file.Path;

public class Main {
  private record Row(float x) {}

  private record Answer(float y) {}

  public static void main(String[] arguments) {
    Model model = Model.load(Path.of("m.jgm"), Model.Options.defaults().withName("twice"));
    Predictor<Row, Answer> predictor = model.predictor(Row.class, Answer.class);
    predictor.warmUp(new Row(1), java.time.Duration.ofMillis(100));
    System.out.println(predictor.predict(new Row(2)).y());
    try {
      model.run(java.util.Map.of("x", Tensor.create(1)));
    } catch (IllegalArgumentException expected) {
    }
  }
}
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """A folder with a model, and the module `app` that runs it."""
    folder, g = tmp_path_factory.mktemp("service"), jg.Graph()
    x = g.placeholder("float32", [None])
    jg.compile(g, feeds={"x": x}, fetches={"y": x * 2.0}).save(folder / "m.jgm")
    (folder / "Main.java").write_text(SERVICE)
    (folder / "module-info.java").write_text("module app { requires dev.jgraph; opens app to dev.jgraph; }")
    run(java_home() / "bin" / "javac", "-p", JAR, "-d", "app", "Main.java", "module-info.java", cwd=folder)
    return folder


@pytest.mark.slow
def test_flight_recorder_sees_loads_and_runs_on_the_module_path(service):
    modules = ["-p", f"{JAR}{os.pathsep}app", "-m", "app/app.Main"]
    run(JAVA, "-XX:StartFlightRecording:filename=r.jfr", *modules, cwd=service)
    printed = run(java_home() / "bin" / "jfr", "print", "--json", "--categories", "jgraph", "r.jfr", cwd=service).stdout
    load, *runs = (event["values"] for event in json.loads(printed)["recording"]["events"])
    assert (load["model"], load["size"], load["error"]) == ("twice", (service / "m.jgm").stat().st_size, None)
    assert [(each["model"], each["entryPoint"], each["inputs"], each["code"]) for each in runs] == [
        ("twice", "serving_default", "x float32[1]", 0),
        ("twice", "serving_default", "x int32[]", 3),
    ]


@pytest.mark.slow
def test_a_module_that_hides_its_records_is_told_what_to_open(service, tmp_path):
    (tmp_path / "module-info.java").write_text("module app { requires dev.jgraph; }")
    run(java_home() / "bin" / "javac", "-p", JAR, "-d", tmp_path, service / "Main.java", tmp_path / "module-info.java")
    failed = run(JAVA, "-p", f"{JAR}{os.pathsep}{tmp_path}", "-m", "app/app.Main", cwd=service, status=1)
    assert "Add `opens app to dev.jgraph;` to module app" in failed.stderr


@pytest.mark.slow
def test_events_are_not_touched_without_a_recording(service):
    main = ["-cp", f"{JAR}{os.pathsep}app", "app.Main"]
    loaded = run(JAVA, "-verbose:class", *main, cwd=service).stdout.split()
    assert [name for name in loaded if name.startswith("jdk.jfr.")] == ["jdk.jfr.FlightRecorder"]
    assert run(JAVA, "--limit-modules=java.base", *main, cwd=service).stdout == "4.0\n"
