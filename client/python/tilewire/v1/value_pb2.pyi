from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Detections(_message.Message):
    __slots__ = ["detections"]
    class Detection(_message.Message):
        __slots__ = ["class_id", "height", "label", "score", "width", "x", "y"]
        CLASS_ID_FIELD_NUMBER: _ClassVar[int]
        HEIGHT_FIELD_NUMBER: _ClassVar[int]
        LABEL_FIELD_NUMBER: _ClassVar[int]
        SCORE_FIELD_NUMBER: _ClassVar[int]
        WIDTH_FIELD_NUMBER: _ClassVar[int]
        X_FIELD_NUMBER: _ClassVar[int]
        Y_FIELD_NUMBER: _ClassVar[int]
        class_id: int
        height: float
        label: str
        score: float
        width: float
        x: float
        y: float
        def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ..., width: _Optional[float] = ..., height: _Optional[float] = ..., score: _Optional[float] = ..., class_id: _Optional[int] = ..., label: _Optional[str] = ...) -> None: ...
    DETECTIONS_FIELD_NUMBER: _ClassVar[int]
    detections: _containers.RepeatedCompositeFieldContainer[Detections.Detection]
    def __init__(self, detections: _Optional[_Iterable[_Union[Detections.Detection, _Mapping]]] = ...) -> None: ...

class Image(_message.Message):
    __slots__ = ["color_matrix", "color_range", "data", "format", "height", "planes", "width"]
    COLOR_MATRIX_FIELD_NUMBER: _ClassVar[int]
    COLOR_RANGE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    PLANES_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    color_matrix: str
    color_range: str
    data: bytes
    format: str
    height: int
    planes: _containers.RepeatedCompositeFieldContainer[Plane]
    width: int
    def __init__(self, format: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., data: _Optional[bytes] = ..., planes: _Optional[_Iterable[_Union[Plane, _Mapping]]] = ..., color_matrix: _Optional[str] = ..., color_range: _Optional[str] = ...) -> None: ...

class ImageSpec(_message.Message):
    __slots__ = ["color_matrix", "color_range", "format", "height", "width"]
    COLOR_MATRIX_FIELD_NUMBER: _ClassVar[int]
    COLOR_RANGE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    color_matrix: str
    color_range: str
    format: str
    height: int
    width: int
    def __init__(self, format: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., color_matrix: _Optional[str] = ..., color_range: _Optional[str] = ...) -> None: ...

class Keypoints(_message.Message):
    __slots__ = ["points"]
    class Point(_message.Message):
        __slots__ = ["strength", "tracking_status", "x", "y"]
        STRENGTH_FIELD_NUMBER: _ClassVar[int]
        TRACKING_STATUS_FIELD_NUMBER: _ClassVar[int]
        X_FIELD_NUMBER: _ClassVar[int]
        Y_FIELD_NUMBER: _ClassVar[int]
        strength: float
        tracking_status: int
        x: int
        y: int
        def __init__(self, x: _Optional[int] = ..., y: _Optional[int] = ..., strength: _Optional[float] = ..., tracking_status: _Optional[int] = ...) -> None: ...
    POINTS_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[Keypoints.Point]
    def __init__(self, points: _Optional[_Iterable[_Union[Keypoints.Point, _Mapping]]] = ...) -> None: ...

class Plane(_message.Message):
    __slots__ = ["offset", "stride"]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    STRIDE_FIELD_NUMBER: _ClassVar[int]
    offset: int
    stride: int
    def __init__(self, offset: _Optional[int] = ..., stride: _Optional[int] = ...) -> None: ...

class Pyramid(_message.Message):
    __slots__ = ["levels"]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    levels: _containers.RepeatedCompositeFieldContainer[Image]
    def __init__(self, levels: _Optional[_Iterable[_Union[Image, _Mapping]]] = ...) -> None: ...

class Scalar(_message.Message):
    __slots__ = ["format", "integer", "real"]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    REAL_FIELD_NUMBER: _ClassVar[int]
    format: str
    integer: int
    real: float
    def __init__(self, format: _Optional[str] = ..., integer: _Optional[int] = ..., real: _Optional[float] = ...) -> None: ...

class Tensor(_message.Message):
    __slots__ = ["data", "format", "integers", "reals", "shape"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    REALS_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    format: str
    integers: _containers.RepeatedScalarFieldContainer[int]
    reals: _containers.RepeatedScalarFieldContainer[float]
    shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, format: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., integers: _Optional[_Iterable[int]] = ..., reals: _Optional[_Iterable[float]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ["detections", "encoded", "image", "keypoints", "pyramid", "scalar", "tensor"]
    DETECTIONS_FIELD_NUMBER: _ClassVar[int]
    ENCODED_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    KEYPOINTS_FIELD_NUMBER: _ClassVar[int]
    PYRAMID_FIELD_NUMBER: _ClassVar[int]
    SCALAR_FIELD_NUMBER: _ClassVar[int]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    detections: Detections
    encoded: bytes
    image: Image
    keypoints: Keypoints
    pyramid: Pyramid
    scalar: Scalar
    tensor: Tensor
    def __init__(self, image: _Optional[_Union[Image, _Mapping]] = ..., encoded: _Optional[bytes] = ..., scalar: _Optional[_Union[Scalar, _Mapping]] = ..., tensor: _Optional[_Union[Tensor, _Mapping]] = ..., keypoints: _Optional[_Union[Keypoints, _Mapping]] = ..., pyramid: _Optional[_Union[Pyramid, _Mapping]] = ..., detections: _Optional[_Union[Detections, _Mapping]] = ...) -> None: ...

class ValueInfo(_message.Message):
    __slots__ = ["constant", "image", "name", "spec"]
    CONSTANT_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    constant: bool
    image: ImageSpec
    name: str
    spec: ValueSpec
    def __init__(self, name: _Optional[str] = ..., image: _Optional[_Union[ImageSpec, _Mapping]] = ..., constant: bool = ..., spec: _Optional[_Union[ValueSpec, _Mapping]] = ...) -> None: ...

class ValueSpec(_message.Message):
    __slots__ = ["capacity", "color_matrix", "color_range", "format", "height", "levels", "scale", "shape", "type", "width"]
    CAPACITY_FIELD_NUMBER: _ClassVar[int]
    COLOR_MATRIX_FIELD_NUMBER: _ClassVar[int]
    COLOR_RANGE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    capacity: int
    color_matrix: str
    color_range: str
    format: str
    height: int
    levels: int
    scale: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    type: str
    width: int
    def __init__(self, type: _Optional[str] = ..., format: _Optional[str] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., shape: _Optional[_Iterable[int]] = ..., capacity: _Optional[int] = ..., levels: _Optional[int] = ..., scale: _Optional[str] = ..., color_matrix: _Optional[str] = ..., color_range: _Optional[str] = ...) -> None: ...
