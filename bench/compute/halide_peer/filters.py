"""The six pipelines of 3×3 windows. Separable windows go down first, so only one row needs margins."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import halide as hl

from compute.halide_peer.stages import Expr, Image, Stages, rows_of, x, y
from compute.pipelines import EDGE_THRESHOLD


def mask(condition: Expr) -> Expr:
    return hl.select(condition, hl.u8(255), hl.u8(0))


def luma(s: Stages) -> Image:
    def by_channels(x: Expr, y: Expr) -> Expr:
        red, green, blue = (hl.u16(s.source[channel, x, y]) for channel in range(3))
        return (54 * red + 183 * green + 19 * blue + 128) >> 8

    def pair(first: int, weights: tuple[int, int]) -> Any:
        """In the one form that becomes a multiply-add of bytes."""
        total, part = hl.Func(), hl.RDom([(0, 2)])
        product = hl.widening_mul(s.source[first + part.x, x, y], hl.mux(part.x, [hl.i8(w) for w in weights]))
        total[x, y] = hl.i16(0)
        total[x, y] = hl.saturating_add(total[x, y], product)
        total.vectorize(x).update().atomic(True).vectorize(part.x).vectorize(x)
        return total

    if "multiply-add" not in s.choices:
        return s.lines(rows_of(by_channels, s.size.height), radius=1)
    left, right = pair(0, (54, 74)), pair(1, (109, 19))
    by_pairs = rows_of(lambda i, j: (hl.u16(left[i, j]) + hl.u16(right[i, j]) + 128) >> 8, s.size.height)
    return s.lines(by_pairs, radius=1, inside=(left, right))


def blurred(s: Stages, image: Image) -> Image:
    down = s.lines(lambda x, y: hl.u16(image(x, y - 1)) + 2 * hl.u16(image(x, y)) + image(x, y + 1), reach=1)
    return lambda x, y: hl.i16((down(x - 1, y) + 2 * down(x, y) + down(x + 1, y)) >> 4)


def gradient(image: Image, middle: int, x: Expr, y: Expr) -> tuple[Expr, Expr]:
    """Sobel's with a `middle` weight of 2, and Prewitt's with 1. The two share the diagonals."""
    falling, rising = image(x + 1, y + 1) - image(x - 1, y - 1), image(x + 1, y - 1) - image(x - 1, y + 1)
    across, down = image(x + 1, y) - image(x - 1, y), image(x, y + 1) - image(x, y - 1)
    return falling + rising + middle * across, falling - rising + middle * down


def is_steep(gx: Expr, gy: Expr) -> Expr:
    """Needs no root, and fits 16 bits once each side is held to just above the threshold."""
    a, b = (hl.min(hl.i16(hl.abs(g)), hl.i16(EDGE_THRESHOLD + 1)) for g in (gx, gy))
    return mask(a * a + b * b > EDGE_THRESHOLD * (EDGE_THRESHOLD + 1))


def pseudo_canny(s: Stages) -> None:
    smooth = s.lines(blurred(s, luma(s)), reach=1, radius=1)

    def polar(x: Expr, y: Expr) -> Expr:
        """The strength, above two bits for the sector. Where that is wrong, the strength is 0."""
        gx, gy = gradient(smooth, 2, x, y)
        strength = hl.i16_sat(
            hl.i32(hl.sqrt(hl.f32(hl.widening_mul(gx, gx) + hl.widening_mul(gy, gy))) + 0.5)
        )
        a, b = hl.i16(hl.abs(gx)), hl.i16(hl.abs(gy))
        straight = 32 * hl.min(a, b) < 13 * hl.max(a, b)
        turned = hl.i16(hl.u16(hl.select(straight, a - b, gx ^ gy)) >> 15)
        return (strength << 2) | hl.select(straight, hl.i16(2), hl.i16(0)) | turned

    polars = s.lines(polar, reach=1, radius=1)

    def edge(x: Expr, y: Expr) -> Expr:
        own = hl.i16(polars(x, y))
        straight, turned = (own << 14) < 0, (own << 15) < 0

        def neighbour(step: int) -> Expr:
            def at(dx: int, dy: int) -> Expr:
                return hl.i16(polars(x + dx * step, y + dy * step))

            return hl.select(
                straight, hl.select(turned, at(0, 1), at(1, 0)), hl.select(turned, at(-1, 1), at(1, 1))
            )

        # With the lowest sector it is above a weaker one only, and with the highest no less than an equal.
        earlier = hl.max(neighbour(-1), hl.i16(4 * 9 + 3))
        return mask(((own & ~3) > earlier) & ((own | 3) >= neighbour(1)) & (own < 4 * 241))

    s.output(edge)


def sobel_edges(s: Stages) -> None:
    smooth = s.lines(blurred(s, luma(s)), reach=1, radius=1)
    s.output(lambda x, y: is_steep(*gradient(smooth, 2, x, y)))


def prewitt_edges(s: Stages) -> None:
    gray = s.gray()
    wide = s.lines(lambda x, y: hl.i16(gray(x, y)), reach=1, radius=1)
    s.output(lambda x, y: is_steep(*gradient(wide, 1, x, y)))


def unsharp_mask(s: Stages) -> None:
    gray = s.gray()
    smooth = blurred(s, gray)

    def sharp(x: Expr, y: Expr) -> Expr:
        detail = hl.i16(gray(x, y)) - smooth(x, y)
        return hl.u8_sat(gray(x, y) + detail + ((detail - (detail >> 15)) >> 1))  # Halved toward zero.

    s.output(sharp)


def extreme(s: Stages, pick: Callable[[Expr, Expr], Expr], image: Image, radius: int = 1) -> Image:
    steps = [step for step in range(-radius, radius + 1) if step]
    down = s.lines(
        lambda x, y: reduce(pick, (image(x, y + step) for step in steps), image(x, y)), reach=radius
    )
    return lambda x, y: reduce(pick, (down(x + step, y) for step in steps), down(x, y))


def morphology(s: Stages) -> None:
    # A threshold keeps the order of values, so it may follow the first erosion. Two dilations are one of 5×5.
    darkest = extreme(s, hl.min, s.gray())
    shrunk = s.lines(lambda x, y: mask(darkest(x, y) > 127), radius=2)
    grown = s.lines(extreme(s, hl.max, shrunk, 2), radius=1)
    s.output(extreme(s, hl.min, grown))


def motion_mask(s: Stages) -> None:
    before, after = blurred(s, s.gray(0)), blurred(s, s.gray(1))
    moved = s.lines(lambda x, y: mask(hl.i16(hl.abs(before(x, y) - after(x, y))) > 20), radius=1)
    shrunk = s.lines(extreme(s, hl.min, moved), radius=1)
    s.output(extreme(s, hl.max, shrunk))
