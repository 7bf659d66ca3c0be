"""Raw to RGB. With a GBRG cell's four samples kept apart, to mirror the mosaic is to replicate the cells."""

from functools import reduce
from operator import or_

import halide as hl
import numpy as np

from compute.halide_peer.stages import ByHand, Expr, Stages, phase, rows_of, x, y
from compute.pipelines import Size, tone_tables

UPPER_GREEN, BLUE, RED, LOWER_GREEN = range(4)


def raw_to_rgb(s: Stages) -> None:
    half = Size(s.size.width // 2, s.size.height // 2)
    samples = rows_of(
        lambda i, j: tuple(s.source[2 * i + k % 2, 2 * j + k // 2] for k in range(4)), half.height
    )
    cells = s.lines(samples, half, 1, radius=1)

    def mean(*samples: Expr) -> Expr:
        if len(samples) == 2:
            return hl.rounding_halving_add(*samples)
        return hl.u8((hl.widening_add(*samples[:2]) + hl.widening_add(*samples[2:]) + 2) >> 2)

    def colours(i: Expr, j: Expr) -> Expr:
        """Red, green and blue of each pixel of a cell."""

        def at(site: int, dx: int = 0, dy: int = 0) -> Expr:
            return cells(i + dx, j + dy)[site]

        return (
            *(mean(at(RED, 0, -1), at(RED)), at(UPPER_GREEN), mean(at(BLUE, -1), at(BLUE))),
            mean(at(RED, 0, -1), at(RED, 1, -1), at(RED), at(RED, 1)),
            mean(at(UPPER_GREEN), at(UPPER_GREEN, 1), at(LOWER_GREEN, 0, -1), at(LOWER_GREEN)),
            *(at(BLUE), at(RED)),
            mean(at(UPPER_GREEN), at(UPPER_GREEN, 0, 1), at(LOWER_GREEN, -1), at(LOWER_GREEN)),
            mean(at(BLUE, -1), at(BLUE), at(BLUE, -1, 1), at(BLUE, 0, 1)),
            *(mean(at(RED), at(RED, 1)), at(LOWER_GREEN), mean(at(BLUE), at(BLUE, 0, 1))),
        )

    linear = s.lines(colours, half)
    # Halide looks bytes up one at a time. Tables that are already shifted let four of them share a store.
    tone = hl.Buffer(np.array([tone_tables().T.astype(np.uint32) << 8 * byte for byte in range(4)])).copy()

    def word(row: int, index: int) -> Expr:
        """One of the three that a row of two cells fills."""

        def byte(at: int) -> Expr:
            pair = hl.concat_bits([linear(2 * (x / 3) + cell, y / 2)[6 * row + at % 6] for cell in range(2)])
            sample = (hl.u32(pair) >> 8 * (at // 6)) & 255
            return tone[hl.i32(sample), at % 3, at % 4]

        return reduce(or_, map(byte, range(4 * index, 4 * index + 4)))

    s.out[x, y] = hl.mux(3 * (y % 2) + x % 3, [word(row, index) for row in range(2) for index in range(3)])
    if isinstance(s, ByHand):
        row = hl.Var("row")
        s.out.split(x, x, phase, 3).split(y, y, row, 2).unroll(phase).unroll(row)
        s.in_strips(s.out, s.out, y, half.height)
