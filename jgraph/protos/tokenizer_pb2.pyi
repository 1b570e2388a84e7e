from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Pipeline(_message.Message):
    __slots__ = ("steps", "word_piece", "byte_pairs", "unigram")
    STEPS_FIELD_NUMBER: _ClassVar[int]
    WORD_PIECE_FIELD_NUMBER: _ClassVar[int]
    BYTE_PAIRS_FIELD_NUMBER: _ClassVar[int]
    UNIGRAM_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    word_piece: WordPiece
    byte_pairs: BytePairs
    unigram: Unigram
    def __init__(self, steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., word_piece: _Optional[_Union[WordPiece, _Mapping]] = ..., byte_pairs: _Optional[_Union[BytePairs, _Mapping]] = ..., unigram: _Optional[_Union[Unigram, _Mapping]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("character_map", "cluster_map", "reorder", "compose", "replace", "strip", "prepend", "split", "added_tokens")
    CHARACTER_MAP_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_MAP_FIELD_NUMBER: _ClassVar[int]
    REORDER_FIELD_NUMBER: _ClassVar[int]
    COMPOSE_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    STRIP_FIELD_NUMBER: _ClassVar[int]
    PREPEND_FIELD_NUMBER: _ClassVar[int]
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    ADDED_TOKENS_FIELD_NUMBER: _ClassVar[int]
    character_map: CharacterMap
    cluster_map: ClusterMap
    reorder: CharacterTable
    compose: Compose
    replace: Replace
    strip: Strip
    prepend: Prepend
    split: Split
    added_tokens: AddedTokens
    def __init__(self, character_map: _Optional[_Union[CharacterMap, _Mapping]] = ..., cluster_map: _Optional[_Union[ClusterMap, _Mapping]] = ..., reorder: _Optional[_Union[CharacterTable, _Mapping]] = ..., compose: _Optional[_Union[Compose, _Mapping]] = ..., replace: _Optional[_Union[Replace, _Mapping]] = ..., strip: _Optional[_Union[Strip, _Mapping]] = ..., prepend: _Optional[_Union[Prepend, _Mapping]] = ..., split: _Optional[_Union[Split, _Mapping]] = ..., added_tokens: _Optional[_Union[AddedTokens, _Mapping]] = ...) -> None: ...

class CharacterTable(_message.Message):
    __slots__ = ("starts", "values")
    STARTS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    starts: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, starts: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[int]] = ...) -> None: ...

class Strings(_message.Message):
    __slots__ = ("data", "lengths")
    DATA_FIELD_NUMBER: _ClassVar[int]
    LENGTHS_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    lengths: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, data: _Optional[bytes] = ..., lengths: _Optional[_Iterable[int]] = ...) -> None: ...

class Vocabulary(_message.Message):
    __slots__ = ("tokens", "ids")
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    tokens: Strings
    ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, tokens: _Optional[_Union[Strings, _Mapping]] = ..., ids: _Optional[_Iterable[int]] = ...) -> None: ...

class Pattern(_message.Message):
    __slots__ = ("classes", "class_count", "transitions")
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    CLASS_COUNT_FIELD_NUMBER: _ClassVar[int]
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    classes: CharacterTable
    class_count: int
    transitions: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, classes: _Optional[_Union[CharacterTable, _Mapping]] = ..., class_count: _Optional[int] = ..., transitions: _Optional[_Iterable[int]] = ...) -> None: ...

class CharacterMap(_message.Message):
    __slots__ = ("table", "replacements", "surrounds")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    REPLACEMENTS_FIELD_NUMBER: _ClassVar[int]
    SURROUNDS_FIELD_NUMBER: _ClassVar[int]
    table: CharacterTable
    replacements: Strings
    surrounds: bool
    def __init__(self, table: _Optional[_Union[CharacterTable, _Mapping]] = ..., replacements: _Optional[_Union[Strings, _Mapping]] = ..., surrounds: bool = ...) -> None: ...

class ClusterMap(_message.Message):
    __slots__ = ("clusters", "keys", "replacements")
    CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    REPLACEMENTS_FIELD_NUMBER: _ClassVar[int]
    clusters: Pattern
    keys: Vocabulary
    replacements: Strings
    def __init__(self, clusters: _Optional[_Union[Pattern, _Mapping]] = ..., keys: _Optional[_Union[Vocabulary, _Mapping]] = ..., replacements: _Optional[_Union[Strings, _Mapping]] = ...) -> None: ...

class Compose(_message.Message):
    __slots__ = ("combining_classes", "pairs")
    COMBINING_CLASSES_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    combining_classes: CharacterTable
    pairs: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, combining_classes: _Optional[_Union[CharacterTable, _Mapping]] = ..., pairs: _Optional[_Iterable[int]] = ...) -> None: ...

class Replace(_message.Message):
    __slots__ = ("pattern", "content")
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    pattern: Pattern
    content: bytes
    def __init__(self, pattern: _Optional[_Union[Pattern, _Mapping]] = ..., content: _Optional[bytes] = ...) -> None: ...

class Strip(_message.Message):
    __slots__ = ("spaces", "left", "right")
    SPACES_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    spaces: CharacterTable
    left: bool
    right: bool
    def __init__(self, spaces: _Optional[_Union[CharacterTable, _Mapping]] = ..., left: bool = ..., right: bool = ...) -> None: ...

class Prepend(_message.Message):
    __slots__ = ("prefix", "unless_present", "only_first")
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    UNLESS_PRESENT_FIELD_NUMBER: _ClassVar[int]
    ONLY_FIRST_FIELD_NUMBER: _ClassVar[int]
    prefix: bytes
    unless_present: bool
    only_first: bool
    def __init__(self, prefix: _Optional[bytes] = ..., unless_present: bool = ..., only_first: bool = ...) -> None: ...

class Split(_message.Message):
    __slots__ = ("pattern", "behavior")
    class Behavior(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ISOLATED: _ClassVar[Split.Behavior]
        REMOVED: _ClassVar[Split.Behavior]
        KEPT_ALONE: _ClassVar[Split.Behavior]
        MERGED_WITH_PREVIOUS: _ClassVar[Split.Behavior]
        MERGED_WITH_NEXT: _ClassVar[Split.Behavior]
        CONTIGUOUS: _ClassVar[Split.Behavior]
    ISOLATED: Split.Behavior
    REMOVED: Split.Behavior
    KEPT_ALONE: Split.Behavior
    MERGED_WITH_PREVIOUS: Split.Behavior
    MERGED_WITH_NEXT: Split.Behavior
    CONTIGUOUS: Split.Behavior
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    BEHAVIOR_FIELD_NUMBER: _ClassVar[int]
    pattern: Pattern
    behavior: Split.Behavior
    def __init__(self, pattern: _Optional[_Union[Pattern, _Mapping]] = ..., behavior: _Optional[_Union[Split.Behavior, str]] = ...) -> None: ...

class AddedTokens(_message.Message):
    __slots__ = ("tokens", "flags", "classes")
    class Flag(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NONE: _ClassVar[AddedTokens.Flag]
        SINGLE_WORD: _ClassVar[AddedTokens.Flag]
        LEFT_STRIP: _ClassVar[AddedTokens.Flag]
        RIGHT_STRIP: _ClassVar[AddedTokens.Flag]
    NONE: AddedTokens.Flag
    SINGLE_WORD: AddedTokens.Flag
    LEFT_STRIP: AddedTokens.Flag
    RIGHT_STRIP: AddedTokens.Flag
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    tokens: Vocabulary
    flags: _containers.RepeatedScalarFieldContainer[int]
    classes: CharacterTable
    def __init__(self, tokens: _Optional[_Union[Vocabulary, _Mapping]] = ..., flags: _Optional[_Iterable[int]] = ..., classes: _Optional[_Union[CharacterTable, _Mapping]] = ...) -> None: ...

class WordPiece(_message.Message):
    __slots__ = ("vocabulary", "unknown_id", "prefix", "max_characters")
    VOCABULARY_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_ID_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    MAX_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    vocabulary: Vocabulary
    unknown_id: int
    prefix: bytes
    max_characters: int
    def __init__(self, vocabulary: _Optional[_Union[Vocabulary, _Mapping]] = ..., unknown_id: _Optional[int] = ..., prefix: _Optional[bytes] = ..., max_characters: _Optional[int] = ...) -> None: ...

class BytePairs(_message.Message):
    __slots__ = ("byte_ids", "merges", "whole_words")
    BYTE_IDS_FIELD_NUMBER: _ClassVar[int]
    MERGES_FIELD_NUMBER: _ClassVar[int]
    WHOLE_WORDS_FIELD_NUMBER: _ClassVar[int]
    byte_ids: _containers.RepeatedScalarFieldContainer[int]
    merges: _containers.RepeatedScalarFieldContainer[int]
    whole_words: Vocabulary
    def __init__(self, byte_ids: _Optional[_Iterable[int]] = ..., merges: _Optional[_Iterable[int]] = ..., whole_words: _Optional[_Union[Vocabulary, _Mapping]] = ...) -> None: ...

class Unigram(_message.Message):
    __slots__ = ("vocabulary", "unknown_id", "scores", "unknown_score", "byte_ids")
    VOCABULARY_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_ID_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_SCORE_FIELD_NUMBER: _ClassVar[int]
    BYTE_IDS_FIELD_NUMBER: _ClassVar[int]
    vocabulary: Vocabulary
    unknown_id: int
    scores: bytes
    unknown_score: float
    byte_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, vocabulary: _Optional[_Union[Vocabulary, _Mapping]] = ..., unknown_id: _Optional[int] = ..., scores: _Optional[bytes] = ..., unknown_score: _Optional[float] = ..., byte_ids: _Optional[_Iterable[int]] = ...) -> None: ...
