"""What the algorithms are written with: images that replicate their edges, and two ways to schedule them."""

from collections.abc import Callable
from typing import Any

import halide as hl
import numpy as np

from compute.pipelines import Size

Expr = Any
Image = Callable[[Expr, Expr], Expr]

x, y, c, phase = (hl.Var(name) for name in ("x", "y", "c", "phase"))
STRIPS = 2  # One for each thread. A single thread hardly notices the second.
SPARE_ROWS = 32
AHEAD_ROWS = 3
TARGET = hl.get_host_target()
VECTOR_BYTES = TARGET.natural_vector_size(hl.UInt(8))


def rows_of(value: Image, height: int) -> Image:
    """Replicates the first and the last row."""
    return lambda i, j: value(i, hl.clamp(j, 0, height - 1))


class Stages:
    """Plain definitions, which an auto-scheduler is free to arrange. It ignores the hints."""

    def __init__(self, source: Any, size: Size, choices: frozenset[str] = frozenset()) -> None:
        self.source = source
        self.size = size
        self.choices = choices
        self.out = hl.Func("out")

    def gray(self, *plane: int) -> Image:
        return rows_of(lambda i, j: self.source[(i, j, *plane)], self.size.height)

    def lines(self, value: Image, size: Size | None = None, reach: int = 0, **hints: Any) -> Image:
        """A stage that is read up to `reach` pixels beside its edges. It may have a tuple of values."""
        func = hl.Func()
        func[x, y] = value(x, y)
        width, height = size or self.size
        return rows_of(lambda i, j: func[hl.clamp(hl.likely(i), 0, width - 1) if reach else i, j], height)

    def whole(self, value: Image, size: Size, **hints: Any) -> Image:
        """A stage that is finished before it is read, and is never read beside its edges."""
        return self.lines(value, size)

    def output(self, value: Image, **hints: Any) -> None:
        self.out[x, y] = value(x, y)


class ByHand(Stages):
    """Stages slide down a strip in line buffers. Margins are filled after each row, so no loop has a clamp.

    The hints:
      radius   The rows that are read above and below.
      paired   The values are an even pixel and the odd one after it.
      inside   Functions to compute for each vector.
      lanes    The pixels of one iteration.
      period   That of a choice by x, which is unrolled.
    """

    def __init__(self, source: Any, size: Size, choices: frozenset[str]) -> None:
        super().__init__(source, size, choices)
        self.waiting: list[Any] = []
        self.lanes = VECTOR_BYTES * (4 if "wide" in choices else 1 if "narrow" in choices else 2) // 2

    def vectorize(self, stage: Any, along: Any, lanes: int = 0, period: int = 1) -> None:
        if period > 1:
            stage.split(along, along, phase, period).unroll(phase)
        stage.vectorize(along, lanes or self.lanes)
        if "prefetch" in self.choices:  # It does nothing in a stage that does not read the source.
            # Unless it is named, the image is taken for a Func, and nothing is fetched.
            where = {"image": self.source, "at": along, "from": y, "offset": AHEAD_ROWS}
            stage.prefetch(**where, strategy=hl.PrefetchBoundStrategy.NonFaulting)

    def lines(self, value: Image, size: Size | None = None, reach: int = 0, **hints: Any) -> Image:
        width, height = size or self.size
        func = hl.Func()
        radius, paired = hints.pop("radius", 0), hints.pop("paired", False)
        for part in hints.pop("inside", ()):
            part.compute_at(func, x)
        if reach:
            sample = value(x, y)
            parts = sample if isinstance(sample, tuple) else (sample,)
            func[x, y] = tuple(hl.undef(part.type()) for part in parts)
            row = hl.RDom([(0, width)])
            func[row.x, y] = value(row.x, y)
            self.vectorize(func.update(0), row.x, **hints)
            for step in range(1, reach + 1):
                for margin, edge, end in (-step, 0, 0), (width - 1 + step, width - 1, -1):
                    func[margin, y] = (func[edge, y][end % 2],) * 2 if paired else func[edge, y]
                    func.update(func.num_update_definitions() - 1).unscheduled()
            func.align_bounds(x, VECTOR_BYTES)
        else:
            func[x, y] = value(x, y)
            self.vectorize(func, x, **hints)
        func.align_storage(x, VECTOR_BYTES)
        self.waiting.append(func)
        if not radius:
            return lambda i, j: func[i, j]
        func.fold_storage(y, 2 * radius + 1)
        # Halide cannot slide through a chain of clamps, but it can through a table whose values are bounded.
        nearest = hl.Buffer(
            np.clip(np.arange(-SPARE_ROWS, height + SPARE_ROWS, dtype=np.int32), 0, height - 1)
        ).copy()
        return lambda i, j: func[
            i, j if j is y else hl.clamp(nearest[j + SPARE_ROWS], y - radius, y + radius)
        ]

    def in_strips(self, func: Any, stage: Any, down: Any, height: int) -> None:
        """Runs the stages that were defined since the last call inside the rows of this one."""
        strip = type(down)("strip")
        stage.split(down, strip, down, -(-height // STRIPS))
        if height > 256:
            stage.parallel(strip)
        for line in self.waiting:
            line.compute_at(func, down).store_at(func, strip)
        self.waiting.clear()

    def whole(self, value: Image, size: Size, **hints: Any) -> Image:
        func = hl.Func()
        func[x, y] = value(x, y)
        self.vectorize(func.compute_root().bound(x, 0, size.width).bound(y, 0, size.height), x, **hints)
        self.in_strips(func, func, y, size.height)
        return rows_of(lambda i, j: func[i, j], size.height)

    def output(self, value: Image, **hints: Any) -> None:
        super().output(value)
        self.vectorize(self.out, x, **hints)
        self.in_strips(self.out, self.out, y, self.size.height)
