"""Where a graph runs, as text and as a picture."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from ._graph import Graph
from ._options import seconds
from ._stages import Program
from .v1 import plan_pb2

_LINKS = {
    plan_pb2.LINK_KIND_LOCAL: "in the worker",
    plan_pb2.LINK_KIND_SHARED_MEMORY: "shared memory",
    plan_pb2.LINK_KIND_GRPC: "gRPC",
}
_LETTER_PX, _LINE_PX, _GAP_PX, _LANE_PX = 7.3, 16, 44, 14
_LETTERS_IN_LINE = 64
_CLIENT_FILL, _WORKER_FILL, _PYTHON_FILL = "#eeeeee", "#dbeafe", "#fef3c7"


@dataclass
class _Box:
    title: str
    lines: list[str]
    fill: str
    reads: dict[str, str]  # The link that each value comes by.
    writes: list[str]


def _wrapped(words: Sequence[str], label: str = "") -> list[str]:
    return textwrap.wrap(label + ", ".join(words), _LETTERS_IN_LINE) if words else []


class Plan:
    """Prints as text, and shows as a picture in a notebook."""

    def __init__(self, graph: Graph, program: Program, protos: Sequence[plan_pb2.Plan]) -> None:
        self._graph = graph
        self._hosted = [stage.graph.nodes[0] for stage in program.stages if stage.function]
        self.protos = tuple(protos)
        """The `tilewire.v1.Plan` messages: one, or one for each stretch between Python functions."""

    @property
    def workers(self) -> list[str]:
        return sorted({worker.name for plan in self.protos for worker in plan.workers})

    @property
    def latency(self) -> float:
        """Predicted for a typical frame, in seconds, without any Python function."""
        return sum(seconds(plan.prediction.latency) for plan in self.protos)

    @property
    def notes(self) -> list[str]:
        return [note for plan in self.protos for note in plan.notes]

    def __repr__(self) -> str:
        lines = [self._headline()]
        for box in self._boxes():
            lines += [f"  {box.title}", *(f"    {line}" for line in box.lines)]
            lines += (f"    reads {value} ({link})" for value, link in box.reads.items() if link)
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])

    def svg(self) -> str:
        """The first replica's tasks in a column. Values that pass a box go round it on the right."""
        boxes = self._boxes()
        width = round(_LETTER_PX * max(len(line) for box in boxes for line in (box.title, *box.lines))) + 24
        shapes = [_text(10, 20, self._headline(), bold=True)]
        right, top, lanes = _LETTER_PX * len(self._headline()), 34, 0
        bottoms: list[int] = []
        for index, box in enumerate(boxes):
            labels = [f"{value} ({link})" if link else value for value, link in box.reads.items()]
            top += max(_GAP_PX, _LINE_PX * len(labels) + 16) if index else 0
            for row, label in enumerate(labels):
                shapes.append(_text(44, top - 10 - _LINE_PX * (len(labels) - 1 - row), label))
                right = max(right, 44 + _LETTER_PX * len(label))
            for source in (i for i in range(index) if box.reads.keys() & boxes[i].writes):
                if source == index - 1:
                    shapes.append(_arrow(f"M34 {bottoms[source]}V{top - 1}"))
                else:
                    lanes += 1
                    lane = 10 + width + _LANE_PX * lanes + 8
                    shapes.append(
                        _arrow(f"M{10 + width} {bottoms[source] - 10}H{lane}V{top + 12}H{11 + width}")
                    )
            height = _LINE_PX * (1 + len(box.lines)) + 12
            shapes.append(
                f'<rect x="10" y="{top}" width="{width}" height="{height}" rx="6" fill="{box.fill}" '
                'stroke="#555"/>'
            )
            for row, line in enumerate((box.title, *box.lines)):
                shapes.append(_text(22, top + 18 + _LINE_PX * row, line, bold=row == 0))
            top += height
            bottoms.append(top)
        right = max(right, 18 + width + _LANE_PX * lanes) + 20
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{right:.0f}" height="{top + 10}" '
            'font-family="monospace" font-size="12"><rect width="100%" height="100%" fill="white"/>'
            '<marker id="tilewire-tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" '
            f'orient="auto"><path d="M0 0L8 4L0 8z" fill="#555"/></marker>{"".join(shapes)}</svg>'
        )

    _repr_svg_ = svg

    def _headline(self) -> str:
        summaries = "; ".join(dict.fromkeys(plan.summary for plan in self.protos)) or "in this process"
        return f"{self._graph.proto.name or 'graph'}: {summaries}, {self.latency * 1e3:.2f} ms predicted"

    def _boxes(self) -> list[_Box]:
        graph = self._graph
        pending = [
            _task_box(plan, index) for plan in self.protos for index in range(len(plan.replicas[0].tasks))
        ]
        for node in self._hosted:
            reads = dict.fromkeys(node.inputs, "")
            pending.append(
                _Box(
                    "Python, in this process",
                    [f"{node.name}: {node.op}()"],
                    _PYTHON_FILL,
                    reads,
                    list(node.outputs),
                )
            )
        boxes = [_Box("inputs", _wrapped(graph.inputs), _CLIENT_FILL, {}, graph.inputs)]
        while pending:  # Producers first, as far as cycles allow.
            unmade = {value for box in pending for value in box.writes}
            boxes.append(
                pending.pop(next((i for i, box in enumerate(pending) if not unmade & box.reads.keys()), 0))
            )
        links = {
            r.value: _LINKS.get(r.link, "")
            for p in self.protos
            for r in p.replicas[0].routes
            if not r.HasField("to_task")
        }
        reads = {name: links.get(name, "") for name in graph.outputs}
        return [*boxes, _Box("outputs", _wrapped(graph.outputs), _CLIENT_FILL, reads, [])]


def _task_box(plan: plan_pb2.Plan, index: int) -> _Box:
    replica = plan.replicas[0]
    task = replica.tasks[index]
    part = plan.parts[task.part]
    target = next(worker.target for worker in plan.workers if worker.name == task.worker)
    title = f"{task.worker} ({target}), {seconds(task.compute) * 1e3:.2f} ms"
    if sum(other.part == task.part for other in replica.tasks) > 1:
        title += f", rows {task.steps.begin} to {task.steps.end}"
    lines = [line for loop in part.loops for line in _wrapped(loop.nodes, "loop: ")]
    lines = lines or _wrapped([node.name for node in part.nodes])
    incoming = (route for route in replica.routes if route.HasField("to_task") and route.to_task == index)
    reads = {route.value: _LINKS.get(route.link, "") for route in incoming}
    return _Box(title, lines, _WORKER_FILL, reads, [value.name for value in part.outputs])


def _text(x: int, y: int, text: str, bold: bool = False) -> str:
    return f'<text x="{x}" y="{y}" font-weight="{"bold" if bold else "normal"}">{html.escape(text)}</text>'


def _arrow(path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="#555" marker-end="url(#tilewire-tip)"/>'
