"""Runs one LiteRT or TVM model for a worker, or says which runtimes this Python has.

Usage, by a worker only: `find`, or `litert|tvm MODEL THREADS`.

Descriptor 3 is a socket of packets, 4 a memfd for inputs and 5 one for outputs. An answer is the line `ok` or
`error`, and further lines. The first one lists the ports, as `in|out TYPE SHAPE SCALE ZERO_POINT NAME`, with
`?` for what the model does not declare. A request is `run` and the input tensors, and its answer lists the
outputs. A tensor is `TYPE SHAPE OFFSET`, with commas between the sides.
"""

from __future__ import annotations

import ctypes
import importlib
import importlib.util
import math
import mmap
import os
import signal
import socket
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

SOCKET, INPUTS, OUTPUTS = 3, 4, 5
MOST_MESSAGE_BYTES = 1 << 16
ALIGNMENT = 64
PR_SET_PDEATHSIG = 1


def sides(shape: Iterable[int]) -> str:
    return ",".join(str(side) for side in shape)


class LiteRt:
    def __init__(self, path: str, threads: int) -> None:
        interpreter = importlib.import_module("ai_edge_litert.interpreter")
        # From bytes, so that a file that is overwritten does not change under it.
        self.model = interpreter.Interpreter(model_content=Path(path).read_bytes(), num_threads=threads)
        self.inputs = self.model.get_input_details()
        self.outputs = self.model.get_output_details()
        self.shapes: list[Any] = []  # Those that memory is allocated for.

    def ports(self) -> Iterator[str]:
        for side, details in ("in", self.inputs), ("out", self.outputs):
            for port in details:
                scale, zero_point = port["quantization"]
                name = " ".join(port["name"].split())
                kind = port["dtype"](0).dtype.name
                yield f"{side} {kind} {sides(port['shape_signature'])} {scale!r} {zero_point} {name}"

    def run(self, arrays: list[Any]) -> list[Any]:
        shapes = [array.shape for array in arrays]
        if shapes != self.shapes:
            self.shapes = []
            for port, shape in zip(self.inputs, shapes, strict=True):
                self.model.resize_tensor_input(port["index"], shape)
            self.model.allocate_tensors()
            self.shapes = shapes
        for port, array in zip(self.inputs, arrays, strict=True):
            self.model.set_tensor(port["index"], array)
        self.model.invoke()
        return [self.model.get_tensor(port["index"]) for port in self.outputs]


class Tvm:
    """A Relax executable, as `export_library` writes it. It declares only the names of its inputs."""

    def __init__(self, path: str, threads: int) -> None:
        os.environ.update(
            TVM_USE_RUNTIME_LIB="1",
            TVM_NUM_THREADS=str(threads),
            TVM_THREAD_POOL_SPIN_COUNT="0",
            TVM_BIND_THREADS="0",
        )
        self.numpy = importlib.import_module("numpy")
        self.runtime = importlib.import_module("tvm.runtime")
        machines = importlib.import_module("tvm.runtime.vm")
        self.machine = machines.VirtualMachine(self.runtime.load_module(path), self.runtime.cpu())
        self.main = self.machine["main"]

    def ports(self) -> Iterator[str]:
        module = self.machine.module
        for index in range(module["get_function_arity"]("main")):
            yield f"in ? ? 0 0 {module['get_function_param_name']('main', index)}"

    def run(self, arrays: list[Any]) -> list[Any]:
        return list(self.flatten(self.main(*(self.runtime.from_dlpack(array) for array in arrays))))

    def flatten(self, result: Any) -> Iterator[Any]:
        if hasattr(result, "__dlpack__"):
            yield self.numpy.from_dlpack(result)
        else:
            for part in result:
                yield from self.flatten(part)


class SharedTensors:
    def __init__(self, descriptor: int) -> None:
        self.numpy = importlib.import_module("numpy")
        self.descriptor = descriptor
        self.memory: mmap.mmap | bytearray = bytearray()

    def view(self, kind: Any, shape: Iterable[int], offset: int) -> Any:
        end = offset + math.prod(shape) * self.numpy.dtype(kind).itemsize
        if end > len(self.memory):
            os.posix_fallocate(self.descriptor, 0, end)
            self.memory = mmap.mmap(self.descriptor, 0)
        return self.numpy.ndarray(shape, kind, self.memory, offset)

    def read(self, line: str) -> Any:
        kind, shape, offset = line.split(" ")
        return self.view(kind, [int(side) for side in shape.split(",") if side], int(offset))

    def write(self, arrays: list[Any]) -> Iterator[str]:
        offset = 0
        for array in arrays:
            if array.size == 0 or array.dtype.kind not in "biuf":
                yield f"{array.dtype.name} {sides(array.shape)} 0"
                continue
            self.view(array.dtype, array.shape, offset)[...] = array
            yield f"{array.dtype.name} {sides(array.shape)} {offset}"
            offset += math.ceil(array.nbytes / ALIGNMENT) * ALIGNMENT


def find_runtimes() -> Iterator[str]:
    """Imports none of them, which would take seconds."""
    for runtime, package in ("litert", "ai_edge_litert"), ("tvm", "tvm"):
        if importlib.util.find_spec(package):
            yield runtime
    wheel = importlib.util.find_spec("onnxruntime")
    if wheel and wheel.origin:
        for library in Path(wheel.origin).parent.glob("capi/libonnxruntime.so*"):
            yield f"onnxruntime {library}"


def answer(worker: socket.socket, word: str, lines: Iterable[str]) -> None:
    worker.send("\n".join([word, *lines]).encode(errors="replace")[:MOST_MESSAGE_BYTES])


def serve(worker: socket.socket, runtime: str, path: str, threads: int) -> None:
    # Whatever a runtime raises is the worker's to report.
    try:
        model = LiteRt(path, threads) if runtime == "litert" else Tvm(path, threads)
        inputs, outputs = SharedTensors(INPUTS), SharedTensors(OUTPUTS)
        answer(worker, "ok", model.ports())
    except Exception as error:
        return answer(worker, "error", [str(error) or repr(error)])
    while request := worker.recv(MOST_MESSAGE_BYTES):
        try:
            results = model.run([inputs.read(line) for line in request.decode().split("\n")[1:]])
            answer(worker, "ok", outputs.write(results))
        except Exception as error:
            answer(worker, "error", [str(error) or repr(error)])


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="PASSIVE")
    worker = socket.socket(fileno=SOCKET)
    if sys.argv[1] == "find":
        answer(worker, "ok", find_runtimes())
    else:
        serve(worker, sys.argv[1], sys.argv[2], int(sys.argv[3]))


if __name__ == "__main__":
    main()
