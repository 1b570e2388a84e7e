"""Regular expressions mean what they mean to RE2."""

import random

import numpy as np
import pytest
from oracle import check, check_fails, tf

import jgraph as jg
from jgraph import ops

TEXTS = [
    "", "a", "abc abc", "aab\n", "\nA_b-9\tZ\v", "Hello, World! It's [5] {o}'clock\\",
    "Ééßẞ\u017fKk σςΣ 語かカ٣€\U0001f600",
    b"a\0\xff\xc3b\xe2\x82\xed\xa0\x80\xe0\x80\x80\xf4\x90\x80\x80",
]  # fmt: skip
KERAS_PUNCTUATION = r'[!"#$%&()\*\+,-\./:;<=>?@\[\\\]^_`{|}~\']'
PATTERNS = [
    KERAS_PUNCTUATION, "", "a*", "a*?", "b|", "|b", ".", "(?s).", "^", "$", "(?m)^|$", r"\Aa|\n\z", r"\b", r"\B", r"\C",
    r"\w+", r"\W", r"\s+", r"[\S\t]", r"\d", "[[:punct:][:space:]]", "[[:^alpha:]]", "[]a]", "[^]a]", "[a-]", r"[\d-a]",
    r"\pL+", r"\p{Lu}", r"\PL", r"\p{^Nd}", r"[^\p{P}\p{S}]", r"\p{Han}|\p{Greek}", r"\p{Any}", "(?i)k|s|ß|Σ|é",
    r"(?i)\W", "(?i)[^k]", "(?i:a)b", "a(?i)b|z",
    "(?i)a(?-i)B", "(?U)a+", "(?U)a+?", "a{2}", "l{1,2}?", "a{0}", ".{3,}", "a{,2}", "{o}",
    r"\x41|\x{20ac}|\101|\0", r"\Q[5]\E+", r"\_", "(?P<n>a)(b)?", "(a|ab)(c|bc)?", "(a*)*", "(a*)+", "(|a)+", "(a|b)*",
    r"[^\x00-\x{10ffff}]", r"[^\x00-\x7f]", "[^é]",
]  # fmt: skip


def results(x, patterns):
    """A rewrite that names a group which the pattern lacks changes nothing."""
    rewrites = [(r"<\0>", True), (r"\\\1", True), (r"\2\1", False)]
    replaced = [tf.strings.regex_replace(x, pattern, *rewrite) for pattern in patterns for rewrite in rewrites]
    return replaced, [tf.strings.regex_full_match(x, pattern) for pattern in patterns]


def test_patterns():
    check(lambda x: results(x, PATTERNS), np.array([tf.compat.as_bytes(x) for x in TEXTS], object), known=("nothing",))


def random_pattern(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["a", "b", "a", ".", "[ab]", "é", "(?:)", "^", "$", r"\b"])
    a, b = random_pattern(rng, depth - 1), random_pattern(rng, depth - 1)
    repeat = rng.choice(["*", "+", "?", "{2}", "{0,2}", "{2,}"]) + rng.choice(["", "", "?"])
    return rng.choice([a + b, a + b, f"(?:{a}|{b})", f"({a}|{b})", f"({a}){repeat}", f"(?:{a}){repeat}"])


def test_random_patterns():
    rng = random.Random(0)
    texts = ["".join(rng.choices("aab é", k=rng.randrange(7))) for _ in range(20)]
    check(lambda x: results(x, [random_pattern(random.Random(k), 3) for k in range(50)]), texts, known=("nothing",))


def test_patterns_and_rewrites_as_tensors():
    def build(x, rewrite):
        pattern = tf.constant("(b)c?")
        faulty = [tf.strings.regex_replace(x, "b", text, every) for text in (r"x\qy", "x\\") for every in (True, False)]
        return tf.strings.regex_replace(x, pattern, rewrite), tf.strings.regex_full_match(x, pattern), faulty

    check(build, [["abcb"], ["bc"]], r"\1\1")


def test_time_is_linear():
    check(lambda x: results(x, ["(a*)*b", "(a|aa)+$"]), ["a" * 5000 + "!"], known=("nothing",))


@pytest.mark.parametrize(
    "pattern",
    ["(", ")", "[a", "*", "a**", "a{2}{3}", "a{3,2}", "(a{40}){40}", "[b-a]", "(?=a)", r"(a)\1", r"\Z", "\\",
     r"\p{Cn}", r"\x1", "(?i-)"],
)  # fmt: skip
def test_invalid_patterns(pattern):
    check_fails(lambda x: tf.strings.regex_replace(x, pattern, ""), "a", match="not valid RE2")


def test_refusals():
    graph = jg.Graph()
    x = graph.placeholder("string", [])
    with pytest.raises(jg.UnimplementedError, match="Ogham"):
        ops.regex_replace(x, r"\p{Ogham}", "")
    with pytest.raises(jg.UnimplementedError, match="known only at run time"):
        jg.Session(graph, engine="numpy").run(ops.regex_replace(x, x, ""), {x: "a"})
