from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ObjectReference(_message.Message):
    __slots__ = ("node_id", "local_name")
    NODE_ID_FIELD_NUMBER: _ClassVar[int]
    LOCAL_NAME_FIELD_NUMBER: _ClassVar[int]
    node_id: int
    local_name: str
    def __init__(self, node_id: _Optional[int] = ..., local_name: _Optional[str] = ...) -> None: ...

class SavedVariable(_message.Message):
    __slots__ = ("trainable",)
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    trainable: bool
    def __init__(self, trainable: bool = ...) -> None: ...

class SavedConstant(_message.Message):
    __slots__ = ("operation",)
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    operation: str
    def __init__(self, operation: _Optional[str] = ...) -> None: ...

class CapturedTensor(_message.Message):
    __slots__ = ("name", "concrete_function")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CONCRETE_FUNCTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    concrete_function: str
    def __init__(self, name: _Optional[str] = ..., concrete_function: _Optional[str] = ...) -> None: ...

class FunctionSpec(_message.Message):
    __slots__ = ("fullargspec", "is_method")
    FULLARGSPEC_FIELD_NUMBER: _ClassVar[int]
    IS_METHOD_FIELD_NUMBER: _ClassVar[int]
    fullargspec: StructuredValue
    is_method: bool
    def __init__(self, fullargspec: _Optional[_Union[StructuredValue, _Mapping]] = ..., is_method: bool = ...) -> None: ...

class SavedFunction(_message.Message):
    __slots__ = ("concrete_functions", "function_spec")
    CONCRETE_FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_SPEC_FIELD_NUMBER: _ClassVar[int]
    concrete_functions: _containers.RepeatedScalarFieldContainer[str]
    function_spec: FunctionSpec
    def __init__(self, concrete_functions: _Optional[_Iterable[str]] = ..., function_spec: _Optional[_Union[FunctionSpec, _Mapping]] = ...) -> None: ...

class SavedObject(_message.Message):
    __slots__ = ("children", "function", "variable", "constant", "captured_tensor")
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    VARIABLE_FIELD_NUMBER: _ClassVar[int]
    CONSTANT_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_TENSOR_FIELD_NUMBER: _ClassVar[int]
    children: _containers.RepeatedCompositeFieldContainer[ObjectReference]
    function: SavedFunction
    variable: SavedVariable
    constant: SavedConstant
    captured_tensor: CapturedTensor
    def __init__(self, children: _Optional[_Iterable[_Union[ObjectReference, _Mapping]]] = ..., function: _Optional[_Union[SavedFunction, _Mapping]] = ..., variable: _Optional[_Union[SavedVariable, _Mapping]] = ..., constant: _Optional[_Union[SavedConstant, _Mapping]] = ..., captured_tensor: _Optional[_Union[CapturedTensor, _Mapping]] = ...) -> None: ...

class Unread(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class StructuredList(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[StructuredValue]
    def __init__(self, values: _Optional[_Iterable[_Union[StructuredValue, _Mapping]]] = ...) -> None: ...

class StructuredDict(_message.Message):
    __slots__ = ("fields",)
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: StructuredValue
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[StructuredValue, _Mapping]] = ...) -> None: ...
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.MessageMap[str, StructuredValue]
    def __init__(self, fields: _Optional[_Mapping[str, StructuredValue]] = ...) -> None: ...

class NamedValue(_message.Message):
    __slots__ = ("key", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: StructuredValue
    def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[StructuredValue, _Mapping]] = ...) -> None: ...

class StructuredNamedTuple(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[NamedValue]
    def __init__(self, values: _Optional[_Iterable[_Union[NamedValue, _Mapping]]] = ...) -> None: ...

class TensorSpec(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class TypeSpec(_message.Message):
    __slots__ = ("type_spec_class", "type_state")
    class TypeSpecClass(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        UNKNOWN: _ClassVar[TypeSpec.TypeSpecClass]
        SPARSE_TENSOR_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        INDEXED_SLICES_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        RAGGED_TENSOR_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        TENSOR_ARRAY_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        DATA_DATASET_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        DATA_ITERATOR_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        OPTIONAL_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        PER_REPLICA_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        VARIABLE_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        ROW_PARTITION_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        REGISTERED_TYPE_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
        EXTENSION_TYPE_SPEC: _ClassVar[TypeSpec.TypeSpecClass]
    UNKNOWN: TypeSpec.TypeSpecClass
    SPARSE_TENSOR_SPEC: TypeSpec.TypeSpecClass
    INDEXED_SLICES_SPEC: TypeSpec.TypeSpecClass
    RAGGED_TENSOR_SPEC: TypeSpec.TypeSpecClass
    TENSOR_ARRAY_SPEC: TypeSpec.TypeSpecClass
    DATA_DATASET_SPEC: TypeSpec.TypeSpecClass
    DATA_ITERATOR_SPEC: TypeSpec.TypeSpecClass
    OPTIONAL_SPEC: TypeSpec.TypeSpecClass
    PER_REPLICA_SPEC: TypeSpec.TypeSpecClass
    VARIABLE_SPEC: TypeSpec.TypeSpecClass
    ROW_PARTITION_SPEC: TypeSpec.TypeSpecClass
    REGISTERED_TYPE_SPEC: TypeSpec.TypeSpecClass
    EXTENSION_TYPE_SPEC: TypeSpec.TypeSpecClass
    TYPE_SPEC_CLASS_FIELD_NUMBER: _ClassVar[int]
    TYPE_STATE_FIELD_NUMBER: _ClassVar[int]
    type_spec_class: TypeSpec.TypeSpecClass
    type_state: StructuredValue
    def __init__(self, type_spec_class: _Optional[_Union[TypeSpec.TypeSpecClass, str]] = ..., type_state: _Optional[_Union[StructuredValue, _Mapping]] = ...) -> None: ...

class StructuredValue(_message.Message):
    __slots__ = ("none_value", "float64_value", "int64_value", "string_value", "bool_value", "tensor_spec_value", "type_spec_value", "list_value", "tuple_value", "dict_value", "named_tuple_value")
    NONE_VALUE_FIELD_NUMBER: _ClassVar[int]
    FLOAT64_VALUE_FIELD_NUMBER: _ClassVar[int]
    INT64_VALUE_FIELD_NUMBER: _ClassVar[int]
    STRING_VALUE_FIELD_NUMBER: _ClassVar[int]
    BOOL_VALUE_FIELD_NUMBER: _ClassVar[int]
    TENSOR_SPEC_VALUE_FIELD_NUMBER: _ClassVar[int]
    TYPE_SPEC_VALUE_FIELD_NUMBER: _ClassVar[int]
    LIST_VALUE_FIELD_NUMBER: _ClassVar[int]
    TUPLE_VALUE_FIELD_NUMBER: _ClassVar[int]
    DICT_VALUE_FIELD_NUMBER: _ClassVar[int]
    NAMED_TUPLE_VALUE_FIELD_NUMBER: _ClassVar[int]
    none_value: Unread
    float64_value: float
    int64_value: int
    string_value: str
    bool_value: bool
    tensor_spec_value: TensorSpec
    type_spec_value: TypeSpec
    list_value: StructuredList
    tuple_value: StructuredList
    dict_value: StructuredDict
    named_tuple_value: StructuredNamedTuple
    def __init__(self, none_value: _Optional[_Union[Unread, _Mapping]] = ..., float64_value: _Optional[float] = ..., int64_value: _Optional[int] = ..., string_value: _Optional[str] = ..., bool_value: bool = ..., tensor_spec_value: _Optional[_Union[TensorSpec, _Mapping]] = ..., type_spec_value: _Optional[_Union[TypeSpec, _Mapping]] = ..., list_value: _Optional[_Union[StructuredList, _Mapping]] = ..., tuple_value: _Optional[_Union[StructuredList, _Mapping]] = ..., dict_value: _Optional[_Union[StructuredDict, _Mapping]] = ..., named_tuple_value: _Optional[_Union[StructuredNamedTuple, _Mapping]] = ...) -> None: ...

class SavedConcreteFunction(_message.Message):
    __slots__ = ("bound_inputs", "canonicalized_input_signature", "output_signature")
    BOUND_INPUTS_FIELD_NUMBER: _ClassVar[int]
    CANONICALIZED_INPUT_SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    bound_inputs: _containers.RepeatedScalarFieldContainer[int]
    canonicalized_input_signature: StructuredValue
    output_signature: StructuredValue
    def __init__(self, bound_inputs: _Optional[_Iterable[int]] = ..., canonicalized_input_signature: _Optional[_Union[StructuredValue, _Mapping]] = ..., output_signature: _Optional[_Union[StructuredValue, _Mapping]] = ...) -> None: ...

class SavedObjectGraph(_message.Message):
    __slots__ = ("nodes", "concrete_functions")
    class ConcreteFunctionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: SavedConcreteFunction
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[SavedConcreteFunction, _Mapping]] = ...) -> None: ...
    NODES_FIELD_NUMBER: _ClassVar[int]
    CONCRETE_FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[SavedObject]
    concrete_functions: _containers.MessageMap[str, SavedConcreteFunction]
    def __init__(self, nodes: _Optional[_Iterable[_Union[SavedObject, _Mapping]]] = ..., concrete_functions: _Optional[_Mapping[str, SavedConcreteFunction]] = ...) -> None: ...

class SerializedTensor(_message.Message):
    __slots__ = ("checkpoint_key",)
    CHECKPOINT_KEY_FIELD_NUMBER: _ClassVar[int]
    checkpoint_key: str
    def __init__(self, checkpoint_key: _Optional[str] = ...) -> None: ...

class TrackableObject(_message.Message):
    __slots__ = ("attributes",)
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    attributes: _containers.RepeatedCompositeFieldContainer[SerializedTensor]
    def __init__(self, attributes: _Optional[_Iterable[_Union[SerializedTensor, _Mapping]]] = ...) -> None: ...

class TrackableObjectGraph(_message.Message):
    __slots__ = ("nodes",)
    NODES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[TrackableObject]
    def __init__(self, nodes: _Optional[_Iterable[_Union[TrackableObject, _Mapping]]] = ...) -> None: ...

class CollectedVariable(_message.Message):
    __slots__ = ("variable_name", "trainable")
    VARIABLE_NAME_FIELD_NUMBER: _ClassVar[int]
    TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    variable_name: str
    trainable: bool
    def __init__(self, variable_name: _Optional[str] = ..., trainable: bool = ...) -> None: ...
