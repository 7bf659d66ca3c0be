#!/usr/bin/env python3
"""Writes the package's generated files: the op calls from the op table, and the stubs from the protos.

Run it after changing an op or a proto. It needs the built program, protoc and grpc_python_plugin.
"""

import argparse
import json
import keyword
import os
import shutil
import subprocess
import textwrap
from ctypes import c_float
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WIDTH = 110
TYPES = {
    "bool": "bool",
    "int": "int",
    "real": "float",
    "text": "str",
    "text_list": "Sequence[str | int] | str",
    "int_list": "Numbers",
    "real_list": "Numbers",
    "int_matrix": "Matrix",
    "real_matrix": "Matrix",
}
HEAD = '''"""The built-in ops. Each call adds a node to a graph, and also takes the `NodeOptions`.

Made by client/python/regenerate.py from the op table. Do not edit it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._formats import Array
from ._nodes import NodeOptions, Value, add_node, given, numbered

if TYPE_CHECKING:
    from typing_extensions import Unpack

Numbers = Sequence[float] | Array
Matrix = Sequence[Sequence[float]] | Array
'''

Entry = dict[str, Any]


def identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def constant(value: Any, kind: str) -> Any:
    if isinstance(value, list):
        return tuple(constant(entry, kind) for entry in value)
    if isinstance(value, bool | str):
        return value
    if kind.startswith("int"):
        return int(value)
    # The fewest digits that give the same f32.
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return next(real for real in shorter if c_float(real).value == c_float(value).value)


def parameter(param: Entry) -> str:
    kind = f"Literal{param['choices']}" if param["type"] == "choice" else TYPES[param["type"]]
    if param.get("required"):
        return f"{identifier(param['name'])}: {kind}"
    if param.get("default_value") is None:
        return f"{identifier(param['name'])}: {kind} | None = None"
    return f"{identifier(param['name'])}: {kind} = {constant(param['default_value'], param['type'])!r}"


def describe_port(port: Entry) -> str:
    holds = " ".join(filter(None, (", ".join(port.get("formats", ())), port.get("type"))))
    return f"{identifier(port['name'])}: {holds if port.get('type') else 'any value'}."


def describe_param(param: Entry) -> str:
    text = f"{identifier(param['name'])}: {param['doc']}"
    if "min" in param:
        text += f" From {param['min']:.10g} to {param['max']:.10g}."
    return f"{text} Tunable." if param["tunable"] else text


def docstring(op: Entry, counted: bool) -> str:
    arguments = [*map(describe_port, op["inputs"]), *map(describe_param, op.get("params", ()))]
    arguments += ["outputs: How many outputs it has. More than one come as a tuple."] * counted
    returns = [describe_port(port) for port in op["outputs"][: 1 if counted else None]]
    paragraphs = [textwrap.fill(op["doc"], WIDTH - 7)]
    for title, entries in (("Args:", arguments), ("Returns:", returns)):
        lines = (
            textwrap.fill(e, WIDTH - 4, initial_indent=" " * 4, subsequent_indent=" " * 8) for e in entries
        )
        paragraphs.append("\n".join([title, *lines]))
    text = "\n\n".join(paragraphs).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return textwrap.indent(f'"""{text}\n"""', " " * 4)


def function(op: Entry) -> str:
    name, params = identifier(op["name"]), op.get("params", ())
    inputs = [identifier(port["name"]) for port in op["inputs"]]
    counted = op["outputs"][0]["name"] == "out0"  # Only the caller knows how many there are.
    keywords = [*map(parameter, params), *["outputs: int = 1"] * counted]
    signature = [
        *(
            f"{i}: Value{' | None = None' * p.get('optional', False)}"
            for i, p in zip(inputs, op["inputs"], strict=True)
        ),
        *(["*", *keywords] if keywords else []),
        "**options: Unpack[NodeOptions]",
    ]
    ports = [port["name"] for port in op["outputs"]]
    returns = (
        "Any" if counted else "Value" if len(ports) == 1 else f"tuple[{', '.join(['Value'] * len(ports))}]"
    )
    passed = "".join(f", {identifier(p['name'])}={identifier(p['name'])}" for p in params)
    call = (
        f"add_node({op['name']!r}, [{', '.join(inputs)}], {'numbered(outputs)' if counted else ports}, "
        f"{f'given({name}{passed})' if params else '{}'}, options)"
    )
    lines = [
        f"def {name}(",
        *(f"    {entry}," for entry in signature),
        f") -> {returns}:",
        docstring(op, counted),
    ]
    return "\n".join([*lines, f"    made: {returns} = {call}", "    return made"])


def write_ops(program: Path, package: Path) -> None:
    ops = json.loads(subprocess.run([program, "ops", "--json"], stdout=subprocess.PIPE, check=True).stdout)[
        "ops"
    ]
    names = "".join(f"    {identifier(op['name'])!r},\n" for op in ops)
    (package / "ops.py").write_text(
        "\n\n\n".join([f"{HEAD}\n__all__ = [\n{names}]", *map(function, ops)]) + "\n"
    )


def write_stubs(package: Path) -> None:
    shutil.rmtree(package / "v1", ignore_errors=True)
    protoc = ["protoc", f"-I{ROOT / 'proto'}"]
    protos = sorted(ROOT.glob("proto/tilewire/v1/*.proto"))
    subprocess.run(
        [*protoc, f"--python_out={package.parent}", f"--pyi_out={package.parent}", *protos], check=True
    )
    grpc = [f"--grpc_out={package.parent}", f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}"]
    subprocess.run([*protoc, *grpc, ROOT / "proto/tilewire/v1/vision_graph.proto"], check=True)
    (package / "v1/__init__.py").write_text(
        '"""The messages of proto/tilewire/v1, as protoc generates them."""\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    program = os.environ.get("TILEWIRE", ROOT / "build/bin/tilewire")
    parser.add_argument(
        "--program", type=Path, default=program, help="default: $TILEWIRE or build/bin/tilewire"
    )
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parent, help="the folder that holds tilewire/"
    )
    arguments = parser.parse_args()
    package = arguments.out / "tilewire"
    package.mkdir(parents=True, exist_ok=True)
    write_stubs(package)
    write_ops(arguments.program.resolve(), package)


if __name__ == "__main__":
    main()
