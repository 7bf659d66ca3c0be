"""NV12 to a letterboxed tensor. The ratios have short periods, so strides and weights are constants."""

from math import gcd

import halide as hl

from compute.halide_peer.stages import VECTOR_BYTES, ByHand, Expr, Image, Stages, c, rows_of, x, y
from compute.pipelines import PAD_VALUE, TENSOR_SCALE, TENSOR_SIDE, Size, letterboxed

LUMA_GAIN = 255 / 219
CHROMA_GAIN = 255 / 224
RED_SHARE, BLUE_SHARE = 0.299, 0.114  # BT.601.


def position(at: Expr, source: int, target: int) -> Expr:
    """With 15 fraction bits. The ratio is in its lowest terms, so that 32 bits hold it."""
    common = gcd(source, target)
    return ((2 * at + 1) * (source // common) * 16384) // (target // common) - 16384


def lerp(p: Expr, q: Expr, fraction: Expr) -> Expr:
    return p + hl.rounding_mul_shift_right(q - p, hl.i16(fraction), 15)


def resized(s: Stages, plane: Image, source: Size, target: Size) -> Image:
    period = target.width // gcd(source.width, target.width)
    stride = source.width * period // target.width
    if source.width < target.width:  # Only enlarging reads beyond the edge.
        plane = s.lines(rows_of(plane, source.height), source, 1)

    def across(i: Expr, j: Expr) -> Expr:
        def of_phase(phase: int) -> Expr:
            whole, fraction = divmod(position(phase, source.width, target.width), 32768)
            left = stride * (i / period) + whole
            return lerp(plane(left, j), plane(left + 1, j), fraction) if fraction else plane(left, j)

        return hl.mux(i % period, [of_phase(phase) for phase in range(period)])

    rows = rows_of(across, source.height)
    if source.height < 2 * target.height and source != target:  # Output rows have source rows in common.
        rows = s.lines(
            rows,
            Size(target.width, source.height),
            period=period,
            lanes=0 if "planes" in s.choices else VECTOR_BYTES // 2,
        )

    def down(i: Expr, j: Expr) -> Expr:
        at = position(j, source.height, target.height)
        if source.height % (2 * target.height) == target.height:  # An odd factor lands on whole rows.
            return rows(i, source.height // target.height * j + source.height // target.height // 2)
        return lerp(rows(i, at / 32768), rows(i, at / 32768 + 1), at % 32768)

    return down


def nv12_to_tensor(s: Stages) -> None:
    top, height = letterboxed(s.size)
    shown, half = Size(TENSOR_SIDE, height), Size(s.size.width // 2, s.size.height // 2)
    luma = resized(s, lambda i, j: hl.i16(s.source[i, j]), s.size, shown)

    def chroma(byte: int) -> Image:
        def stored(i: Expr, j: Expr) -> Expr:
            return s.source[2 * i + byte, s.size.height + j]

        plane = s.lines(stored, half) if "planes" in s.choices else stored
        return resized(s, lambda i, j: hl.i16(plane(i, j)), half, shown)

    blue, red = chroma(0), chroma(1)

    def term(sample: Expr, gain: float) -> Expr:
        return hl.rounding_mul_shift_right(sample << 7, hl.i16(round(gain * 2**13)), 15)

    def colours(i: Expr, j: Expr) -> Expr:
        u, v = blue(i, j) - 128, red(i, j) - 128
        to_red, to_blue = (2 * (1 - share) * CHROMA_GAIN for share in (RED_SHARE, BLUE_SHARE))
        green_share = 1 - RED_SHARE - BLUE_SHARE
        green = term(u, to_blue * BLUE_SHARE / green_share) + term(v, to_red * RED_SHARE / green_share)
        base = term(luma(i, j) - 16, LUMA_GAIN)
        return tuple(
            hl.u8_sat(hl.rounding_mul_shift_right(part, hl.i16(1 << 10), 15))
            for part in (base + term(v, to_red), base - green, base + term(u, to_blue))
        )

    picture = s.lines(colours, shown)

    def sample(j: Expr) -> Expr:
        return hl.f32(hl.mux(c, [picture(x, j)[k] for k in range(3)])) * hl.f32(TENSOR_SCALE)

    padding = hl.f32(PAD_VALUE) * hl.f32(TENSOR_SCALE)
    if not isinstance(s, ByHand):
        s.out[x, y, c] = hl.select((y >= top) & (y < top + height), hl.likely(sample(y - top)), padding)
        return
    bars, row = hl.RDom([(0, top), (0, 2)]), hl.RDom([(top, height)])
    s.out[x, y, c] = hl.undef(hl.Float(32))
    s.out[x, bars.x + bars.y * (top + height), c] = padding
    s.out[x, row.x, c] = sample(row.x - top)
    s.out.update(0).reorder(x, bars.x, c, bars.y).vectorize(
        x, VECTOR_BYTES // 2
    ).allow_race_conditions().parallel(bars.y)
    s.out.update(1).reorder(x, c, row.x).unroll(c).vectorize(x, VECTOR_BYTES // 2)
    s.in_strips(s.out, s.out.update(1), row.x, height)
