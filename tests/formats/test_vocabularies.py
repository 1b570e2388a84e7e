"""A vocabulary file maps its words as in TensorFlow, or is refused with the cause."""

import pytest
from oracle import tf

import jgraph as jg

WORDS = ["hello", "上", "\0", "world"]
WIDE_TEXTS = ("a\r\nb", "中\n文\n", "中\n", "上上上上上上上上文\n文", "a")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vocabulary")
    (folder / "words.txt").write_text("a\n")
    module = tf.Module()
    words = tf.lookup.TextFileInitializer(str(folder / "words.txt"), tf.string, -2, tf.int64, -1)
    module.table = tf.lookup.StaticHashTable(words, -1)
    find = tf.function(lambda x: {"y": module.table.lookup(x)}, input_signature=[tf.TensorSpec([None], tf.string, "x")])
    tf.saved_model.save(module, str(folder / "model"), find)
    return folder / "model"


def found(model, content):
    (model / "assets" / "words.txt").write_bytes(content)
    return jg.compile(jg.load(model)).run({"x": [word.encode() for word in WORDS]})["y"].tolist()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_line_ends_are_those_of_tensorflow(model, end):
    for text in (end.join(WORDS), end.join(WORDS) + end):
        assert found(model, text.encode()) == [0, 1, 2, 3]
    theirs = tf.saved_model.load(str(model))
    assert theirs.signatures["serving_default"](x=tf.constant(WORDS))["y"].numpy().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\nb\n".encode("utf-8-sig"), "byte-order mark of UTF-8"),
        ("a\nb\n".encode("utf-16"), "byte-order mark of UTF-16"),
        *((text.encode(form), "UTF-16") for text in WIDE_TEXTS for form in ("utf-16-le", "utf-16-be")),
        (b"a\rb\r", "Line 1 holds a bare carriage return"),
        (b"a\r\r\nb\r\r\n", "Line 1 holds a bare carriage return"),
        (b"a\nb\rc\n", "Line 2 holds a bare carriage return"),
    ],
)
def test_a_file_whose_words_would_match_nothing_is_refused(model, content, cause):
    with pytest.raises(jg.InvalidArgumentError, match=rf"words\.txt.*{cause}.*Save it as UTF-8"):
        found(model, content)
