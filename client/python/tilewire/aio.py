"""The same client for asyncio. Frames and results are awaited on the loop; other calls borrow a thread."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import math
import time
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Coroutine, Generator, Iterable
from types import TracebackType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from . import _client, errors
from ._graph import Graph
from ._opening import Countdown
from ._options import PlanOptions, Result, StreamOptions
from ._session import FULL, NO_RESULT
from ._stream import BaseStream

if TYPE_CHECKING:
    from typing import Self

    from typing_extensions import Unpack

__all__ = ["Client", "Opening", "Stream", "connect", "local"]

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Opened = TypeVar("_Opened", "Client", "Stream")
_END = object()


class Opening(Awaitable[_Opened], Generic[_Opened]):
    """Use it with `await`, or with `async with` to close what it opens."""

    def __init__(self, open: Callable[[], _Opened]) -> None:
        self._open: Callable[[], _Opened] = open

    def __await__(self) -> Generator[Any, None, _Opened]:
        # What opens after its caller was cancelled has no reference, and so closes by itself.
        return asyncio.to_thread(self._open).__await__()

    async def __aenter__(self) -> _Opened:
        self._opened: _Opened = await self
        return self._opened

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        await self._opened.__aexit__(kind, error, trace)


async def _drawn(frames: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
    if isinstance(frames, AsyncIterable):
        async for frame in frames:
            yield frame
    else:
        source = iter(frames)  # It may block, as a camera does.
        while (frame := await asyncio.to_thread(next, source, _END)) is not _END:
            yield frame


class Stream(BaseStream):
    """As `tilewire.Stream`. A `push` or a `next` that is cancelled takes no frame and loses no result."""

    async def push(
        self, inputs: Any, *, camera: int = 0, timestamp: Any = None, timeout: float | None = None
    ) -> int:
        job = self._job(inputs, camera, timestamp)
        await self._until(
            lambda: self._session.try_push(job), timeout, FULL, job.pushed + self._session.queue.lifetime
        )
        return job.sequence

    async def next(self, timeout: float | None = None) -> Result:
        jobs = []

        def take() -> bool:
            if self._session.has_next():
                jobs.append(self._session.next())
            return bool(jobs)

        await self._until(take, timeout, NO_RESULT)
        return self._session.result_of(jobs[0])

    async def __aiter__(self) -> AsyncIterator[Result]:
        with contextlib.suppress(errors.EndOfStream):
            while True:
                yield await self.next()

    async def map(self, frames: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Result]:
        async def feed() -> None:
            try:
                async for frame in _drawn(frames):
                    await self.push(frame)
            finally:
                self.finish()

        feeder = asyncio.create_task(feed())
        try:
            async for result in self:
                yield result
            await feeder
        finally:
            feeder.cancel()
            await asyncio.gather(feeder, self.close(), return_exceptions=True)

    async def tune(self, node: str, /, *, camera: int | None = None, **params: Any) -> None:
        await asyncio.to_thread(self._tune, node, params, camera)

    async def close(self) -> None:
        await asyncio.to_thread(self._session.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if kind is None and "on_result" in self._session.options:
                self.finish()
                with contextlib.suppress(errors.EndOfStream, errors.Cancelled):
                    await self.next()
        finally:
            await self.close()

    async def _until(
        self, done: Callable[[], bool], timeout: float | None, late: str, wake: float = math.inf
    ) -> None:
        with self._session.lock:
            if done():
                return
        loop = asyncio.get_running_loop()
        changed = asyncio.Event()
        give_up = math.inf if timeout is None else time.monotonic() + timeout

        def waker() -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(changed.set)

        while True:
            with self._session.lock:
                if done():
                    return
                changed.clear()
                self._session.wakers.append(waker)
            now = time.monotonic()
            if now >= give_up:
                raise errors.DeadlineExceeded(late)
            timer = loop.call_later(min(give_up - now, wake - now if wake > now else 3600, 3600), changed.set)
            try:
                await changed.wait()
            finally:
                timer.cancel()


def _in_thread(
    method: Callable[Concatenate[_client.Client, _P], _T],
) -> Callable[Concatenate[Client, _P], Coroutine[Any, Any, _T]]:
    @functools.wraps(method)
    async def call(self: Client, /, *arguments: _P.args, **keywords: _P.kwargs) -> _T:
        return await asyncio.to_thread(method, self._client, *arguments, **keywords)

    return call


class Client:
    """As `tilewire.Client`, which it wraps."""

    def __init__(self, client: _client.Client) -> None:
        self._client = client
        self.address = client.address

    verify = _in_thread(_client.Client.verify)
    explain = _in_thread(_client.Client.explain)
    store = _in_thread(_client.Client.store)
    get_graph = _in_thread(_client.Client.get_graph)
    delete_graph = _in_thread(_client.Client.delete_graph)
    graphs = _in_thread(_client.Client.graphs)
    workers = _in_thread(_client.Client.workers)
    ops = _in_thread(_client.Client.ops)
    close = _in_thread(_client.Client.close)

    async def run(
        self, graph: Graph | str, inputs: Any, *, timeout: float | None = None, **options: Unpack[PlanOptions]
    ) -> dict[str, Any]:
        countdown = Countdown(timeout)
        graph = graph if isinstance(graph, Graph) else await asyncio.to_thread(self._client._resolve, graph)
        frame, settings = _client.one_shot(graph, inputs, options)
        async with self.stream(graph, like=frame, timeout=countdown.left, **settings) as stream:
            await stream.push(frame)
            return _client.kept_outputs(await stream.next(countdown.left))

    async def call(self, op: Callable[..., Any], /, *values: Any, **params: Any) -> Any:
        graph, inputs, shaped = _client.traced(op, values, params)
        return shaped(await self.run(graph, inputs))

    def stream(
        self,
        graph: Graph | str,
        size: _client.Sizes = None,
        *,
        like: Any = None,
        timeout: float | None = None,
        **options: Unpack[StreamOptions],
    ) -> Opening[Stream]:
        return Opening(lambda: self._client._open(Stream, graph, size, like, timeout, options))

    async def map(
        self, graph: Graph | str, frames: Iterable[Any] | AsyncIterable[Any], **options: Unpack[StreamOptions]
    ) -> AsyncIterator[Result]:
        rest = _drawn(frames)
        if (first := await anext(rest, _END)) is _END:
            return

        async def all_frames() -> AsyncIterator[Any]:
            yield first
            async for frame in rest:
                yield frame

        async with self.stream(graph, like=first, **options) as stream:
            async for result in stream.map(all_frames()):
                yield result

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _opener(open: Callable[_P, _client.Client]) -> Callable[_P, Opening[Client]]:
    @functools.wraps(open)
    def opening(*arguments: _P.args, **keywords: _P.kwargs) -> Opening[Client]:
        return Opening(lambda: Client(open(*arguments, **keywords)))

    return opening


connect = _opener(_client.connect)
local = _opener(_client.local)
