"""Keeps a stream's frames from push to result, so that each gets exactly one, in order. Pure."""

from __future__ import annotations

import bisect
import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import errors
from ._options import Status, StreamOptions, cameras_of, deadline_of
from ._values import Buffers
from .v1 import stream_pb2

Tunings = Mapping[tuple[str, str], Any]  # By node and parameter.

_MOST_UNREAD_DROPS = 10_000
_MOST_LOSSES = 5
_MOST_MISSES = 3


@dataclass(eq=False, slots=True)
class Job:
    """One camera's frame."""

    inputs: Buffers
    camera: int
    timestamp: Any
    tunings: Tunings
    pushed: float
    sequence: int = 0
    outer_sequence: int = 0  # The caller's number for it, when this stream is a stage of another.
    waiting_since: float = 0
    taken: bool = False
    losses: int = 0

    status: Status | None = None
    error: errors.Error | None = None
    outputs: Buffers = field(default_factory=dict)
    skipped_outputs: tuple[str, ...] = ()
    timings: list[stream_pb2.TaskTiming] = field(default_factory=list)
    latency: float = 0
    memory: object = None  # Which placement's delays it met, if the graph has any.
    state_reset: bool = False


@dataclass
class _Camera:
    waiting: list[Job] = field(default_factory=list)
    unfinished: int = 0
    unread: int = 0
    misses: int = 0
    memory: object = None


class FrameQueue:
    def __init__(self, slots: int, options: StreamOptions) -> None:
        self.finished = False
        self.unfinished = 0
        self.ended: list[
            tuple[Status, float]
        ] = []  # For the cluster's metrics. Whoever reports them clears it.
        self._slots = slots
        self._cameras = [_Camera() for _ in range(cameras_of(options))]
        self.capacity = slots * len(self._cameras)
        self._newest_only = options.get("newest_only", False)
        self._batch_wait = options.get("batch_wait", 0.01)
        self._deadline = deadline_of(options)
        self.lifetime = self._deadline if options.get("drop_late") else math.inf
        self._jobs: deque[Job] = deque()
        self._last_sequence = 0
        self._taken = 0

    def has_waiting(self) -> bool:
        """It runs several times a frame, where a generator would be slower."""
        for camera in self._cameras:  # noqa: SIM110
            if camera.waiting:
                return True
        return False

    def has_room(self, job: Job, now: float) -> bool:
        if self._newest_only or job.pushed + self.lifetime <= now:
            return len(self._jobs) < max(_MOST_UNREAD_DROPS, 2 * self.capacity)
        # Each camera has a share of its own, so that a fast one cannot crowd the others out of their batches.
        camera = self._cameras[job.camera]
        return (self.unfinished < self.capacity and len(self._jobs) < 2 * self.capacity) or (
            camera.unfinished < self._slots and camera.unread < 2 * self._slots
        )

    def push(self, job: Job, now: float) -> None:
        self._last_sequence += 1
        job.sequence, job.waiting_since = self._last_sequence, now
        self._jobs.append(job)
        camera = self._cameras[job.camera]
        self.unfinished += 1
        camera.unfinished += 1
        camera.unread += 1
        camera.misses = 0
        if self._newest_only and camera.waiting:
            replaced = camera.waiting.pop()
            job.waiting_since = replaced.waiting_since  # Or a fast camera would hold the timer back for ever.
            self.complete(replaced, Status.DROPPED, errors.Cancelled("a newer frame replaced it"), now)
        camera.waiting.append(job)

    def expire(self, now: float) -> float:
        """Drops the waiting frames that can no longer be on time, and returns when the next expires."""
        if self.lifetime == math.inf:
            return math.inf
        for camera in self._cameras:
            while camera.waiting and camera.waiting[0].pushed + self.lifetime <= now:
                why = errors.DeadlineExceeded("its deadline passed while it waited in the client")
                self.complete(camera.waiting.pop(0), Status.DROPPED, why, now)
        return self.lifetime + min(
            (c.waiting[0].pushed for c in self._cameras if c.waiting), default=math.inf
        )

    def next_batch_time(self) -> float:
        first = self._fronts()
        if not first:
            return math.inf
        if self.finished or all(camera.waiting or camera.misses >= _MOST_MISSES for camera in self._cameras):
            return -math.inf
        return min(job.waiting_since for job in first) + self._batch_wait

    def take_batch(self) -> list[Job]:
        for camera in self._cameras:
            camera.misses += not camera.waiting
        return [self._take(job) for job in self._fronts()]

    def take_oldest(self) -> Job | None:
        first = self._fronts()
        return self._take(min(first, key=lambda job: job.sequence)) if first else None

    def complete(self, job: Job, status: Status, error: errors.Error | None, now: float) -> None:
        if job.status is not None:  # The stream failed meanwhile.
            return
        job.latency = now - job.pushed
        job.status = Status.LATE if status is Status.OK and job.latency > self._deadline else status
        job.error = error
        job.inputs = {}
        self.unfinished -= 1
        self._cameras[job.camera].unfinished -= 1
        self.ended.append((job.status, job.latency))

    def lose(self, job: Job, why: errors.Error, now: float) -> None:
        """Takes back a frame whose workers are gone."""
        job.taken = False
        job.losses += 1
        self._taken -= 1
        if self._newest_only:
            self.complete(job, Status.DROPPED, why, now)
        elif job.losses == _MOST_LOSSES:
            why = errors.Unavailable(f"the frame was lost with its workers {_MOST_LOSSES} times: {why}")
            self.complete(job, Status.FAILED, why, now)
        else:
            bisect.insort(self._cameras[job.camera].waiting, job, key=lambda other: other.sequence)

    def fail_unfinished(self, why: errors.Error, now: float) -> None:
        for camera in self._cameras:
            camera.waiting.clear()
        for job in self._jobs:
            self.complete(job, Status.FAILED, why, now)

    def has_result(self) -> bool:
        return bool(self._jobs) and self._jobs[0].status is not None

    def pop_result(self) -> Job:
        job = self._jobs.popleft()
        camera = self._cameras[job.camera]
        camera.unread -= 1
        self._taken -= job.taken
        if job.memory is not None:
            job.state_reset |= camera.memory not in (None, job.memory)
            camera.memory = job.memory
        return job

    def _fronts(self) -> list[Job]:
        # Pushes do not hold a newest-only stream back, so this is what bounds the outputs that nobody reads.
        if self._newest_only and self._taken >= 2 * self.capacity and self.has_result():
            return []
        return [camera.waiting[0] for camera in self._cameras if camera.waiting]

    def _take(self, job: Job) -> Job:
        del self._cameras[job.camera].waiting[0]
        job.taken = True
        self._taken += 1
        return job
