"""Makes one flat, frozen graph of a SavedModel, with nodes named as its signature names them."""

from jgraph.control_flow.op_types import is_call
from jgraph.errors import errors_within
from jgraph.graph import Output, Signature, Trait
from jgraph.runtime.freezing import freeze
from jgraph.transforms.inlining import inline_partitionedcall
from jgraph.transforms.ports import Ports
from jgraph.transforms.stage import Stage, StageEditor


def prepared(ports: Ports) -> tuple[Stage, list[str]]:
    """The graph that the first transform is given, and a line of the report if it was frozen or inlined."""
    stage = source = ports.stage()
    needed = stage.endpoints().needed() if stage.graph.signatures else []
    # A target is run for its effect on the variables, so they stay.
    freezes = not stage.targets and any(op.has_trait(Trait.VARIABLE) for op in needed)
    if freezes:
        stage = _frozen(stage)
    if any(port.names_node for port in (*ports.inputs, *ports.outputs)):
        stage = _with_keys_as_names(stage, ports)
    if not (freezes or any(map(is_call, needed))):
        return stage, []
    editor = StageEditor(stage)
    editor.prune()
    inline_partitionedcall(editor)
    stage = editor.next_stage()
    before, after = (len(each.graph.operations()) for each in (source, stage))
    return stage, [f"SavedModel: {'frozen and ' * freezes}inlined ({before} -> {after} nodes)"]


def _frozen(stage: Stage) -> Stage:
    feeds, fetches = [*(stage.feeds or ()), *stage.endpoints().unfed_placeholders()], stage.fetches
    signature = Signature({x.name: x for x in feeds}, {x.name: x for x in fetches})
    with errors_within("Freezing the SavedModel"):
        graph = freeze(stage.graph, signatures={"": signature})
    inputs, outputs = graph.signatures[""]
    return Stage(graph, [inputs[x.name] for x in stage.feeds or ()], [outputs[x.name] for x in fetches], [])


def _with_keys_as_names(stage: Stage, ports: Ports) -> Stage:
    editor = StageEditor(stage)
    fed = dict(zip(dict.fromkeys(stage.feeds or ()), editor.inputs, strict=True))
    keys = {fed[x]: port.key for port, x in zip(ports.inputs, stage.feeds or (), strict=True) if port.names_node}
    named: dict[tuple[Output, str], Output] = {}
    with errors_within("A signature's name cannot be a node's, so give the tensor's own name"):
        for x, key in keys.items():
            if x.op.has_trait(Trait.PLACEHOLDER):
                editor.rename(x.op, key)
            else:
                copy = _identity(editor, x, key)
                editor.redirect(x, copy, but=copy.op)
                editor.move_feed(x, copy)
        for k, port in enumerate(ports.outputs):
            x = editor.fetches[k]
            if port.names_node and x.name != f"{port.key}:0":
                if (x, port.key) not in named:
                    named[x, port.key] = _identity(editor, x, port.key)
                editor.move_fetch(k, named[x, port.key])
    return editor.next_stage()


def _identity(editor: StageEditor, x: Output, name: str) -> Output:
    op = editor.add("Identity", [x], {"T": x.dtype}, name=f"{x.op.name}/named", near=x.op)
    editor.rename(op, name)  # Unlike `add`, it refuses a name that is taken or invalid.
    return op.output_at(0)
