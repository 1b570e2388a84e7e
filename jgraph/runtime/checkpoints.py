"""Saves a Session's state as a TensorFlow checkpoint, and restores it.

A variable's key is its node's name, as TensorFlow's Saver has it. The other cells, which are the counters of random
ops and the contents of mutable tables, have keys that start with `OTHER_STATE`.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from jgraph import files
from jgraph.compiler.state import Initializers
from jgraph.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError, suggestion
from jgraph.formats.tensorflow.checkpoint import Checkpoint
from jgraph.formats.tensorflow.checkpoint_writer import write_checkpoint
from jgraph.formats.tensorflow.object_graph import OBJECTS_KEY
from jgraph.formats.tensorflow.training_folder import checkpoints_in, has_weights, prefix_of
from jgraph.graph import BaseGraph, Operation, Output, Trait, inference, listed, require_type
from jgraph.graph.lookup import as_tensor
from jgraph.program import Array, dtypes, shapes
from jgraph.program.primitives.cells import owner_name
from jgraph.runtime.initial_state import cell_name

OTHER_STATE = ".jgraph/"


class Restored(NamedTuple):
    """What an engine is to make of its state."""

    values: dict[str, Array]  # by the names of the cells
    kept: set[str] | None  # the variables and tables whose other cells stay as they are, or None for all

    def owners(self) -> set[str]:
        """The state whose init ops must run first, or they would later undo the restore."""
        return {*self.values, *map(owner_name, self.values)}


class SavedState:
    """The part of a graph's state that a checkpoint holds: some variables, or else all that a run can change."""

    def __init__(self, graph: BaseGraph, variables: Iterable[Output | str] | None) -> None:
        ops = graph.operations()
        self._is_whole = variables is None
        chosen = [op for op in ops if op.has_trait(Trait.VARIABLE)] if variables is None else _chosen(graph, variables)
        self._variables = {op: cell_name(op) for op in chosen}
        tables = [op for op in ops if op.has_trait(Trait.TABLE) and self._is_whole]
        self._mutable_tables = {op: cell_name(op) for op in tables if not op.type.startswith("HashTable")}
        self._fixed_tables = {cell_name(op) for op in tables if op not in self._mutable_tables}

    def owners(self) -> set[str]:
        """The state whose init ops must run before it is saved."""
        return {*self._variables.values(), *self._mutable_tables.values()}

    def includes(self, cell: str) -> bool:
        return owner_name(cell) not in self._fixed_tables if self._is_whole else cell in self._variables.values()

    def write(self, prefix: files.PathLike, cells: Mapping[str, Array]) -> None:
        """`cells` is one snapshot of an engine."""
        of_variables = set(self._variables.values())
        others = (name for name in cells if name not in of_variables and self.includes(name))
        tensors = {OTHER_STATE + name: cells[name] for name in others}
        for op, name in self._variables.items():
            if name not in cells:
                raise FailedPreconditionError(
                    f"The variable {op.name!r} has no value to save. Assign it, or list the variables to save."
                )
            tensors[op.name] = cells[name]
        write_checkpoint(_as_prefix(prefix), tensors)

    def read(self, prefix: files.PathLike, initializers: Initializers) -> Restored:
        """Read and check everything, so that a mismatch is found before anything changes."""
        path = _as_prefix(prefix)
        path = path if has_weights(path) else prefix_of(path)
        if not has_weights(path):
            raise NotFoundError(f"There is no checkpoint {path}, for {path}.index is missing.{_listing(path.parent)}")
        checkpoint = Checkpoint(path, path.parent)
        values = {name: _value_for(op, checkpoint, path) for op, name in self._variables.items()}
        if not self._is_whole:
            return Restored(values, None)
        names = checkpoint.names()
        for op in self._mutable_tables:
            if f"{op.name}-keys" in names:
                raise InvalidArgumentError(
                    f"The checkpoint {path} has the table {op.name!r} in TensorFlow's form. "
                    "Open it with `jgraph.load`, or list the variables to restore."
                )
        for key in names:
            cell = key.removeprefix(OTHER_STATE)
            if cell != key and self.includes(cell) and (value := checkpoint.tensor(key)) is not None:
                values.setdefault(cell, value)
        # A counter or a table that the checkpoint lacks had not been used yet, so it must become empty again.
        return Restored(values, self._fixed_tables | initializers.state())


def _chosen(graph: BaseGraph, variables: Iterable[Output | str]) -> list[Operation]:
    ops = [as_tensor(graph, each).op for each in listed(variables, Output | str, "a variable or its name")]
    for op in ops:
        if not op.has_trait(Trait.VARIABLE):
            raise InvalidArgumentError(f"{op.origin()} is not a variable. List only variables.")
    return ops


def _as_prefix(given: files.PathLike) -> Path:
    require_type(given, str | os.PathLike, "a path as the checkpoint's prefix")
    path = Path(given)
    if os.fspath(given).endswith(("/", os.sep)) or (os.path.isdir(path) and not has_weights(path)):
        raise InvalidArgumentError(
            f"{given} is a folder. Give the start of the names of a checkpoint's files, such as {path / 'model'}."
            + _listing(path)
        )
    return path


def _listing(folder: Path) -> str:
    present: Collection[Path] = checkpoints_in(folder)
    return f" The folder has these checkpoints: {', '.join(each.name for each in present)}." if present else ""


def _value_for(variable: Operation, checkpoint: Checkpoint, prefix: Path) -> Array:
    value = checkpoint.tensor(variable.name)
    if value is None:
        names = checkpoint.names()
        if OBJECTS_KEY in names:
            raise NotFoundError(
                f"The checkpoint {prefix} has no variable {variable.name!r}, because TensorFlow 2 keyed it by Python "
                "objects and not by names. Restore it in TensorFlow, save the model with `tf.saved_model.save` or "
                "Keras's `model.export`, and open that folder with `jgraph.load`, which reads the weights too."
            )
        raise NotFoundError(
            f"The checkpoint {prefix} has no variable {variable.name!r}.{suggestion(variable.name, names)} "
            "Build the graph as it was when it was saved, or list the variables to restore."
        )
    declared, dtype = inference.value_of(variable.output()).type.element, dtypes.dtype_of(value)
    if declared is not None and not (dtype is declared.dtype and shapes.compatible(value.shape, declared.shape)):
        raise InvalidArgumentError(
            f"The variable {variable.name!r} is {declared}, but the checkpoint {prefix} has it as "
            f"{dtype}{shapes.show(value.shape)}. Build the graph as it was when it was saved, or leave that one out."
        )
    return value
