"""The Laplacian pyramid. Only the u8 levels are stored: each detail is worked out where it is added back."""

import halide as hl

from compute.halide_peer.stages import Expr, Image, Stages
from compute.pipelines import Size

LEVELS = 4


def half_of(size: Size) -> Size:
    return Size((size.width + 1) // 2, (size.height + 1) // 2)


def halved(s: Stages, image: Image, size: Size) -> Image:
    def blur5(taps: list[Expr]) -> Expr:
        return taps[0] + taps[4] + 4 * (taps[1] + taps[3]) + 6 * taps[2]

    def taps(at: Expr, side: int) -> list[Expr]:
        return [2 * at + 1 - side % 2 + step for step in range(-2, 3)]

    half = half_of(size)
    if "pairs" in s.choices:  # Two bytes are read as one word, so nothing is shuffled. The width is even.

        def both(x: Expr, y: Expr) -> Expr:
            words = [hl.concat_bits([image(2 * x, j), image(2 * x + 1, j)]) for j in taps(y, size.height)]
            return blur5([word & 255 for word in words]), blur5([word >> 8 for word in words])

        pairs = s.lines(both, half, 1, paired=True)
        return s.whole(
            lambda x, y: hl.u8(blur5([pairs(x + i // 2, y)[i % 2] for i in range(-1, 4)]) >> 8), half
        )
    down = s.lines(
        lambda x, y: blur5([hl.u16(image(x, j)) for j in taps(y, size.height)]),
        Size(size.width, half.height),
        2,
    )
    return s.whole(lambda x, y: hl.u8(blur5([down(i, y) for i in taps(x, size.width)]) >> 8), half)


def restored(s: Stages, fine: Image, coarse: Image, rebuilt: Image, size: Size) -> Image:
    """sat(fine - up(coarse) + up(rebuilt))."""

    def up_rows(image: Image, x: Expr, y: Expr) -> Expr:
        outer, inner = (
            hl.widening_add(image(x, (y + i) / 2), image(x, (y + j) / 2)) for i, j in ((-1, 2), (0, 1))
        )
        return outer + 3 * inner

    rows = s.lines(
        lambda x, y: (up_rows(coarse, x, y), up_rows(rebuilt, x, y)),
        Size(half_of(size).width, size.height),
        1,
    )

    def value(x: Expr, y: Expr) -> Expr:
        def up(part: int) -> tuple[Expr, Expr]:
            left, own, right = (rows(x / 2 + step, y)[part] for step in (-1, 0, 1))
            return hl.i16((left + 6 * own + right) >> 8), hl.i16((own + right) >> 6)

        even, odd = (new - old for old, new in zip(up(0), up(1), strict=True))
        return hl.u8_sat(fine(x, y) + 4 * hl.select(x % 2 == 0, even, odd))

    return value


def laplacian_detail(s: Stages) -> None:
    sizes, levels = [s.size], [s.gray()]
    for _ in range(LEVELS):
        levels.append(halved(s, levels[-1], sizes[-1]))
        sizes.append(half_of(sizes[-1]))

    def flattened(x: Expr, y: Expr) -> Expr:
        return levels[LEVELS](x, y) / 2 + 64

    image: Image = flattened
    for k in range(LEVELS - 1, 0, -1):
        image = s.whole(restored(s, levels[k], levels[k + 1], image, sizes[k]), sizes[k])
    s.output(restored(s, levels[0], levels[1], image, s.size))
