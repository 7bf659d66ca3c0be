from google.protobuf import duration_pb2 as _duration_pb2
from tilewire.v1 import error_pb2 as _error_pb2
from tilewire.v1 import graph_pb2 as _graph_pb2
from tilewire.v1 import plan_pb2 as _plan_pb2
from tilewire.v1 import stream_pb2 as _stream_pb2
from tilewire.v1 import value_pb2 as _value_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AttachPool(_message.Message):
    __slots__ = ["pool"]
    POOL_FIELD_NUMBER: _ClassVar[int]
    pool: int
    def __init__(self, pool: _Optional[int] = ...) -> None: ...

class BufferRef(_message.Message):
    __slots__ = ["planes", "pool", "spec"]
    PLANES_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    planes: _containers.RepeatedCompositeFieldContainer[_value_pb2.Plane]
    pool: int
    spec: _value_pb2.ImageSpec
    def __init__(self, pool: _Optional[int] = ..., spec: _Optional[_Union[_value_pb2.ImageSpec, _Mapping]] = ..., planes: _Optional[_Iterable[_Union[_value_pb2.Plane, _Mapping]]] = ...) -> None: ...

class FrameDone(_message.Message):
    __slots__ = ["failures", "sequence", "timings", "traffic"]
    class Failure(_message.Message):
        __slots__ = ["camera", "status"]
        CAMERA_FIELD_NUMBER: _ClassVar[int]
        STATUS_FIELD_NUMBER: _ClassVar[int]
        camera: int
        status: _error_pb2.Status
        def __init__(self, camera: _Optional[int] = ..., status: _Optional[_Union[_error_pb2.Status, _Mapping]] = ...) -> None: ...
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_FIELD_NUMBER: _ClassVar[int]
    TRAFFIC_FIELD_NUMBER: _ClassVar[int]
    failures: _containers.RepeatedCompositeFieldContainer[FrameDone.Failure]
    sequence: int
    timings: _containers.RepeatedCompositeFieldContainer[_stream_pb2.TaskTiming]
    traffic: _stream_pb2.Traffic
    def __init__(self, sequence: _Optional[int] = ..., failures: _Optional[_Iterable[_Union[FrameDone.Failure, _Mapping]]] = ..., timings: _Optional[_Iterable[_Union[_stream_pb2.TaskTiming, _Mapping]]] = ..., traffic: _Optional[_Union[_stream_pb2.Traffic, _Mapping]] = ...) -> None: ...

class FrameStart(_message.Message):
    __slots__ = ["age", "cameras", "sequence", "slot", "trace"]
    class Camera(_message.Message):
        __slots__ = ["buffers", "camera", "tunings"]
        class BuffersEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: BufferRef
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[BufferRef, _Mapping]] = ...) -> None: ...
        BUFFERS_FIELD_NUMBER: _ClassVar[int]
        CAMERA_FIELD_NUMBER: _ClassVar[int]
        TUNINGS_FIELD_NUMBER: _ClassVar[int]
        buffers: _containers.MessageMap[str, BufferRef]
        camera: int
        tunings: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Tuning]
        def __init__(self, camera: _Optional[int] = ..., buffers: _Optional[_Mapping[str, BufferRef]] = ..., tunings: _Optional[_Iterable[_Union[_graph_pb2.Tuning, _Mapping]]] = ...) -> None: ...
    AGE_FIELD_NUMBER: _ClassVar[int]
    CAMERAS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    age: _duration_pb2.Duration
    cameras: _containers.RepeatedCompositeFieldContainer[FrameStart.Camera]
    sequence: int
    slot: int
    trace: bool
    def __init__(self, sequence: _Optional[int] = ..., slot: _Optional[int] = ..., cameras: _Optional[_Iterable[_Union[FrameStart.Camera, _Mapping]]] = ..., trace: bool = ..., age: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class Goodbye(_message.Message):
    __slots__ = ["status", "unreachable_worker"]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_WORKER_FIELD_NUMBER: _ClassVar[int]
    status: _error_pb2.Status
    unreachable_worker: str
    def __init__(self, status: _Optional[_Union[_error_pb2.Status, _Mapping]] = ..., unreachable_worker: _Optional[str] = ...) -> None: ...

class GpuOffer(_message.Message):
    __slots__ = ["handle", "offsets"]
    class OffsetsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    OFFSETS_FIELD_NUMBER: _ClassVar[int]
    handle: bytes
    offsets: _containers.ScalarMap[int, int]
    def __init__(self, handle: _Optional[bytes] = ..., offsets: _Optional[_Mapping[int, int]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ["epoch", "from_worker", "gpu_offer", "instance", "stream_id", "ticket", "token_proof"]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    FROM_WORKER_FIELD_NUMBER: _ClassVar[int]
    GPU_OFFER_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_FIELD_NUMBER: _ClassVar[int]
    STREAM_ID_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    TOKEN_PROOF_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    from_worker: str
    gpu_offer: GpuOffer
    instance: str
    stream_id: str
    ticket: str
    token_proof: str
    def __init__(self, stream_id: _Optional[str] = ..., epoch: _Optional[int] = ..., ticket: _Optional[str] = ..., instance: _Optional[str] = ..., from_worker: _Optional[str] = ..., gpu_offer: _Optional[_Union[GpuOffer, _Mapping]] = ..., token_proof: _Optional[str] = ...) -> None: ...

class LinkMessage(_message.Message):
    __slots__ = ["attach_pool", "frame_done", "frame_start", "goodbye", "hello", "pixels", "release_pool", "strip", "verdict", "welcome"]
    ATTACH_POOL_FIELD_NUMBER: _ClassVar[int]
    FRAME_DONE_FIELD_NUMBER: _ClassVar[int]
    FRAME_START_FIELD_NUMBER: _ClassVar[int]
    GOODBYE_FIELD_NUMBER: _ClassVar[int]
    HELLO_FIELD_NUMBER: _ClassVar[int]
    PIXELS_FIELD_NUMBER: _ClassVar[int]
    RELEASE_POOL_FIELD_NUMBER: _ClassVar[int]
    STRIP_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    attach_pool: AttachPool
    frame_done: FrameDone
    frame_start: FrameStart
    goodbye: Goodbye
    hello: Hello
    pixels: bytes
    release_pool: ReleasePool
    strip: Strip
    verdict: Verdict
    welcome: Welcome
    def __init__(self, hello: _Optional[_Union[Hello, _Mapping]] = ..., welcome: _Optional[_Union[Welcome, _Mapping]] = ..., goodbye: _Optional[_Union[Goodbye, _Mapping]] = ..., attach_pool: _Optional[_Union[AttachPool, _Mapping]] = ..., release_pool: _Optional[_Union[ReleasePool, _Mapping]] = ..., frame_start: _Optional[_Union[FrameStart, _Mapping]] = ..., strip: _Optional[_Union[Strip, _Mapping]] = ..., verdict: _Optional[_Union[Verdict, _Mapping]] = ..., frame_done: _Optional[_Union[FrameDone, _Mapping]] = ..., pixels: _Optional[bytes] = ...) -> None: ...

class ProbeRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ProbeResponse(_message.Message):
    __slots__ = ["instance"]
    INSTANCE_FIELD_NUMBER: _ClassVar[int]
    instance: str
    def __init__(self, instance: _Optional[str] = ...) -> None: ...

class ReleasePool(_message.Message):
    __slots__ = ["pool"]
    POOL_FIELD_NUMBER: _ClassVar[int]
    pool: int
    def __init__(self, pool: _Optional[int] = ...) -> None: ...

class Strip(_message.Message):
    __slots__ = ["buffer", "camera", "closed_gate", "route", "rows", "sequence", "slot"]
    BUFFER_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    CLOSED_GATE_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    buffer: BufferRef
    camera: int
    closed_gate: str
    route: int
    rows: _plan_pb2.Rows
    sequence: int
    slot: int
    def __init__(self, sequence: _Optional[int] = ..., slot: _Optional[int] = ..., camera: _Optional[int] = ..., route: _Optional[int] = ..., rows: _Optional[_Union[_plan_pb2.Rows, _Mapping]] = ..., buffer: _Optional[_Union[BufferRef, _Mapping]] = ..., closed_gate: _Optional[str] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ["abandon", "camera", "node", "sequence"]
    ABANDON_FIELD_NUMBER: _ClassVar[int]
    CAMERA_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    abandon: bool
    camera: int
    node: str
    sequence: int
    def __init__(self, sequence: _Optional[int] = ..., camera: _Optional[int] = ..., node: _Optional[str] = ..., abandon: bool = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ["gpu_routes", "peer_links", "proof"]
    class PeerLinksEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _plan_pb2.LinkKind
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_plan_pb2.LinkKind, str]] = ...) -> None: ...
    GPU_ROUTES_FIELD_NUMBER: _ClassVar[int]
    PEER_LINKS_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    gpu_routes: _containers.RepeatedScalarFieldContainer[int]
    peer_links: _containers.ScalarMap[str, _plan_pb2.LinkKind]
    proof: bytes
    def __init__(self, proof: _Optional[bytes] = ..., peer_links: _Optional[_Mapping[str, _plan_pb2.LinkKind]] = ..., gpu_routes: _Optional[_Iterable[int]] = ...) -> None: ...
