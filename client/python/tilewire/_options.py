"""A stream's settings, and what its results and callbacks carry."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, cast

import numpy as np
from google.protobuf.duration_pb2 import Duration
from google.protobuf.struct_pb2 import Struct

from ._formats import suggestion
from .errors import Error, InvalidArgument
from .v1 import graph_pb2, stream_pb2

Size = tuple[int, int]


class Status(str, enum.Enum):
    """How a frame ended."""

    OK = "ok"
    LATE = "late"
    DROPPED = "dropped"
    SKIPPED = "skipped"
    FAILED = "failed"


class Verdict(enum.Enum):
    """What a node callback returns. None is the same as CONTINUE."""

    CONTINUE = enum.auto()
    ABANDON = enum.auto()


@dataclass(frozen=True)
class Guarantee:
    held: bool
    reason: str = ""


@dataclass(frozen=True, eq=False)
class NodeResult:
    """A watched node's outputs by name, before the nodes downstream run. Its arrays are read-only."""

    node: str
    sequence: int
    camera: int
    timestamp: Any
    values: dict[str, Any]


@dataclass(eq=False, slots=True)
class Result:
    """How one frame ended. `result[name]` is an output, or raises the reason why the frame lacks it."""

    sequence: int
    """Counts the stream's frames from 1."""
    camera: int
    timestamp: Any
    """Whatever was pushed with the frame."""
    status: Status
    outputs: dict[str, Any] = field(repr=False)
    error: Error | None
    latency: float
    """In seconds, from the push to the last output."""
    skipped_outputs: tuple[str, ...]
    state_reset: bool
    """The stream moved after this camera's previous frame, so its delays started again."""
    timings: Sequence[stream_pb2.TaskTiming] = field(repr=False)

    def __contains__(self, output: str) -> bool:
        return output in self.outputs

    def __getitem__(self, output: str) -> Any:
        if output not in self.outputs:
            unknown = KeyError(f"no output {output!r}; {suggestion(output, self.outputs)}")
            raise (self.error or unknown).with_traceback(None)
        return self.outputs[output]


class PlanOptions(TypedDict, total=False):
    """The fields of `StreamSpec` (docs/streams.md), with times in seconds."""

    target: str
    frames_in_flight: int
    replicas: int
    bands: int
    cameras: int
    strip_rows: int
    strict_pins: bool
    frame_rate: float
    deadline: float
    guaranteed: bool
    drop_late: bool
    policy: str
    objective: str
    quick_start: bool
    color_matrix: str
    color_range: str


class StreamOptions(PlanOptions, total=False):
    """The settings that only the client knows of (docs/python.md)."""

    constants: Mapping[str, Any] | Sequence[Mapping[str, Any]]
    newest_only: bool
    batch_wait: float
    path: Literal["auto", "shared_memory", "gateway"]
    stall_timeout: float
    on_result: Callable[[Result], object]
    on_guarantee: Callable[[Guarantee], object]
    on_node: Mapping[str, Callable[[NodeResult], Verdict | None]]


_OWN_KEYS = ("deadline", "guaranteed", "color_matrix", "color_range")


def duration(seconds: float) -> Duration:
    whole, nanos = divmod(round(seconds * 1e9), 10**9)
    return Duration(seconds=whole, nanos=nanos)


def seconds(span: Duration) -> float:
    return span.seconds + span.nanos / 1e9


def tuning_message(node: str, param: str, value: Any) -> graph_pb2.Tuning:
    holder = Struct()
    holder[param] = value
    return graph_pb2.Tuning(node=node, param=param, value=holder.fields[param])


def checked(given: Mapping[str, Any]) -> StreamOptions:
    """Leaves out what is None, and checks what the coordinator cannot."""
    present = {k: v.item() if isinstance(v, np.generic) else v for k, v in given.items() if v is not None}
    options = cast(StreamOptions, present)
    for key in options.keys() - StreamOptions.__annotations__.keys():
        raise TypeError(f"unknown option {key!r}; {suggestion(key, StreamOptions.__annotations__)}")
    for key in ("frames_in_flight", "replicas", "bands", "cameras", "strip_rows"):
        if not isinstance(options.get(key, 0), int):
            raise InvalidArgument(f"{key} is {present[key]!r}; give a whole number")
    for key in ("deadline", "batch_wait", "stall_timeout"):
        value = options.get(key, 1)
        if (
            not isinstance(value, int | float)
            or not 0 <= value <= 1e6
            or (key == "stall_timeout" and not value)
        ):
            raise InvalidArgument(f"{key} is {value!r}; give a positive number of seconds")
    if options.get("path", "auto") not in ("auto", "shared_memory", "gateway"):
        raise InvalidArgument(f"path is {options['path']!r}; choose 'auto', 'shared_memory' or 'gateway'")
    if not 0 <= options.get("cameras", 1) <= 64:
        raise InvalidArgument(f"cameras is {options['cameras']}; a stream has 1 to 64")
    return options


def spec_of(options: StreamOptions) -> stream_pb2.StreamSpec:
    """All of the spec but its graph and sizes."""
    fields: dict[str, Any] = {
        key: value
        for key, value in options.items()
        if key in PlanOptions.__annotations__ and key not in _OWN_KEYS
    }
    spec = stream_pb2.StreamSpec(watched_nodes=list(options.get("on_node", ())), **fields)
    if options.get("deadline"):
        spec.deadline.CopyFrom(duration(options["deadline"]))
    if options.get("guaranteed"):
        spec.guarantee = "guaranteed"
    return spec


def deadline_of(options: StreamOptions) -> float:
    return options.get("deadline") or math.inf


def cameras_of(options: StreamOptions) -> int:
    return options.get("cameras") or 1
