"""The executor "onnxruntime". It imports ONNX's packages only when it is used."""

from collections.abc import Sequence
from importlib.util import find_spec

from jgraph.errors import Error, FailedPreconditionError, InvalidArgumentError, UnimplementedError
from jgraph.formats.onnx.exporting.network import TYPES, Network
from jgraph.formats.onnx.exporting.translations import translate
from jgraph.graph import Operation, inference
from jgraph.program import Array, reader, tracing
from jgraph.runtime.executors import Executor, Subgraph, register

_DEFAULT_PROVIDER = "CPUExecutionProvider"


class _OnnxRuntime(Executor):
    native = True

    def supports(self, op: Operation) -> bool:
        if op.definition is None:
            return False
        try:
            inputs = [inference.value_of(x) for x in op.inputs]
            if any(x.dtype not in TYPES for x in inputs):
                return False
            with tracing.tracing(tracing.Trace(op.origin(), False)):
                body = tracing.subgraph(lambda: inference.lowered(op, inputs))
            body.parameters = [x for x in inputs if x.constant is None]
            translate(body, Network())
        except Error:
            return False
        return True

    def translate(self, subgraph: Subgraph) -> bytes:
        if not subgraph.compiled:
            raise UnimplementedError("It cannot translate ops that jgraph lacks. Leave them out of the selection.")
        (entry,) = reader.read(subgraph.compiled).entries
        return translate(entry.body, Network()).serialized()

    def prepare(self, subgraph: Subgraph) -> None:
        import onnxruntime

        providers = subgraph.options.get("provider", _DEFAULT_PROVIDER).split(",")
        available = onnxruntime.get_available_providers()
        names = {name.lower().removesuffix("executionprovider"): name for name in available}
        chosen = [names.get(name.strip().lower().removesuffix("executionprovider")) for name in providers]
        if None in chosen:
            absent = providers[chosen.index(None)]
            raise FailedPreconditionError(
                f"ONNX Runtime lacks the provider {absent!r}. It has: {', '.join(available)}."
            )
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = subgraph.threads or 0, 4
        model = subgraph.parameters or self.translate(subgraph)
        try:
            self._session = onnxruntime.InferenceSession(model, settings, providers=chosen)
        except Exception as error:
            raise FailedPreconditionError(
                f"ONNX Runtime cannot load the node's model: {str(error).strip()} "
                "Choose another provider, or fuse the model again."
            ) from None
        self._names = [each.name for each in self._session.get_inputs()]

    def run(self, inputs: Sequence[Array]) -> Sequence[Array]:
        try:
            results: Sequence[Array] = self._session.run(None, dict(zip(self._names, inputs, strict=True)))
        except Exception as error:
            raise InvalidArgumentError(f"ONNX Runtime failed: {error}") from None
        return results

    def close(self) -> None:
        self._session = None


@register("onnxruntime")
def _if_installed() -> Executor | None:
    return _OnnxRuntime() if find_spec("onnxruntime") else None
