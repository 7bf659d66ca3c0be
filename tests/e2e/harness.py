"""Runs the built program, and makes what the tests feed it."""

import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TILEWIRE", ROOT / "build/bin/tilewire")).resolve()
EXAMPLES = ROOT / "examples"
CANNY = EXAMPLES / "pseudo_canny.yaml"
PATIENCE_S = 120

Argument = str | int | Path
Array = NDArray[Any]
Graph = dict[str, Any]
Done = subprocess.CompletedProcess[str]


def command(*arguments: Argument) -> list[str]:
    return [str(PROGRAM), *map(str, arguments)]


def tilewire(*arguments: Argument, code: int = 0) -> Done:
    done = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == code, done.stderr
    return done


def refusal(*arguments: Argument, code: int = 2) -> str:
    """Returns the error of a command that must fail and print no result."""
    done = tilewire(*arguments, code=code)
    assert done.stdout == ""
    return done.stderr


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)


def children_of(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for children in lists for child in children.read_text().split()]


class Process:
    """The program in the background. It is killed at the end of its `with` block, if it still runs."""

    def __init__(self, *arguments: Argument) -> None:
        self.popen = subprocess.Popen(command(*arguments), stdout=subprocess.PIPE, bufsize=0)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        with self.popen:
            self.popen.kill()

    def line(self) -> str:
        assert self.popen.stdout and select.select([self.popen.stdout], [], [], PATIENCE_S)[0]
        return self.popen.stdout.readline().decode().rstrip("\n")

    def address(self) -> str:
        line = self.line()
        assert line.startswith("listening on ")
        return line.removeprefix("listening on ")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.popen.send_signal(how)
        return self.popen.wait(PATIENCE_S)


@dataclass
class Cluster:
    """A coordinator with the workers `left`, which has the label `camera`, and `right`."""

    address: str

    def workers(self) -> list[dict[str, Any]]:
        return list(json.loads(tilewire("status", "--server", self.address, "--json").stdout)["workers"])


def node(op: str, inputs: str, outputs: str, **more: object) -> Graph:
    return {"op": op, "inputs": inputs.split(), "outputs": outputs.split(), **more}


def graph(*nodes: Graph, outputs: str = "out", **formats: str) -> Graph:
    """By default, the one input is the u8 image `a`."""
    inputs = [{"name": name, "format": format} for name, format in (formats or {"a": "u8"}).items()]
    return {"inputs": inputs, "nodes": list(nodes), "outputs": outputs.split()}


def saved(content: Graph | Array | str, name: str = "graph.json") -> Path:
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    if isinstance(content, np.ndarray):
        np.save(path, content) if path.suffix == ".npy" else Image.fromarray(content).save(path)
    else:
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=1)).encode())
    return path


def loaded(path: str | Path) -> Array:
    return np.asarray(np.load(path) if Path(path).suffix == ".npy" else Image.open(path))


def copier(format: str = "u8") -> Path:
    return saved(graph(node("copy", "a", "out"), a=format), f"copy-{format}.json")


def typed_copier(**declared: object) -> Graph:
    """Copies the input `a`, which has these keys."""
    return graph(node("copy", "a", "out")) | {"inputs": [{"name": "a", **declared}]}


def two_part_graph() -> Path:
    """Computes 255 - blurred(a), with a node on each worker of the cluster."""
    return saved(
        graph(node("gaussian_3x3", "a", "b", worker="camera"), node("not", "b", "out", worker="right"))
    )


def noise(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def luma(rgb: Array) -> Array:
    return np.asarray((rgb[..., :3].astype(int) @ [54, 183, 19] + 128) >> 8, np.uint8)


def windows(image: Array) -> Array:
    """The 3x3 window around each pixel, with the edge replicated."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(image.astype(int), 1, "edge"), (3, 3))


def filtered(image: Array, column: list[int], row: list[int]) -> Array:
    return np.asarray((windows(image) * np.outer(column, row)).sum((2, 3)))


def blurred(image: Array) -> Array:
    return filtered(image, [1, 2, 1], [1, 2, 1]) >> 4


def steep(image: Array, smooth: list[int]) -> Array:
    """255 where the gradient's rounded magnitude is above 100."""
    magnitude = np.hypot(filtered(image, smooth, [-1, 0, 1]), filtered(image, [-1, 0, 1], smooth))
    return np.asarray(255 * (np.rint(magnitude) > 100))
