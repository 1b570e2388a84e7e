"""The NumPy engine's list value: immutable, yet changed in constant time.

All versions of a list share one dict. The version last used owns it, and every other holds the one
change that leads toward that owner. A loop that only uses its newest version never copies, and needs
no proof that it is the only user.
"""

from typing import Any

import numpy as np

from jgraph.program import dtypes
from jgraph.program.shapes import Shape


class _Version:
    __slots__ = ("index", "item", "items", "toward")

    def __init__(self, items: dict[int, Any]) -> None:
        self.items = items
        self.toward: _Version | None = None
        self.index = 0
        self.item: Any = None

    def current(self) -> dict[int, Any]:
        """The shared dict, brought to this version."""
        path = []
        version = self
        while version.toward is not None:
            path.append(version)
            version = version.toward
        for older in reversed(path):
            version._hand_over(older, older.index, older.item)
            version = older
        return self.items

    def changed(self, index: int, item: Any) -> "_Version":
        newer = _Version(self.current())
        self._hand_over(newer, index, item)
        return newer

    def _hand_over(self, owner: "_Version", index: int, item: Any) -> None:
        self.toward, self.index, self.item = owner, index, self.items.pop(index, None)
        owner.toward = owner.item = None
        if item is not None:
            self.items[index] = item


class TensorList:
    """Items by position. One that was never set is zeros: like the template's item, if it has one."""

    __slots__ = ("_template", "_version", "element_shape", "length")

    def __init__(
        self, length: int, element_shape: Shape, version: _Version | None = None, template: "TensorList | None" = None
    ) -> None:
        self.length = length
        self.element_shape = element_shape
        self._version = version or _Version({})
        self._template = template

    def stored(self) -> dict[int, Any]:
        """The items that were set. The dict is valid until another version is used."""
        return self._version.current()

    def get(self, index: int) -> Any:
        item = self.stored().get(index)
        if item is None and self._template is not None and index < self._template.length:
            return zeros_like(self._template.stored().get(index))
        return item

    def with_item(self, index: int, item: Any) -> "TensorList":
        version = self._version.changed(index, item)
        return TensorList(max(self.length, index + 1), self.element_shape, version, self._template)

    def resized(self, length: int) -> "TensorList":
        version, template = self._version, self._template
        for index in range(length, self.length):
            version = version.changed(index, None)
        if template is not None and template.length > length:
            template = TensorList(length, None, template._version)
        return TensorList(length, self.element_shape, version, template)

    def zeros(self) -> "TensorList":
        template = self if self._template is None else self._filled()
        return TensorList(self.length, self.element_shape, template=template)

    def _filled(self) -> "TensorList":
        """A list with no template, and an item of the right shape wherever this one has one."""
        assert self._template is not None
        filled = self._template
        if len(self.stored()) == self.length:
            return TensorList(self.length, None, self._version)
        for index, item in list(self.stored().items()):
            filled = filled.with_item(index, item)
        return filled

    def plus(self, other: "TensorList") -> "TensorList":
        """The sum, in time that depends only on the list with fewer items set."""
        few, many = sorted((self, other), key=lambda each: len(each.stored()))
        total = TensorList(many.length, many.element_shape, many._version, many._template or few._template)
        for index, item in list(few.stored().items()):
            present = total.stored().get(index)
            total = total.with_item(index, item if present is None else _sum(present, item))
        return total


def zeros_like(item: Any) -> Any:
    if isinstance(item, TensorList):
        return item.zeros()
    return dtypes.zeros(item.shape, dtypes.dtype_of(item)) if isinstance(item, np.ndarray) else item


def _sum(a: Any, b: Any) -> Any:
    if isinstance(a, TensorList):
        return a.plus(b)
    if a.shape != b.shape:
        raise ValueError(f"Cannot add list items of shapes {list(a.shape)} and {list(b.shape)}.")
    return np.asarray(a + b)
