"""Carries frames through a graph with Python functions: each part between them has its own stream."""

from __future__ import annotations

import math
import queue
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from . import errors
from ._frame_queue import Job
from ._graph import node_name
from ._options import Status
from ._session import Carrier, Session, callback_error, read_only
from ._stages import Stage
from ._values import Buffers, Layout
from .v1 import plan_pb2


@dataclass
class _Parcel:
    job: Job
    values: Buffers  # A value that a gate skipped is missing.
    ended: Status | None = None
    error: errors.Error | None = None
    awaited: Session | None = None


class PipelineCarrier(Carrier):
    def __init__(
        self,
        stages: Sequence[tuple[Stage, Session | None]],
        outputs: Sequence[str],
        layouts: Mapping[str, Layout],
        constants: Sequence[Buffers],
    ) -> None:
        self._stages = stages
        self._outputs = outputs
        self._layouts = layouts
        self._constants = constants
        self._streams = [stream for _, stream in stages if stream]
        self._inboxes: list[queue.SimpleQueue[_Parcel | None]] = [
            queue.SimpleQueue() for _ in range(len(stages) + 1)
        ]
        self._under_way = 0
        self.slots = max((stream.carrier.slots for stream in self._streams), default=2) + len(stages) - 1

    @property
    def path(self) -> str:
        return "gateway" if any(each.carrier.path == "gateway" for each in self._streams) else "shared_memory"

    @property
    def plans(self) -> list[plan_pb2.Plan]:
        return [plan for stream in self._streams for plan in stream.carrier.plans]

    def start(self, session: Session) -> None:
        self._session = session
        for index in range(len(self._inboxes)):
            session.spawn(self._work, index)

    def deal(self, now: float) -> float:
        frames = self._session.queue
        # Frames that wait inside would only grow old, where a newer one cannot replace them.
        most = (
            len(self._stages) * len(self._constants)
            if self._session.options.get("newest_only")
            else frames.capacity
        )
        while self._under_way < most and (job := frames.take_oldest()):
            self._under_way += 1
            self._inboxes[0].put(_Parcel(job, job.inputs | self._constants[job.camera]))
        return math.inf

    def tick(self, now: float) -> None:
        for stream in self._streams:
            if stream.error:
                self._session.fail(stream.error)

    def close(self) -> None:
        for inbox in self._inboxes:
            inbox.put(None)
        for stream in self._streams:
            stream.close()

    def _work(self, index: int) -> None:
        """Waits for the stage before, and begins this one, so that each works on a frame of its own."""
        while (parcel := self._inboxes[index].get()) and not self._session.over:
            if parcel.awaited:
                self._collect(parcel, parcel.awaited.next())
            if index == len(self._stages):
                self._deliver(parcel)
            else:
                self._begin(parcel, *self._stages[index])
                self._inboxes[index + 1].put(parcel)

    def _begin(self, parcel: _Parcel, stage: Stage, stream: Session | None) -> None:
        if parcel.ended or not parcel.values.keys() >= set(stage.inputs):
            return
        if stream is None:
            try:
                parcel.values |= self._call(stage, parcel.values)
            except errors.Error as error:
                parcel.ended, parcel.error = Status.FAILED, error
            return
        outer = parcel.job
        inputs = {name: parcel.values[name] for name in stage.inputs if not self._layouts[name].constant}
        nodes = set(map(node_name, stage.graph.nodes)) if outer.tunings else ()
        tunings = {key: value for key, value in outer.tunings.items() if key[0] in nodes}
        stream.push(
            Job(inputs, outer.camera, outer.timestamp, tunings, outer.pushed, outer_sequence=outer.sequence)
        )
        parcel.awaited = stream

    def _call(self, stage: Stage, values: Buffers) -> Buffers:
        assert stage.function
        node = stage.graph.nodes[0]
        arguments = [read_only(self._layouts[name].unpack(values[name])) for name in node.inputs]
        try:
            returned = stage.function.call(*arguments, **stage.function.params)
        except Exception as cause:
            raise callback_error(f"node {node.name!r}", cause) from cause
        results = [returned] if len(node.outputs) == 1 else returned
        if not isinstance(results, tuple | list) or len(results) != len(node.outputs):
            raise errors.CallbackError(
                f"node {node.name!r} must return a tuple of {len(node.outputs)} values"
            )
        try:
            return {
                name: self._layouts[name].pack(value)
                for name, value in zip(node.outputs, results, strict=True)
            }
        except ValueError as error:
            raise errors.CallbackError(
                f"node {node.name!r} returned another value than it declares: {error}"
            ) from None

    @staticmethod
    def _collect(parcel: _Parcel, inner: Job) -> None:
        parcel.awaited = None
        parcel.values |= inner.outputs
        parcel.job.timings += inner.timings
        parcel.job.state_reset |= inner.state_reset
        if inner.skipped_outputs:
            parcel.error = parcel.error or inner.error
        elif inner.error:
            parcel.ended, parcel.error = inner.status, inner.error

    def _deliver(self, parcel: _Parcel) -> None:
        job, status = parcel.job, parcel.ended
        with self._session.lock:
            if status is None and job.status is None:
                job.outputs = {name: parcel.values[name] for name in self._outputs if name in parcel.values}
                job.skipped_outputs = tuple(name for name in self._outputs if name not in parcel.values)
                status = Status.SKIPPED if job.skipped_outputs else None
            self._session.queue.complete(
                job, status or Status.OK, parcel.error if status else None, time.monotonic()
            )
            self._under_way -= 1
            self._session.advance()
