"""The models that the tests of `infer` run, and graphs around them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE_S, graph, node

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PYTHON = CACHE / "tilewire/runtimes/bin/python"
FORMATS = {"float32": "f32", "uint8": "u8", "int16": "s16", "int32": "s32"}
FOUR = np.float32([[1, -2, 3.5, 0]])


class Zoo:
    """Each runtime's models are made when a test first asks for them."""

    def __init__(self, root):
        self.root = root
        self.made = set()

    def folder(self, *runtimes):
        if not PYTHON.exists():
            pytest.fail("run scripts/setup runtimes tvm")
        for runtime in set(runtimes) - self.made:
            maker = Path(__file__).with_name("make_models.py")
            subprocess.run(
                [PYTHON, maker, runtime, self.root], check=True, timeout=PATIENCE_S, stdout=sys.stderr
            )
            self.made.add(runtime)
        return self.root / "models"

    def case(self, name):
        """The inputs and the outputs of a direct run."""
        arrays = np.load(self.root / f"{name}.npz")
        return [[arrays[key] for key in sorted(arrays) if key.startswith(side)] for side in ("in", "out")]


def model_graph(model, inputs=(FOUR,), outputs=1, **params):
    """Its inputs are x0, x1... like these arrays, and its outputs y0, y1..."""
    names = [f"x{i}" for i in range(len(inputs))]
    results = " ".join(f"y{i}" for i in range(outputs))
    infer = node("infer", " ".join(names), results, name="net", params={"model": model, **params})
    declared = [
        {"name": name, "type": "tensor", "format": FORMATS[array.dtype.name], "shape": list(array.shape)}
        for name, array in zip(names, inputs, strict=True)
    ]
    return graph(infer, outputs=results) | {"inputs": declared}
