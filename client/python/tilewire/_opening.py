"""Opens a stream: works out its sizes, and chooses the way that its frames take."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _formats, _options, errors
from ._direct import DirectCarrier
from ._gateway import GatewayCarrier
from ._graph import Graph, node_name
from ._link import CannotShare, host_identity, may_share
from ._options import Size, StreamOptions, cameras_of
from ._pipeline import PipelineCarrier
from ._request import Request
from ._rpc import Connection
from ._session import Carrier, Session
from ._stages import Program, Sizes, Stage
from ._values import Buffers, Layout, by_name, pack_inputs
from .v1 import graph_pb2, stream_pb2
from .v1.vision_graph_pb2 import ListWorkersRequest, ListWorkersResponse

# What a stream with Python functions settles by itself, and keeps from its parts.
_OUTER_OPTIONS = ("newest_only", "on_result", "on_guarantee", "on_node", "constants")


class Countdown:
    """One timeout over several calls."""

    def __init__(self, timeout: float | None) -> None:
        self._end = None if timeout is None else time.monotonic() + timeout

    @property
    def left(self) -> float | None:
        return None if self._end is None else max(0, self._end - time.monotonic())


def constant_sets(options: StreamOptions) -> Sequence[Mapping[str, Any]]:
    given = options.get("constants", {})
    sets = [given] if isinstance(given, Mapping) else given
    if not isinstance(sets, Sequence) or len(sets) not in (1, cameras_of(options)):
        raise errors.InvalidArgument("constants is a dict by input name, or a list with one for each camera")
    return sets


def sizes_of(
    graph: Graph, size: Size | Mapping[str, Size] | None, like: Any, options: StreamOptions
) -> Sizes:
    """The sizes that were given, or else those of the constants and of the frame `like`."""
    inputs = graph.proto.inputs
    samples = dict(constant_sets(options)[0])
    if like is not None:
        samples |= by_name(like, [each.name for each in inputs if not each.constant])
    sizes = {name: _size(pair) for name, pair in size.items()} if isinstance(size, Mapping) else {}
    for each in inputs:
        format, type = _formats.usual_name(each.format), _formats.folded(each.type) or "image"
        if type not in ("image", "pyramid") or each.name in sizes:
            pass
        elif each.HasField("width"):
            sizes[each.name] = _size((each.width, each.height))
        elif each.name in samples:
            try:
                sizes[each.name] = _size(_formats.size_of(samples[each.name], format, type))
            except ValueError as error:
                raise errors.InvalidArgument(f"input {each.name!r}: {error}") from None
        elif size is not None and not isinstance(size, Mapping):
            sizes[each.name] = _size(size)
        if each.name in sizes and _formats.is_yuv(format):
            sizes[each.name].color_matrix = options.get("color_matrix", "")
            sizes[each.name].color_range = options.get("color_range", "")
    return sizes


def _size(pair: Size) -> graph_pb2.Size:
    try:
        width, height = pair
        return graph_pb2.Size(width=width, height=height)
    except (TypeError, ValueError):
        raise errors.InvalidArgument(f"a size is (width, height) in pixels, not {pair!r}") from None


def check_plannable(graph: Graph, program: Program, options: StreamOptions) -> None:
    if options.get("guaranteed") and graph.functions:
        name = next(iter(graph.functions))
        raise errors.InvalidArgument(
            f"no guarantee can cover the Python function of node {name!r}; ask for none"
        )
    for name in graph.inputs:
        if not program.values[name].image.width:
            message = f"input {name!r} has no size; give size=(width, height), or like=a frame"
            raise errors.GraphError.of("MISSING_SIZE", message)


def stage_options(stage: Stage, graph: Graph, options: StreamOptions) -> StreamOptions:
    if not graph.functions:
        return options
    own: Any = {key: value for key, value in options.items() if key not in _OUTER_OPTIONS}
    nodes = set(map(node_name, stage.graph.nodes))
    if watched := {node: callback for node, callback in options.get("on_node", {}).items() if node in nodes}:
        own["on_node"] = watched
    result: StreamOptions = own
    return result


def stage_spec(stage: Stage, options: StreamOptions) -> stream_pb2.StreamSpec:
    spec = _options.spec_of(options)
    spec.MergeFrom(stream_pb2.StreamSpec(graph=stage.graph, input_sizes=stage.sizes))
    return spec


def open_session(
    connection: Connection, graph: Graph, program: Program, options: StreamOptions, countdown: Countdown
) -> Session:
    check_plannable(graph, program, options)
    for node in options.get("on_node", ()):
        graph.find(node)
    # Those in flight, those unread, and a batch on either side in the caller's hands.
    slots = (options.get("frames_in_flight") or 8) * (options.get("replicas") or 2)
    most_idle = max(1, (2 * slots + 2) * cameras_of(options))
    layouts = {name: Layout(value, most_idle) for name, value in program.values.items()}
    constants = _pack_constants((layouts[name] for name in graph.inputs), options)

    def open_stage(stage: Stage) -> Session:
        own = stage_options(stage, graph, options)
        wanted = [{name: buffers[name] for name in stage.inputs if name in buffers} for buffers in constants]
        return Session(
            _carrier(Request(connection, stage_spec(stage, own), own, layouts, wanted), countdown),
            layouts,
            own,
        )

    if not graph.functions:
        session = open_stage(program.stages[0])
        for name in graph.inputs + graph.outputs:
            if options.get("guaranteed") and not layouts[name].constant:
                layouts[name].shelf.stock(session.queue.capacity)
        return session
    stages: list[tuple[Stage, Session | None]] = []
    try:
        for stage in program.stages:
            stages.append((stage, None if stage.function else open_stage(stage)))
    except BaseException:
        PipelineCarrier(stages, graph.outputs, layouts, constants).close()
        raise
    return Session(PipelineCarrier(stages, graph.outputs, layouts, constants), layouts, options)


def _pack_constants(inputs: Iterable[Layout], options: StreamOptions) -> list[Buffers]:
    wanted = {layout.name: layout for layout in inputs if layout.constant}
    try:
        sets = [pack_inputs(values, wanted) for values in constant_sets(options)]
    except errors.InvalidArgument as error:
        raise errors.InvalidArgument(f"constants: {error}") from None
    return sets * (cameras_of(options) // len(sets))


def _carrier(request: Request, countdown: Countdown) -> Carrier:
    path = request.options.get("path", "auto")
    why = "the caller asked for it"
    if path != "gateway":
        host = host_identity()
        listed = request.connection.call(
            "ListWorkers", ListWorkersRequest(), ListWorkersResponse, countdown.left
        )
        try:
            # Asking first spares a distant client a placement that it could not use.
            if listed.workers and not any(may_share(worker.endpoint, host) for worker in listed.workers):
                raise CannotShare("no worker shares memory with this process")
            return DirectCarrier(request, host, countdown.left)
        except CannotShare as error:
            why = str(error)
        if path == "shared_memory":
            raise errors.FailedPrecondition(f"path is 'shared_memory', but {why}")
    return GatewayCarrier(request, why, countdown.left)
