"""FarmHash's Fingerprint64, which TensorFlow's hash buckets and feature crosses are defined by."""

import struct

_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_MASK = 2**64 - 1
_SEED = 81
_TWO_WORDS, _BLOCK = struct.Struct("<2Q").unpack_from, struct.Struct("<8Q").unpack_from


def _rotated(word: int, count: int) -> int:
    word &= _MASK
    return (word >> count | word << (64 - count)) & _MASK


def _mixed(word: int) -> int:
    word &= _MASK
    return word ^ word >> 47


def _merged(u: int, v: int, factor: int) -> int:
    return _mixed((v ^ _mixed((u ^ v) * factor)) * factor) * factor & _MASK


def _round(a: int, b: int, c: int, d: int, addend: int, factor: int) -> tuple[int, int]:
    first = _rotated(a + b, 43) + _rotated(c, 30) + d
    return first, _merged(first, a + _rotated(b + addend, 18) + c, factor)


def fingerprint64(data: bytes) -> int:
    size = len(data)
    factor = _K2 + 2 * size
    if size == 0:
        return _K2
    if size < 4:
        return _mixed((data[0] + (data[size >> 1] << 8)) * _K2 ^ (size + (data[-1] << 2)) * _K0) * _K2 & _MASK
    if size < 8:
        return _merged(size + (int.from_bytes(data[:4], "little") << 3), int.from_bytes(data[-4:], "little"), factor)
    if size <= 16:
        a, b = int.from_bytes(data[:8], "little") + _K2, int.from_bytes(data[-8:], "little")
        return _merged(_rotated(b, 37) * factor + a, (_rotated(a, 25) + b) * factor, factor)
    if size > 64:
        return _of_blocks(data)
    (a, b), (d, c) = _TWO_WORDS(data), _TWO_WORDS(data, size - 16)
    a *= _K1 if size <= 32 else _K2
    y, z = _round(a, b, c * factor, d * _K2, _K2, factor)
    if size <= 32:
        return z
    (e, f), (g, h) = _TWO_WORDS(data, 16), _TWO_WORDS(data, size - 32)
    return _round(e * factor, f, (y + g) * factor, (z + h) * factor, a, factor)[1]


def _absorbed(words: tuple[int, ...], a: int, b: int) -> tuple[int, int]:
    a += words[0]
    total = a + words[1] + words[2]
    return (total + words[3]) & _MASK, (_rotated(b + a + words[3], 21) + _rotated(total, 44) + a) & _MASK


def _of_blocks(data: bytes) -> int:
    size = len(data)
    y = _SEED * _K1 + 113
    x, z = _SEED * _K2 + _TWO_WORDS(data)[0], _mixed(y * _K2 + 113) * _K2
    v0 = v1 = w0 = w1 = 0
    factor, weight = _K1, 1
    for start in range(0, size, 64):
        if start + 64 >= size:  # The last block overlaps the one before it.
            factor, weight = _K1 + ((z & 0xFF) << 1), 9
            w0 += (size - 1) & 63
            v0 += w0
            w0 += v0
        words = _BLOCK(data, min(start, size - 64))
        x = _rotated(x + y + v0 + words[1], 37) * factor ^ w1 * weight
        y = _rotated(y + v1 + words[6], 42) * factor + v0 * weight + words[5]
        z = _rotated(z + w0, 33) * factor
        v0, v1 = _absorbed(words[:4], v1 * factor, x + w0)
        w0, w1 = _absorbed(words[4:], z + w1, y + words[2])
        x, z = z, x
    return _merged(_merged(v0, w0, factor) + _mixed(y) * _K0 + z, _merged(v1, w1, factor) + x, factor)
