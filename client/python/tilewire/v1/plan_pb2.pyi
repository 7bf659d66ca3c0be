from google.protobuf import duration_pb2 as _duration_pb2
from tilewire.v1 import value_pb2 as _value_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
LINK_KIND_GRPC: LinkKind
LINK_KIND_LOCAL: LinkKind
LINK_KIND_SHARED_MEMORY: LinkKind
LINK_KIND_UNSPECIFIED: LinkKind

class Alternative(_message.Message):
    __slots__ = ["latency", "reason", "summary"]
    LATENCY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    latency: _duration_pb2.Duration
    reason: str
    summary: str
    def __init__(self, summary: _Optional[str] = ..., latency: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., reason: _Optional[str] = ...) -> None: ...

class Budget(_message.Message):
    __slots__ = ["deadline", "release"]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    deadline: _duration_pb2.Duration
    release: _duration_pb2.Duration
    def __init__(self, release: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., deadline: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class DeviceUse(_message.Message):
    __slots__ = ["area", "figures", "profile", "remarks", "simulated", "target"]
    class Figure(_message.Message):
        __slots__ = ["name", "value"]
        NAME_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        name: str
        value: float
        def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    AREA_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    SIMULATED_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    area: float
    figures: _containers.RepeatedCompositeFieldContainer[DeviceUse.Figure]
    profile: str
    remarks: _containers.RepeatedScalarFieldContainer[str]
    simulated: bool
    target: str
    def __init__(self, target: _Optional[str] = ..., profile: _Optional[str] = ..., simulated: bool = ..., area: _Optional[float] = ..., figures: _Optional[_Iterable[_Union[DeviceUse.Figure, _Mapping]]] = ..., remarks: _Optional[_Iterable[str]] = ...) -> None: ...

class Part(_message.Message):
    __slots__ = ["awaits", "inputs", "line_buffer_bytes", "loops", "nodes", "outputs", "removed", "rewrites", "unfused_bytes"]
    class Loop(_message.Message):
        __slots__ = ["nodes"]
        NODES_FIELD_NUMBER: _ClassVar[int]
        nodes: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, nodes: _Optional[_Iterable[str]] = ...) -> None: ...
    class Member(_message.Message):
        __slots__ = ["inputs", "name", "op", "outputs"]
        INPUTS_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        OP_FIELD_NUMBER: _ClassVar[int]
        OUTPUTS_FIELD_NUMBER: _ClassVar[int]
        inputs: _containers.RepeatedScalarFieldContainer[str]
        name: str
        op: str
        outputs: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, name: _Optional[str] = ..., op: _Optional[str] = ..., inputs: _Optional[_Iterable[str]] = ..., outputs: _Optional[_Iterable[str]] = ...) -> None: ...
    AWAITS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    LINE_BUFFER_BYTES_FIELD_NUMBER: _ClassVar[int]
    LOOPS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    REWRITES_FIELD_NUMBER: _ClassVar[int]
    UNFUSED_BYTES_FIELD_NUMBER: _ClassVar[int]
    awaits: _containers.RepeatedScalarFieldContainer[str]
    inputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
    line_buffer_bytes: int
    loops: _containers.RepeatedCompositeFieldContainer[Part.Loop]
    nodes: _containers.RepeatedCompositeFieldContainer[Part.Member]
    outputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
    removed: _containers.RepeatedScalarFieldContainer[str]
    rewrites: _containers.RepeatedScalarFieldContainer[str]
    unfused_bytes: int
    def __init__(self, nodes: _Optional[_Iterable[_Union[Part.Member, _Mapping]]] = ..., inputs: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ..., loops: _Optional[_Iterable[_Union[Part.Loop, _Mapping]]] = ..., removed: _Optional[_Iterable[str]] = ..., rewrites: _Optional[_Iterable[str]] = ..., unfused_bytes: _Optional[int] = ..., line_buffer_bytes: _Optional[int] = ..., awaits: _Optional[_Iterable[str]] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ["alternatives", "graph_name", "guaranteed", "inputs", "notes", "outputs", "parts", "policy", "prediction", "removed_nodes", "replicas", "stateful", "summary", "workers"]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_NAME_FIELD_NUMBER: _ClassVar[int]
    GUARANTEED_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    PREDICTION_FIELD_NUMBER: _ClassVar[int]
    REMOVED_NODES_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    STATEFUL_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    alternatives: _containers.RepeatedCompositeFieldContainer[Alternative]
    graph_name: str
    guaranteed: bool
    inputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
    notes: _containers.RepeatedScalarFieldContainer[str]
    outputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
    parts: _containers.RepeatedCompositeFieldContainer[Part]
    policy: str
    prediction: Prediction
    removed_nodes: _containers.RepeatedScalarFieldContainer[str]
    replicas: _containers.RepeatedCompositeFieldContainer[Replica]
    stateful: bool
    summary: str
    workers: _containers.RepeatedCompositeFieldContainer[WorkerEndpoint]
    def __init__(self, graph_name: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ..., parts: _Optional[_Iterable[_Union[Part, _Mapping]]] = ..., replicas: _Optional[_Iterable[_Union[Replica, _Mapping]]] = ..., workers: _Optional[_Iterable[_Union[WorkerEndpoint, _Mapping]]] = ..., removed_nodes: _Optional[_Iterable[str]] = ..., notes: _Optional[_Iterable[str]] = ..., policy: _Optional[str] = ..., summary: _Optional[str] = ..., guaranteed: bool = ..., prediction: _Optional[_Union[Prediction, _Mapping]] = ..., alternatives: _Optional[_Iterable[_Union[Alternative, _Mapping]]] = ..., stateful: bool = ...) -> None: ...

class Prediction(_message.Message):
    __slots__ = ["bound", "compute", "joules", "latency", "load", "overhead", "queueing", "reconfiguration", "thread_time", "transfer"]
    BOUND_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_FIELD_NUMBER: _ClassVar[int]
    JOULES_FIELD_NUMBER: _ClassVar[int]
    LATENCY_FIELD_NUMBER: _ClassVar[int]
    LOAD_FIELD_NUMBER: _ClassVar[int]
    OVERHEAD_FIELD_NUMBER: _ClassVar[int]
    QUEUEING_FIELD_NUMBER: _ClassVar[int]
    RECONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    THREAD_TIME_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_FIELD_NUMBER: _ClassVar[int]
    bound: _duration_pb2.Duration
    compute: _duration_pb2.Duration
    joules: float
    latency: _duration_pb2.Duration
    load: float
    overhead: _duration_pb2.Duration
    queueing: _duration_pb2.Duration
    reconfiguration: _duration_pb2.Duration
    thread_time: _duration_pb2.Duration
    transfer: _duration_pb2.Duration
    def __init__(self, latency: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., compute: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., transfer: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., overhead: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., queueing: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., bound: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., thread_time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., joules: _Optional[float] = ..., load: _Optional[float] = ..., reconfiguration: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class Replica(_message.Message):
    __slots__ = ["routes", "tasks"]
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    routes: _containers.RepeatedCompositeFieldContainer[Route]
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    def __init__(self, tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ..., routes: _Optional[_Iterable[_Union[Route, _Mapping]]] = ...) -> None: ...

class Route(_message.Message):
    __slots__ = ["budget", "bytes", "from_task", "latency", "link", "rows", "to_task", "transfer", "value"]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    FROM_TASK_FIELD_NUMBER: _ClassVar[int]
    LATENCY_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TO_TASK_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    budget: Budget
    bytes: int
    from_task: int
    latency: _duration_pb2.Duration
    link: LinkKind
    rows: Rows
    to_task: int
    transfer: _duration_pb2.Duration
    value: str
    def __init__(self, value: _Optional[str] = ..., from_task: _Optional[int] = ..., to_task: _Optional[int] = ..., rows: _Optional[_Union[Rows, _Mapping]] = ..., link: _Optional[_Union[LinkKind, str]] = ..., bytes: _Optional[int] = ..., latency: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., transfer: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., budget: _Optional[_Union[Budget, _Mapping]] = ...) -> None: ...

class Rows(_message.Message):
    __slots__ = ["begin", "end"]
    BEGIN_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    begin: int
    end: int
    def __init__(self, begin: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ["budget", "compute", "device", "part", "steps", "worker"]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    budget: Budget
    compute: _duration_pb2.Duration
    device: DeviceUse
    part: int
    steps: Rows
    worker: str
    def __init__(self, part: _Optional[int] = ..., worker: _Optional[str] = ..., steps: _Optional[_Union[Rows, _Mapping]] = ..., compute: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., budget: _Optional[_Union[Budget, _Mapping]] = ..., device: _Optional[_Union[DeviceUse, _Mapping]] = ...) -> None: ...

class WorkerEndpoint(_message.Message):
    __slots__ = ["address", "host", "instance", "name", "socket", "target"]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SOCKET_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    address: str
    host: str
    instance: str
    name: str
    socket: str
    target: str
    def __init__(self, name: _Optional[str] = ..., instance: _Optional[str] = ..., address: _Optional[str] = ..., socket: _Optional[str] = ..., host: _Optional[str] = ..., target: _Optional[str] = ...) -> None: ...

class LinkKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
