"""`jgraph demo`: Python builds a graph, Java adds to it, and a JVM with no Python runs the result."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from jgraph.bridge.counterparts import to_java
from jgraph.errors import InternalError
from jgraph.graph import Output
from jgraph.jvm import machine
from jgraph.ops.basic import identity
from jgraph.ops.reductions.functions import reduce_any
from jgraph.public_graph import Graph
from jgraph.runtime.compiling import compile
from jgraph.runtime.session import Session

_JAVA_HALF = "dev.jgraph.demo.BondRisk"
_BONDS = {"price": [95.0, 102.5, 81.0], "coupon": [5.0, 4.0, 2.5], "years": [10.0, 3.0, 30.0]}


def bond_yield(graph: Graph, price: Output, coupon: Output, years: Output) -> Output:
    """The rate at which yearly coupons and a last payment of 100 are worth the price, by Newton's method."""

    def gap(rate: Output) -> Output:
        discount = (1.0 + rate) ** -years
        return coupon * (1.0 - discount) / rate + 100.0 * discount - price

    def is_inexact(loop: Graph, rates: list[Output]) -> Output:
        return reduce_any(abs(gap(rates[0])) > 1e-10)

    def improve(loop: Graph, rates: list[Output]) -> list[Output]:
        error = gap(rates[0])
        (slope,) = loop.add_gradients([error], rates)
        return [rates[0] - error / slope]

    (rate,) = graph.while_loop([coupon / price], is_inexact, improve, name="newton", maximum_iterations=50)
    return identity(rate, name="yield")


def tell(say: Callable[[str], None]) -> None:
    with Graph() as graph, tempfile.TemporaryDirectory() as folder:
        inputs = {name: graph.placeholder("float64", [None], name=name) for name in _BONDS}
        rate = bond_yield(graph, **inputs)
        built = len(graph.operations())
        say(f"1. Python builds a bond's yield: Newton's method in a while loop, {built} nodes.")

        machine.java_class(_JAVA_HALF).addTo(to_java(graph))
        outputs = {"yield": rate, "duration": graph.output("duration"), "dv01": graph.output("dv01")}
        say(f"2. Java differentiates that loop, in the same graph: {len(graph.operations()) - built} more nodes.")

        with Session(graph, engine="jvm") as session:
            results = session.run(outputs, _BONDS)
        say("3. Python runs what they both built:\n\n      price  coupon  years    yield  duration    dv01")
        for row in zip(*_BONDS.values(), *results.values(), strict=True):
            say("    {:7.2f} {:7.2f} {:6.0f} {:8.4%} {:9.4f} {:7.4f}".format(*row))

        path = Path(folder, "bond.jgm")
        compile(graph, feeds=inputs, fetches=outputs).save(path)
        say(f"\n4. It compiles to {path.name}, of {path.stat().st_size / 1000:.0f} kB.")
        jar_size = machine.jar_path().stat().st_size
        say(f"5. A separate java process, with only the {jar_size / 1e6:.1f} MB jar, runs it:\n")
        say(_run_in_java(path))


def _run_in_java(model: Path) -> str:
    home = machine.java_home()
    first_bond = [str(values[0]) for values in _BONDS.values()]
    command = [home / "bin" / "java", *machine.runtime_options(home), "-cp", machine.jar_path(), _JAVA_HALF, model]
    finished = subprocess.run([*map(str, command), *first_bond], capture_output=True, text=True, check=False)
    if finished.returncode:
        raise InternalError(f"The java process failed:\n{finished.stderr}")
    return finished.stdout.rstrip()
