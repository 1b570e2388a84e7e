"""The Session."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, overload

from jgraph import files
from jgraph.compiler.entries import Request, lower_request, optimize_entry
from jgraph.compiler.state import Initializers, used_state
from jgraph.errors import InvalidArgumentError
from jgraph.graph import Operation, Output
from jgraph.graph.lookup import as_items, as_operation, as_target, as_tensor
from jgraph.program import Array, Program
from jgraph.public_graph import Graph
from jgraph.runtime.arguments import check_timeout, feed_checks
from jgraph.runtime.binding import Binding
from jgraph.runtime.checkpoints import SavedState
from jgraph.runtime.contexts import SessionContext
from jgraph.runtime.engines.choice import new_engine
from jgraph.runtime.engines.engine import Engine, Executable

Fetch = Output | Operation | str
_ONE_FETCH = (Output, Operation, str)
_ONE, _LIST, _DICT = "one", "list", "dict"
Feeds = Mapping[Any, Any]
_KEPT_PROGRAMS = 256


class _Compiled(NamedTuple):
    run: Executable
    feeds: list[Callable[[Any], Array]]
    is_tensor: list[bool]  # for each fetch; an Operation gives None


class Session:
    """Runs a graph, and holds the values of its variables and tables. Threads may share one.

    `engine` is "jvm", "numpy", or "auto" for the JVM when there is one. `threads` bounds the cores that
    one run on the JVM uses. `executors` names the native executors, such as "onnxruntime", that may run the fused
    nodes of a loaded file. `executor_options` go to the executors of fused nodes; with `fallback`, a node whose
    executor is missing runs on the engine.
    """

    def __init__(
        self,
        graph: Graph,
        *,
        engine: str = "auto",
        threads: int | None = None,
        executors: Iterable[str] = (),
        executor_options: Mapping[str, str] | None = None,
        fallback: bool = False,
    ) -> None:
        binding = Binding(executors, executor_options, fallback, threads)
        if not isinstance(graph, Graph) or graph.store.root is not graph:
            raise InvalidArgumentError(f"A Session needs a whole Graph, but got {graph!r:.80}.")
        graph.store.require_open()
        self.graph = graph
        self.context = SessionContext(graph, new_engine(engine, threads), binding)  # internal to jgraph
        self._compiled: dict[Hashable, _Compiled] = {}

    @property
    def engine(self) -> str:
        """The name of the engine in use: "jvm" or "numpy"."""
        return self.context.engine.name

    @overload
    def run(  # type: ignore[overload-overlap]  # A str is one name, not a sequence of them.
        self,
        fetches: Fetch,
        feeds: Feeds | None = ...,
        targets: Fetch | Iterable[Fetch] = ...,
        *,
        timeout: float | None = ...,
        check_numerics: bool = ...,
    ) -> Array: ...
    @overload
    def run(
        self,
        fetches: Sequence[Fetch],
        feeds: Feeds | None = ...,
        targets: Fetch | Iterable[Fetch] = ...,
        *,
        timeout: float | None = ...,
        check_numerics: bool = ...,
    ) -> list[Array]: ...
    @overload
    def run(
        self,
        fetches: Mapping[str, Fetch],
        feeds: Feeds | None = ...,
        targets: Fetch | Iterable[Fetch] = ...,
        *,
        timeout: float | None = ...,
        check_numerics: bool = ...,
    ) -> dict[str, Array]: ...
    def run(
        self,
        fetches: Any,
        feeds: Feeds | None = None,
        targets: Fetch | Iterable[Fetch] = (),
        *,
        timeout: float | None = None,
        check_numerics: bool = False,
    ) -> Any:
        """The value of one fetch, or of a list or dict of them. An Operation is run, and gives None.

        Feeds and fetches are Outputs or names. `targets` are run for their effects. `timeout` is in
        seconds. With `check_numerics`, the first NaN is an error that names the node which made it.
        """
        if timeout is not None:
            check_timeout(timeout)
        if feeds is None:
            feeds = {}
        try:
            # In order of speed: a test for a Mapping takes a tenth of a small run.
            if type(fetches) is list:
                form, wanted = _LIST, tuple(fetches)
            elif isinstance(fetches, _ONE_FETCH):
                form, wanted = _ONE, (fetches,)
            elif isinstance(fetches, Mapping):
                form, wanted = _DICT, tuple(fetches.values())
            else:
                form, wanted = _LIST, tuple(fetches)
            key = (wanted, (*feeds,), () if targets == () else tuple(as_items(targets)), check_numerics)
            values = feeds.values()
            compiled = self._compiled.get(key)
        except (TypeError, AttributeError):
            raise InvalidArgumentError(
                "Fetches and targets are Outputs, Operations or names, alone or in a flat list, and feeds are a dict."
            ) from None
        if compiled is None:
            self.context.require_open()
            compiled = self._compile(*key)
            self._remember(key, compiled)
        run, checks, is_tensor = compiled
        arrays: list[Array] = []
        for value in values:
            arrays.append(checks[len(arrays)](value))
        results: list[Any] = run(arrays, timeout)
        if len(results) < len(wanted):
            computed = iter(results)
            results = [next(computed) if has_value else None for has_value in is_tensor]
        return results if form is _LIST else results[0] if form is _ONE else dict(zip(fetches, results, strict=True))

    def save(self, prefix: files.PathLike, *, variables: Iterable[Output | str] | None = None) -> None:
        """Write a TensorFlow checkpoint, whose files start with `prefix` and whose keys are the variables' names.

        It also holds the random counters and the mutable tables, unless `variables` lists the only ones to save.
        """
        state = SavedState(self.graph, variables)
        self.context.initialize(state.owners())
        state.write(prefix, self.context.engine.snapshot(state.includes))

    def restore(self, prefix: files.PathLike, *, variables: Iterable[Output | str] | None = None) -> None:
        """Take on the state that a checkpoint holds, or only its values for `variables`.

        If it lacks a variable, or has it with another type or shape, that is an error and nothing changes.
        """
        restored = SavedState(self.graph, variables).read(prefix, self.context.initializers)
        self.context.initialize(restored.owners())
        self.context.engine.restore(*restored)

    def close(self) -> None:
        """Drop the variables and compiled programs, for Python and Java."""
        self._compiled = {}
        self.context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Session, closed>" if self.context.is_closed else f"<Session on {self.engine}, of {self.graph!r}>"

    def _remember(self, key: Hashable, compiled: _Compiled) -> None:
        """Cache a program, and evict the oldest if there are too many. Other threads may be evicting too."""
        self._compiled[key] = compiled
        for oldest in list(self._compiled)[:-_KEPT_PROGRAMS]:
            self._compiled.pop(oldest, None)

    def _compile(
        self, fetches: Sequence[Fetch], feeds: Sequence[Any], targets: Sequence[Fetch], check_numerics: bool
    ) -> _Compiled:
        resolved = [as_target(self.graph, fetch) or as_tensor(self.graph, fetch) for fetch in fetches]
        tensors = [fetch for fetch in resolved if isinstance(fetch, Output)]
        effects = [*targets, *(fetch for fetch in resolved if isinstance(fetch, Operation))]
        initialized = self.context.engine.initialized()
        program = run_program(self.context.initializers, initialized, feeds, tensors, effects, check_numerics)
        (entry,) = program.entries
        run = self.context.load(program)[entry.name]
        return _Compiled(run, feed_checks(entry), [isinstance(x, Output) for x in resolved])


def session_on(graph: Graph, engine: Engine) -> Session:
    """A Session on an engine that already holds its state."""
    session = Session(graph, engine="numpy")
    session.context.engine = engine
    return session


def run_program(
    initializers: Initializers,
    initialized: Collection[str],
    feeds: Sequence[Output | str],
    fetches: Sequence[Output | str],
    targets: Sequence[Fetch],
    check_numerics: bool,
) -> Program:
    """Compile one run. The program includes the init ops that it needs, except those in `initialized`."""
    graph = initializers.graph
    graph.store.require_open()
    fed = {output.name: output for output in (as_tensor(graph, feed) for feed in feeds)}
    if len(fed) != len(feeds):
        raise InvalidArgumentError(f"The feeds name one of {', '.join(fed)} twice. Feed each tensor once.")
    fetched = [(output.name, output) for output in (as_tensor(graph, fetch) for fetch in fetches)]
    request = Request("run", fed, fetched, [as_operation(graph, target) for target in targets])
    entry = optimize_entry(lower_request(request, check_numerics=check_numerics))
    return Program([entry], initializers.needed(used_state([entry]), initialized))
