from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Graph(_message.Message):
    __slots__ = ["border", "border_value", "inputs", "name", "nodes", "outputs"]
    BORDER_FIELD_NUMBER: _ClassVar[int]
    BORDER_VALUE_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    border: str
    border_value: int
    inputs: _containers.RepeatedCompositeFieldContainer[GraphInput]
    name: str
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    outputs: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., border: _Optional[str] = ..., border_value: _Optional[int] = ..., inputs: _Optional[_Iterable[_Union[GraphInput, _Mapping]]] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., outputs: _Optional[_Iterable[str]] = ...) -> None: ...

class GraphInput(_message.Message):
    __slots__ = ["capacity", "color_matrix", "color_range", "constant", "format", "height", "levels", "name", "scale", "shape", "type", "width"]
    CAPACITY_FIELD_NUMBER: _ClassVar[int]
    COLOR_MATRIX_FIELD_NUMBER: _ClassVar[int]
    COLOR_RANGE_FIELD_NUMBER: _ClassVar[int]
    CONSTANT_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    capacity: int
    color_matrix: str
    color_range: str
    constant: bool
    format: str
    height: int
    levels: int
    name: str
    scale: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    type: str
    width: int
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., format: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., constant: bool = ..., shape: _Optional[_Iterable[int]] = ..., capacity: _Optional[int] = ..., levels: _Optional[int] = ..., scale: _Optional[str] = ..., color_matrix: _Optional[str] = ..., color_range: _Optional[str] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ["border", "border_value", "inputs", "name", "op", "outputs", "params", "target", "tunable", "worker"]
    BORDER_FIELD_NUMBER: _ClassVar[int]
    BORDER_VALUE_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    TUNABLE_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    border: str
    border_value: int
    inputs: _containers.RepeatedScalarFieldContainer[str]
    name: str
    op: str
    outputs: _containers.RepeatedScalarFieldContainer[str]
    params: _struct_pb2.Struct
    target: str
    tunable: _containers.RepeatedScalarFieldContainer[str]
    worker: str
    def __init__(self, name: _Optional[str] = ..., op: _Optional[str] = ..., inputs: _Optional[_Iterable[str]] = ..., outputs: _Optional[_Iterable[str]] = ..., params: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., target: _Optional[str] = ..., worker: _Optional[str] = ..., border: _Optional[str] = ..., border_value: _Optional[int] = ..., tunable: _Optional[_Iterable[str]] = ...) -> None: ...

class Size(_message.Message):
    __slots__ = ["color_matrix", "color_range", "height", "width"]
    COLOR_MATRIX_FIELD_NUMBER: _ClassVar[int]
    COLOR_RANGE_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    color_matrix: str
    color_range: str
    height: int
    width: int
    def __init__(self, width: _Optional[int] = ..., height: _Optional[int] = ..., color_matrix: _Optional[str] = ..., color_range: _Optional[str] = ...) -> None: ...

class Tuning(_message.Message):
    __slots__ = ["node", "param", "value"]
    NODE_FIELD_NUMBER: _ClassVar[int]
    PARAM_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    node: str
    param: str
    value: _struct_pb2.Value
    def __init__(self, node: _Optional[str] = ..., param: _Optional[str] = ..., value: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ...) -> None: ...
