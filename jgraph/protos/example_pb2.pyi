from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Example(_message.Message):
    __slots__ = ("features",)
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    features: Features
    def __init__(self, features: _Optional[_Union[Features, _Mapping]] = ...) -> None: ...

class SequenceExample(_message.Message):
    __slots__ = ("feature_lists",)
    FEATURE_LISTS_FIELD_NUMBER: _ClassVar[int]
    feature_lists: Features
    def __init__(self, feature_lists: _Optional[_Union[Features, _Mapping]] = ...) -> None: ...

class FeatureList(_message.Message):
    __slots__ = ("features",)
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    features: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, features: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Features(_message.Message):
    __slots__ = ("entries",)
    class Entry(_message.Message):
        __slots__ = ("key", "feature")
        KEY_FIELD_NUMBER: _ClassVar[int]
        FEATURE_FIELD_NUMBER: _ClassVar[int]
        key: bytes
        feature: bytes
        def __init__(self, key: _Optional[bytes] = ..., feature: _Optional[bytes] = ...) -> None: ...
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[Features.Entry]
    def __init__(self, entries: _Optional[_Iterable[_Union[Features.Entry, _Mapping]]] = ...) -> None: ...

class Feature(_message.Message):
    __slots__ = ("strings", "floats", "integers")
    class Strings(_message.Message):
        __slots__ = ("values",)
        VALUES_FIELD_NUMBER: _ClassVar[int]
        values: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, values: _Optional[_Iterable[bytes]] = ...) -> None: ...
    class Floats(_message.Message):
        __slots__ = ("values",)
        VALUES_FIELD_NUMBER: _ClassVar[int]
        values: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...
    class Integers(_message.Message):
        __slots__ = ("values",)
        VALUES_FIELD_NUMBER: _ClassVar[int]
        values: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, values: _Optional[_Iterable[int]] = ...) -> None: ...
    STRINGS_FIELD_NUMBER: _ClassVar[int]
    FLOATS_FIELD_NUMBER: _ClassVar[int]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    strings: Feature.Strings
    floats: Feature.Floats
    integers: Feature.Integers
    def __init__(self, strings: _Optional[_Union[Feature.Strings, _Mapping]] = ..., floats: _Optional[_Union[Feature.Floats, _Mapping]] = ..., integers: _Optional[_Union[Feature.Integers, _Mapping]] = ...) -> None: ...
