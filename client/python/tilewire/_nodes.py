"""The symbolic values that op calls take and give."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from ._formats import Spec, describe, folded
from .errors import GraphError
from .v1 import graph_pb2

# Gives nodes and inputs the order in which they were written.
_serials = itertools.count()
_BGR = {"bgr": "rgb", "bgr24": "rgb", "bgrx": "rgbx", "bgra": "rgbx"}


class NodeOptions(TypedDict, total=False):
    """What every op call takes beside its own parameters. They are a graph file's keys."""

    name: str
    tunable: str | Sequence[str]
    target: str
    worker: str
    border: str
    border_value: int


class Value:
    """Stands for what an input or a node will give in each frame."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.serial = next(_serials)

    def named(self, name: str) -> Value:
        """Gives it the name that plans, errors and node callbacks use, and returns it."""
        self.name = name
        return self

    def __bool__(self) -> bool:
        raise TypeError("a value has no content until its graph runs; to decide for each frame, use `gate`")

    def __repr__(self) -> str:
        return f"<tilewire.{type(self).__name__} {self.name!r}>"


class Input(Value):
    def __init__(self, declared: graph_pb2.GraphInput, bgr: bool) -> None:
        super().__init__(declared.name)
        self.declared = declared
        self.bgr = bgr


class Feedback(Value):
    """Stands for a value that is made later. A `delay` of it closes a cycle."""

    def __init__(self) -> None:
        super().__init__()
        self.target: Value | None = None

    def bind(self, value: Value) -> Value:
        """Says which value it stands for, and returns that."""
        if self.target is not None or isinstance(value, Feedback) or not isinstance(value, Value):
            raise GraphError.of("MULTIPLE_WRITERS", "bind a feedback once, to the result of an op")
        self.target = value
        return value


class Output(Value):
    def __init__(self, node: Node, port: str) -> None:
        super().__init__()
        self.node = node
        self.port = port


@dataclass(frozen=True)
class Function:
    """A Python function as a node. An output of None is like the first input."""

    call: Callable[..., Any]
    outputs: tuple[Spec | None, ...]
    params: Mapping[str, Any]


@dataclass(eq=False)
class Node:
    proto: graph_pb2.Node  # Without the names of its values.
    inputs: Sequence[Value]
    function: Function | None = None
    outputs: list[Output] = field(default_factory=list)
    serial: int = field(default_factory=lambda: next(_serials))


def declare(name: str, spec: Spec) -> graph_pb2.GraphInput:
    return graph_pb2.GraphInput(name=name, **vars(spec))


def input(
    name: str,
    format: str = "",
    *,
    type: str = "image",
    width: int | None = None,
    height: int | None = None,
    shape: Sequence[int] = (),
    capacity: int | None = None,
    levels: int | None = None,
    scale: str = "",
    color_matrix: str = "",
    color_range: str = "",
    constant: bool = False,
) -> Value:
    """Declares an input of a graph, with the keys of a graph file.

    The formats "bgr" and "bgrx" take OpenCV's arrays as they are, and are rgb and rgbx inside the graph.
    """
    inner = _BGR.get(folded(format), format)
    spec = Spec(inner, type, width, height, tuple(shape), capacity, levels, scale, color_matrix, color_range)
    declared = declare(name, spec)
    declared.constant = constant
    return Input(declared, bgr=folded(format) in _BGR)


def feedback() -> Feedback:
    """A value to `delay` now and to `bind` later."""
    return Feedback()


def plain(value: Any) -> Any:
    """A parameter as protobuf takes it."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [plain(entry) for entry in value]
    if isinstance(value, bool | int | float | str):
        return value
    raise TypeError(f"a parameter is a number, a bool, text or a list of those, not {describe(value)}")


def add_node(
    op: str,
    inputs: Sequence[Value | None],
    ports: Sequence[str],
    params: Mapping[str, Any],
    options: NodeOptions,
    function: Function | None = None,
) -> Any:
    """Returns the node's output, or a tuple if it has several. Trailing inputs of None are unconnected."""
    connected = list(inputs)
    while len(connected) > 1 and connected[-1] is None:
        connected.pop()
    values = [value for value in connected if isinstance(value, Value)]
    if len(values) < len(connected):
        got = describe(next(value for value in connected if not isinstance(value, Value)))
        raise TypeError(
            f"{op} takes the results of tw.input and of other ops, not {got}; "
            f"to run it on arrays now, write client.call(op, arrays...)"
        )
    if unknown := options.keys() - NodeOptions.__annotations__.keys():
        raise TypeError(f"{op}() got an unexpected keyword argument {min(unknown)!r}")
    keys: dict[str, Any] = dict(options)
    if isinstance(keys.get("tunable"), str):
        keys["tunable"] = [keys["tunable"]]
    node = Node(graph_pb2.Node(op=op, **keys), values, function)
    for name, value in params.items():
        node.proto.params[name] = plain(value)
    node.outputs = [Output(node, port if len(ports) > 1 else "") for port in ports]
    return node.outputs[0] if len(ports) == 1 else tuple(node.outputs)


def given(op: Callable[..., Any], **params: Any) -> dict[str, Any]:
    """Those that differ from their defaults, under their names in a graph."""
    defaults = op.__kwdefaults__ or {}
    return {
        name.removesuffix("_"): value
        for name, value in params.items()
        if value is not None and (name not in defaults or plain(value) != _plain_or_none(defaults[name]))
    }


def _plain_or_none(default: Any) -> Any:
    return None if default is None else plain(default)


def numbered(count: int) -> list[str]:
    return [str(index) for index in range(count)]


def op(op: str, /, *inputs: Value, outputs: int = 1, **keywords: Any) -> Any:
    """Calls an op by name, as a plugin's must be. Keywords are its parameters and the `NodeOptions`."""
    options: Any = {key: keywords.pop(key) for key in NodeOptions.__annotations__ if key in keywords}
    return add_node(op, inputs, numbered(outputs), keywords, options)


def node(*outputs: Spec) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function into an op that runs in this process. Its code is never sent anywhere.

    Give a `Spec` for each output. An image without a size gets that of the first input with one. With no spec
    there is one output, like the first input. The function gets read-only arrays, and any keywords of the
    call but `name`. Called on arrays, it just runs.
    """
    if not all(isinstance(spec, Spec) for spec in outputs):
        raise TypeError("write @tw.node(), or @tw.node(tw.Spec(...)) with a spec for each output")

    def decorate(call: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(call)
        def as_op(*inputs: Any, **params: Any) -> Any:
            if not any(isinstance(value, Value) for value in inputs):
                return call(*inputs, **params)
            options = NodeOptions(name=params.pop("name", ""))
            function = Function(call, outputs or (None,), params)
            label = getattr(call, "__name__", type(call).__name__).strip("<>")
            return add_node(label, inputs, numbered(len(function.outputs)), {}, options, function)

        return as_op

    return decorate
