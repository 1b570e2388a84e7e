"""Writes image files in the forms that Pillow does not write."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

_ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def saved(image, kind, **options):
    stream = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(stream, kind, **options)
    return stream.getvalue()


def scene(height, width, seed=0):
    """Like a photograph: smooth colors, a few sharp edges, and grain."""
    rng = np.random.default_rng(seed)
    smooth = Image.fromarray(rng.integers(0, 256, (4, 5, 3), np.uint8)).resize((width, height), Image.BICUBIC)
    pixels = np.asarray(smooth) + rng.normal(0, 5, (height, width, 1))
    pixels[height // 3 : height // 2, width // 4 :] *= 0.4
    return pixels.clip(0, 255).astype(np.uint8)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(samples, color_type, depth, *, interlaced=False, size=None, **chunks):
    """`samples` is [height, width, channels]. The header may declare another `size`. Each row has the Up filter."""
    rows = b""
    for top, left, down, across in _ADAM7 if interlaced else [(0, 0, 1, 1)]:
        part = samples[top::down, left::across]
        if part.size:
            bits = np.unpackbits(np.ascontiguousarray(part[..., None], ">u2").view(np.uint8), axis=-1)[..., -depth:]
            packed = np.packbits(bits.reshape(len(part), -1), axis=1)
            rows += np.insert(np.diff(packed, axis=0, prepend=np.uint8(0)), 0, 2, axis=1).tobytes()
    height, width = size or samples.shape[:2]
    data = zlib.compress(rows)
    parts = [(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced))]
    parts += [(kind.encode(), body) for kind, body in chunks.items()]
    parts += [(b"IDAT", data[:5]), (b"IDAT", data[5:]), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts)


def gif_frame(indices, left=0, top=0, *, palette=b"", transparent=None, interlaced=False, disposal=0, size=None):
    """Its codes have nine bits, and each stands for one pixel."""
    height, width = size or indices.shape
    if interlaced:
        indices = np.concatenate([indices[0::8], indices[4::8], indices[2::4], indices[1::2]])
    codes = np.append(np.insert(indices.ravel().astype(int), range(0, indices.size, 200), 256), 257)
    data = np.packbits((codes[:, None] >> np.arange(9) & 1).ravel(), bitorder="little").tobytes()
    blocks = b"".join(bytes([len(data[k : k + 255])]) + data[k : k + 255] for k in range(0, len(data), 255))
    control = struct.pack("<BBBBHBB", 0x21, 0xF9, 4, disposal << 2 | (transparent is not None), 0, transparent or 0, 0)
    place = struct.pack("<BHHHHB", 0x2C, left, top, width, height, _palette_flags(palette) | interlaced << 6)
    return control + place + palette + b"\x08" + blocks + b"\0"


def _palette_flags(palette):
    return 0x80 | (len(palette) // 3).bit_length() - 2 if palette else 0


def gif(height, width, palette, *frames):
    return (
        b"GIF89a"
        + struct.pack("<HHBBB", width, height, _palette_flags(palette), 1, 0)
        + palette
        + b"".join(frames)
        + b";"
    )
