import struct

import cramjam

from jgraph.formats.tensorflow.sorted_table import MAGIC, checksum, read_table


def compressed_block(entries):
    content = bytes(cramjam.snappy.compress_raw(entries + struct.pack("<II", 0, 1))) + b"\x01"
    return content + struct.pack("<I", checksum(content))


def handle(start, block):
    return bytes([start, len(block) - 5])


def test_blocks_may_be_compressed():
    """TensorFlow no longer writes them, so the table is made here."""
    data = compressed_block(b"\x00\x02\x01ab1" + b"\x01\x01\x01c2")
    index = compressed_block(b"\x00\x01\x02b" + handle(0, data))
    footer = (b"\x00\x00" + handle(len(data), index)).ljust(40, b"\x00") + MAGIC
    assert read_table(data + index + footer) == {b"ab": b"1", b"ac": b"2"}
