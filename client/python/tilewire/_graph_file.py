"""Reads YAML or JSON into the `Graph` message, by the spelling rules of docs/graphs.md.

Only the form is checked here. The coordinator's verifier does the rest.
"""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

import yaml
from google.protobuf.descriptor import FieldDescriptor

from ._formats import folded, suggestion
from .errors import Fault, GraphError
from .v1 import graph_pb2

MAX_TEXT_BYTES = 4 << 20
_MAX_NESTING = 64
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_ESCAPE = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass
class _Item:
    """YAML without its guesses at types, by which `y` and `no` would not be names."""

    kind: str  # "null", "text", "list" or "mapping".
    line: int
    text: str = ""
    plain: bool = False
    children: list[_Item] = field(default_factory=list)  # A mapping's keys and values alternate.
    size: int = 1  # In bytes, at least, with aliases expanded.
    depth: int = 0


def _fault(file: str, line: int, reason: str, message: str) -> Fault:
    return Fault(reason, f"{file}:{line}: {message}" if line else f"{file}: {message}", line=line)


def _refusal(*faults: Fault) -> GraphError:
    return GraphError("\n".join(fault.message for fault in faults), faults)


def _tree(text: str, file: str) -> _Item:
    """Works from events, so that deep nesting and swelling aliases are refused before they cost anything."""
    if text.lstrip().startswith("{"):  # JSON may escape a character as a surrogate pair, which YAML lacks.
        text = _ESCAPE.sub(
            lambda found: json.dumps(json.loads(f'"{found[0]}"'), ensure_ascii=False)[1:-1], text
        )
    documents = _Item("list", 0)
    open_items: list[tuple[_Item, str | None]] = [(documents, None)]
    anchors: dict[str | None, _Item] = {}
    event: Any
    for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
        line = event.start_mark.line + 1
        anchor = None
        if isinstance(event, yaml.CollectionStartEvent):
            kind = "list" if isinstance(event, yaml.SequenceStartEvent) else "mapping"
            open_items.append((_Item(kind, line), event.anchor))
            if len(open_items) <= _MAX_NESTING + 1:
                continue
            item = open_items[-1][0]
        elif isinstance(event, yaml.CollectionEndEvent):
            item, anchor = open_items.pop()
        elif isinstance(event, yaml.ScalarEvent):
            null = not event.style and event.value in ("", "~", "null", "Null", "NULL")
            item = _Item(
                "null" if null else "text", line, event.value, not event.style, size=len(event.value) + 1
            )
            anchor = event.anchor
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _refusal(
                    _fault(file, line, "SYNTAX_ERROR", f"no anchor {event.anchor!r} ends before here")
                )
            item = anchors[event.anchor]
        else:
            continue
        if anchor:
            anchors[anchor] = item
        parent = open_items[-1][0]
        parent.children.append(item)
        parent.size += item.size
        parent.depth = max(parent.depth, item.depth + 1)
        if parent.size > MAX_TEXT_BYTES or len(open_items) + item.depth > _MAX_NESTING + 1:
            limits = (
                f"a graph has at most 4 MiB with its aliases expanded, and {_MAX_NESTING} levels of nesting"
            )
            raise _refusal(_fault(file, line, "LIMIT_EXCEEDED", limits))
    found = [item for item in documents.children if item.kind != "null"]
    if len(found) != 1:
        raise _refusal(
            _fault(file, 0, "SYNTAX_ERROR", f"expected one YAML or JSON document, got {len(found)}")
        )
    return found[0]


def _whole_number(text: str) -> int | None:
    if re.fullmatch(r"[-+]?0[xX][0-9a-fA-F]{1,8}", text):
        number: float = int(text, 16)
    else:
        number = float(text) if _NUMBER.fullmatch(text) else math.nan
    return int(number) if -(2**31) <= number < 2**31 and number == int(number) else None


class _Reader:
    def __init__(self, file: str) -> None:
        self.file = file
        self.faults: list[Fault] = []
        self.node_lines: list[int] = []

    def read(self, item: _Item, message: Any, key: str) -> None:
        """The message's own fields say which keys there are, and of which types."""
        fields = {folded(each.name): each for each in message.DESCRIPTOR.fields}
        if isinstance(message, graph_pb2.Node):
            self.node_lines.append(item.line)
        for word, (name, value) in self._entries(item, key).items():
            if word not in fields:
                hint = suggestion(name.text, (each.name for each in fields.values()))
                self._refuse(name, "UNKNOWN_KEY", f"unknown key {name.text[:80]!r}; {hint}")
            elif value.kind != "null":
                self._read_field(value, message, fields[word])

    def _read_field(self, item: _Item, message: Any, declared: Any) -> None:
        target = getattr(message, declared.name)
        entries = item.children if item.kind == "list" else [item]
        if declared.name == "params":
            for name, value in self._entries(item, "params").values():
                target[name.text] = self._literal(value)
        elif declared.message_type:
            if self._expect(item, "list", declared.name):
                for entry in entries:
                    self.read(entry, target.add(), f"each of {declared.name}")
        elif hasattr(target, "extend"):
            target.extend(self._scalar(entry, declared) for entry in entries)
        else:
            setattr(message, declared.name, self._scalar(item, declared))

    def _scalar(self, item: _Item, declared: Any) -> object:
        is_text = self._expect(item, "text", declared.name)
        if declared.type == FieldDescriptor.TYPE_STRING:
            return item.text
        is_flag = declared.type == FieldDescriptor.TYPE_BOOL
        value = _FLAGS.get(item.text.strip().lower()) if is_flag else _whole_number(item.text.strip())
        if value is None and is_text:
            expected = "true or false" if is_flag else "a 32-bit integer"
            self._refuse(item, "WRONG_TYPE", f"{declared.name}: expected {expected}, got {item.text[:80]!r}")
        return value or (False if is_flag else 0)

    def _literal(self, item: _Item) -> Any:
        """What may be no number or bool stays text, which the verifier reads by the parameter's type."""
        if item.kind == "list":
            return [self._literal(entry) for entry in item.children]
        if item.kind != "text":
            return None if item.kind == "null" else {}
        if item.plain and item.text in ("true", "false"):
            return item.text == "true"
        is_number = item.plain and _NUMBER.fullmatch(item.text) and math.isfinite(float(item.text))
        return float(item.text) if is_number else item.text

    def _entries(self, mapping: _Item, key: str) -> dict[str, tuple[_Item, _Item]]:
        """By folded key. A mapping's own entries override those that `<<` merges in."""
        own: dict[str, tuple[_Item, _Item]] = {}
        merged: dict[str, tuple[_Item, _Item]] = {}
        if not self._expect(mapping, "mapping", key):
            return own
        for name, value in zip(mapping.children[::2], mapping.children[1::2], strict=True):
            if name.plain and name.text == "<<":
                for other in value.children if value.kind == "list" else [value]:
                    merged = self._entries(other, "<<") | merged
            elif folded(name.text) in own:
                first = own[folded(name.text)][0].line
                self._refuse(name, "DUPLICATE_KEY", f"{name.text[:80]!r} is also on line {first}; remove one")
            elif self._expect(name, "text", "a key"):
                own[folded(name.text)] = (name, value)
        return merged | own

    def _expect(self, item: _Item, kind: str, key: str) -> bool:
        if item.kind != kind:
            words = {"null": "nothing", "text": "text", "list": "a list", "mapping": "a mapping"}
            self._refuse(item, "WRONG_TYPE", f"{key}: expected {words[kind]}, got {words[item.kind]}")
        return item.kind == kind

    def _refuse(self, item: _Item, reason: str, message: str) -> None:
        self.faults.append(_fault(self.file, item.line, reason, message))
        if len(self.faults) == 1000:
            raise _refusal(*self.faults)


def parse(text: str | bytes, file: str) -> tuple[graph_pb2.Graph, list[int]]:
    """Returns the graph, and the line of each node."""
    if len(text) > MAX_TEXT_BYTES:
        raise _refusal(_fault(file, 0, "LIMIT_EXCEEDED", "a graph has at most 4 MiB of text"))
    try:
        tree = _tree(text if isinstance(text, str) else text.decode(json.detect_encoding(text)), file)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise _refusal(_fault(file, line, "SYNTAX_ERROR", f"not YAML or JSON: {error.problem}")) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise _refusal(
            _fault(file, 0, "SYNTAX_ERROR", f"not UTF-8, UTF-16 or UTF-32 text: {error}")
        ) from None
    graph = graph_pb2.Graph()
    reader = _Reader(file)
    reader.read(tree, graph, "the graph")
    if reader.faults:
        raise _refusal(*reader.faults)
    return graph, reader.node_lines
