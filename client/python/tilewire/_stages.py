"""Makes a graph ready for a cluster: verifies it, orders BGR channels and cuts it at Python functions."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ._formats import Spec, folded
from ._graph import Graph, node_name, unique
from ._nodes import Function, declare
from ._rpc import Connection
from .errors import GraphError, InvalidArgument
from .v1 import graph_pb2, value_pb2
from .v1.vision_graph_pb2 import VerifyGraphRequest, VerifyGraphResponse

Sizes = Mapping[str, graph_pb2.Size]


@dataclass
class Stage:
    """A subgraph for the workers, or one node with a function for this process."""

    graph: graph_pb2.Graph
    function: Function | None = None
    sizes: Sizes = field(default_factory=dict)

    @property
    def inputs(self) -> list[str]:
        return (
            list(self.graph.nodes[0].inputs) if self.function else [each.name for each in self.graph.inputs]
        )


@dataclass
class Program:
    stages: list[Stage]  # Each needs only those before it.
    values: dict[str, value_pb2.ValueInfo]


def prepare(connection: Connection, graph: Graph, sizes: Sizes, timeout: float | None = None) -> Program:
    verifier = _Verifier(connection, sizes, timeout)
    try:
        program = verifier.run(graph.proto, graph.functions)
    except GraphError as error:
        raise graph.located(error) from None
    if not graph.bgr:
        return program
    return verifier.run(_with_swaps(graph, program.values), graph.functions)


def _with_swaps(graph: Graph, values: Mapping[str, value_pb2.ValueInfo]) -> graph_pb2.Graph:
    """Red and blue change places inside the graph, where that fuses with its neighbours and costs no copy."""
    proto = copy.deepcopy(graph.proto)
    taken = {*values, *(node.name for node in proto.nodes)}
    inner = {name: unique(f"{name}_as_rgb", taken) for name in sorted(graph.bgr)}
    for node in proto.nodes:
        node.name = node_name(node)
        node.inputs[:] = [inner.get(name, name) for name in node.inputs]
        node.outputs[:] = [inner.get(name, name) for name in node.outputs]
    for name in inner:
        format = values[name].spec.format
        if format not in ("rgb", "rgbx"):
            raise InvalidArgument(f"bgr: {name!r} is {format or values[name].spec.type}, not rgb or rgbx")
        source, target = (name, inner[name]) if name in graph.inputs else (inner[name], name)
        channels = {letter: unique(f"{name}_{letter}", taken) for letter in "bgra"[: len(format)]}
        for letter, channel in channels.items():
            proto.nodes.add(op="channel_extract", inputs=[source], outputs=[channel]).params["channel"] = (
                letter
            )
        swap = proto.nodes.add(op="channel_combine", inputs=channels.values(), outputs=[target])
        swap.name = unique(f"{name}_swap", taken)
        swap.params["output_format"] = format
    return proto


def _cut(graph: graph_pb2.Graph, functions: Mapping[str, Function]) -> list[list[graph_pb2.Node]]:
    """Groups nodes by the functions and gates upstream, so that a frame skips all of a group or none."""
    nodes = list(graph.nodes)
    writers = {value: index for index, node in enumerate(nodes) for value in node.outputs}
    hosted = {index for index, node in enumerate(nodes) if node.name in functions}
    barriers = hosted | {index for index, node in enumerate(nodes) if folded(node.op) == "gate"}
    upstream: list[set[int]] = [set() for _ in nodes]
    known = -1
    while known < (known := sum(map(len, upstream))):  # Only cycles take more than one round.
        for index, node in enumerate(nodes):
            for writer in (writers[value] for value in node.inputs if value in writers):
                upstream[index] |= upstream[writer] | (barriers & {writer})
    groups: dict[tuple[int, int, frozenset[int]], list[graph_pb2.Node]] = {}
    for index, node in enumerate(nodes):
        if index in hosted and index in upstream[index]:
            message = f"node {node.name!r} is a Python function in a cycle; keep its state in Python instead"
            raise GraphError.of("CYCLE", message, node.name)
        before = frozenset(upstream[index] if index in hosted or upstream[index] & hosted else ())
        groups.setdefault((len(before), index if index in hosted else -1, before), []).append(node)
    return [groups[key] for key in sorted(groups, key=lambda key: key[:2])]


class _Verifier:
    def __init__(self, connection: Connection, sizes: Sizes, timeout: float | None) -> None:
        self._connection = connection
        self._sizes = sizes
        self._timeout = timeout

    def run(self, graph: graph_pb2.Graph, functions: Mapping[str, Function]) -> Program:
        if not functions:
            return Program([Stage(graph, sizes=self._sizes)], self._verify(graph, self._sizes))
        names = [node_name(node) for node in graph.nodes]
        for name in functions:
            if names.count(name) > 1:
                raise GraphError.of("DUPLICATE_NAME", f"two nodes are named {name!r}; rename one", name)
        program = Program([], self._describe(graph.inputs, self._sizes))
        for nodes in _cut(graph, functions):
            stage = Stage(graph_pb2.Graph(name=graph.name, nodes=nodes), functions.get(nodes[0].name))
            if stage.function:
                stage.graph.outputs.extend(nodes[0].outputs)
                found = self._describe(_outputs_of(nodes[0], stage.function, program.values), {})
            else:
                _close(stage.graph, graph, program.values)
                found = self._verify(stage.graph, {})
            program.values = found | program.values
            program.stages.append(stage)
        return program

    def _verify(self, graph: graph_pb2.Graph, sizes: Sizes) -> dict[str, value_pb2.ValueInfo]:
        request = VerifyGraphRequest(graph=graph, input_sizes=sizes)
        answer = self._connection.call("VerifyGraph", request, VerifyGraphResponse, self._timeout)
        return {value.name: value for value in (*answer.inputs, *answer.intermediates, *answer.outputs)}

    def _describe(
        self, inputs: Iterable[graph_pb2.GraphInput], sizes: Sizes
    ) -> dict[str, value_pb2.ValueInfo]:
        """Has values that no worker may ever see checked and laid out all the same."""
        graph = graph_pb2.Graph(inputs=inputs)
        names = [each.name for each in graph.inputs]
        taken = set(names)
        for name in names:
            graph.outputs.append(unique("copy", taken))
            graph.nodes.add(op="copy", inputs=[name], outputs=graph.outputs[-1:])
        values = self._verify(graph, sizes)
        return {name: values[name] for name in names}


def _outputs_of(
    node: graph_pb2.Node, function: Function, values: Mapping[str, value_pb2.ValueInfo]
) -> list[graph_pb2.GraphInput]:
    inputs = [Spec.from_proto(values[name].spec) for name in node.inputs]
    sized = next((spec for spec in inputs if spec.width), Spec())
    declared = []
    for name, spec in zip(node.outputs, function.outputs, strict=True):
        spec = spec or inputs[0]
        if spec.type in ("image", "pyramid") and spec.width is None and spec.height is None:
            spec = dataclasses.replace(spec, width=sized.width, height=sized.height)
        declared.append(declare(name, spec))
    return declared


def _close(part: graph_pb2.Graph, whole: graph_pb2.Graph, values: Mapping[str, value_pb2.ValueInfo]) -> None:
    """Declares what crosses the edge of a part."""
    part.border, part.border_value = whole.border, whole.border_value
    written = dict.fromkeys(name for node in part.nodes for name in node.outputs)
    for name in dict.fromkeys(name for node in part.nodes for name in node.inputs if name not in written):
        if name not in values:
            raise GraphError.of("CYCLE", f"{name!r} is needed before it is made; close a cycle with `delay`")
        part.inputs.append(declare(name, Spec.from_proto(values[name].spec)))
        part.inputs[-1].constant = values[name].constant
    outside = (
        node for node in whole.nodes if not any(name in written for name in node.outputs if name != "_")
    )
    wanted = {*whole.outputs, *(name for node in outside for name in node.inputs)}
    part.outputs.extend(name for name in written if name in wanted)
