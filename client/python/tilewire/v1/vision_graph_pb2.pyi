from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import struct_pb2 as _struct_pb2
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

class Activity(_message.Message):
    __slots__ = ["admitted", "frames", "guarantees_held", "guarantees_lost", "latencies", "refused", "streams"]
    class Bucket(_message.Message):
        __slots__ = ["bound", "frames"]
        BOUND_FIELD_NUMBER: _ClassVar[int]
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        bound: _duration_pb2.Duration
        frames: int
        def __init__(self, bound: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., frames: _Optional[int] = ...) -> None: ...
    ADMITTED_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    GUARANTEES_HELD_FIELD_NUMBER: _ClassVar[int]
    GUARANTEES_LOST_FIELD_NUMBER: _ClassVar[int]
    LATENCIES_FIELD_NUMBER: _ClassVar[int]
    REFUSED_FIELD_NUMBER: _ClassVar[int]
    STREAMS_FIELD_NUMBER: _ClassVar[int]
    admitted: int
    frames: FrameCounts
    guarantees_held: int
    guarantees_lost: int
    latencies: _containers.RepeatedCompositeFieldContainer[Activity.Bucket]
    refused: int
    streams: int
    def __init__(self, streams: _Optional[int] = ..., guarantees_held: _Optional[int] = ..., guarantees_lost: _Optional[int] = ..., admitted: _Optional[int] = ..., refused: _Optional[int] = ..., frames: _Optional[_Union[FrameCounts, _Mapping]] = ..., latencies: _Optional[_Iterable[_Union[Activity.Bucket, _Mapping]]] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ["data", "level", "typed", "value"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    TYPED_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    level: int
    typed: _value_pb2.Value
    value: str
    def __init__(self, value: _Optional[str] = ..., data: _Optional[bytes] = ..., typed: _Optional[_Union[_value_pb2.Value, _Mapping]] = ..., level: _Optional[int] = ...) -> None: ...

class DeleteGraphRequest(_message.Message):
    __slots__ = ["graph_id"]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    graph_id: str
    def __init__(self, graph_id: _Optional[str] = ...) -> None: ...

class DeleteGraphResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ExplainGraphRequest(_message.Message):
    __slots__ = ["client_host", "spec"]
    CLIENT_HOST_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    client_host: str
    spec: _stream_pb2.StreamSpec
    def __init__(self, spec: _Optional[_Union[_stream_pb2.StreamSpec, _Mapping]] = ..., client_host: _Optional[str] = ...) -> None: ...

class ExplainGraphResponse(_message.Message):
    __slots__ = ["plan"]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    plan: _plan_pb2.Plan
    def __init__(self, plan: _Optional[_Union[_plan_pb2.Plan, _Mapping]] = ...) -> None: ...

class FrameCounts(_message.Message):
    __slots__ = ["dropped", "failed", "late", "ok", "skipped"]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    OK_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    dropped: int
    failed: int
    late: int
    ok: int
    skipped: int
    def __init__(self, ok: _Optional[int] = ..., late: _Optional[int] = ..., dropped: _Optional[int] = ..., skipped: _Optional[int] = ..., failed: _Optional[int] = ...) -> None: ...

class GetGraphRequest(_message.Message):
    __slots__ = ["graph_id"]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    graph_id: str
    def __init__(self, graph_id: _Optional[str] = ...) -> None: ...

class GetGraphResponse(_message.Message):
    __slots__ = ["graph", "stored"]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.Graph
    stored: StoredGraph
    def __init__(self, stored: _Optional[_Union[StoredGraph, _Mapping]] = ..., graph: _Optional[_Union[_graph_pb2.Graph, _Mapping]] = ...) -> None: ...

class ListGraphsRequest(_message.Message):
    __slots__ = ["page_size", "page_token"]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListGraphsResponse(_message.Message):
    __slots__ = ["graphs", "next_page_token"]
    GRAPHS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graphs: _containers.RepeatedCompositeFieldContainer[StoredGraph]
    next_page_token: str
    def __init__(self, graphs: _Optional[_Iterable[_Union[StoredGraph, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ListOpsRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListOpsResponse(_message.Message):
    __slots__ = ["ops"]
    OPS_FIELD_NUMBER: _ClassVar[int]
    ops: _containers.RepeatedCompositeFieldContainer[OpInfo]
    def __init__(self, ops: _Optional[_Iterable[_Union[OpInfo, _Mapping]]] = ...) -> None: ...

class ListWorkersRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListWorkersResponse(_message.Message):
    __slots__ = ["activity", "workers"]
    ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    activity: Activity
    workers: _containers.RepeatedCompositeFieldContainer[WorkerInfo]
    def __init__(self, workers: _Optional[_Iterable[_Union[WorkerInfo, _Mapping]]] = ..., activity: _Optional[_Union[Activity, _Mapping]] = ...) -> None: ...

class OpInfo(_message.Message):
    __slots__ = ["doc", "group", "inputs", "name", "outputs", "params", "plugin_version"]
    class Param(_message.Message):
        __slots__ = ["choices", "default_value", "doc", "max", "min", "name", "required", "tunable", "type"]
        CHOICES_FIELD_NUMBER: _ClassVar[int]
        DEFAULT_VALUE_FIELD_NUMBER: _ClassVar[int]
        DOC_FIELD_NUMBER: _ClassVar[int]
        MAX_FIELD_NUMBER: _ClassVar[int]
        MIN_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        REQUIRED_FIELD_NUMBER: _ClassVar[int]
        TUNABLE_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        choices: _containers.RepeatedScalarFieldContainer[str]
        default_value: _struct_pb2.Value
        doc: str
        max: float
        min: float
        name: str
        required: bool
        tunable: bool
        type: str
        def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., doc: _Optional[str] = ..., default_value: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ..., required: bool = ..., min: _Optional[float] = ..., max: _Optional[float] = ..., choices: _Optional[_Iterable[str]] = ..., tunable: bool = ...) -> None: ...
    class Port(_message.Message):
        __slots__ = ["formats", "name", "optional", "type"]
        FORMATS_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        OPTIONAL_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        formats: _containers.RepeatedScalarFieldContainer[str]
        name: str
        optional: bool
        type: str
        def __init__(self, name: _Optional[str] = ..., formats: _Optional[_Iterable[str]] = ..., optional: bool = ..., type: _Optional[str] = ...) -> None: ...
    DOC_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    PLUGIN_VERSION_FIELD_NUMBER: _ClassVar[int]
    doc: str
    group: str
    inputs: _containers.RepeatedCompositeFieldContainer[OpInfo.Port]
    name: str
    outputs: _containers.RepeatedCompositeFieldContainer[OpInfo.Port]
    params: _containers.RepeatedCompositeFieldContainer[OpInfo.Param]
    plugin_version: str
    def __init__(self, name: _Optional[str] = ..., group: _Optional[str] = ..., doc: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[OpInfo.Port, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[OpInfo.Port, _Mapping]]] = ..., params: _Optional[_Iterable[_Union[OpInfo.Param, _Mapping]]] = ..., plugin_version: _Optional[str] = ...) -> None: ...

class OpenStreamRequest(_message.Message):
    __slots__ = ["link_lost", "measured", "open", "results", "retired"]
    class LinkLost(_message.Message):
        __slots__ = ["epoch", "reason", "worker"]
        EPOCH_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        WORKER_FIELD_NUMBER: _ClassVar[int]
        epoch: int
        reason: str
        worker: str
        def __init__(self, epoch: _Optional[int] = ..., worker: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...
    class Measured(_message.Message):
        __slots__ = ["epoch", "latency"]
        EPOCH_FIELD_NUMBER: _ClassVar[int]
        LATENCY_FIELD_NUMBER: _ClassVar[int]
        epoch: int
        latency: _duration_pb2.Duration
        def __init__(self, epoch: _Optional[int] = ..., latency: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...
    class Open(_message.Message):
        __slots__ = ["client_host", "resume", "spec"]
        CLIENT_HOST_FIELD_NUMBER: _ClassVar[int]
        RESUME_FIELD_NUMBER: _ClassVar[int]
        SPEC_FIELD_NUMBER: _ClassVar[int]
        client_host: str
        resume: OpenStreamRequest.Resume
        spec: _stream_pb2.StreamSpec
        def __init__(self, spec: _Optional[_Union[_stream_pb2.StreamSpec, _Mapping]] = ..., client_host: _Optional[str] = ..., resume: _Optional[_Union[OpenStreamRequest.Resume, _Mapping]] = ...) -> None: ...
    class Results(_message.Message):
        __slots__ = ["frames", "latencies_us", "latency_sum"]
        class LatenciesUsEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: int
            value: int
            def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
        FRAMES_FIELD_NUMBER: _ClassVar[int]
        LATENCIES_US_FIELD_NUMBER: _ClassVar[int]
        LATENCY_SUM_FIELD_NUMBER: _ClassVar[int]
        frames: FrameCounts
        latencies_us: _containers.ScalarMap[int, int]
        latency_sum: _duration_pb2.Duration
        def __init__(self, frames: _Optional[_Union[FrameCounts, _Mapping]] = ..., latencies_us: _Optional[_Mapping[int, int]] = ..., latency_sum: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...
    class Resume(_message.Message):
        __slots__ = ["epoch", "stream_id", "ticket"]
        EPOCH_FIELD_NUMBER: _ClassVar[int]
        STREAM_ID_FIELD_NUMBER: _ClassVar[int]
        TICKET_FIELD_NUMBER: _ClassVar[int]
        epoch: int
        stream_id: str
        ticket: str
        def __init__(self, stream_id: _Optional[str] = ..., epoch: _Optional[int] = ..., ticket: _Optional[str] = ...) -> None: ...
    class Retired(_message.Message):
        __slots__ = ["epoch"]
        EPOCH_FIELD_NUMBER: _ClassVar[int]
        epoch: int
        def __init__(self, epoch: _Optional[int] = ...) -> None: ...
    LINK_LOST_FIELD_NUMBER: _ClassVar[int]
    MEASURED_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    RETIRED_FIELD_NUMBER: _ClassVar[int]
    link_lost: OpenStreamRequest.LinkLost
    measured: OpenStreamRequest.Measured
    open: OpenStreamRequest.Open
    results: OpenStreamRequest.Results
    retired: OpenStreamRequest.Retired
    def __init__(self, open: _Optional[_Union[OpenStreamRequest.Open, _Mapping]] = ..., link_lost: _Optional[_Union[OpenStreamRequest.LinkLost, _Mapping]] = ..., retired: _Optional[_Union[OpenStreamRequest.Retired, _Mapping]] = ..., measured: _Optional[_Union[OpenStreamRequest.Measured, _Mapping]] = ..., results: _Optional[_Union[OpenStreamRequest.Results, _Mapping]] = ...) -> None: ...

class OpenStreamResponse(_message.Message):
    __slots__ = ["abandoned", "guarantee", "placement", "resumed"]
    class Abandoned(_message.Message):
        __slots__ = []
        def __init__(self) -> None: ...
    class Resumed(_message.Message):
        __slots__ = ["guaranteed"]
        GUARANTEED_FIELD_NUMBER: _ClassVar[int]
        guaranteed: bool
        def __init__(self, guaranteed: bool = ...) -> None: ...
    ABANDONED_FIELD_NUMBER: _ClassVar[int]
    GUARANTEE_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    RESUMED_FIELD_NUMBER: _ClassVar[int]
    abandoned: OpenStreamResponse.Abandoned
    guarantee: _stream_pb2.GuaranteeNotice
    placement: Placement
    resumed: OpenStreamResponse.Resumed
    def __init__(self, placement: _Optional[_Union[Placement, _Mapping]] = ..., guarantee: _Optional[_Union[_stream_pb2.GuaranteeNotice, _Mapping]] = ..., resumed: _Optional[_Union[OpenStreamResponse.Resumed, _Mapping]] = ..., abandoned: _Optional[_Union[OpenStreamResponse.Abandoned, _Mapping]] = ...) -> None: ...

class Placement(_message.Message):
    __slots__ = ["epoch", "frames_in_flight", "graceful", "plan", "stream_id", "ticket"]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    FRAMES_IN_FLIGHT_FIELD_NUMBER: _ClassVar[int]
    GRACEFUL_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    STREAM_ID_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    frames_in_flight: int
    graceful: bool
    plan: _plan_pb2.Plan
    stream_id: str
    ticket: str
    def __init__(self, stream_id: _Optional[str] = ..., epoch: _Optional[int] = ..., ticket: _Optional[str] = ..., plan: _Optional[_Union[_plan_pb2.Plan, _Mapping]] = ..., frames_in_flight: _Optional[int] = ..., graceful: bool = ...) -> None: ...

class RunRequest(_message.Message):
    __slots__ = ["graph", "graph_id", "inputs", "output_encodings", "target"]
    class InputsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _value_pb2.Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ...) -> None: ...
    class OutputEncodingsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_ENCODINGS_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.Graph
    graph_id: str
    inputs: _containers.MessageMap[str, _value_pb2.Value]
    output_encodings: _containers.ScalarMap[str, str]
    target: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.Graph, _Mapping]] = ..., graph_id: _Optional[str] = ..., inputs: _Optional[_Mapping[str, _value_pb2.Value]] = ..., output_encodings: _Optional[_Mapping[str, str]] = ..., target: _Optional[str] = ...) -> None: ...

class RunResponse(_message.Message):
    __slots__ = ["frame_time", "outputs", "skipped_outputs", "timings"]
    class OutputsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _value_pb2.Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.Value, _Mapping]] = ...) -> None: ...
    FRAME_TIME_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    TIMINGS_FIELD_NUMBER: _ClassVar[int]
    frame_time: _duration_pb2.Duration
    outputs: _containers.MessageMap[str, _value_pb2.Value]
    skipped_outputs: _containers.RepeatedScalarFieldContainer[str]
    timings: _containers.RepeatedCompositeFieldContainer[_stream_pb2.TaskTiming]
    def __init__(self, outputs: _Optional[_Mapping[str, _value_pb2.Value]] = ..., frame_time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., timings: _Optional[_Iterable[_Union[_stream_pb2.TaskTiming, _Mapping]]] = ..., skipped_outputs: _Optional[_Iterable[str]] = ...) -> None: ...

class StoreGraphRequest(_message.Message):
    __slots__ = ["alias", "graph"]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    alias: str
    graph: _graph_pb2.Graph
    def __init__(self, graph: _Optional[_Union[_graph_pb2.Graph, _Mapping]] = ..., alias: _Optional[str] = ...) -> None: ...

class StoreGraphResponse(_message.Message):
    __slots__ = ["stored"]
    STORED_FIELD_NUMBER: _ClassVar[int]
    stored: StoredGraph
    def __init__(self, stored: _Optional[_Union[StoredGraph, _Mapping]] = ...) -> None: ...

class StoredGraph(_message.Message):
    __slots__ = ["aliases", "graph_id", "name", "node_count"]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    aliases: _containers.RepeatedScalarFieldContainer[str]
    graph_id: str
    name: str
    node_count: int
    def __init__(self, graph_id: _Optional[str] = ..., name: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ..., node_count: _Optional[int] = ...) -> None: ...

class StreamFramesRequest(_message.Message):
    __slots__ = ["chunk", "frame_begin", "frame_end", "open", "tune", "verdict"]
    class FrameBegin(_message.Message):
        __slots__ = ["age", "camera", "constants", "specs", "timestamp"]
        class SpecsEntry(_message.Message):
            __slots__ = ["key", "value"]
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: _value_pb2.ImageSpec
            def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_value_pb2.ImageSpec, _Mapping]] = ...) -> None: ...
        AGE_FIELD_NUMBER: _ClassVar[int]
        CAMERA_FIELD_NUMBER: _ClassVar[int]
        CONSTANTS_FIELD_NUMBER: _ClassVar[int]
        SPECS_FIELD_NUMBER: _ClassVar[int]
        TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
        age: _duration_pb2.Duration
        camera: int
        constants: bool
        specs: _containers.MessageMap[str, _value_pb2.ImageSpec]
        timestamp: int
        def __init__(self, camera: _Optional[int] = ..., timestamp: _Optional[int] = ..., constants: bool = ..., specs: _Optional[_Mapping[str, _value_pb2.ImageSpec]] = ..., age: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...
    class FrameEnd(_message.Message):
        __slots__ = []
        def __init__(self) -> None: ...
    class NodeVerdict(_message.Message):
        __slots__ = ["abandon"]
        ABANDON_FIELD_NUMBER: _ClassVar[int]
        abandon: bool
        def __init__(self, abandon: bool = ...) -> None: ...
    class Open(_message.Message):
        __slots__ = ["batch_wait", "carriers", "queue_mode", "spec", "trace"]
        BATCH_WAIT_FIELD_NUMBER: _ClassVar[int]
        CARRIERS_FIELD_NUMBER: _ClassVar[int]
        QUEUE_MODE_FIELD_NUMBER: _ClassVar[int]
        SPEC_FIELD_NUMBER: _ClassVar[int]
        TRACE_FIELD_NUMBER: _ClassVar[int]
        batch_wait: _duration_pb2.Duration
        carriers: bool
        queue_mode: _stream_pb2.QueueMode
        spec: _stream_pb2.StreamSpec
        trace: bool
        def __init__(self, spec: _Optional[_Union[_stream_pb2.StreamSpec, _Mapping]] = ..., queue_mode: _Optional[_Union[_stream_pb2.QueueMode, str]] = ..., batch_wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., trace: bool = ..., carriers: bool = ...) -> None: ...
    class Tune(_message.Message):
        __slots__ = ["camera", "tuning"]
        CAMERA_FIELD_NUMBER: _ClassVar[int]
        TUNING_FIELD_NUMBER: _ClassVar[int]
        camera: int
        tuning: _graph_pb2.Tuning
        def __init__(self, tuning: _Optional[_Union[_graph_pb2.Tuning, _Mapping]] = ..., camera: _Optional[int] = ...) -> None: ...
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    FRAME_BEGIN_FIELD_NUMBER: _ClassVar[int]
    FRAME_END_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    TUNE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    chunk: Chunk
    frame_begin: StreamFramesRequest.FrameBegin
    frame_end: StreamFramesRequest.FrameEnd
    open: StreamFramesRequest.Open
    tune: StreamFramesRequest.Tune
    verdict: StreamFramesRequest.NodeVerdict
    def __init__(self, open: _Optional[_Union[StreamFramesRequest.Open, _Mapping]] = ..., frame_begin: _Optional[_Union[StreamFramesRequest.FrameBegin, _Mapping]] = ..., chunk: _Optional[_Union[Chunk, _Mapping]] = ..., frame_end: _Optional[_Union[StreamFramesRequest.FrameEnd, _Mapping]] = ..., tune: _Optional[_Union[StreamFramesRequest.Tune, _Mapping]] = ..., verdict: _Optional[_Union[StreamFramesRequest.NodeVerdict, _Mapping]] = ...) -> None: ...

class StreamFramesResponse(_message.Message):
    __slots__ = ["chunk", "frame_result", "guarantee", "node_result", "opened", "placed"]
    class FrameResult(_message.Message):
        __slots__ = ["camera", "error", "latency", "sequence", "skipped_outputs", "state_reset", "status", "timestamp", "timings", "traffic"]
        CAMERA_FIELD_NUMBER: _ClassVar[int]
        ERROR_FIELD_NUMBER: _ClassVar[int]
        LATENCY_FIELD_NUMBER: _ClassVar[int]
        SEQUENCE_FIELD_NUMBER: _ClassVar[int]
        SKIPPED_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
        STATE_RESET_FIELD_NUMBER: _ClassVar[int]
        STATUS_FIELD_NUMBER: _ClassVar[int]
        TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
        TIMINGS_FIELD_NUMBER: _ClassVar[int]
        TRAFFIC_FIELD_NUMBER: _ClassVar[int]
        camera: int
        error: _error_pb2.Status
        latency: _duration_pb2.Duration
        sequence: int
        skipped_outputs: _containers.RepeatedScalarFieldContainer[str]
        state_reset: bool
        status: _stream_pb2.FrameStatus
        timestamp: int
        timings: _containers.RepeatedCompositeFieldContainer[_stream_pb2.TaskTiming]
        traffic: _stream_pb2.Traffic
        def __init__(self, sequence: _Optional[int] = ..., camera: _Optional[int] = ..., timestamp: _Optional[int] = ..., status: _Optional[_Union[_stream_pb2.FrameStatus, str]] = ..., error: _Optional[_Union[_error_pb2.Status, _Mapping]] = ..., latency: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., timings: _Optional[_Iterable[_Union[_stream_pb2.TaskTiming, _Mapping]]] = ..., traffic: _Optional[_Union[_stream_pb2.Traffic, _Mapping]] = ..., skipped_outputs: _Optional[_Iterable[str]] = ..., state_reset: bool = ...) -> None: ...
    class NodeResult(_message.Message):
        __slots__ = ["camera", "node", "sequence", "timestamp", "values"]
        CAMERA_FIELD_NUMBER: _ClassVar[int]
        NODE_FIELD_NUMBER: _ClassVar[int]
        SEQUENCE_FIELD_NUMBER: _ClassVar[int]
        TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
        VALUES_FIELD_NUMBER: _ClassVar[int]
        camera: int
        node: str
        sequence: int
        timestamp: int
        values: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
        def __init__(self, sequence: _Optional[int] = ..., camera: _Optional[int] = ..., timestamp: _Optional[int] = ..., node: _Optional[str] = ..., values: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ...) -> None: ...
    class Opened(_message.Message):
        __slots__ = ["plan", "window"]
        PLAN_FIELD_NUMBER: _ClassVar[int]
        WINDOW_FIELD_NUMBER: _ClassVar[int]
        plan: _plan_pb2.Plan
        window: int
        def __init__(self, plan: _Optional[_Union[_plan_pb2.Plan, _Mapping]] = ..., window: _Optional[int] = ...) -> None: ...
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    FRAME_RESULT_FIELD_NUMBER: _ClassVar[int]
    GUARANTEE_FIELD_NUMBER: _ClassVar[int]
    NODE_RESULT_FIELD_NUMBER: _ClassVar[int]
    OPENED_FIELD_NUMBER: _ClassVar[int]
    PLACED_FIELD_NUMBER: _ClassVar[int]
    chunk: Chunk
    frame_result: StreamFramesResponse.FrameResult
    guarantee: _stream_pb2.GuaranteeNotice
    node_result: StreamFramesResponse.NodeResult
    opened: StreamFramesResponse.Opened
    placed: _plan_pb2.Plan
    def __init__(self, opened: _Optional[_Union[StreamFramesResponse.Opened, _Mapping]] = ..., chunk: _Optional[_Union[Chunk, _Mapping]] = ..., frame_result: _Optional[_Union[StreamFramesResponse.FrameResult, _Mapping]] = ..., node_result: _Optional[_Union[StreamFramesResponse.NodeResult, _Mapping]] = ..., placed: _Optional[_Union[_plan_pb2.Plan, _Mapping]] = ..., guarantee: _Optional[_Union[_stream_pb2.GuaranteeNotice, _Mapping]] = ...) -> None: ...

class ValidateNodeRequest(_message.Message):
    __slots__ = ["inputs", "op", "params"]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    inputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueSpec]
    op: str
    params: _struct_pb2.Struct
    def __init__(self, op: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[_value_pb2.ValueSpec, _Mapping]]] = ..., params: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class ValidateNodeResponse(_message.Message):
    __slots__ = ["halo", "objections", "outputs", "params", "pixel_ns"]
    class Objection(_message.Message):
        __slots__ = ["expected", "fix", "got", "port"]
        EXPECTED_FIELD_NUMBER: _ClassVar[int]
        FIX_FIELD_NUMBER: _ClassVar[int]
        GOT_FIELD_NUMBER: _ClassVar[int]
        PORT_FIELD_NUMBER: _ClassVar[int]
        expected: str
        fix: str
        got: str
        port: str
        def __init__(self, port: _Optional[str] = ..., expected: _Optional[str] = ..., got: _Optional[str] = ..., fix: _Optional[str] = ...) -> None: ...
    HALO_FIELD_NUMBER: _ClassVar[int]
    OBJECTIONS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    PIXEL_NS_FIELD_NUMBER: _ClassVar[int]
    halo: int
    objections: _containers.RepeatedCompositeFieldContainer[ValidateNodeResponse.Objection]
    outputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueSpec]
    params: _struct_pb2.Struct
    pixel_ns: float
    def __init__(self, objections: _Optional[_Iterable[_Union[ValidateNodeResponse.Objection, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[_value_pb2.ValueSpec, _Mapping]]] = ..., halo: _Optional[int] = ..., pixel_ns: _Optional[float] = ..., params: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...

class VerifyGraphRequest(_message.Message):
    __slots__ = ["graph", "input_sizes"]
    class InputSizesEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _graph_pb2.Size
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_graph_pb2.Size, _Mapping]] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    INPUT_SIZES_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.Graph
    input_sizes: _containers.MessageMap[str, _graph_pb2.Size]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.Graph, _Mapping]] = ..., input_sizes: _Optional[_Mapping[str, _graph_pb2.Size]] = ...) -> None: ...

class VerifyGraphResponse(_message.Message):
    __slots__ = ["graph_id", "inputs", "intermediates", "outputs"]
    GRAPH_ID_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    INTERMEDIATES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    graph_id: str
    inputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
    intermediates: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
    outputs: _containers.RepeatedCompositeFieldContainer[_value_pb2.ValueInfo]
    def __init__(self, graph_id: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ..., intermediates: _Optional[_Iterable[_Union[_value_pb2.ValueInfo, _Mapping]]] = ...) -> None: ...

class WorkerInfo(_message.Message):
    __slots__ = ["cores", "cpu_quota", "device", "draining", "endpoint", "frames", "is_protected", "labels", "load", "memory_budget_bytes", "memory_used_bytes", "metrics_address", "models", "plugin_ops", "runtimes", "simulated", "streams", "threads", "warnings", "watts"]
    CORES_FIELD_NUMBER: _ClassVar[int]
    CPU_QUOTA_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    DRAINING_FIELD_NUMBER: _ClassVar[int]
    ENDPOINT_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    IS_PROTECTED_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    LOAD_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BUDGET_BYTES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_USED_BYTES_FIELD_NUMBER: _ClassVar[int]
    METRICS_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    PLUGIN_OPS_FIELD_NUMBER: _ClassVar[int]
    RUNTIMES_FIELD_NUMBER: _ClassVar[int]
    SIMULATED_FIELD_NUMBER: _ClassVar[int]
    STREAMS_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    WATTS_FIELD_NUMBER: _ClassVar[int]
    cores: _containers.RepeatedScalarFieldContainer[int]
    cpu_quota: float
    device: str
    draining: bool
    endpoint: _plan_pb2.WorkerEndpoint
    frames: int
    is_protected: bool
    labels: _containers.RepeatedScalarFieldContainer[str]
    load: WorkerLoad
    memory_budget_bytes: int
    memory_used_bytes: int
    metrics_address: str
    models: _containers.RepeatedScalarFieldContainer[str]
    plugin_ops: _containers.RepeatedScalarFieldContainer[str]
    runtimes: _containers.RepeatedScalarFieldContainer[str]
    simulated: bool
    streams: int
    threads: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    watts: float
    def __init__(self, endpoint: _Optional[_Union[_plan_pb2.WorkerEndpoint, _Mapping]] = ..., simulated: bool = ..., labels: _Optional[_Iterable[str]] = ..., threads: _Optional[int] = ..., device: _Optional[str] = ..., draining: bool = ..., streams: _Optional[int] = ..., frames: _Optional[int] = ..., memory_used_bytes: _Optional[int] = ..., memory_budget_bytes: _Optional[int] = ..., cores: _Optional[_Iterable[int]] = ..., cpu_quota: _Optional[float] = ..., is_protected: bool = ..., watts: _Optional[float] = ..., warnings: _Optional[_Iterable[str]] = ..., load: _Optional[_Union[WorkerLoad, _Mapping]] = ..., plugin_ops: _Optional[_Iterable[str]] = ..., runtimes: _Optional[_Iterable[str]] = ..., models: _Optional[_Iterable[str]] = ..., metrics_address: _Optional[str] = ...) -> None: ...

class WorkerLoad(_message.Message):
    __slots__ = ["busy", "busy_time", "capacity_cores", "foreign_cores", "modelled_time", "planned", "reserved", "slowdown"]
    BUSY_FIELD_NUMBER: _ClassVar[int]
    BUSY_TIME_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_CORES_FIELD_NUMBER: _ClassVar[int]
    FOREIGN_CORES_FIELD_NUMBER: _ClassVar[int]
    MODELLED_TIME_FIELD_NUMBER: _ClassVar[int]
    PLANNED_FIELD_NUMBER: _ClassVar[int]
    RESERVED_FIELD_NUMBER: _ClassVar[int]
    SLOWDOWN_FIELD_NUMBER: _ClassVar[int]
    busy: float
    busy_time: _duration_pb2.Duration
    capacity_cores: float
    foreign_cores: float
    modelled_time: _duration_pb2.Duration
    planned: float
    reserved: float
    slowdown: float
    def __init__(self, busy: _Optional[float] = ..., busy_time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., foreign_cores: _Optional[float] = ..., capacity_cores: _Optional[float] = ..., planned: _Optional[float] = ..., reserved: _Optional[float] = ..., slowdown: _Optional[float] = ..., modelled_time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...
