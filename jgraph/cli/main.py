"""The commands and their flags."""

import functools
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer

from jgraph import files
from jgraph.cli import (
    batch_trial,
    bench,
    compiling,
    demo,
    doctor,
    endpoints,
    java_main,
    maven,
    report,
    rewriting,
    running,
    stages,
    viewing,
)
from jgraph.cli.console import FAILED, progress, say, tell
from jgraph.cli.flags import AsJson, Fetches, Inputs, ModelPath, Tags, Task, refuse_choices_if_compiled
from jgraph.cli.java_records import record_lines
from jgraph.cli.stages import Stage
from jgraph.errors import Error, InvalidArgumentError
from jgraph.formats.tensorflow.guessing import likely_outputs
from jgraph.graph import Signature
from jgraph.graph.lookup import signatures_with_outputs
from jgraph.jvm import machine
from jgraph.loading import load
from jgraph.program.ir import DEFAULT_ENTRY
from jgraph.public_graph import Graph
from jgraph.runtime.compiling import compile as compile_graph
from jgraph.runtime.model import Model, is_compiled, read_program
from jgraph.spark.jars import spark_jars


def _examples(*lines: str) -> str:
    """A paragraph that starts with a backspace is not rewrapped."""
    return "\n".join(["\b", "Examples:", *(f"  {line}" for line in lines)])


app = typer.Typer(
    help="Run ONNX and TensorFlow models, and jgraph's own graphs, on a small pure-Java engine.",
    epilog=_examples(
        "jgraph inspect saved_model/           what it takes, and whether it runs",
        "jgraph run model.pb --feed x.npy      try it",
        "jgraph compile model.pb -o model.jgm  make the file that Java loads",
        "jgraph run --help                     the flags of one command",
    )
    + "\n\nExit codes: 0 done, 1 failed, 2 misused flags, 130 interrupted, 141 output closed early.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"jgraph {version('jgraph')}")
        raise typer.Exit


@app.callback()
def common_flags(
    show_version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Typer takes the flags that come before a command from this function."""


def inspect_model(
    model: ModelPath,
    feed: Inputs = None,
    fetch: Fetches = None,
    tags: Tags = None,
    task: Task = None,
    stage: Annotated[
        Stage | None, typer.Option("--stage", help="Print the model as text, at this stage of compiling.")
    ] = None,
    java: Annotated[bool, typer.Option("--java", help="Print the records for a Predictor in Java.")] = False,
    as_json: AsJson = False,
) -> None:
    """List a model's inputs, outputs and ops, and say whether it will run. If it will not, the exit code is 1."""
    refuse_choices_if_compiled(model, tags, task)
    if is_compiled(model) and (feed or fetch):
        raise InvalidArgumentError("A .jgm's inputs and outputs are fixed. Drop --feed and --fetch.")
    if stage and java:
        raise InvalidArgumentError("--stage and --java print different things. Give one of them.")
    if stage:
        with progress(f"Loading {model}"):
            lines = list(_stage_lines(model, feed, fetch, tags, task, stage))
        tell({"stage": stage, "lines": lines}, lines, as_json=as_json)
        return
    with progress(f"Loading {model}") as step:
        if is_compiled(model):
            found = report.model_report(model)
        else:
            graph = load(model, tags, task=task)
            step("Checking")
            entries = _inspected_entries(graph, feed, fetch) or {"": Signature({}, {})}
            if fetch or feed:
                graph.signatures = {}
            found = report.graph_report(graph, entries, entries.get(DEFAULT_ENTRY) or next(iter(entries.values())))
    if java:

        @functools.cache
        def compiled() -> Model:
            if is_compiled(model):
                return Model.load(model)
            return compile_graph(graph, signatures=entries)

        def mixes_rows(name: str) -> bool:
            if not found["runs"] or not (is_compiled(model) or name in entries):
                return False
            return batch_trial.mixes_rows(compiled(), name)

        with progress(f"Trying {model}"):
            lines = list(record_lines(found, mixes_rows))
        lines += [f"// {line}" for text in found["problems"] for line in text.splitlines()]
        tell({"lines": lines}, lines, as_json=as_json)
    else:
        tell(found, report.lines(found), as_json=as_json)
    if not found["runs"]:
        raise typer.Exit(FAILED)


def _inspected_entries(graph: Graph, feed: list[str] | None, fetch: list[str] | None) -> dict[str, Signature]:
    """Unlike other commands, this one takes every likely output if it is not told which."""
    has_signatures = bool(signatures_with_outputs(graph))
    if not (fetch or has_signatures):
        fetch = [x.name for x in likely_outputs(graph)]
    return endpoints.entries(graph, feed, fetch, None) if fetch or has_signatures else {}


def _stage_lines(
    model: Path, feed: list[str] | None, fetch: list[str] | None, tags: str | None, task: str | None, stage: Stage
) -> Iterator[str]:
    if is_compiled(model):
        if stage is not Stage.OPTIMIZED:
            raise InvalidArgumentError(
                f"{model} is compiled, and has only the last stage. Use --stage optimized, or inspect its source."
            )
        return stages.program_lines(read_program(model))
    graph = load(model, tags, task=task)
    if stage is Stage.GRAPH:
        return stages.graph_lines(graph)
    if not (entries := _inspected_entries(graph, feed, fetch)):
        raise InvalidArgumentError(f"{model} has no likely outputs. Name some with --fetch.")
    return stages.stage_lines(graph, entries, stage)


def print_classpath(
    spark: Annotated[bool, typer.Option("--spark", help="Print the jars for spark.jars, with commas.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the path of the jar."""
    if spark:
        with progress("Compiling the Spark module"):
            jars = list(map(str, spark_jars()))
    else:
        jars = [str(machine.jar_path())]
    tell({"jars": jars}, [",".join(jars)], as_json=as_json)


def run_java(
    arguments: Annotated[list[str], typer.Argument(metavar="[-cp PATH] [-Dname=value] CLASS [ARGUMENT]...")],
) -> None:
    """Run a Java main class in this process, where it can build Graphs."""
    raise typer.Exit(java_main.run_main(arguments))


def run_doctor(as_json: AsJson = False) -> None:
    """Check the JVM, the jar and the Vector API, and say how to fix what is missing."""
    with progress("Checking"):
        findings = list(doctor.examine())
    is_well = all(finding.status != "FAIL" for finding in findings)
    lines = (f"{finding.status:5}{finding.subject}: {finding.text}" for finding in findings)
    tell({"ok": is_well, "findings": [finding._asdict() for finding in findings]}, lines, as_json=as_json)
    if not is_well:
        raise typer.Exit(FAILED)


def run_demo() -> None:
    """See Python build a graph, Java add to it, and a plain JVM run it."""
    demo.tell(say)


def _add(name: str, command: Callable[..., None], summary: str, *examples: str, **settings: Any) -> None:
    epilog = _examples(*(f"jgraph {name} {example}".rstrip() for example in examples))
    app.command(name, short_help=summary, epilog=epilog, context_settings=settings)(command)


_add(
    "inspect", inspect_model, "List a model's inputs, outputs and ops.",
    "saved_model/", "model.pb --fetch logits --json", "model.pb --stage optimized",
)  # fmt: skip
_add(
    "view", viewing.view_model, "Draw a model.",
    "model.pb -o graph.svg", "model.pb --depth 1 --open pnet/while -o graph.png",
)  # fmt: skip
_add(
    "run", running.run_model, "Run a model once.",
    "model.pb --feed image.npy", "model.jgm --feed 'x=[[1,2]]' --feed 'word=\"hello\"' --json",
    "saved_model/ --feed inputs.json --out results.npz",
)  # fmt: skip
_add(
    "compile", compiling.compile_model, "Make the .jgm file that Java runs.",
    "saved_model/", "model.pb --feed image=input --fetch scores=Softmax -o model.jgm",
)  # fmt: skip
_add("freeze", rewriting.freeze_model, "Turn variables into constants.", "model.meta --fetch logits -o frozen.pb")
_add("optimize", rewriting.optimize_model, "Write a smaller GraphDef.", "saved_model/ -o small.pb --verbose")
_add(
    "transform", rewriting.transform_model, "Apply Graph Transform Tool transforms.",
    "--in_graph a.pb --out_graph b.pb --inputs x --outputs y --transforms fold_constants",
)  # fmt: skip
_add("bench", bench.bench_model, "Time a model.", "model.jgm --threads 1", "model.pb --shape x=8,224,224,3 --profile")
_add("classpath", print_classpath, "Print the path of the jar.", "", "--spark")
_add(
    "install-jars", maven.install_jars, "Put the jars where Maven and Gradle find them.",
    "", "spark onnxruntime", "--into libs/",
)  # fmt: skip
_add(
    "java", run_java, "Run a Java class that builds Graphs.", "-cp classes com.example.Main",
    ignore_unknown_options=True, allow_interspersed_args=False, help_option_names=["--help"],
)  # fmt: skip
_add("doctor", run_doctor, "Check the installation.", "", "--json")
_add("demo", run_demo, "See Python and Java share a graph.", "")


def _spelled_out(argument: str) -> list[str]:
    """The Graph Transform Tool writes its one switch with a value."""
    return {"--output_as_text=true": ["--output_as_text"], "--output_as_text=false": []}.get(argument, [argument])


def main() -> None:
    warnings.showwarning = lambda message, *where: say(f"jgraph: warning: {message}", error=True)
    try:
        with files.keeping_inputs():
            app([word for given in sys.argv[1:] for word in _spelled_out(given)], prog_name="jgraph")
    except Error as error:
        say(f"jgraph: {error}", error=True)
        sys.exit(FAILED)
