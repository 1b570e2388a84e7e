"""The equations of einsum. A term is one operand's labels, with a single "." for its ellipsis."""

from collections.abc import Iterable, Sequence

from jgraph.errors import InvalidArgumentError

ELLIPSIS = "."


def parsed(equation: str, count: int) -> tuple[list[str], str]:
    """The terms of the `count` inputs, and that of the output."""

    def require(condition: bool, fault: str) -> None:
        if not condition:
            raise InvalidArgumentError(f"The equation {equation!r} {fault}.")

    require(equation.count("->") == 1, "must have one '->'")
    require("." not in equation.replace("...", ""), "has a dot that is not part of '...'")
    left, output = equation.replace("...", ELLIPSIS).split("->")
    inputs = left.split(",")
    require(len(inputs) == count, f"is for {len(inputs)} operands, but there are {count}")
    require(all(term.count(ELLIPSIS) <= 1 for term in (*inputs, output)), "has more than one '...' for an operand")
    require(set(labels_of(output)) <= set("".join(inputs)), "has a label in its output that no input has")
    return inputs, output


def written(inputs: Sequence[str], output: str) -> str:
    return f"{','.join(inputs)}->{output}".replace(ELLIPSIS, "...")


def with_output(equation: str) -> str:
    """The equation with its implied output spelled out: any ellipsis, then the labels that occur once, in order."""
    if "->" in equation:
        return equation
    once = sorted(label for label in equation if label not in ",." and equation.count(label) == 1)
    return f"{equation}->{'...' * ('...' in equation)}{''.join(once)}"


def labels_of(term: str) -> str:
    return term.replace(ELLIPSIS, "")


def distinct(labels: Iterable[str]) -> str:
    """Each label once, in the order of first appearance."""
    return "".join(dict.fromkeys(labels))


def axis_of(label: str, term: str) -> int:
    """The label's first axis, counted from the end if it comes after the ellipsis."""
    position = term.index(label)
    return position - len(term) if ELLIPSIS in term[:position] else position


def ellipsis_axes(term: str) -> slice:
    before, after = term.split(ELLIPSIS)
    return slice(len(before), -len(after) or None)
