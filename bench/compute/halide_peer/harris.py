"""The Harris response. Its sums are exact in f32, and the rest in f64, which vectorises better than s64."""

from operator import mul

import halide as hl

from compute.halide_peer.filters import gradient
from compute.halide_peer.stages import VECTOR_BYTES, Expr, Stages, x, y

SENSITIVITY = round(0.04 * 65536) / 65536
UNIT = float((255 * 3 * 4) ** 4)
MARGIN = 2


def divided(value: Expr, divisor: float) -> Expr:
    """Left to itself, Halide would multiply by the reciprocal. Only this one step is made strict."""
    given, quotient = hl.Func(), hl.Func()
    given[x, y] = value
    quotient[x, y] = hl.strict_float(given[x, y] / hl.f32(divisor))
    return quotient[x, y]


def harris_response(s: Stages) -> None:
    gray = s.gray()
    wide = s.lines(lambda x, y: hl.i16(gray(x, y)), reach=1, radius=1)
    whole = "integers" in s.choices
    lanes = VECTOR_BYTES // 2
    slopes = s.lines(
        lambda x, y: tuple(g if whole else hl.f32(g) for g in gradient(wide, 2, x, y)), radius=1, lanes=lanes
    )

    def columns(x: Expr, y: Expr) -> Expr:
        def total(i: int, j: int) -> Expr:
            above, own, below = ((hl.widening_mul if whole else mul)(row[i], row[j]) for row in rows)
            return above + own + below

        rows = [slopes(x, y + dy) for dy in (-1, 0, 1)]
        return total(0, 0), total(1, 1), total(0, 1)

    down = s.lines(columns, reach=1, lanes=lanes)

    def response(x: Expr, y: Expr) -> Expr:
        a, b, c = (hl.f64(down(x - 1, y)[i] + down(x, y)[i] + down(x + 1, y)[i]) for i in range(3))
        exact = a * b - c * c - hl.floor((a + b) * hl.f64(SENSITIVITY)) * (a + b)
        inside = (x >= MARGIN) & (x < s.size.width - MARGIN) & (y >= MARGIN) & (y < s.size.height - MARGIN)
        return hl.select(inside, hl.likely(divided(hl.f32(exact), UNIT)), 0.0)

    s.output(response, lanes=lanes)
