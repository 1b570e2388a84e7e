"""How an op type is declared: its signature, its lowering to primitives and its gradient."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property
from inspect import CO_VARKEYWORDS
from typing import Any, NamedTuple, TypeVar

from jgraph import limits
from jgraph.errors import InternalError, InvalidArgumentError
from jgraph.graph import attrs as attributes
from jgraph.graph.attrs import REQUIRED, Attr, FunctionAttr
from jgraph.program import DType, dtypes

_Callable = TypeVar("_Callable", bound=Callable[..., Any])
_Item = TypeVar("_Item")
_FIXED_TYPES = {dtype.name: dtype for dtype in (*dtypes.STORED, dtypes.resource, dtypes.variant)}


class Trait(Flag):
    """A property of an op type that other code may rely on."""

    NONE = 0
    # Leaving out one of these only costs an optimization.
    ELEMENTWISE = auto()  # Each element of the result follows from the same element of the inputs, which broadcast.
    COMMUTATIVE = auto()  # Swapping two numeric inputs changes no bit of the result, not even the sign of a zero.
    PRODUCT = auto()  # It is a matrix product or a convolution, which is where models spend their time.
    RESHAPE = auto()  # It gives its first input another shape.
    CANNOT_FAIL = auto()  # It succeeds on any inputs whose shapes fit each other.
    READ_ONLY = auto()  # It takes a variable or a table, and does not change it.
    # An op that has one of the following properties must declare it.
    VIEW = auto()  # In TensorFlow, its result shares the memory of its first input.
    PLACEHOLDER = auto()  # It is an input of the graph.
    MUST_BE_FED = auto()  # It is a placeholder with no default.
    VARIABLE = auto()  # It holds a variable, as a resource or as a TF1 reference.
    TABLE = auto()  # It holds a lookup table.


class Arg(NamedTuple):
    """An input or output: one tensor, `count` tensors of one type, or one for each type in a list."""

    name: str
    dtype: DType | None
    type_attr: str | None
    count_attr: str | None
    is_type_list: bool
    is_reference: bool

    @property
    def is_list(self) -> bool:
        return self.is_type_list or self.count_attr is not None


@dataclass(eq=False)
class OpDefinition:
    type: str
    inputs: tuple[Arg, ...]
    outputs: tuple[Arg, ...]
    attrs: dict[str, Attr]
    lower: Callable[..., Any] | None
    stateful: bool  # it touches a resource, draws random numbers or prints, so its order matters
    keeps_references: bool  # it hands TF1 variables on to functions, unread
    removed_in: int | None  # the GraphDef version from which TensorFlow refuses it
    traits: Trait = Trait.NONE
    gradient: Callable[..., Any] | None = None
    function: FunctionAttr | None = None  # the imported function that a node of this type calls

    def attr(self, attrs: Mapping[str, Any], name: str) -> Any:
        """A node's value of an attribute, or the default."""
        value = attrs.get(name, REQUIRED)
        if value is REQUIRED and name in self.attrs:
            value = self.attrs[name].default
        if value is REQUIRED:
            raise InvalidArgumentError(f"The attribute {name!r} is not set, and has no default.")
        return value

    def length(self, arg: Arg, attrs: Mapping[str, Any]) -> int:
        if not arg.is_list:
            return 1
        name = arg.count_attr or arg.type_attr or ""
        value = attributes.converted(name, self.attr(attrs, name), self.attrs[name])
        count = len(value) if arg.is_type_list else int(value)
        if count < 0:
            raise InvalidArgumentError(f"The attribute {name!r} cannot be negative, but is {count}.")
        limits.require("nodes", count, "The tensors in one list of a node")
        return count

    def slots(self, args: Sequence[Arg], attrs: Mapping[str, Any]) -> Iterator[tuple[Arg, int]]:
        """For each tensor, its argument and its position in that argument."""
        return ((arg, k) for arg in args for k in range(self.length(arg, attrs)))

    def slot_dtype(self, arg: Arg, position: int, attrs: Mapping[str, Any]) -> DType:
        if arg.type_attr is None:
            assert arg.dtype is not None
            return arg.dtype
        value = self.attr(attrs, arg.type_attr)
        value = value[position] if arg.is_type_list else value
        if not isinstance(value, DType):
            raise InvalidArgumentError(f"The attribute {arg.type_attr!r} must be a type, but is {value!r:.80}.")
        return value

    def grouped(self, items: Sequence[_Item], attrs: Mapping[str, Any]) -> list[_Item | list[_Item]]:
        """Flat inputs, with those of each list argument gathered in a list."""
        groups: list[_Item | list[_Item]] = []
        lengths = [self.length(arg, attrs) for arg in self.inputs]
        if sum(lengths) != len(items):
            raise InvalidArgumentError(f"It takes {sum(lengths)} inputs, but has {len(items)}.")
        start = 0
        for arg, length in zip(self.inputs, lengths, strict=True):
            groups.append(list(items[start : start + length]) if arg.is_list else items[start])
            start += length
        return groups

    @cached_property
    def is_flat(self) -> bool:
        """Whether every input is a single tensor that is not a reference."""
        return not any(arg.is_list or arg.is_reference for arg in self.inputs)

    @cached_property
    def has_list_input(self) -> bool:
        return any(arg.is_list for arg in self.inputs)

    @cached_property
    def has_list_output(self) -> bool:
        return any(arg.is_list for arg in self.outputs)

    @cached_property
    def required_attrs(self) -> tuple[str, ...]:
        return tuple(name for name, attr in self.attrs.items() if attr.default is REQUIRED)

    @cached_property
    def allowed_types(self) -> dict[str, frozenset[DType]]:
        """For each attribute that only some types may fill."""
        return {name: frozenset(a.allowed) for name, a in self.attrs.items() if "type" in a.kind and a.allowed}

    @cached_property
    def is_plain(self) -> bool:
        """Whether it has no effects, and no attribute that holds a tensor or a function."""
        holds_more = any("tensor" in attr.kind or "func" in attr.kind for attr in self.attrs.values())
        return not (self.stateful or self.keeps_references or holds_more)

    @cached_property
    def runs_functions(self) -> bool:
        return self.function is not None or any("func" in attr.kind for attr in self.attrs.values())

    def output_dtypes(self, attrs: Mapping[str, Any]) -> list[DType]:
        if self.has_list_output:
            return [self.slot_dtype(arg, k, attrs) for arg, k in self.slots(self.outputs, attrs)]
        return [self.slot_dtype(arg, 0, attrs) for arg in self.outputs]

    @cached_property
    def lowering_attrs(self) -> tuple[str, ...]:
        """The attributes that the lowering asks for: its keyword-only parameters, or all for **attrs."""
        code = getattr(self.lower, "__code__", None)
        if code is None:
            return ()
        if code.co_flags & CO_VARKEYWORDS:
            return tuple(self.attrs)
        return tuple(code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount])


DEFINITIONS: dict[str, OpDefinition] = {}


def traits_of(op_type: str) -> Trait:
    """An op type that jgraph does not know has none."""
    return DEFINITIONS[op_type].traits if op_type in DEFINITIONS else Trait.NONE


def lowering_of(op_type: str) -> Callable[..., Any]:
    """For an op that is made of others."""
    lower = DEFINITIONS[op_type].lower
    assert lower is not None
    return lower


def _parse_args(text: str, attrs: dict[str, Attr]) -> tuple[Arg, ...]:
    args = []
    for part in filter(None, text.replace(" ", "").split(",")):
        name, spec = part.split(":")
        count, _, type_name = spec.lstrip("&").rpartition("*")
        dtype = _FIXED_TYPES.get(type_name)
        if count:
            attrs.setdefault(count, Attr("int"))
        is_type_list = dtype is None and attrs.setdefault(type_name, Attr("type")).kind == "list(type)"
        args.append(Arg(name, dtype, None if dtype else type_name, count or None, is_type_list, spec[0] == "&"))
    return tuple(args)


def define(
    op_types: str,
    signature: str,
    /,
    *,
    stateful: bool = False,
    keeps_references: bool = False,
    removed_in: int | None = None,
    traits: Trait = Trait.NONE,
    **attrs: Any,
) -> Callable[[_Callable], _Callable]:
    """Declare op types, separated by spaces, whose lowering is the decorated function.

    The signature has TensorFlow's argument names: "values: N*T, ref: &T, axis: int32 -> output: T".
    Attributes that it mentions need declaring only to restrict them or give a default; see
    `attrs.declared` for the forms. The lowering takes a Value, or a list of them, for each input, and
    the attributes that it names as keyword-only parameters. It returns its outputs in order.
    """
    specs = {name: attributes.declared(shorthand) for name, shorthand in attrs.items()}
    inputs, outputs = (_parse_args(side, specs) for side in signature.split("->"))

    def register(lower: _Callable) -> _Callable:
        for op_type in op_types.split():
            if op_type in DEFINITIONS:
                raise InternalError(f"The op {op_type} is declared twice.")
            DEFINITIONS[op_type] = OpDefinition(
                op_type, inputs, outputs, specs, lower, stateful, keeps_references, removed_in, traits
            )
        return lower

    return register


def gradient(op_types: str) -> Callable[[_Callable], _Callable]:
    """Declare the gradient of op types that are already defined.

    The function takes the Operation and the gradient of each output, which for an op with several is
    None where nothing flows. It returns one item for each input, or fewer if the rest are None: an
    Output, None, or a function that builds the Output and is called only if it is wanted. It must not
    depend on static shapes or on the values of constants, since users may feed any tensor.
    """

    def register(function: _Callable) -> _Callable:
        for op_type in op_types.split():
            DEFINITIONS[op_type].gradient = function
        return function

    return register


def stops_gradient(*unused: Any) -> list[None]:
    return []


def zero_gradient(op_types: str) -> None:
    """Declare that the outputs of these op types are piecewise constant in their inputs."""
    gradient(op_types)(stops_gradient)
