"""Ops that match regular expressions."""

from jgraph.errors import UnimplementedError
from jgraph.graph import Operand, Output, apply, define
from jgraph.ops.strings.regex.compiler import compiled
from jgraph.program import Value, prims as p, tracing
from jgraph.program.primitives import regex
from jgraph.program.primitives.checks import require_rank

__all__ = ["regex_replace"]


def _search(x: Value, pattern: str, rewrite: Value, *, whole: bool, every: bool) -> list[Value]:
    steps, edges, first_bytes, groups = compiled(pattern, whole=whole)
    return regex.regex_replace(x, rewrite, steps, edges, first_bytes, groups=groups, every=every)


def _known(pattern: Value) -> str:
    require_rank(pattern, "the pattern", 0, 0)
    if pattern.constant is not None:
        return str(pattern.constant.item().decode(errors="surrogateescape"))
    if tracing.compiling():
        raise UnimplementedError("Its pattern is known only at run time. Make it a constant.")
    return ""  # Only shapes are wanted, and a function's argument may yet turn out to be a constant.


@define("StaticRegexFullMatch", "input: string -> output: bool", pattern=str)
def _static_full_match(x: Value, *, pattern: str) -> Value:
    return _search(x, pattern, p.constant(""), whole=True, every=False)[1]


@define("RegexFullMatch", "input: string, pattern: string -> output: bool")
def _full_match(x: Value, pattern: Value) -> Value:
    return _static_full_match(x, pattern=_known(pattern))


@define("StaticRegexReplace", "input: string -> output: string", pattern=str, rewrite=str, replace_global=True)
def _static_replace(x: Value, *, pattern: str, rewrite: str, replace_global: bool) -> Value:
    return _search(x, pattern, p.constant(rewrite), whole=False, every=replace_global)[0]


@define("RegexReplace", "input: string, pattern: string, rewrite: string -> output: string", replace_global=True)
def _replace(x: Value, pattern: Value, rewrite: Value, *, replace_global: bool) -> Value:
    return _search(x, _known(pattern), rewrite, whole=False, every=replace_global)[0]


def regex_replace(
    input: Operand, pattern: Operand, rewrite: Operand, *, replace_global: bool = True, name: str | None = None
) -> Output:
    r"""Replace the matches of a constant RE2 pattern. In the rewrite, \1 to \9 are its groups, and \0 is the match."""
    if isinstance(pattern, str | bytes) and isinstance(rewrite, str | bytes):
        return apply(
            "StaticRegexReplace", input, name=name, pattern=pattern, rewrite=rewrite, replace_global=replace_global
        )
    return apply("RegexReplace", input, pattern, rewrite, name=name, replace_global=replace_global)
