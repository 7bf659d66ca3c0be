"""The calls of a cluster."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _opening, _options, errors
from ._formats import Spec, guess_spec
from ._graph import Graph
from ._link import host_identity
from ._nodes import Input, declare
from ._opening import Countdown
from ._options import PlanOptions, Result, Size, StreamOptions
from ._plan import Plan
from ._private_cluster import PrivateCluster
from ._rpc import Connection, Credentials
from ._session import Session
from ._stages import prepare
from ._stream import BaseStream, Stream
from ._values import by_name
from .v1 import vision_graph_pb2 as api

if TYPE_CHECKING:
    from typing import Self

    from typing_extensions import Unpack

AnyStream = TypeVar("AnyStream", bound=BaseStream)
Sizes = Size | Mapping[str, Size] | None
Path = str | os.PathLike[str]


def one_shot(graph: Graph, inputs: Any, options: PlanOptions) -> tuple[dict[str, Any], StreamOptions]:
    """The frame and the options of a stream for a single frame."""
    values = by_name(inputs, graph.inputs)
    constants = {each.name: values[each.name] for each in graph.proto.inputs if each.constant}
    frame = {name: value for name, value in values.items() if name not in constants}
    return frame, _options.checked(
        {"frames_in_flight": 1, "quick_start": True, **options, "constants": constants}
    )


def kept_outputs(result: Result) -> dict[str, Any]:
    """Copies, since shared memory would hold a descriptor for each result that the caller keeps."""
    if result.error and not result.skipped_outputs:
        raise result.error
    return {name: _copied(value) for name, value in result.outputs.items()}


def _copied(value: Any) -> Any:
    if isinstance(value, list):
        return [level.copy() for level in value]
    return value.copy() if isinstance(value, np.ndarray) else value


def traced(
    function: Callable[..., Any], values: Sequence[Any], params: Mapping[str, Any]
) -> tuple[Graph, dict[str, Any], Callable[[dict[str, Any]], Any]]:
    """The graph that a function builds for these values, its inputs, and what orders its outputs."""
    inputs = [
        Input(declare(f"argument_{i + 1}", guess_spec(value)), bgr=False) for i, value in enumerate(values)
    ]
    returned = function(*inputs, **params)
    several = isinstance(returned, tuple | list)
    graph = Graph({f"result_{i + 1}": value for i, value in enumerate(returned if several else [returned])})
    used = {each.name: value for each, value in zip(inputs, values, strict=True) if each.name in graph.inputs}
    return graph, used, lambda got: tuple(map(got.get, graph.outputs)) if several else got.get("result_1")


class Client:
    """A cluster. Make one with `connect` or `local`. It is thread-safe, and closing it closes its streams.

    Wherever a call takes a graph, the id or alias of a stored one will do. Sizes are (width, height): one
    pair for all inputs, or a dict by name. Times are in seconds.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sessions: weakref.WeakSet[Session] = weakref.WeakSet()
        self._lock = threading.Lock()

    @property
    def address(self) -> str:
        return self._connection.address

    def run(
        self, graph: Graph | str, inputs: Any, *, timeout: float | None = None, **options: Unpack[PlanOptions]
    ) -> dict[str, Any]:
        """Runs one frame, and returns the outputs by name, less those that a gate skipped.

        `inputs` is a dict by name, or the only input's value. For many frames, a stream is faster.
        """
        countdown = Countdown(timeout)
        graph = self._resolve(graph)
        frame, settings = one_shot(graph, inputs, options)
        with self.stream(graph, like=frame, timeout=countdown.left, **settings) as stream:
            stream.push(frame)
            return kept_outputs(stream.next(countdown.left))

    def call(self, op: Callable[..., Any], /, *values: Any, **params: Any) -> Any:
        """Runs an op, or any function that is made of op calls, on arrays: `call(tw.sobel_3x3, grey)`."""
        graph, inputs, shaped = traced(op, values, params)
        return shaped(self.run(graph, inputs))

    def stream(
        self,
        graph: Graph | str,
        size: Sizes = None,
        *,
        like: Any = None,
        timeout: float | None = None,
        **options: Unpack[StreamOptions],
    ) -> Stream:
        """Opens a stream for frames of that size, or like that frame. `timeout` bounds the opening."""
        return self._open(Stream, graph, size, like, timeout, options)

    def map(
        self, graph: Graph | str, frames: Iterable[Any], **options: Unpack[StreamOptions]
    ) -> Iterator[Result]:
        """Streams the frames, which are all as large as the first, and yields their results."""
        rest = iter(frames)
        for first in itertools.islice(rest, 1):
            yield from self.stream(graph, like=first, **options).map(itertools.chain([first], rest))

    def verify(self, graph: Graph | str, size: Sizes = None) -> dict[str, Spec]:
        """What every value holds. Raises a `GraphError` with every fault."""
        graph = self._resolve(graph)
        program = prepare(self._connection, graph, _opening.sizes_of(graph, size, None, {}))
        return {name: Spec.from_proto(value.spec) for name, value in program.values.items()}

    def explain(self, graph: Graph | str, size: Sizes = None, **options: Unpack[PlanOptions]) -> Plan:
        """The plan that a stream would get now, or its refusal. Nothing is reserved."""
        settings = _options.checked(options)
        graph = self._resolve(graph)
        program = prepare(self._connection, graph, _opening.sizes_of(graph, size, None, settings))
        _opening.check_plannable(graph, program, settings)
        specs = (_opening.stage_spec(stage, settings) for stage in program.stages if not stage.function)
        requests = (api.ExplainGraphRequest(spec=spec, client_host=host_identity()) for spec in specs)
        answers = [self._connection.call("ExplainGraph", each, api.ExplainGraphResponse) for each in requests]
        return Plan(graph, program, [answer.plan for answer in answers])

    def store(self, graph: Graph, alias: str = "") -> str:
        """Keeps the graph on the coordinator, and returns its id. BGR order is kept with it."""
        if graph.functions:
            raise errors.InvalidArgument(
                "a graph with a Python function cannot be stored: code is never sent"
            )
        request = api.StoreGraphRequest(
            graph=prepare(self._connection, graph, {}).stages[0].graph, alias=alias
        )
        return self._connection.call("StoreGraph", request, api.StoreGraphResponse).stored.graph_id

    def get_graph(self, id: str) -> Graph:
        answer = self._connection.call("GetGraph", api.GetGraphRequest(graph_id=id), api.GetGraphResponse)
        return Graph.from_proto(answer.graph)

    def delete_graph(self, id: str) -> None:
        self._connection.call("DeleteGraph", api.DeleteGraphRequest(graph_id=id), api.DeleteGraphResponse)

    def graphs(self) -> list[api.StoredGraph]:
        request = api.ListGraphsRequest(page_size=1000)
        stored: list[api.StoredGraph] = []
        while True:
            page = self._connection.call("ListGraphs", request, api.ListGraphsResponse)
            stored += page.graphs
            if not page.next_page_token:
                return stored
            request.page_token = page.next_page_token

    def workers(self) -> list[api.WorkerInfo]:
        return list(
            self._connection.call("ListWorkers", api.ListWorkersRequest(), api.ListWorkersResponse).workers
        )

    def ops(self) -> list[api.OpInfo]:
        """The cluster's ops, with those of its plugins."""
        return list(self._connection.call("ListOps", api.ListOpsRequest(), api.ListOpsResponse).ops)

    def close(self) -> None:
        with self._lock:
            sessions = list(self._sessions)
        for session in sessions:
            session.close()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _resolve(self, graph: Graph | str) -> Graph:
        if not isinstance(graph, Graph | str):
            raise TypeError(
                f"expected tw.Graph({{...}}), tw.load(path) or a stored graph's id, got {graph!r}"
            )
        try:
            return self.get_graph(graph) if isinstance(graph, str) else graph
        except errors.NotFound as error:
            hint = "; to read a file, use tw.load(path)" if os.path.exists(str(graph)) else ""
            raise errors.NotFound(f"{error}{hint}") from None

    def _open(
        self,
        kind: type[AnyStream],
        graph: Graph | str,
        size: Sizes,
        like: Any,
        timeout: float | None,
        options: StreamOptions,
    ) -> AnyStream:
        countdown = Countdown(timeout)
        options = _options.checked(options)
        graph = self._resolve(graph)
        verify = functools.partial(
            prepare, self._connection, sizes=_opening.sizes_of(graph, size, like, options)
        )
        program = verify(graph, timeout=countdown.left)
        session = _opening.open_session(self._connection, graph, program, options, countdown)
        with self._lock:
            self._sessions.add(session)
        return kind(session, graph, program, verify)


def _answering(connection: Connection, timeout: float | None) -> Client:
    with contextlib.ExitStack() as undo:
        undo.callback(connection.close)
        connection.call("ListWorkers", api.ListWorkersRequest(), api.ListWorkersResponse, timeout)
        undo.pop_all()
    return Client(connection)


def connect(
    address: str | None = None, *, credentials: Credentials | Path | None = None, timeout: float = 10
) -> Client:
    """Connects to a coordinator: at `address`, $TILEWIRE_SERVER or 127.0.0.1:7470.

    `credentials` may be a folder with `ca.crt` and `token`. The default is what the environment names.
    """
    if not isinstance(credentials, Credentials):
        credentials = Credentials.load(credentials)
    return _answering(
        Connection(address or os.environ.get("TILEWIRE_SERVER") or "127.0.0.1:7470", credentials), timeout
    )


def local(
    *,
    threads: int | None = None,
    labels: Sequence[str] = (),
    devices: Sequence[str] = (),
    plugin_dir: Path | None = None,
    model_dir: Path | None = None,
    program: Path | None = None,
) -> Client:
    """Starts a private cluster, which ends when the client is closed or this process ends.

    Its worker answers to the `labels` as pins. Each of `devices`, "cuda", "dsp" or "fpga", adds a worker.
    `program` defaults to $TILEWIRE_PROGRAM, or `tilewire` on the PATH.
    """
    if isinstance(labels, str) or isinstance(devices, str):
        raise TypeError("labels and devices are lists of names")
    flags = [*(f"--label={label}" for label in labels), *(f"--device={device}" for device in devices)]
    single = {"threads": threads, "plugin-dir": plugin_dir, "model-dir": model_dir}
    cluster = PrivateCluster(
        program, flags + [f"--{key}={value}" for key, value in single.items() if value is not None]
    )
    return _answering(Connection(cluster.address, Credentials(), on_close=cluster.stop), None)
