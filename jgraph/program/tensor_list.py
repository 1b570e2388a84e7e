"""The NumPy engine's list value: immutable, yet changed in constant time.

Versions of a list share one dict. The version last used owns it, and every other holds the one change
that leads toward that owner. A loop that only uses its newest version needs no proof that it is the
only user.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from jgraph.program import dtypes
from jgraph.program.shapes import Shape

_FREE_STEPS = 16


class _Items(dict[int, Any]):
    """A shared dict, which counts the changes made to it."""

    steps = 0

    def swap(self, index: int, item: Any) -> Any:
        old = self.pop(index, None)
        if item is not None:
            self[index] = item
        return old

    def copy_is_due(self, steps: int) -> bool:
        """Whether so many steps have been taken that a copy costs no more than they did.

        Copying then parts versions that are used by turns, and bounds what an old version keeps alive.
        """
        self.steps += steps
        if self.steps <= 2 * len(self) + _FREE_STEPS:
            return False
        self.steps = 0
        return True


class _Version:
    __slots__ = ("index", "item", "items", "toward")

    def __init__(self, items: _Items) -> None:
        self.items = items
        self.toward: _Version | None = None
        self.index = 0
        self.item: Any = None

    def current(self) -> _Items:
        """The dict, brought to this version."""
        if self.toward is None:
            return self.items
        path, owner = [], self
        while owner.toward is not None:
            path.append(owner)
            owner = owner.toward
        if owner.items.copy_is_due(len(path)):
            self.items = _Items(owner.items)
            for older in reversed(path):
                self.items.swap(older.index, older.item)
            self.toward = self.item = None
        else:
            for older in reversed(path):
                owner.hand_over(older, older.index, older.item)
                owner = older
        return self.items

    def changed(self, index: int, item: Any) -> "_Version":
        items = self.current()
        # The compiler makes one list of all that start alike, so an empty dict is never shared.
        if not items or items.copy_is_due(1):
            newer = _Version(_Items(items))
            newer.items.swap(index, item)
        else:
            newer = _Version(items)
            self.hand_over(newer, index, item)
        return newer

    def hand_over(self, owner: "_Version", index: int, item: Any) -> None:
        """Give the dict to `owner`, which differs from this version by one item."""
        self.toward, self.index, self.item = owner, index, self.items.swap(index, item)
        owner.items = self.items
        owner.toward = owner.item = None


class TensorList:
    """Items by position. One that was never set is zeros: like the template's item, if it has one."""

    __slots__ = ("element_shape", "length", "limit", "template", "version")

    def __init__(
        self,
        length: int,
        element_shape: Shape,
        limit: int = -1,
        version: _Version | None = None,
        template: "TensorList | None" = None,
    ) -> None:
        self.length = length
        self.element_shape = element_shape  # a pattern that every item fits
        self.limit = limit  # the length that pushing may reach, or negative for any
        self.version = version or _Version(_Items())
        self.template = template

    def stored(self) -> Mapping[int, Any]:
        """The items that were set. The mapping is valid until another version is used."""
        return self.version.current()

    def held(self) -> list[Any]:
        """About what it keeps alive. Unlike `stored`, this changes nothing."""
        owner = self.version
        while owner.toward is not None:
            owner = owner.toward
        return [*owner.items.values(), self.template]

    def get(self, index: int) -> Any:
        """The item, or None if nothing tells its shape."""
        holder: TensorList | None = self
        while holder is not None and index < holder.length:
            item = holder.stored().get(index)
            if item is not None:
                return item if holder is self else _zeros_like(item)
            holder = holder.template
        return None

    def with_item(self, index: int, item: Any) -> "TensorList":
        version = self.version.changed(index, item)
        return TensorList(max(self.length, index + 1), self.element_shape, self.limit, version, self.template)

    def resized(self, length: int) -> "TensorList":
        version, template = self.version, self.template
        stored, cut = self.stored(), range(length, self.length)
        for index in [k for k in min(cut, stored, key=len) if k >= length and k in stored]:
            version = version.changed(index, None)
        if template is not None and template.length > length:
            template = TensorList(length, None, -1, template.version, template.template)
        return TensorList(length, self.element_shape, self.limit, version, template)

    def zeros(self) -> "TensorList":
        return TensorList(self.length, self.element_shape, template=self if self.stored() else self.template)

    def plus(self, other: "TensorList", element_shape: Shape, add: Callable[[Any, Any], Any]) -> "TensorList":
        """The sum, in time that depends only on the list with fewer items set."""
        few, many = (self, other) if len(self.stored()) <= len(other.stored()) else (other, self)
        total = TensorList(self.length, element_shape, -1, many.version, self.template or other.template)
        for index, item in list(few.stored().items()):
            present = total.stored().get(index)
            total = total.with_item(index, item if present is None else add(present, item))
        return total


def _zeros_like(item: Any) -> Any:
    if isinstance(item, TensorList):
        return item.zeros()
    return dtypes.zeros(item.shape, dtypes.dtype_of(item)) if isinstance(item, np.ndarray) else item
