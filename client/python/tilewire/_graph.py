"""Whole graphs: collected from the values that op calls gave, or read from files."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from google.protobuf import json_format

from . import _graph_file
from ._formats import describe, folded, suggestion
from ._nodes import Feedback, Function, Input, Node, Output, Value, plain
from .errors import GraphError, InvalidArgument
from .v1 import graph_pb2


def node_name(node: graph_pb2.Node) -> str:
    return node.name or next((name for name in node.outputs if name != "_"), "")


def unique(wanted: str, taken: set[str]) -> str:
    """A name like `wanted` that was not taken, and now is."""
    name, number = wanted, 1
    while name in taken:
        # Jumping ahead keeps thousands of like nodes from taking quadratic time.
        number = number + 1 if number < 9 else max(number + 1, len(taken))
        name = f"{wanted}_{number}"
    taken.add(name)
    return name


def _resolved(value: Value) -> Value:
    if not isinstance(value, Feedback):
        return value
    if value.target is None:
        raise GraphError.of("UNDEFINED_VALUE", "a feedback stands for nothing; call its bind(value)")
    return value.target


def _collect(outputs: Iterable[Value]) -> tuple[list[Input], list[Node], set[Value]]:
    """All that the outputs depend on, in the order of writing."""
    used: set[Value] = set()
    pending = list(outputs)
    while pending:
        value = _resolved(pending.pop())
        if value not in used:
            used.add(value)
            pending += value.node.inputs if isinstance(value, Output) else ()
    inputs = sorted((value for value in used if isinstance(value, Input)), key=lambda value: value.serial)
    nodes = {value.node for value in used if isinstance(value, Output)}
    return inputs, sorted(nodes, key=lambda node: node.serial), used


class Graph:
    """A pipeline that can be run, streamed, explained and stored. It is verified when it is used."""

    def __init__(
        self,
        outputs: Mapping[str, Value],
        *,
        name: str = "",
        border: str = "",
        border_value: int = 0,
        bgr: str | Collection[str] = (),
    ) -> None:
        """`bgr` names the rgb and rgbx inputs and outputs whose arrays are in OpenCV's order."""
        if not isinstance(outputs, Mapping):
            raise TypeError(f'expected a dict such as {{"edges": tw.threshold(y)}}, got {describe(outputs)}')
        for key, value in outputs.items():
            if not isinstance(value, Value):
                raise TypeError(f"output {key!r} must be one result of an op, not {describe(value)}")
        self.proto = graph_pb2.Graph(name=name, border=border, border_value=border_value, outputs=outputs)
        self.functions: dict[str, Function] = {}  # By node.
        self._file = ""
        self._lines: dict[str, int] = {}  # By node.
        inputs = self._write({name: _resolved(value) for name, value in outputs.items()})
        self._set_bgr(bgr)
        self.bgr |= {value.name for value in inputs if value.bgr}

    @classmethod
    def from_proto(cls, proto: graph_pb2.Graph, *, bgr: str | Collection[str] = ()) -> Graph:
        graph = cls({})
        graph.proto.CopyFrom(proto)
        graph._set_bgr(bgr)
        return graph

    @classmethod
    def parse(cls, text: str | bytes, *, bgr: str | Collection[str] = (), file: str = "<text>") -> Graph:
        """Reads YAML or JSON."""
        proto, lines = _graph_file.parse(text, file)
        graph = cls.from_proto(proto, bgr=bgr)
        graph._file = file
        graph._lines = dict(zip(map(node_name, proto.nodes), lines, strict=True))
        return graph

    @property
    def inputs(self) -> list[str]:
        return [value.name for value in self.proto.inputs]

    @property
    def outputs(self) -> list[str]:
        return list(self.proto.outputs)

    def to_json(self) -> str:
        """The text of a graph file."""
        if self.functions or self.bgr:
            raise InvalidArgument("a graph file can hold neither Python functions nor BGR order")
        return json_format.MessageToJson(self.proto, preserving_proto_field_name=True)

    def with_params(self, params: Mapping[str, object]) -> Graph:
        """A copy with other parameters, such as {"cut.lower": 40}."""
        graph = copy.copy(self)
        graph.proto = copy.deepcopy(self.proto)
        for key, value in params.items():
            node, _, param = key.rpartition(".")
            fields = graph.find(node).params
            for spelling in [name for name in fields.keys() if folded(name) == folded(param)]:  # noqa: SIM118
                del fields[spelling]
            fields[param] = plain(value)
        return graph

    def find(self, name: str) -> graph_pb2.Node:
        """The node with that name, which a worker runs."""
        nodes = {node_name(node): node for node in self.proto.nodes if node.name not in self.functions}
        if name not in nodes:
            message = f"no worker runs a node {name!r}; {suggestion(name, nodes)}"
            raise GraphError.of("UNKNOWN_NODE", message, name)
        return nodes[name]

    def located(self, error: GraphError) -> GraphError:
        """The coordinator's error, with the lines of the file that the graph came from."""
        if not self._file:
            return error
        faults = [dataclasses.replace(f, line=self._lines.get(f.node, 0)) for f in error.faults]
        places = {fault.message: f"{self._file}:{fault.line}" for fault in faults if fault.line}
        lines = (f"{places.get(line, self._file)}: {line}" for line in str(error).splitlines())
        return GraphError("\n".join(lines), faults)

    def __repr__(self) -> str:
        return f"<tilewire.Graph {self.proto.name!r}: {self.inputs} -> {self.outputs}>"

    def _set_bgr(self, bgr: str | Collection[str]) -> None:
        self.bgr = frozenset([bgr] if isinstance(bgr, str) else bgr)
        for name in self.bgr.difference(self.inputs, self.outputs):
            hint = suggestion(name, self.inputs + self.outputs)
            raise InvalidArgument(f"bgr: {name!r} is no input or output; {hint}")

    def _write(self, outputs: dict[str, Value]) -> list[Input]:
        inputs, nodes, used = _collect(outputs.values())
        for name, count in Counter(value.name for value in inputs).items():
            if count > 1:
                message = f"{count} inputs are named {name!r}; call tw.input once, and use its value again"
                raise GraphError.of("DUPLICATE_NAME", message)
        names: dict[Value, str] = {value: value.name for value in inputs}
        copies = [(v, name) for name, v in outputs.items() if names.setdefault(v, name) != name]
        names = {value: value.name for value in used if value.name} | names
        taken = {*names.values(), *outputs}
        taken_by_nodes = taken | {node.proto.name for node in nodes}
        for node in nodes:
            for value in node.outputs:
                if value not in names and (value in used or node.function):
                    wanted = "_".join(filter(None, (node.proto.name or node.proto.op, value.port)))
                    names[value] = unique(wanted, taken if node.proto.name else taken_by_nodes)
                    taken.add(names[value])
                    taken_by_nodes.add(names[value])
        for source in inputs:
            self.proto.inputs.append(source.declared)
            self.proto.inputs[-1].name = source.name
        for node in nodes:
            self.proto.nodes.append(node.proto)
            written = self.proto.nodes[-1]
            written.inputs.extend(names[_resolved(value)] for value in node.inputs)
            written.outputs.extend(names.get(value, "_") for value in node.outputs)
            if node.function:
                written.name = node_name(written)
                self.functions[written.name] = node.function
        for source_value, name in copies:
            self.proto.nodes.add(op="copy", inputs=[names[source_value]], outputs=[name])
        return inputs


def load(path: str | os.PathLike[str], *, bgr: str | Collection[str] = ()) -> Graph:
    """Reads a graph file. `bgr` names the inputs and outputs whose arrays are in OpenCV's order."""
    with Path(path).open("rb") as file:
        return Graph.parse(file.read(_graph_file.MAX_TEXT_BYTES + 1), bgr=bgr, file=os.fspath(path))
