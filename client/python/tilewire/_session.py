"""An open stream: its queue, its lock, its timers and its callbacks, whichever way its frames travel.

Whichever thread causes an event calls `advance`, so a frame need pass through no thread but the caller's.
A keeper thread runs the timers, and another runs the caller's callbacks.
"""

from __future__ import annotations

import abc
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from . import errors
from ._frame_queue import FrameQueue, Job
from ._options import Guarantee, NodeResult, Result, StreamOptions, Verdict
from ._values import Buffers, Layout
from .v1 import plan_pb2

FULL = "the stream is still full; read results to make room"
NO_RESULT = "no result came in time"
_THREAD_NAME = "tilewire"
_LONGEST_SLEEP_S = 0.25
_LONGEST_WAIT_S = 3600.0


class Carrier(abc.ABC):
    """Takes a session's frames to the workers. All but `close` is called under its lock."""

    slots: int
    """How many frames of each camera can be under way."""

    @property
    @abc.abstractmethod
    def path(self) -> str: ...

    @property
    @abc.abstractmethod
    def plans(self) -> list[plan_pb2.Plan]: ...

    @abc.abstractmethod
    def start(self, session: Session) -> None: ...

    @abc.abstractmethod
    def deal(self, now: float) -> float:
        """Sends the frames that can go, and returns when time alone will let another."""

    def wait(self, timeout: float) -> bool:
        """Works in a caller's thread until something changes, or returns False if it has no use for one."""
        return False

    @abc.abstractmethod
    def tick(self, now: float) -> None:
        """Called a few times a second."""

    @abc.abstractmethod
    def close(self) -> None: ...


def read_only(value: Any) -> Any:
    for array in value if isinstance(value, list) else [value]:
        if hasattr(array, "flags"):
            array.flags.writeable = False
    return value


def callback_error(who: str, cause: BaseException) -> errors.CallbackError:
    error = errors.CallbackError(f"{who} raised {type(cause).__name__}: {cause}")
    error.__cause__ = cause
    return error


class Session:
    def __init__(self, carrier: Carrier, layouts: Mapping[str, Layout], options: StreamOptions) -> None:
        self.layouts = layouts
        self.options = options
        self.orphaned = False  # Set without the lock, by the garbage collector.
        self.lock = threading.RLock()
        self.carrier = carrier
        self.queue = FrameQueue(carrier.slots, options)
        self.error: errors.Error | None = None
        self.guarantee = Guarantee(held=True) if options.get("guaranteed") else None
        self.wakers: list[Callable[[], object]] = []  # Each is called once, at the next change.
        self._changed = threading.Condition(self.lock)
        self._timer = threading.Condition(self.lock)
        self._alarm = math.inf
        self._chores: deque[Callable[[], None]] = deque()
        self._calling = any(key in options for key in ("on_result", "on_guarantee", "on_node"))
        with self.lock:
            carrier.start(self)
            self._keeper = self.spawn(self._keep)
            self._caller = self.spawn(self._run_callbacks) if self._calling else None

    def spawn(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        def guarded() -> None:
            try:
                work(*arguments)
            except errors.Error as error:
                self.fail(error)
            except BaseException as error:  # A thread that just died would leave the caller waiting for ever.
                self.fail(errors.Error(f"a thread of the stream failed: {error!r}"))
                raise

        thread = threading.Thread(target=guarded, name=_THREAD_NAME, daemon=True)
        thread.start()
        return thread

    @property
    def over(self) -> bool:
        return self.error is not None or (self.queue.finished and not self.queue.unfinished)

    def advance(self) -> None:
        """Call it under the lock, after any event."""
        if self.queue.has_waiting():
            now = time.monotonic()
            alarm = min(self.queue.expire(now), self.carrier.deal(now))
            if alarm < self._alarm:
                self._alarm = alarm
                self._timer.notify()
        if self.over:
            self._timer.notify()
        self._changed.notify_all()
        while self.wakers:
            self.wakers.pop()()

    def try_push(self, job: Job) -> bool:
        if self.error:
            raise self.error.with_traceback(None)
        if self.queue.finished:
            raise errors.FailedPrecondition("the stream takes no frames after finish()")
        now = time.monotonic()
        if not self.queue.has_room(job, now):
            return False
        self.queue.push(job, now)
        self.advance()
        return True

    def push(self, job: Job, timeout: float | None = None) -> None:
        with self.lock:
            self._await(lambda: self.try_push(job), timeout, FULL, job.pushed + self.queue.lifetime)

    def has_next(self) -> bool:
        """Whether `next` would return or raise at once."""
        return not self._calling if "on_result" in self.options else self.queue.has_result() or self.over

    def next(self, timeout: float | None = None) -> Job:
        with self.lock:
            self._await(self.has_next, timeout, NO_RESULT)
            if "on_result" in self.options or not self.queue.has_result():
                end = errors.EndOfStream("the stream is finished, and every result is read")
                raise (self.error or end).with_traceback(None)
            return self._pop()

    def finish(self) -> None:
        with self.lock:
            self.queue.finished = True
            self.advance()

    def fail(self, why: errors.Error) -> None:
        with self.lock:
            # A callback may raise over the last results, when all else has ended well.
            if not self.over or (self.error is None and isinstance(why, errors.CallbackError)):
                self.error = why
                self.queue.fail_unfinished(why, time.monotonic())
                self.advance()

    def close(self) -> None:
        """Returns when the workers are let go. Unless a callback calls it, no callback runs then."""
        self.fail(errors.Cancelled("the stream was closed"))
        if threading.current_thread() is not self._keeper:
            self._keeper.join()
        if self._caller and threading.current_thread().name != _THREAD_NAME:
            self._caller.join()

    def announce(self, guarantee: Guarantee) -> None:
        if self.guarantee is None or self.guarantee.held == guarantee.held:
            return
        self.guarantee = guarantee
        if callback := self.options.get("on_guarantee"):
            self._chores.append(lambda: self._call("on_guarantee", callback, guarantee))
            self.advance()

    def ask(self, node: str, job: Job, values: Buffers, answer: Callable[[bool], None]) -> None:
        """Runs the node's callback soon, and then calls `answer` under the lock with whether to abandon."""

        def chore() -> None:
            if self.over:
                return
            arrays = {name: read_only(self.layouts[name].unpack(buffer)) for name, buffer in values.items()}
            seen = NodeResult(node, job.outer_sequence or job.sequence, job.camera, job.timestamp, arrays)
            verdict = self._call(f"the callback of node {node!r}", self.options["on_node"][node], seen)
            if verdict is not None and not isinstance(verdict, Verdict):
                self.fail(
                    errors.CallbackError(f"the callback of node {node!r} must return a Verdict or None")
                )
            with self.lock:
                if not self.over:
                    answer(verdict is Verdict.ABANDON)
                    self.advance()

        self._chores.append(chore)

    def result_of(self, job: Job) -> Result:
        assert job.status
        outputs = {name: self.layouts[name].unpack(buffer) for name, buffer in job.outputs.items()}
        job.outputs = {}  # From here on, only the caller's arrays keep the buffers.
        return Result(
            job.sequence,
            job.camera,
            job.timestamp,
            job.status,
            outputs,
            job.error,
            job.latency,
            job.skipped_outputs,
            job.state_reset,
            job.timings,
        )

    def _pop(self) -> Job:
        job = self.queue.pop_result()
        self.advance()
        return job

    def _await(
        self, done: Callable[[], bool], timeout: float | None, late: str, wake: float = math.inf
    ) -> None:
        give_up = math.inf if timeout is None else time.monotonic() + timeout
        while not done():
            now = time.monotonic()
            if now >= give_up:
                raise errors.DeadlineExceeded(late)
            pause = min(give_up - now, wake - now if wake > now else math.inf, _LONGEST_WAIT_S)
            if not self.carrier.wait(pause):
                self._changed.wait(pause)

    def _keep(self) -> None:
        try:
            with self.lock:
                while not self.over:
                    self._timer.wait(max(0, min(self._alarm - time.monotonic(), _LONGEST_SLEEP_S)))
                    self._alarm = math.inf
                    if self.orphaned:
                        self.fail(errors.Cancelled("the stream was closed"))
                    self.carrier.tick(time.monotonic())
                    self.queue.ended.clear()
                    self.advance()
        finally:
            self.carrier.close()
            for layout in self.layouts.values():
                layout.shelf.clear()

    def _call(self, who: str, callback: Callable[[Any], Any], argument: object) -> Any:
        try:
            return callback(argument)
        except Exception as cause:
            self.fail(callback_error(who, cause))

    def _run_callbacks(self) -> None:
        try:
            while chore := self._next_chore():
                chore()
        finally:
            with self.lock:
                self._calling = False
                self.advance()

    def _next_chore(self) -> Callable[[], None] | None:
        on_result = self.options.get("on_result")
        with self.lock:
            self._changed.wait_for(
                lambda: self._chores or (on_result and self.queue.has_result()) or self.over
            )
            if isinstance(self.error, errors.CallbackError):
                return None
            if self._chores:
                return self._chores.popleft()
            if not (on_result and self.queue.has_result()):
                return None
            job = self._pop()
        return lambda: self._call("on_result", on_result, self.result_of(job))
