"""A direct stream's `OpenStream` call: placements come in, and reports go out."""

from __future__ import annotations

import statistics
import threading
from collections import Counter
from collections.abc import Callable

from . import errors
from ._options import Status, duration
from ._request import Request
from ._rpc import Call
from .v1.stream_pb2 import GUARANTEE_STATE_HELD, GuaranteeNotice
from .v1.vision_graph_pb2 import FrameCounts, OpenStreamRequest, OpenStreamResponse, Placement

_RESUME_PAUSE_S = 0.25
_REPORT_PAUSE_S = 1.0
_COLD_FRAMES = 3
_LEAST_SAMPLES = 5


def _rounded_up(microseconds: int) -> int:
    """To two significant digits."""
    step: int = 10 ** max(0, len(str(microseconds)) - 2)
    return min(-(-microseconds // step) * step, 2**32 - 1)


def _results(ended: list[tuple[Status, float]]) -> OpenStreamRequest.Results:
    latencies = [latency for status, latency in ended if status in (Status.OK, Status.LATE)]
    return OpenStreamRequest.Results(
        frames=FrameCounts(**Counter(status.value for status, _ in ended)),
        latencies_us=Counter(_rounded_up(round(latency * 1e6)) for latency in latencies),
        latency_sum=duration(sum(latencies)),
    )


class Control:
    def __init__(self, request: Request, host: str) -> None:
        self._connection = request.connection
        self._opening = OpenStreamRequest(open={"spec": request.spec, "client_host": host})
        self._newest = Placement()
        self._lost: OpenStreamRequest | None = None  # Until a placement answers it.
        self._closed = threading.Event()
        self._samples: list[float] = []
        self._cold = 0
        self._ended: list[tuple[Status, float]] = []
        self._next_report = 0.0
        self.gone: errors.Error | None = None  # While the coordinator does not answer.
        self._dial()

    def await_placement(self, on_notice: Callable[[GuaranteeNotice], None]) -> Placement:
        """Outlasts a restart of the coordinator, once there has been a placement."""
        abandoned = False
        while True:
            try:
                message = self.call.receive()
            except errors.Unavailable as error:
                if abandoned or not self._newest.epoch:
                    raise
                self.gone = error
                if self._closed.wait(_RESUME_PAUSE_S):
                    raise
                self._dial()
                continue
            was_gone, self.gone = self.gone, None
            abandoned = message.HasField("abandoned")
            if message.HasField("resumed") and self._lost:
                self.call.send([self._lost])
            if was_gone and (message.resumed.guaranteed or message.placement.plan.guaranteed):
                on_notice(GuaranteeNotice(state=GUARANTEE_STATE_HELD, reason="the coordinator is back"))
            if message.HasField("guarantee"):
                on_notice(message.guarantee)
            if message.placement.epoch > self._newest.epoch:
                self._newest, self._lost, self._samples, self._cold = message.placement, None, [], 0
                return message.placement

    def report_lost(self, epoch: int, worker: str, reason: str) -> None:
        self._lost = OpenStreamRequest(link_lost={"epoch": epoch, "worker": worker, "reason": reason})
        self.call.send([self._lost])

    def retire(self, epoch: int) -> None:
        self.call.send([OpenStreamRequest(retired={"epoch": epoch})])

    def measure(self, epoch: int, latency: float) -> None:
        """Takes a frame that had its replica to itself, from which the planner learns what links cost."""
        if epoch == self._newest.epoch:
            self._cold += 1
            if self._cold > _COLD_FRAMES:
                self._samples.append(latency)

    def report(self, ended: list[tuple[Status, float]], now: float) -> None:
        self._ended += ended
        if now < self._next_report:
            return
        self._next_report = now + _REPORT_PAUSE_S
        if len(self._samples) >= _LEAST_SAMPLES:
            median, self._samples = duration(statistics.median(self._samples)), []
            self.call.send([OpenStreamRequest(measured={"epoch": self._newest.epoch, "latency": median})])
        if self._ended:
            self.call.send([OpenStreamRequest(results=_results(self._ended))])
            self._ended = []

    def close(self) -> None:
        """Lets the last reports out, and the reader see the end."""
        self._closed.set()
        self.call.finish()

    def _dial(self) -> None:
        self.call = Call(self._connection, "OpenStream", OpenStreamResponse)
        if self._newest.epoch:
            resume = self._opening.open.resume
            resume.stream_id, resume.epoch, resume.ticket = (
                self._newest.stream_id,
                self._newest.epoch,
                self._newest.ticket,
            )
        self.call.send([self._opening])
        if self._closed.is_set():
            self.call.cancel()
