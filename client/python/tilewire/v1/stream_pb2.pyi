from google.protobuf import duration_pb2 as _duration_pb2
from tilewire.v1 import graph_pb2 as _graph_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
FRAME_STATUS_DROPPED: FrameStatus
FRAME_STATUS_FAILED: FrameStatus
FRAME_STATUS_LATE: FrameStatus
FRAME_STATUS_OK: FrameStatus
FRAME_STATUS_SKIPPED: FrameStatus
FRAME_STATUS_UNSPECIFIED: FrameStatus
GUARANTEE_STATE_HELD: GuaranteeState
GUARANTEE_STATE_LOST: GuaranteeState
GUARANTEE_STATE_UNSPECIFIED: GuaranteeState
QUEUE_MODE_LOSSLESS: QueueMode
QUEUE_MODE_NEWEST_ONLY: QueueMode
QUEUE_MODE_UNSPECIFIED: QueueMode

class GuaranteeNotice(_message.Message):
    __slots__ = ["reason", "state"]
    REASON_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    reason: str
    state: GuaranteeState
    def __init__(self, state: _Optional[_Union[GuaranteeState, str]] = ..., reason: _Optional[str] = ...) -> None: ...

class StreamSpec(_message.Message):
    __slots__ = ["bands", "cameras", "deadline", "drop_late", "frame_rate", "frames_in_flight", "graph", "graph_id", "guarantee", "input_sizes", "objective", "policy", "quick_start", "replicas", "strict_pins", "strip_rows", "target", "watched_nodes"]
    class InputSizesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _graph_pb2.Size
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_graph_pb2.Size, _Mapping]] = ...) -> None: ...
    BANDS_FIELD_NUMBER: _ClassVar[int]
    CAMERAS_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    DROP_LATE_FIELD_NUMBER: _ClassVar[int]
    FRAMES_IN_FLIGHT_FIELD_NUMBER: _ClassVar[int]
    FRAME_RATE_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    GUARANTEE_FIELD_NUMBER: _ClassVar[int]
    INPUT_SIZES_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    QUICK_START_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    STRICT_PINS_FIELD_NUMBER: _ClassVar[int]
    STRIP_ROWS_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    WATCHED_NODES_FIELD_NUMBER: _ClassVar[int]
    bands: int
    cameras: int
    deadline: _duration_pb2.Duration
    drop_late: bool
    frame_rate: float
    frames_in_flight: int
    graph: _graph_pb2.Graph
    graph_id: str
    guarantee: str
    input_sizes: _containers.MessageMap[str, _graph_pb2.Size]
    objective: str
    policy: str
    quick_start: bool
    replicas: int
    strict_pins: bool
    strip_rows: int
    target: str
    watched_nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.Graph, _Mapping]] = ..., graph_id: _Optional[str] = ..., input_sizes: _Optional[_Mapping[str, _graph_pb2.Size]] = ..., target: _Optional[str] = ..., frames_in_flight: _Optional[int] = ..., replicas: _Optional[int] = ..., bands: _Optional[int] = ..., cameras: _Optional[int] = ..., watched_nodes: _Optional[_Iterable[str]] = ..., strip_rows: _Optional[int] = ..., strict_pins: bool = ..., frame_rate: _Optional[float] = ..., deadline: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., guarantee: _Optional[str] = ..., policy: _Optional[str] = ..., objective: _Optional[str] = ..., drop_late: bool = ..., quick_start: bool = ...) -> None: ...

class TaskTiming(_message.Message):
    __slots__ = ["compute", "finish", "part", "strips", "wait", "worker"]
    class Strip(_message.Message):
        __slots__ = ["begin", "camera", "duration", "end", "start", "thread"]
        BEGIN_FIELD_NUMBER: _ClassVar[int]
        CAMERA_FIELD_NUMBER: _ClassVar[int]
        DURATION_FIELD_NUMBER: _ClassVar[int]
        END_FIELD_NUMBER: _ClassVar[int]
        START_FIELD_NUMBER: _ClassVar[int]
        THREAD_FIELD_NUMBER: _ClassVar[int]
        begin: int
        camera: int
        duration: _duration_pb2.Duration
        end: int
        start: _duration_pb2.Duration
        thread: int
        def __init__(self, camera: _Optional[int] = ..., begin: _Optional[int] = ..., end: _Optional[int] = ..., thread: _Optional[int] = ..., start: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., duration: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...
    COMPUTE_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    STRIPS_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    compute: _duration_pb2.Duration
    finish: _duration_pb2.Duration
    part: int
    strips: _containers.RepeatedCompositeFieldContainer[TaskTiming.Strip]
    wait: _duration_pb2.Duration
    worker: str
    def __init__(self, part: _Optional[int] = ..., worker: _Optional[str] = ..., wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., compute: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., finish: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., strips: _Optional[_Iterable[_Union[TaskTiming.Strip, _Mapping]]] = ...) -> None: ...

class Traffic(_message.Message):
    __slots__ = ["copied_bytes", "message_bytes", "messages", "shared_bytes"]
    COPIED_BYTES_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    SHARED_BYTES_FIELD_NUMBER: _ClassVar[int]
    copied_bytes: int
    message_bytes: int
    messages: int
    shared_bytes: int
    def __init__(self, messages: _Optional[int] = ..., message_bytes: _Optional[int] = ..., copied_bytes: _Optional[int] = ..., shared_bytes: _Optional[int] = ...) -> None: ...

class GuaranteeState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class QueueMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class FrameStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
