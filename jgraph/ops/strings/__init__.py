"""Ops on strings, which are arbitrary bytes."""

from jgraph.ops.strings import characters, decoding, hashing, joining, matching, numerals, printing, splitting, unicode
from jgraph.ops.strings.characters import *
from jgraph.ops.strings.hashing import *
from jgraph.ops.strings.joining import *
from jgraph.ops.strings.matching import *
from jgraph.ops.strings.numerals import *
from jgraph.ops.strings.splitting import *

__all__: list[str] = []
__all__ += characters.__all__
__all__ += hashing.__all__
__all__ += joining.__all__
__all__ += matching.__all__
__all__ += numerals.__all__
__all__ += splitting.__all__
