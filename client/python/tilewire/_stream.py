"""A stream as its caller sees it: arrays in, results out."""

from __future__ import annotations

import contextlib
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from types import TracebackType
from typing import TYPE_CHECKING, Any

from . import errors
from ._formats import Array, folded, suggestion
from ._frame_queue import Job, Tunings
from ._graph import Graph
from ._nodes import plain
from ._options import Guarantee, Result, cameras_of
from ._plan import Plan
from ._session import Session
from ._stages import Program
from ._values import pack_inputs

if TYPE_CHECKING:
    from typing import Self

_FEEDER_PATIENCE_S = 1.0


class BaseStream:
    """What a stream does without waiting, and so does alike with and without asyncio."""

    def __init__(
        self, session: Session, graph: Graph, program: Program, verify: Callable[[Graph], object]
    ) -> None:
        self._session = session
        self._graph = graph
        self._program = program
        self._verify = verify
        self._inputs = {
            name: session.layouts[name] for name in graph.inputs if not session.layouts[name].constant
        }
        self._tunings: list[Tunings] = [{}] * cameras_of(session.options)
        self._tuning_lock = threading.Lock()
        weakref.finalize(self, setattr, session, "orphaned", True)

    @property
    def capacity(self) -> int:
        """How many frames one thread can push before it has to read a result."""
        return self._session.queue.capacity

    @property
    def path(self) -> str:
        """How frames travel now: "shared_memory" or "gateway"."""
        return self._session.carrier.path

    @property
    def plan(self) -> Plan:
        """Where the stream runs now."""
        return Plan(self._graph, self._program, self._session.carrier.plans)

    @property
    def guarantee(self) -> Guarantee | None:
        """None if the stream asked for none."""
        return self._session.guarantee

    def acquire(self, input: str | None = None) -> Array:
        """An array to fill and push, which is then not copied. It may hold an earlier frame's pixels.

        Do not change it between the push and the frame's result. The only input needs no name.
        """
        name = next(iter(self._inputs)) if input is None and len(self._inputs) == 1 else input
        if name not in self._inputs:
            raise errors.InvalidArgument(f"a frame has no input {name!r}; {suggestion(name, self._inputs)}")
        return self._inputs[name].acquire()

    def finish(self) -> None:
        """No more frames. Those in flight complete, and then the workers are freed."""
        self._session.finish()

    def _job(self, inputs: Any, camera: int, timestamp: Any) -> Job:
        pushed = time.monotonic()
        self._check_camera(camera)
        return Job(pack_inputs(inputs, self._inputs), camera, timestamp, self._tunings[camera], pushed)

    def _check_camera(self, camera: int) -> None:
        if camera not in range(len(self._tunings)):
            raise errors.InvalidArgument(
                f"there is no camera {camera!r}; they go from 0 to {len(self._tunings) - 1}"
            )

    def _tune(self, node: str, params: dict[str, Any], camera: int | None) -> None:
        if camera is not None:
            self._check_camera(camera)
        tunable = {folded(name): name for name in self._graph.find(node).tunable}
        for name in params:
            if folded(name) not in tunable:
                message = (
                    f"node {node!r} does not list {name!r} as `tunable`; {suggestion(name, tunable.values())}"
                )
                raise errors.GraphError.of("NOT_TUNABLE", message, node)
        changes = {(node, tunable[folded(name)]): plain(value) for name, value in params.items()}
        with self._tuning_lock:
            tuned = list(self._tunings)
            checked: list[Tunings] = []
            for index in range(len(tuned)) if camera is None else [camera]:
                tuned[index] = {**tuned[index], **changes}
                if tuned[index] not in checked:
                    self._verify(
                        self._graph.with_params({f"{n}.{p}": v for (n, p), v in tuned[index].items()})
                    )
                    checked.append(tuned[index])
            self._tunings = tuned


class Stream(BaseStream):
    """A graph that is placed, compiled and warm, and takes frame after frame. Every call is thread-safe.

    Each frame gets exactly one result, in the order of the pushes. Iterating gives them all.
    """

    def push(
        self, inputs: Any, *, camera: int = 0, timestamp: Any = None, timeout: float | None = None
    ) -> int:
        """Submits a frame, and returns its sequence number. Waits while the stream is full.

        `inputs` is a dict by name, or the only input's value. A frame that raises was not taken.
        """
        job = self._job(inputs, camera, timestamp)
        self._session.push(job, timeout)
        return job.sequence

    def next(self, timeout: float | None = None) -> Result:
        """The next result. Raises `EndOfStream` after the last, or the reason why the stream broke."""
        return self._session.result_of(self._session.next(timeout))

    def __iter__(self) -> Iterator[Result]:
        with contextlib.suppress(errors.EndOfStream):
            while True:
                yield self.next()

    def map(self, frames: Iterable[Any]) -> Iterator[Result]:
        """Pushes the frames from a thread of its own, yields their results, and closes the stream.

        An error from the frames is raised after the results of those before it.
        """
        failures: list[BaseException] = []

        def feed() -> None:
            try:
                for frame in frames:
                    self.push(frame)
            except BaseException as failure:
                failures.append(failure)
            self.finish()

        feeder = threading.Thread(target=feed, name="tilewire-feeder", daemon=True)
        feeder.start()
        try:
            yield from self
            if failures:
                raise failures[0]
        finally:
            self.close()
            feeder.join(_FEEDER_PATIENCE_S)  # The caller may now release what the frames come from.

    def tune(self, node: str, /, *, camera: int | None = None, **params: Any) -> None:
        """Changes tunable parameters for the frames pushed from now on, of one camera or of all."""
        self._tune(node, params, camera)

    def close(self) -> None:
        """Fails the unfinished frames with `Cancelled`, and frees the workers."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        """With `on_result`, a block that ends well first waits until every result is delivered."""
        try:
            if kind is None and "on_result" in self._session.options:
                self.finish()
                with contextlib.suppress(errors.EndOfStream, errors.Cancelled):
                    self.next()
        finally:
            self.close()
