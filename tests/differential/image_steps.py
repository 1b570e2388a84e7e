"""Steps that read image files."""

import numpy as np
from differential import samples
from differential.builder import step
from image_files import saved
from PIL import Image

from jgraph.program.dtypes import string, uint8, uint16


def _files(b, kind, modes):
    def file():
        pixels = b.numbers.integers(0, 256, (b.randint(1, 20), b.randint(8, 20), 4), np.uint8)
        return saved(Image.fromarray(pixels).convert(b.choice(modes)), kind)

    return b.fresh(string, (), samples.among(file(), file()))


@step(1)
def images(b):
    kind = b.choice(["JPEG", "PNG", "GIF"])
    if kind == "JPEG":
        contents = _files(b, kind, ["L", "RGB"])
        b.keep(b.emit("jpeg_shape", contents))
        b.keep(b.emit("decode_jpeg", contents, channels=b.choice([0, 1, 3]), recover=b.chance()))
    elif kind == "PNG":
        contents = _files(b, kind, ["1", "L", "LA", "P", "RGB", "RGBA"])
        b.keep(b.emit("decode_png", contents, channels=b.choice([0, 1, 3, 4]), dtype=b.choice([uint8, uint16])))
    else:
        b.keep(b.emit("decode_gif", _files(b, kind, ["L", "P"]), animated=b.chance()))
