"""Carries frames in chunks through the coordinator's gateway."""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Iterator

from google.protobuf.message import Message

from . import errors
from ._frame_queue import Job, Tunings
from ._options import Guarantee, Status, cameras_of, duration, tuning_message
from ._request import Request
from ._rpc import Call, error_of
from ._session import Carrier, Session
from ._values import Buffers
from .v1 import plan_pb2, stream_pb2
from .v1.vision_graph_pb2 import StreamFramesRequest, StreamFramesResponse

_CHUNK_BYTES = 1 << 20
_STATUSES = {stream_pb2.FrameStatus.Value(f"FRAME_STATUS_{status.name}"): status for status in Status}


def guarantee_of(notice: stream_pb2.GuaranteeNotice) -> Guarantee:
    return Guarantee(notice.state == stream_pb2.GUARANTEE_STATE_HELD, notice.reason)


@functools.lru_cache(maxsize=256)
def _chunk_head(name: str, size: int) -> bytes:
    """A chunk's message up to its pixels, which come last. Joining them to it spares two copies."""
    return StreamFramesRequest(chunk={"value": name, "data": bytes(size)}).SerializeToString()[:-size]


def _frame(
    begin: StreamFramesRequest.FrameBegin, inputs: Buffers, pushed: float
) -> Iterator[Message | bytes]:
    begin.age.CopyFrom(duration(max(0, time.monotonic() - pushed)))
    yield StreamFramesRequest(frame_begin=begin)
    for name, buffer in inputs.items():
        data = buffer.bytes().data
        for at in range(0, len(data), _CHUNK_BYTES):
            pixels = data[at : at + _CHUNK_BYTES]
            yield _chunk_head(name, len(pixels)) + pixels
    yield StreamFramesRequest(frame_end={})


class GatewayCarrier(Carrier):
    path = "gateway"

    def __init__(self, request: Request, why: str, timeout: float | None) -> None:
        self._why = why
        self._sent: dict[int, Job] = {}  # By the gateway's sequence.
        self._last_sequence = 0
        self._tunings: list[Tunings] = [{} for _ in range(cameras_of(request.options))]
        self._call = Call(request.connection, "StreamFrames", StreamFramesResponse)
        opening = StreamFramesRequest(open={"spec": request.spec, "carriers": True})
        opening.open.batch_wait.CopyFrom(duration(request.options.get("batch_wait", 0.01)))
        newest_only = request.options.get("newest_only")
        if newest_only:
            opening.open.queue_mode = stream_pb2.QUEUE_MODE_NEWEST_ONLY
        with self._call.opening(timeout):
            self._call.send([opening])
            opened = self._call.receive().opened
            self._adopt(opened.plan)
            if any(request.constants):
                for camera, buffers in enumerate(request.constants):
                    begin = StreamFramesRequest.FrameBegin(camera=camera, constants=True)
                    self._call.send(_frame(begin, buffers, math.inf))
                self._adopt(self._call.receive().placed)
        # The window has room for a frame on each way. In a newest-only stream they would only grow old there.
        self.slots = max(1, opened.window // len(self._tunings) - (2 if newest_only else 0))

    @property
    def plans(self) -> list[plan_pb2.Plan]:
        return [self._plan]

    def start(self, session: Session) -> None:
        self._session = session
        session.spawn(self._read)

    def deal(self, now: float) -> float:
        while len(self._sent) < self.slots * len(self._tunings) and (
            job := self._session.queue.take_oldest()
        ):
            self._last_sequence += 1
            self._sent[self._last_sequence] = job
            self._retune(job)
            self._call.send(_frame(StreamFramesRequest.FrameBegin(camera=job.camera), job.inputs, job.pushed))
        return math.inf

    def tick(self, now: float) -> None:
        """The gateway watches the workers, and reports to the coordinator."""

    def close(self) -> None:
        self._call.cancel()

    def _adopt(self, plan: plan_pb2.Plan) -> None:
        plan.notes.append(f"the client's frames go through the gateway: {self._why}")
        self._plan = plan

    def _retune(self, job: Job) -> None:
        before, self._tunings[job.camera] = self._tunings[job.camera], job.tunings
        for key, value in job.tunings.items():
            if before.get(key) != value:
                tune = StreamFramesRequest.Tune(tuning=tuning_message(*key, value), camera=job.camera)
                self._call.send([StreamFramesRequest(tune=tune)])

    def _read(self) -> None:
        session = self._session
        values: Buffers = {}
        filled: dict[str, int] = {}
        while True:
            try:
                message = self._call.receive()
            except errors.FailedPrecondition as error:  # No worker fits any more.
                raise errors.Unavailable(str(error)) from None
            if message.HasField("chunk"):
                name, data = message.chunk.value, message.chunk.data
                if name not in values:
                    values[name], filled[name] = session.layouts[name].shelf.take(), 0
                values[name].bytes().data[filled[name] : filled[name] + len(data)] = data
                filled[name] += len(data)
                continue
            if any(filled[name] != buffer.size for name, buffer in values.items()):
                raise errors.Error("the gateway sent only part of a value")
            with session.lock:
                self._handle(message, values)
                values = {}
                session.advance()

    def _handle(self, message: StreamFramesResponse, values: Buffers) -> None:
        if message.HasField("frame_result"):
            result, job = message.frame_result, self._sent.pop(message.frame_result.sequence)
            if job.status is not None:
                return
            job.outputs, job.skipped_outputs = values, tuple(result.skipped_outputs)
            job.timings, job.state_reset = list(result.timings), result.state_reset
            job.memory = self.path if self._plan.stateful and values else None
            error = error_of(result.error) if result.error.code else None
            self._session.queue.complete(job, _STATUSES[result.status], error, time.monotonic())
        elif message.HasField("node_result"):
            seen = message.node_result
            if asked := self._sent.get(seen.sequence):
                self._session.ask(seen.node, asked, values, self._answer)
            else:  # The frame was lost with its worker meanwhile.
                self._answer(abandon=True)
        elif message.HasField("placed"):
            self._adopt(message.placed)
        elif message.HasField("guarantee"):
            self._session.announce(guarantee_of(message.guarantee))

    def _answer(self, abandon: bool) -> None:
        self._call.send([StreamFramesRequest(verdict={"abandon": abandon})])
