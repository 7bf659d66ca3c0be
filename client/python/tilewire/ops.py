"""The built-in ops. Each call adds a node to a graph, and also takes the `NodeOptions`.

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

__all__ = [
    'color_convert',
    'channel_extract',
    'channel_combine',
    'add',
    'subtract',
    'multiply',
    'add_scalar',
    'subtract_scalar',
    'multiply_scalar',
    'absdiff',
    'min',
    'max',
    'threshold',
    'and_',
    'or_',
    'xor',
    'not_',
    'weighted_average',
    'accumulate',
    'accumulate_square',
    'accumulate_weighted',
    'copy',
    'convertdepth',
    'table_lookup',
    'sqrt',
    'magnitude',
    'phase',
    'box_3x3',
    'gaussian_3x3',
    'sobel_3x3',
    'prewitt_3x3',
    'roberts_2x2',
    'laplacian_3x3',
    'laplacian_5x5',
    'custom_convolution',
    'median_3x3',
    'erode_3x3',
    'dilate_3x3',
    'window_min',
    'window_max',
    'non_linear_filter',
    'local_variance',
    'non_max_suppression_directional',
    'scale_image',
    'warp_affine',
    'warp_perspective',
    'remap',
    'demosaic',
    'undistort',
    'multi_scale',
    'crop',
    'mosaic',
    'dl_preprocess',
    'halfscale_gaussian',
    'gaussian_pyramid',
    'laplacian_pyramid',
    'laplacian_reconstruct',
    'pyramid_level',
    'histogram',
    'equalize_histogram',
    'integral_image',
    'mean_stddev',
    'minmaxloc',
    'canny_edge_detector',
    'fast_corners',
    'harris_corners',
    'harris_response',
    'optical_flow_pyr_lk',
    'simple_flow',
    'flow_to_color',
    'infer',
    'delay',
    'gate',
    'dl_classify',
    'dl_detect',
    'dl_segment',
    'draw_detections',
    'draw_mask',
    'window',
]


def color_convert(
    src: Value,
    *,
    output_format: Literal['rgb', 'rgbx', 'yuv4', 'iyuv', 'nv12', 'nv21', 'uyvy', 'yuyv'] = 'iyuv',
    color_matrix: Literal['bt709', 'bt601'] | None = None,
    color_range: Literal['full', 'limited'] | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """Converts between two colour formats, by the tags of the YUV side. For BT.709 in full range, Y = (54 R +
    183 G + 19 B + 128) >> 8, U = (128 B - 29 R - 99 G + 32895) >> 8 and V = (128 R - 116 G - 12 B + 32895)
    >> 8. With u = U - 128 and v = V - 128, R = sat(Y + ((101 v + 32) >> 6)), G = sat(Y + ((32 - 12 u - 30
    v) >> 6)) and B = sat(Y + ((119 u + 32) >> 6)). For other tags, each of Y, U and V is sat(base + ((r R
    + g G + b B + 16384) >> 15)): r, b and r + g + b are the standard's factors times 2^15, rounded, and
    the base is 128, or for Y the 0 or 16 of black. Each of R, G and B is sat((16 + a sum of terms) >> 5),
    where a term is (k s + 128) >> 8 for s = Y - black, u or v; k is the size of the standard's factor
    times 2^13, rounded, and G subtracts those of u and v. A change of tags goes through RGB. Chroma grows
    by repetition and shrinks by the floored mean of the converted pixels. X is ignored on input and 255 on
    output.

    Args:
        src: rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        output_format: The output's format.
        color_matrix: Of a YUV output. If left out, the input's, which for RGB is bt709.
        color_range: Of a YUV output. If left out, the input's, which for RGB is full.

    Returns:
        dst: rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: Value = add_node('color_convert', [src], ['dst'], given(color_convert, output_format=output_format, color_matrix=color_matrix, color_range=color_range), options)
    return made


def channel_extract(
    src: Value,
    *,
    channel: Literal['y', 'u', 'v', 'r', 'g', 'b', 'a'] = 'y',
    **options: Unpack[NodeOptions],
) -> Value:
    """One channel at its stored size, so U of iyuv has half the width and height.

    Args:
        src: rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        channel: The channel; a is the X of rgbx.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('channel_extract', [src], ['dst'], given(channel_extract, channel=channel), options)
    return made


def channel_combine(
    first: Value,
    second: Value,
    third: Value,
    fourth: Value | None = None,
    *,
    output_format: Literal['rgb', 'rgbx', 'yuv4', 'iyuv', 'nv12', 'nv21', 'uyvy', 'yuyv'] = 'rgb',
    color_matrix: Literal['bt709', 'bt601'] | None = None,
    color_range: Literal['full', 'limited'] | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """A colour image from R, G, B (and X for rgbx) or Y, U, V. Each input has its channel's stored size.

    Args:
        first: u8 image.
        second: u8 image.
        third: u8 image.
        fourth: u8 image.
        output_format: The output's format.
        color_matrix: Of a YUV output. If left out, bt709.
        color_range: Of a YUV output. If left out, full.

    Returns:
        dst: rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: Value = add_node('channel_combine', [first, second, third, fourth], ['dst'], given(channel_combine, output_format=output_format, color_matrix=color_matrix, color_range=color_range), options)
    return made


def add(
    a: Value,
    b: Value,
    *,
    output_format: Literal['s16', 'u8'] = 's16',
    overflow: Literal['saturate', 'wrap'] = 'saturate',
    **options: Unpack[NodeOptions],
) -> Value:
    """a + b, fitted to the output as `overflow` says.

    Args:
        a: u8, s16 image.
        b: u8, s16 image.
        output_format: The output's format; u8 needs two u8 inputs.
        overflow: Whether a result outside the output's format is clamped or keeps its low bits.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('add', [a, b], ['dst'], given(add, output_format=output_format, overflow=overflow), options)
    return made


def subtract(
    a: Value,
    b: Value,
    *,
    output_format: Literal['s16', 'u8'] = 's16',
    overflow: Literal['saturate', 'wrap'] = 'saturate',
    **options: Unpack[NodeOptions],
) -> Value:
    """a - b, fitted to the output as `overflow` says.

    Args:
        a: u8, s16 image.
        b: u8, s16 image.
        output_format: The output's format; u8 needs two u8 inputs.
        overflow: Whether a result outside the output's format is clamped or keeps its low bits.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('subtract', [a, b], ['dst'], given(subtract, output_format=output_format, overflow=overflow), options)
    return made


def multiply(
    a: Value,
    b: Value,
    *,
    scale: float = 1.0,
    rounding: Literal['to_zero', 'to_nearest_even'] = 'to_zero',
    output_format: Literal['s16', 'u8'] = 's16',
    overflow: Literal['saturate', 'wrap'] = 'saturate',
    **options: Unpack[NodeOptions],
) -> Value:
    """a * b * scale, rounded, fitted to the output as `overflow` says.

    Args:
        a: u8, s16 image.
        b: u8, s16 image.
        scale: The factor, as an f32: 0, or at least 2^-30 in size. From 0 to 65536. Tunable.
        rounding: How the exact product is rounded.
        output_format: The output's format; u8 needs two u8 inputs.
        overflow: Whether a result outside the output's format is clamped or keeps its low bits.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('multiply', [a, b], ['dst'], given(multiply, scale=scale, rounding=rounding, output_format=output_format, overflow=overflow), options)
    return made


def add_scalar(
    a: Value,
    *,
    value: int,
    output_format: Literal['s16', 'u8'] = 's16',
    overflow: Literal['saturate', 'wrap'] = 'saturate',
    **options: Unpack[NodeOptions],
) -> Value:
    """a + value, fitted to the output as `overflow` says.

    Args:
        a: u8, s16 image.
        value: The other operand. From -32768 to 32767. Tunable.
        output_format: The output's format.
        overflow: Whether a result outside the output's format is clamped or keeps its low bits.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('add_scalar', [a], ['dst'], given(add_scalar, value=value, output_format=output_format, overflow=overflow), options)
    return made


def subtract_scalar(
    a: Value,
    *,
    value: int,
    reverse: bool = False,
    output_format: Literal['s16', 'u8'] = 's16',
    overflow: Literal['saturate', 'wrap'] = 'saturate',
    **options: Unpack[NodeOptions],
) -> Value:
    """a - value, fitted to the output as `overflow` says.

    Args:
        a: u8, s16 image.
        value: The other operand. From -32768 to 32767. Tunable.
        reverse: Gives value - a instead.
        output_format: The output's format.
        overflow: Whether a result outside the output's format is clamped or keeps its low bits.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('subtract_scalar', [a], ['dst'], given(subtract_scalar, value=value, reverse=reverse, output_format=output_format, overflow=overflow), options)
    return made


def multiply_scalar(
    a: Value,
    *,
    value: float,
    rounding: Literal['to_zero', 'to_nearest_even'] = 'to_zero',
    output_format: Literal['s16', 'u8'] = 's16',
    overflow: Literal['saturate', 'wrap'] = 'saturate',
    **options: Unpack[NodeOptions],
) -> Value:
    """a * value, rounded, fitted to the output as `overflow` says.

    Args:
        a: u8, s16 image.
        value: The factor, as an f32: 0, or at least 2^-30 in size. From -65536 to 65536. Tunable.
        rounding: How the exact product is rounded.
        output_format: The output's format.
        overflow: Whether a result outside the output's format is clamped or keeps its low bits.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('multiply_scalar', [a], ['dst'], given(multiply_scalar, value=value, rounding=rounding, output_format=output_format, overflow=overflow), options)
    return made


def absdiff(
    a: Value,
    b: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """sat(abs(a - b)). Both inputs have the output's format.

    Args:
        a: u8, s16 image.
        b: u8, s16 image.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('absdiff', [a, b], ['dst'], {}, options)
    return made


def min(
    a: Value,
    b: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The smaller of a and b. Both inputs have the output's format.

    Args:
        a: u8, s16 image.
        b: u8, s16 image.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('min', [a, b], ['dst'], {}, options)
    return made


def max(
    a: Value,
    b: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The larger of a and b. Both inputs have the output's format.

    Args:
        a: u8, s16 image.
        b: u8, s16 image.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('max', [a, b], ['dst'], {}, options)
    return made


def threshold(
    a: Value,
    *,
    type: Literal['binary', 'range'] = 'binary',
    value: int = 127,
    lower: int = 0,
    upper: int = 255,
    true_value: int = 255,
    false_value: int = 0,
    **options: Unpack[NodeOptions],
) -> Value:
    """true_value where a > value (binary) or lower <= a <= upper (range), and false_value elsewhere.

    Args:
        a: u8, s16 image.
        type: Which test applies.
        value: The greatest value that fails the binary test. From -32768 to 32767. Tunable.
        lower: The least value in the range. From -32768 to 32767. Tunable.
        upper: The greatest value in the range. From -32768 to 32767. Tunable.
        true_value: The output where the test passes. From 0 to 255. Tunable.
        false_value: The output where it fails. From 0 to 255. Tunable.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('threshold', [a], ['dst'], given(threshold, type=type, value=value, lower=lower, upper=upper, true_value=true_value, false_value=false_value), options)
    return made


def and_(
    a: Value,
    b: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The bitwise and of a and b.

    Args:
        a: u8 image.
        b: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('and', [a, b], ['dst'], {}, options)
    return made


def or_(
    a: Value,
    b: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The bitwise or of a and b.

    Args:
        a: u8 image.
        b: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('or', [a, b], ['dst'], {}, options)
    return made


def xor(
    a: Value,
    b: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The bitwise xor of a and b.

    Args:
        a: u8 image.
        b: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('xor', [a, b], ['dst'], {}, options)
    return made


def not_(
    a: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """255 - a.

    Args:
        a: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('not', [a], ['dst'], {}, options)
    return made


def weighted_average(
    a: Value,
    b: Value,
    *,
    alpha: float = 0.5,
    **options: Unpack[NodeOptions],
) -> Value:
    """(A * a + (65536 - A) * b + 1) >> 16, where A = floor(65536 * alpha + 0.5).

    Args:
        a: u8 image.
        b: u8 image.
        alpha: The weight of a. From 0 to 1. Tunable.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('weighted_average', [a, b], ['dst'], given(weighted_average, alpha=alpha), options)
    return made


def accumulate(
    a: Value,
    accumulator: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """sat(accumulator + a).

    Args:
        a: u8 image.
        accumulator: s16 image.

    Returns:
        dst: s16 image.
    """
    made: Value = add_node('accumulate', [a, accumulator], ['dst'], {}, options)
    return made


def accumulate_square(
    a: Value,
    accumulator: Value,
    *,
    shift: int = 0,
    **options: Unpack[NodeOptions],
) -> Value:
    """sat(accumulator + (a * a >> shift)).

    Args:
        a: u8 image.
        accumulator: s16 image.
        shift: The bits dropped from the square. From 0 to 15. Tunable.

    Returns:
        dst: s16 image.
    """
    made: Value = add_node('accumulate_square', [a, accumulator], ['dst'], given(accumulate_square, shift=shift), options)
    return made


def accumulate_weighted(
    a: Value,
    accumulator: Value,
    *,
    alpha: float = 0.5,
    **options: Unpack[NodeOptions],
) -> Value:
    """(A * a + (65536 - A) * accumulator + 1) >> 16, where A = floor(65536 * alpha + 0.5).

    Args:
        a: u8 image.
        accumulator: u8 image.
        alpha: The weight of a. From 0 to 1. Tunable.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('accumulate_weighted', [a, accumulator], ['dst'], given(accumulate_weighted, alpha=alpha), options)
    return made


def copy(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The input, unchanged. It may be a value of any type.

    Args:
        src: any value.

    Returns:
        dst: any value.
    """
    made: Value = add_node('copy', [src], ['dst'], {}, options)
    return made


def convertdepth(
    a: Value,
    *,
    shift: int = 0,
    overflow: Literal['saturate', 'wrap'] = 'saturate',
    **options: Unpack[NodeOptions],
) -> Value:
    """From u8, a << shift as s16. From s16, a >> shift as u8, fitted as `overflow` says.

    Args:
        a: u8, s16 image.
        shift: The bits added or dropped. From 0 to 7. Tunable.
        overflow: Whether a result outside the output's format is clamped or keeps its low bits.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('convertdepth', [a], ['dst'], given(convertdepth, shift=shift, overflow=overflow), options)
    return made


def table_lookup(
    a: Value,
    *,
    table: Numbers,
    **options: Unpack[NodeOptions],
) -> Value:
    """Entry a (u8) or a + n // 2 (s16) of a table of n values, with the index clamped to the table. The
    output has the input's format.

    Args:
        a: u8, s16 image.
        table: Up to 256 values for u8 and 65536 for s16, each within that format. From -32768 to 32767.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('table_lookup', [a], ['dst'], given(table_lookup, table=table), options)
    return made


def sqrt(
    a: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The integer nearest to the square root of max(a, 0), in the input's format.

    Args:
        a: u8, s16, u16, s32, u32 image.

    Returns:
        dst: u8, s16, u16, s32, u32 image.
    """
    made: Value = add_node('sqrt', [a], ['dst'], {}, options)
    return made


def magnitude(
    gx: Value,
    gy: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """sat(the integer nearest to the square root of gx * gx + gy * gy).

    Args:
        gx: s16 image.
        gy: s16 image.

    Returns:
        dst: s16 image.
    """
    made: Value = add_node('magnitude', [gx, gy], ['dst'], {}, options)
    return made


def phase(
    gx: Value,
    gy: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The direction of (gx, gy) in 256ths of a turn, within 0.84 of the true angle: 0 is +x and 64 is +y.
    With lo and hi the smaller and the larger of abs(gx) and abs(gy), q = 64 lo // max(hi, 1) and a = (q
    (704 - 3 q) + 656) >> 10. Then a becomes 64 - a if abs(gy) > abs(gx), 128 - a if gx < 0 and 256 - a if
    gy < 0, in that order, and the result is its low 8 bits.

    Args:
        gx: s16 image.
        gy: s16 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('phase', [gx, gy], ['dst'], {}, options)
    return made


def box_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The sum of the 9 pixels // 9.

    Args:
        src: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('box_3x3', [src], ['dst'], {}, options)
    return made


def gaussian_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The sum with rows and columns weighted 1, 2, 1, then >> 4 with no rounding term.

    Args:
        src: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('gaussian_3x3', [src], ['dst'], {}, options)
    return made


def sobel_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """gx is the right column minus the left one, with rows weighted 1, 2, 1. gy is the bottom row minus the
    top one, with columns weighted likewise.

    Args:
        src: u8 image.

    Returns:
        gx: s16 image.
        gy: s16 image.
    """
    made: tuple[Value, Value] = add_node('sobel_3x3', [src], ['gx', 'gy'], {}, options)
    return made


def prewitt_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """gx is the right column minus the left one, with rows weighted 1, 1, 1. gy is the bottom row minus the
    top one, with columns weighted likewise.

    Args:
        src: u8 image.

    Returns:
        gx: s16 image.
        gy: s16 image.
    """
    made: tuple[Value, Value] = add_node('prewitt_3x3', [src], ['gx', 'gy'], {}, options)
    return made


def roberts_2x2(
    src: Value,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """g1 = p(0, 0) - p(1, 1) and g2 = p(1, 0) - p(0, 1).

    Args:
        src: u8 image.

    Returns:
        g1: s16 image.
        g2: s16 image.
    """
    made: tuple[Value, Value] = add_node('roberts_2x2', [src], ['g1', 'g2'], {}, options)
    return made


def laplacian_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The sum of the 4 nearest neighbours minus 4 times the pixel.

    Args:
        src: u8 image.

    Returns:
        dst: s16 image.
    """
    made: Value = add_node('laplacian_3x3', [src], ['dst'], {}, options)
    return made


def laplacian_5x5(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The sum with rows weighted 1, 4, 6, 4, 1 and columns 1, 0, -2, 0, 1, plus the same transposed.

    Args:
        src: u8 image.

    Returns:
        dst: s16 image.
    """
    made: Value = add_node('laplacian_5x5', [src], ['dst'], {}, options)
    return made


def custom_convolution(
    src: Value,
    *,
    coefficients: Matrix,
    scale: int = 1,
    output_format: Literal['s16', 'u8'] = 's16',
    **options: Unpack[NodeOptions],
) -> Value:
    """sat(sum / scale, rounded toward zero), where the sum takes coefficients[j][i] times p(columns // 2 - i,
    rows // 2 - j): the matrix is flipped both ways.

    Args:
        src: u8 image.
        coefficients: The weights, with odd sides from 1 to 15. From -32768 to 32767.
        scale: The divisor, a power of two. From 1 to 2147483648.
        output_format: The output's format.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('custom_convolution', [src], ['dst'], given(custom_convolution, coefficients=coefficients, scale=scale, output_format=output_format), options)
    return made


def median_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The 5th smallest of the 9 pixels.

    Args:
        src: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('median_3x3', [src], ['dst'], {}, options)
    return made


def erode_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The smallest of the 9 pixels.

    Args:
        src: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('erode_3x3', [src], ['dst'], {}, options)
    return made


def dilate_3x3(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The largest of the 9 pixels.

    Args:
        src: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('dilate_3x3', [src], ['dst'], {}, options)
    return made


def window_min(
    src: Value,
    *,
    width: int = 3,
    height: int = 3,
    **options: Unpack[NodeOptions],
) -> Value:
    """The smallest of p(i, j) for i from -(width // 2) to (width - 1) // 2, and j likewise. The output has
    the input's format.

    Args:
        src: u8, s16 image.
        width: The window's columns. From 1 to 255.
        height: The window's rows. From 1 to 255.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('window_min', [src], ['dst'], given(window_min, width=width, height=height), options)
    return made


def window_max(
    src: Value,
    *,
    width: int = 3,
    height: int = 3,
    **options: Unpack[NodeOptions],
) -> Value:
    """The largest of p(i, j) for i from -(width // 2) to (width - 1) // 2, and j likewise. The output has the
    input's format.

    Args:
        src: u8, s16 image.
        width: The window's columns. From 1 to 255.
        height: The window's rows. From 1 to 255.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('window_max', [src], ['dst'], given(window_max, width=width, height=height), options)
    return made


def non_linear_filter(
    src: Value,
    *,
    function: Literal['median', 'min', 'max'] = 'median',
    mask: Matrix = ((1, 1, 1), (1, 1, 1), (1, 1, 1)),
    origin: Numbers | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """Of the n pixels p(i - origin.x, j - origin.y) whose mask[j][i] is not 0: the smallest, the largest, or
    for the median entry n // 2 in rising order.

    Args:
        src: u8 image.
        function: Which of the pixels is taken.
        mask: Which pixels count. Sides are from 1 to 9, and not all entries are 0. From -2147483648 to
            2147483647.
        origin: [x, y] of the mask entry that lies on the output pixel; by default [columns // 2, rows // 2].
            From 0 to 8.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('non_linear_filter', [src], ['dst'], given(non_linear_filter, function=function, mask=mask, origin=origin), options)
    return made


def local_variance(
    src: Value,
    *,
    radius: int = 1,
    **options: Unpack[NodeOptions],
) -> Value:
    """(n * Q - S * S) // (n * n) over the n pixels of a square window, where S is their sum and Q the sum of
    their squares.

    Args:
        src: u8 image.
        radius: The window's side is 2 * radius + 1. From 1 to 31.

    Returns:
        dst: s16 image.
    """
    made: Value = add_node('local_variance', [src], ['dst'], given(local_variance, radius=radius), options)
    return made


def non_max_suppression_directional(
    phase: Value,
    magnitude: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The magnitude where it is greater than its earlier neighbour along the gradient and no less than its
    later one, and 0 elsewhere. With k = phase & 127, the later neighbour is at (1, 0) for k up to 15 or
    from 113, (1, 1) for 16 to 48, (0, 1) for 49 to 79 and (-1, 1) for 80 to 112. The earlier one is
    opposite.

    Args:
        phase: u8 image.
        magnitude: s16 image.

    Returns:
        dst: s16 image.
    """
    made: Value = add_node('non_max_suppression_directional', [phase, magnitude], ['dst'], {}, options)
    return made


def scale_image(
    src: Value,
    *,
    width: int,
    height: int,
    interpolation: Literal['bilinear', 'nearest', 'area'] = 'bilinear',
    **options: Unpack[NodeOptions],
) -> Value:
    """Resizes an image of W by H pixels. It is sampled as in `warp_affine`, at X = ((2x + 1) * W * 16384) //
    width - 16384, and Y likewise. With `area` the result is (sum + n // 2) // n over the n pixels in
    columns (x * W) // width up to but not including ceil((x + 1) * W / width), and rows likewise.

    Args:
        src: u8 image.
        width: The output's width. From 1 to 32767.
        height: The output's height. From 1 to 32767.
        interpolation: How the input is sampled. `area` suits shrinking to less than half.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('scale_image', [src], ['dst'], given(scale_image, width=width, height=height, interpolation=interpolation), options)
    return made


def warp_affine(
    src: Value,
    *,
    matrix: Matrix,
    width: int | None = None,
    height: int | None = None,
    interpolation: Literal['bilinear', 'nearest'] = 'bilinear',
    **options: Unpack[NodeOptions],
) -> Value:
    """Samples the input I at X = ((A * x) >> 17) + ((B * y + C) >> 17), where A, B and C are the first row of
    the matrix times 2^32, rounded half up. Y comes from the second row. Both are in 32768ths of a pixel
    and are clamped to 2^30 in size. `nearest` takes I((X + 16384) >> 15, (Y + 16384) >> 15). `bilinear`
    blends the four pixels from I(X >> 15, Y >> 15) on, across with f = X & 32767 and then down with f = Y
    & 32767, each blend being p + (((q - p) * f + 16384) >> 15).

    Args:
        src: u8 image.
        matrix: 2 rows of 3, which map the output to the input. It may be singular. From -32767.99805 to
            32767.99805.
        width: The output's width, if it is not the input's. From 1 to 32767.
        height: The output's height, if it is not the input's. From 1 to 32767.
        interpolation: How the input is sampled.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('warp_affine', [src], ['dst'], given(warp_affine, matrix=matrix, width=width, height=height, interpolation=interpolation), options)
    return made


def warp_perspective(
    src: Value,
    *,
    matrix: Matrix,
    width: int | None = None,
    height: int | None = None,
    interpolation: Literal['bilinear', 'nearest'] = 'bilinear',
    **options: Unpack[NodeOptions],
) -> Value:
    """Samples as `warp_affine` does, at X = ((A * x + B * y + C) << 15) // Z and Y likewise, where Z is A * x
    + B * y + C of the third row. Where Z is 0, X and Y are -2^30.

    Args:
        src: u8 image.
        matrix: 3 rows of 3, which map the output to the input. It may be singular. From -32767.99805 to
            32767.99805.
        width: The output's width, if it is not the input's. From 1 to 32767.
        height: The output's height, if it is not the input's. From 1 to 32767.
        interpolation: How the input is sampled.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('warp_perspective', [src], ['dst'], given(warp_perspective, matrix=matrix, width=width, height=height, interpolation=interpolation), options)
    return made


def remap(
    src: Value,
    map_x: Value,
    map_y: Value,
    *,
    interpolation: Literal['bilinear', 'nearest'] = 'bilinear',
    **options: Unpack[NodeOptions],
) -> Value:
    """Samples as `warp_affine` does, at X = floor(map_x * 32768) and Y = floor(map_y * 32768). NaN gives
    -2^30. The output has the size of the maps.

    Args:
        src: u8 image.
        map_x: f32 image.
        map_y: f32 image.
        interpolation: How the input is sampled.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('remap', [src, map_x, map_y], ['dst'], given(remap, interpolation=interpolation), options)
    return made


def demosaic(
    raw: Value,
    *,
    pattern: Literal['rggb', 'grbg', 'gbrg', 'bggr'] = 'rggb',
    bits: int | None = None,
    black_level: int = 0,
    white_balance: Numbers = (1.0, 1.0, 1.0),
    gamma: float = 1.0,
    **options: Unpack[NodeOptions],
) -> Value:
    """Makes RGB of a Bayer mosaic. Raw values are first held to W = 2^bits - 1. A colour that a pixel lacks
    is (sum + n // 2) // n over its n = 2 or 4 nearest samples, and the image is mirrored about its
    outermost pixels. With d = max(value - black_level, 0) and s = gain / (W - black_level), the result is
    round(255 * min(d * s, 1)^(1 / gamma)). For a gamma of 1 it is sat((d * F + 2^19) >> 20), where F =
    round(255 * s * 2^20).

    Args:
        raw: u8, u16 image.
        pattern: The colours of the top left 2 by 2 pixels, row by row.
        bits: The low bits of each value that the sensor fills. All if left out. From 8 to 16.
        black_level: The raw value of darkness. From 0 to 65535.
        white_balance: The gains of red, green and blue. From 0 to 256.
        gamma: 1 keeps light linear, and 2.2 suits displays and models. From 0.125 to 8.

    Returns:
        dst: rgb image.
    """
    made: Value = add_node('demosaic', [raw], ['dst'], given(demosaic, pattern=pattern, bits=bits, black_level=black_level, white_balance=white_balance, gamma=gamma), options)
    return made


def undistort(
    src: Value,
    *,
    camera_matrix: Numbers,
    distortion: Numbers,
    model: Literal['pinhole', 'fisheye'] = 'pinhole',
    new_camera_matrix: Numbers | None = None,
    calibrated_size: Numbers | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """Takes a lens's distortion out of a picture, by the models of OpenCV's `initUndistortRectifyMap` and its
    fisheye namesake. Each channel is corrected at its stored size. A sample's source is worked out in f32,
    cut to 32768ths of a sample, held within the image and sampled as by `warp_affine` with `bilinear`.
    Under a constant border, a source more than half a sample outside gives the grey of `border_value`.

    Args:
        src: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        camera_matrix: The calibration's 3 by 3 matrix, as 9 numbers or 3 rows. From -10000000 to 10000000.
        distortion: Pinhole: the first 4, 5, 8, 12 or 14 of k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4,
            tau x and tau y. Fisheye: k1 to k4. From -10000000 to 10000000.
        model: Whether `cv::calibrateCamera` or `cv::fisheye::calibrate` gave the numbers.
        new_camera_matrix: The output's camera, if it is not the input's. Shorter focal lengths show more.
            From -10000000 to 10000000.
        calibrated_size: The width and height that both matrices are for, if the input is the same view at
            another size. From 1 to 32767.

    Returns:
        dst: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: Value = add_node('undistort', [src], ['dst'], given(undistort, camera_matrix=camera_matrix, distortion=distortion, model=model, new_camera_matrix=new_camera_matrix, calibrated_size=calibrated_size), options)
    return made


def multi_scale(
    src: Value,
    *,
    sizes: Matrix,
    interpolation: Literal['bilinear', 'nearest', 'area', 'bilinear_antialias', 'bicubic_antialias'] = 'bilinear',
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value, Value, Value, Value, Value, Value, Value]:
    """Resizes a picture to several sizes in one pass over it. Each channel is resized at its stored size,
    with a replicated edge, as by `scale_image`. The antialiased modes are Pillow's: across, then down,
    each time sat((2^21 + sum of w * p) >> 22). Where `from` samples become `to`, sample j of the source
    has for result i the weight f(abs(j + 0.5 - (i + 0.5) * from / to) / max(from / to, 1)), and w is its
    share of their sum times 2^22, rounded. f is the triangle, or the Catmull-Rom cubic.

    Args:
        src: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        sizes: A width and a height for each output. From 1 to 32767.
        interpolation: How the input is sampled. The last three suit shrinking to less than half.

    Returns:
        dst0: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        dst1: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        dst2: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        dst3: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        dst4: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        dst5: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        dst6: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        dst7: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: tuple[Value, Value, Value, Value, Value, Value, Value, Value] = add_node('multi_scale', [src], ['dst0', 'dst1', 'dst2', 'dst3', 'dst4', 'dst5', 'dst6', 'dst7'], given(multi_scale, sizes=sizes, interpolation=interpolation), options)
    return made


def crop(
    src: Value,
    *,
    x: int = 0,
    y: int = 0,
    width: int | None = None,
    height: int | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """A rectangle of the input, unchanged. It lies wholly inside, and splits no chroma sample.

    Args:
        src: u8, s16, u16, u32, s32, f32, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        x: Its first column. From 0 to 32766.
        y: Its first row. From 0 to 32766.
        width: Up to the right edge if left out. From 1 to 32767.
        height: Down to the bottom if left out. From 1 to 32767.

    Returns:
        dst: u8, s16, u16, u32, s32, f32, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: Value = add_node('crop', [src], ['dst'], given(crop, x=x, y=y, width=width, height=height), options)
    return made


def mosaic(
    src0: Value,
    src1: Value | None = None,
    src2: Value | None = None,
    src3: Value | None = None,
    src4: Value | None = None,
    src5: Value | None = None,
    src6: Value | None = None,
    src7: Value | None = None,
    src8: Value | None = None,
    src9: Value | None = None,
    src10: Value | None = None,
    src11: Value | None = None,
    src12: Value | None = None,
    src13: Value | None = None,
    src14: Value | None = None,
    src15: Value | None = None,
    *,
    columns: int | None = None,
    cell_width: int | None = None,
    cell_height: int | None = None,
    fit: Literal['stretch', 'letterbox', 'letterbox_top_left', 'crop'] = 'letterbox',
    interpolation: Literal['bilinear', 'nearest', 'area', 'bilinear_antialias', 'bicubic_antialias'] = 'bilinear',
    pad_value: int = 0,
    **options: Unpack[NodeOptions],
) -> Value:
    """Lays pictures out in a grid, row by row. They may differ in size, format and colour tags. The output
    has the format and tags of the first input that is not u8. Each is fitted to its cell, with sizes and
    offsets rounded down to whole chroma samples, resized as by `multi_scale`, and then converted as by
    `color_convert`.

    Args:
        src0: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src1: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src2: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src3: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src4: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src5: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src6: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src7: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src8: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src9: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src10: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src11: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src12: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src13: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src14: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        src15: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        columns: If left out, those of the smallest square that holds every input. From 1 to 16.
        cell_width: If left out, the first input's width over `columns`, made even. From 1 to 32767.
        cell_height: If left out, the first input's height over `columns`, made even. From 1 to 32767.
        fit: `stretch` fills the frame and ignores the aspect ratio. `letterbox` keeps it and pads both sides,
            `letterbox_top_left` pads only right and below, and `crop` cuts out the centre.
        interpolation: How the input is sampled. The last three suit shrinking to less than half.
        pad_value: The grey of padding and of empty cells. From 0 to 255.

    Returns:
        dst: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: Value = add_node('mosaic', [src0, src1, src2, src3, src4, src5, src6, src7, src8, src9, src10, src11, src12, src13, src14, src15], ['dst'], given(mosaic, columns=columns, cell_width=cell_width, cell_height=cell_height, fit=fit, interpolation=interpolation, pad_value=pad_value), options)
    return made


def dl_preprocess(
    src: Value,
    *,
    width: int,
    height: int,
    fit: Literal['stretch', 'letterbox', 'letterbox_top_left', 'crop'] = 'stretch',
    shorter_side: int = 0,
    interpolation: Literal['bilinear', 'nearest', 'area', 'bilinear_antialias', 'bicubic_antialias'] = 'bilinear',
    pad_value: int = 114,
    channels: Literal['rgb', 'bgr', 'gray'] = 'rgb',
    mean: Numbers = (0.0,),
    scale: Numbers = (1.0,),
    layout: Literal['nchw', 'nhwc'] = 'nchw',
    output_format: Literal['f32', 'u8'] = 'f32',
    **options: Unpack[NodeOptions],
) -> Value:
    """Makes a network's input of a picture, in one pass. Each channel is resized as by `multi_scale`, chroma
    straight to the full new size. YUV is then converted to RGB as by `color_convert`, grey gives equal R,
    G and B, and `gray` is the Y of BT.601 in full range. Each value p, padding included, becomes (p -
    mean) * scale in f32; for u8, 0.5 is added and the sum is cut to 0..255.

    Args:
        src: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        width: Of the tensor's picture. From 4 to 8192.
        height: Of the tensor's picture. From 4 to 8192.
        fit: `stretch` fills the frame and ignores the aspect ratio. `letterbox` keeps it and pads both sides,
            `letterbox_top_left` pads only right and below, and `crop` cuts out the centre.
        shorter_side: With `fit: crop`, the picture's shorter side after resizing. 0 just covers the frame.
            From 0 to 32767.
        interpolation: How the input is sampled. The last three suit shrinking to less than half.
        pad_value: The grey of a letterbox's padding. From 0 to 255.
        channels: The tensor's channels, in order.
        mean: In pixel values from 0 to 255: one number, or one for each channel. From -1000000 to 1000000.
        scale: Likewise. For a deviation std on a scale of 0 to 1, it is 1 / (255 * std). From -1000000 to
            1000000.
        layout: The order of the tensor's dimensions. N is 1.
        output_format: The format of its elements.

    Returns:
        tensor: f32, u8 tensor.
    """
    made: Value = add_node('dl_preprocess', [src], ['tensor'], given(dl_preprocess, width=width, height=height, fit=fit, shorter_side=shorter_side, interpolation=interpolation, pad_value=pad_value, channels=channels, mean=mean, scale=scale, layout=layout, output_format=output_format), options)
    return made


def halfscale_gaussian(
    src: Value,
    *,
    kernel_size: int = 5,
    **options: Unpack[NodeOptions],
) -> Value:
    """Blurs, then keeps index 2x + 1 of an even side and 2x of an odd one, so a side becomes (side + 1) // 2.
    blur5 is the sum with rows and columns weighted 1, 4, 6, 4, 1, then >> 8; size 3 is gaussian_3x3, and
    size 1 does not blur.

    Args:
        src: u8 image.
        kernel_size: 1, 3 or 5. From 1 to 5.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('halfscale_gaussian', [src], ['dst'], given(halfscale_gaussian, kernel_size=kernel_size), options)
    return made


def gaussian_pyramid(
    src: Value,
    *,
    levels: int = 4,
    scale: Literal['half', 'orb'] = 'half',
    **options: Unpack[NodeOptions],
) -> Value:
    """Level 0 is the input. Each next level is blur5 of the last, scaled to its size by scale_image with
    nearest. A side never falls below 1.

    Args:
        src: u8 image.
        levels: How many levels, the input included. From 1 to 16.
        scale: A side of level k is ceil(side / 2^k), or for orb ceil(side / 2^(k / 4)).

    Returns:
        pyramid: u8 pyramid.
    """
    made: Value = add_node('gaussian_pyramid', [src], ['pyramid'], given(gaussian_pyramid, levels=levels, scale=scale), options)
    return made


def laplacian_pyramid(
    src: Value,
    *,
    levels: int = 4,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """With G the half-scale Gaussian pyramid, level k is G(k) - up(G(k + 1)), and lowest is G(levels). up(I)
    extends I by replication, puts I(x, y) at (2x, 2y) of a zero image, applies blur5, then multiplies by 4
    and crops to the finer level. The border is always replicated.

    Args:
        src: u8 image.
        levels: How many levels of detail. From 1 to 15.

    Returns:
        pyramid: s16 pyramid.
        lowest: u8 image.
    """
    made: tuple[Value, Value] = add_node('laplacian_pyramid', [src], ['pyramid', 'lowest'], given(laplacian_pyramid, levels=levels), options)
    return made


def laplacian_reconstruct(
    pyramid: Value,
    lowest: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """Starts with lowest, and for each level, smallest first, takes sat(up(image) + level). It undoes
    laplacian_pyramid exactly.

    Args:
        pyramid: s16 pyramid.
        lowest: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('laplacian_reconstruct', [pyramid, lowest], ['dst'], {}, options)
    return made


def pyramid_level(
    pyramid: Value,
    *,
    level: int,
    **options: Unpack[NodeOptions],
) -> Value:
    """One level of a pyramid, as an image.

    Args:
        pyramid: u8, s16 pyramid.
        level: Level 0 is the largest. From 0 to 15.

    Returns:
        dst: u8, s16 image.
    """
    made: Value = add_node('pyramid_level', [pyramid], ['dst'], given(pyramid_level, level=level), options)
    return made


def histogram(
    src: Value,
    *,
    bins: int = 256,
    offset: int = 0,
    range: int = 256,
    **options: Unpack[NodeOptions],
) -> Value:
    """A pixel a with offset <= a < offset + range counts in bin (a - offset) * bins // range.

    Args:
        src: u8 image.
        bins: At most `range`. From 1 to 256.
        offset: The lowest value that is counted. From 0 to 255.
        range: How many values are counted. From 1 to 256.

    Returns:
        counts: u32 tensor.
    """
    made: Value = add_node('histogram', [src], ['counts'], given(histogram, bins=bins, offset=offset, range=range), options)
    return made


def equalize_histogram(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """(255 * (c(a) - c0) + D // 2) // D, where c(v) counts the pixels up to v, c0 those of the darkest value,
    and D all others. A flat image is unchanged.

    Args:
        src: u8 image.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('equalize_histogram', [src], ['dst'], {}, options)
    return made


def integral_image(
    src: Value,
    **options: Unpack[NodeOptions],
) -> Value:
    """The sum of all pixels (i, j) with i <= x and j <= y, wrapped to 32 bits.

    Args:
        src: u8 image.

    Returns:
        dst: u32 image.
    """
    made: Value = add_node('integral_image', [src], ['dst'], {}, options)
    return made


def mean_stddev(
    src: Value,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """S / N and sqrt(N * Q - S * S) / N, for N pixels with the sum S and the sum of squares Q. The integers
    are exact, each further step is in f64, and the results are rounded to f32.

    Args:
        src: u8 image.

    Returns:
        mean: f32 scalar.
        stddev: f32 scalar.
    """
    made: tuple[Value, Value] = add_node('mean_stddev', [src], ['mean', 'stddev'], {}, options)
    return made


def minmaxloc(
    src: Value,
    *,
    capacity: int = 1,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value, Value, Value, Value, Value]:
    """The least and the greatest pixel, the first `capacity` places of each in raster order, and how often
    each occurs. A place has the pixel as its strength, and tracking_status 1.

    Args:
        src: u8, s16 image.
        capacity: The most locations of each. From 1 to 500000.

    Returns:
        min: u8, s16 scalar.
        max: u8, s16 scalar.
        min_locations: s32 keypoints.
        max_locations: s32 keypoints.
        min_count: u32 scalar.
        max_count: u32 scalar.
    """
    made: tuple[Value, Value, Value, Value, Value, Value] = add_node('minmaxloc', [src], ['min', 'max', 'min_locations', 'max_locations', 'min_count', 'max_count'], given(minmaxloc, capacity=capacity), options)
    return made


def canny_edge_detector(
    src: Value,
    *,
    lower: int = 50,
    upper: int = 150,
    gradient_size: int = 3,
    norm: Literal['l1', 'l2'] = 'l1',
    true_value: int = 255,
    false_value: int = 0,
    **options: Unpack[NodeOptions],
) -> Value:
    """Thin, connected edges, with no blur of its own. From the Sobel pair, L = abs(gx) + abs(gy). For l1 m =
    L; for l2 m = gx^2 + gy^2 and both limits are squared. Outside the image m is 0. A pixel's later
    neighbour is at (1, 0) if L^2 < 2 gx^2, at (0, 1) if L^2 < 2 gy^2, and otherwise at (1, 1) if gx and gy
    have like signs or (-1, 1) if not. Its earlier one is opposite. A candidate has m above `lower` and
    above both neighbours, though it may tie with a later one at (1, 0) or (0, 1). The edges are the
    candidates with m above `upper`, and all that are 8-connected to them through candidates.

    Args:
        src: u8 image.
        lower: An edge goes on while m is above this. From 0 to 32767. Tunable.
        upper: An edge starts where m is above this. From 0 to 32767. Tunable.
        gradient_size: The side of the Sobel pair: 3, 5 or 7. gx weights its rows by 1 2 1, 1 4 6 4 1 or 1 6
            15 20 15 6 1, and its columns by -1 0 1, -1 -2 0 2 1 or -1 -4 -5 0 5 4 1. gy is its transpose.
            From 3 to 7.
        norm: How the gradient's size m is measured.
        true_value: The output on an edge. From 0 to 255. Tunable.
        false_value: The output elsewhere. From 0 to 255. Tunable.

    Returns:
        dst: u8 image.
    """
    made: Value = add_node('canny_edge_detector', [src], ['dst'], given(canny_edge_detector, lower=lower, upper=upper, gradient_size=gradient_size, norm=norm, true_value=true_value, false_value=false_value), options)
    return made


def fast_corners(
    src: Value,
    *,
    threshold: int = 20,
    nonmax_suppression: bool = True,
    capacity: int = 10000,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """FAST-9 corners in raster order, with the score as `strength`. The ring is the 16 pixels at (0, -3), (1,
    -3), (2, -2), (3, -1), (3, 0), (3, 1), (2, 2), (1, 3) and opposite those. The score is the greatest t
    for which 9 ring pixels in a row are all above p(0, 0) + t, or all below p(0, 0) - t. A corner's ring
    lies inside the image, so the border does not matter.

    Args:
        src: u8 image.
        threshold: The least score of a corner. From 1 to 254. Tunable.
        nonmax_suppression: Keeps only peaks: corners that score no less than their 4 earlier neighbours in
            raster order, and more than their 4 later ones.
        capacity: The most points in the list. Any more are left out, but `count` includes them. From 1 to
            500000.

    Returns:
        keypoints: s32 keypoints.
        count: u32 scalar.
    """
    made: tuple[Value, Value] = add_node('fast_corners', [src], ['keypoints', 'count'], given(fast_corners, threshold=threshold, nonmax_suppression=nonmax_suppression, capacity=capacity), options)
    return made


def harris_corners(
    src: Value,
    *,
    threshold: float = 0.0001,
    min_distance: float = 5.0,
    sensitivity: float = 0.04,
    gradient_size: int = 3,
    block_size: int = 3,
    capacity: int = 10000,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """Harris corners, strongest first. Each Sobel value g becomes (g + 2^h // 2) >> h, where h is 0, 4 or 6
    for sizes 3, 5 or 7. A, B and C are the sums of gx^2, gy^2 and gx gy over the centred block, T = A + B,
    and K is `sensitivity` times 65536, rounded half up. The response is R = A B - C^2 - ((K T) >> 16) T,
    and `strength` is R / U with U = (255 block_size 2^(gradient_size - 1 - h))^4. A pixel whose windows
    leave the image has R = 0, so the border does not matter. A peak has R above floor(threshold U), no
    less than its 4 earlier neighbours in raster order, and above its 4 later ones. Peaks are taken by
    falling R, ties in raster order, and each is kept unless one kept before is nearer than `min_distance`.

    Args:
        src: u8 image.
        threshold: A corner's strength is above this. From 0 to 3.402823466e+38. Tunable.
        min_distance: No two corners are nearer than this, in pixels. From 0 to 30. Tunable.
        sensitivity: The more, the fewer edges pass as corners. From 0 to 0.25. Tunable.
        gradient_size: The side of the Sobel pair: 3, 5 or 7. gx weights its rows by 1 2 1, 1 4 6 4 1 or 1 6
            15 20 15 6 1, and its columns by -1 0 1, -1 -2 0 2 1 or -1 -4 -5 0 5 4 1. gy is its transpose.
            From 3 to 7.
        block_size: The side of the summed block: 3, 5 or 7. From 3 to 7.
        capacity: The most points in the list. Any more are left out, but `count` includes them. From 1 to
            500000.

    Returns:
        keypoints: s32 keypoints.
        count: u32 scalar.
    """
    made: tuple[Value, Value] = add_node('harris_corners', [src], ['keypoints', 'count'], given(harris_corners, threshold=threshold, min_distance=min_distance, sensitivity=sensitivity, gradient_size=gradient_size, block_size=block_size, capacity=capacity), options)
    return made


def harris_response(
    src: Value,
    *,
    sensitivity: float = 0.04,
    gradient_size: int = 3,
    block_size: int = 3,
    **options: Unpack[NodeOptions],
) -> Value:
    """R / U at every pixel, with R and U as in `harris_corners`. Each is rounded to f32 before the division.
    It is positive at corners and negative along edges, and helps in choosing a `threshold`.

    Args:
        src: u8 image.
        sensitivity: The more, the fewer edges pass as corners. From 0 to 0.25. Tunable.
        gradient_size: The side of the Sobel pair: 3, 5 or 7. gx weights its rows by 1 2 1, 1 4 6 4 1 or 1 6
            15 20 15 6 1, and its columns by -1 0 1, -1 -2 0 2 1 or -1 -4 -5 0 5 4 1. gy is its transpose.
            From 3 to 7.
        block_size: The side of the summed block: 3, 5 or 7. From 3 to 7.

    Returns:
        dst: f32 image.
    """
    made: Value = add_node('harris_response', [src], ['dst'], given(harris_response, sensitivity=sensitivity, gradient_size=gradient_size, block_size=block_size), options)
    return made


def optical_flow_pyr_lk(
    old_pyramid: Value,
    new_pyramid: Value,
    old_points: Value,
    estimates: Value | None = None,
    *,
    window: int = 9,
    iterations: int = 20,
    epsilon: float = 0.01,
    **options: Unpack[NodeOptions],
) -> Value:
    """Follows each point from the old image to the new one, keeping the list's order. The pyramids are half-
    scale and of one shape. Positions are in 256ths of a pixel, and V(image, position) is bilinear
    interpolation times 65536, always with the edge replicated. The guess g starts at (256 estimate) >> top
    level, where a point without an estimate is its own, and doubles between levels. On a level, with P =
    (256 point) >> level and w each whole-pixel offset in the window: T = V(old, P + w) >> 11; Ix is the
    sum of V(old) around P + w with rows weighted 3, 10, 3 and columns -1, 0, 1, then >> 16; and Iy is its
    transpose. A, B and C are the sums of Ix^2, Iy^2 and Ix Iy, D = A B - C^2 and F = 105 window^2. The
    level fails if A <= F or (A - F) (B - F) <= C^2. In a step, e = T - (V(new, g + w) >> 11), Ex and Ey
    are the sums of e Ix and e Iy, and g moves by (512 (B Ex - C Ey) + D) // 2D across and (512 (A Ey - C
    Ex) + D) // 2D down. The level fails if (g + 128) >> 8 is then outside it, and ends if the move is no
    longer than 256 epsilon, rounded half up. A failed level leaves g as it found it. The point moves to (g
    + 128) >> 8, or if level 0 failed, stays and gets `tracking_status` 0. A point that already has status
    0 is copied.

    Args:
        old_pyramid: u8 pyramid.
        new_pyramid: u8 pyramid.
        old_points: s32 keypoints.
        estimates: s32 keypoints.
        window: The side of the patch that is matched, an odd number. From 3 to 21.
        iterations: The most steps on each level. From 1 to 100. Tunable.
        epsilon: A level ends with a step no longer than this, in pixels. From 0 to 3.402823466e+38. Tunable.

    Returns:
        new_points: s32 keypoints.
    """
    made: Value = add_node('optical_flow_pyr_lk', [old_pyramid, new_pyramid, old_points, estimates], ['new_points'], given(optical_flow_pyr_lk, window=window, iterations=iterations, epsilon=epsilon), options)
    return made


def simple_flow(
    from_: Value,
    to: Value,
    *,
    layers: int = 3,
    averaging_block_size: int = 2,
    max_flow: int = 4,
    sigma_dist: float = 4.1,
    sigma_color: float = 25.5,
    postprocess_window: int = 18,
    sigma_dist_fix: float = 55.0,
    sigma_color_fix: float = 25.5,
    occ_thr: float = 0.35,
    upscale_averaging_radius: int = 18,
    upscale_sigma_dist: float = 55.0,
    upscale_sigma_color: float = 25.5,
    speed_up_thr: float = 10.0,
    **options: Unpack[NodeOptions],
) -> tuple[Value, Value]:
    """Dense optical flow by SimpleFlow (Tao, Bai, Kohli and Paris, 2012): pixel (x, y) of `from` lies at (x +
    flow_x, y + flow_y) in `to`. A u8 frame counts as R = G = B. Layers are worked from the smallest up, in
    both directions. A pixel tries the whole offsets around twice the flow of the layer above, takes the
    one with the least bilateral sum of squared colour differences, and refines it with a paraboloid. Where
    the layer above is regular, only every second pixel of every second row is searched, and in the layers
    after that every fourth. Matches that the opposite flow does not undo are dropped. A bilateral filter,
    which weighs each match by the least curvature of its paraboloid, then gives every pixel its flow. That
    filter is a dense pass and a strided one, whose joint radius is the nearest that they can make to the
    one asked for. Every Gaussian exp(-t) is taken as max(0, 1 - t / 8)^8. Edges replicate, whatever the
    border. Equal frames give exactly 0, and no placement changes a bit. The parameters are named as in
    OpenCV's calcOpticalFlowSF, with the values of its sample as defaults; the results differ.

    Args:
        from_: rgb, u8 image.
        to: rgb, u8 image.
        layers: Pyramid layers, each half the size of the last. Those with a side below 16 are left out.
            Motion of up to max_flow * (2^layers - 1) pixels can be followed. From 1 to 12.
        averaging_block_size: The radius of the window that a cost sums over. From 0 to 6.
        max_flow: How far each layer searches, on each axis. (2 * max_flow + 1) * (2 * averaging_block_size +
            1) is at most 256. From 1 to 32.
        sigma_dist: The cost's spatial deviation, in pixels. From 0.1 to 1000000.
        sigma_color: The cost's colour deviation, in levels of 0 to 255. From 0.1 to 1000000.
        postprocess_window: The radius of the filter on the result. From 0 to 64.
        sigma_dist_fix: That filter's spatial deviation. From 0.1 to 1000000.
        sigma_color_fix: That filter's colour deviation. From 0.1 to 1000000.
        occ_thr: A match is dropped if the opposite flow misses its start by a squared distance above this.
            From 0 to 1000000.
        upscale_averaging_radius: The radius of the filter on each smaller layer, in that layer's pixels. From
            0 to 64.
        upscale_sigma_dist: That filter's spatial deviation. From 0.1 to 1000000.
        upscale_sigma_color: That filter's colour deviation. From 0.1 to 1000000.
        speed_up_thr: A layer is irregular where a vector in the cost's window is further than this from the
            centre's. Lower values search more pixels, and take longer. From 0 to 1000000.

    Returns:
        flow_x: f32 image.
        flow_y: f32 image.
    """
    made: tuple[Value, Value] = add_node('simple_flow', [from_, to], ['flow_x', 'flow_y'], given(simple_flow, layers=layers, averaging_block_size=averaging_block_size, max_flow=max_flow, sigma_dist=sigma_dist, sigma_color=sigma_color, postprocess_window=postprocess_window, sigma_dist_fix=sigma_dist_fix, sigma_color_fix=sigma_color_fix, occ_thr=occ_thr, upscale_averaging_radius=upscale_averaging_radius, upscale_sigma_dist=upscale_sigma_dist, upscale_sigma_color=upscale_sigma_color, speed_up_thr=speed_up_thr), options)
    return made


def flow_to_color(
    flow_x: Value,
    flow_y: Value,
    *,
    max_flow: float = 10.0,
    **options: Unpack[NodeOptions],
) -> Value:
    """Shows direction as hue and speed as saturation. Rest is white, and motion to the right is red; turning
    clockwise on the screen come yellow, green, cyan, blue and magenta, 60 degrees apart. In f32, with each
    operation rounded: m = sqrt(x * x + y * y), k = 255 / max(m, max_flow), u = x * k, v = y * k *
    0.8660254 and s = m * k. The projections p are u for R, v - u / 2 for G and -v - u / 2 for B. A channel
    is floor(255.5 - clamp(s / 2 - p, 0, s)). A pixel whose m is not finite is black.

    Args:
        flow_x: f32 image.
        flow_y: f32 image.
        max_flow: The speed, in pixels, that saturates. From 0.001 to 1000000. Tunable.

    Returns:
        dst: rgb image.
    """
    made: Value = add_node('flow_to_color', [flow_x, flow_y], ['dst'], given(flow_to_color, max_flow=max_flow), options)
    return made


def infer(
    in0: Value,
    in1: Value | None = None,
    in2: Value | None = None,
    in3: Value | None = None,
    in4: Value | None = None,
    in5: Value | None = None,
    in6: Value | None = None,
    in7: Value | None = None,
    *,
    model: str,
    runtime: Literal['auto', 'onnxruntime', 'opencv', 'litert', 'tvm'] = 'auto',
    input_names: Sequence[str | int] | str | None = None,
    output_names: Sequence[str | int] | str | None = None,
    max_count: int | None = None,
    output_types: str | None = None,
    trial_ms: float | None = None,
    outputs: int = 1,
    **options: Unpack[NodeOptions],
) -> Any:
    """Runs a neural network from a worker's model folder, on tensors or scalars. The outputs are tensors, and
    their values are the runtime's own, so they may differ in the last bits between runtimes, hosts and
    batch sizes.

    Args:
        in0: any value.
        in1: any value.
        in2: any value.
        in3: any value.
        in4: any value.
        in5: any value.
        in6: any value.
        in7: any value.
        model: The name of a file in the model folder. Its ending may be left out.
        runtime: auto is onnxruntime for .onnx, litert for .tflite and tvm for .so.
        input_names: The model's input for each port. By default, in its order.
        output_names: The model's output for each port. By default, in its order.
        max_count: For outputs whose length depends on the data: each is cut to this length, or filled up with
            zeros. From 1 to 1000000.
        output_types: Set by verification: each output's format and shape.
        trial_ms: Set by verification: the time of a trial run, summed over threads. From 0 to 1000000000.
        outputs: How many outputs it has. More than one come as a tuple.

    Returns:
        out0: u8, s16, u16, u32, s32, f32 tensor.
    """
    made: Any = add_node('infer', [in0, in1, in2, in3, in4, in5, in6, in7], numbered(outputs), given(infer, model=model, runtime=runtime, input_names=input_names, output_names=output_names, max_count=max_count, output_types=output_types, trial_ms=trial_ms), options)
    return made


def delay(
    src: Value,
    seed: Value | None = None,
    *,
    frames: int = 1,
    initial: Literal['first', 'zero'] = 'first',
    **options: Unpack[NodeOptions],
) -> Value:
    """The value that src had `frames` frames earlier for the same camera. It takes any type of value, and is
    the only op that may close a cycle. Until that many frames have passed, `zero` gives zeros, or no
    keypoints, and `first` gives the seed, or without one the first frame's src. In a cycle, the seed
    defaults to the nearest value of the same type, format and size that enters the cycle, and to zeros if
    there is none.

    Args:
        src: any value.
        seed: any value.
        frames: How many frames back it looks. From 1 to 256.
        initial: What it gives until that many frames have passed.

    Returns:
        dst: any value.
    """
    made: Value = add_node('delay', [src, seed], ['dst'], given(delay, frames=frames, initial=initial), options)
    return made


def gate(
    src: Value,
    condition: Value,
    *,
    when: Literal['above', 'at_least', 'below', 'at_most'] = 'above',
    limit: float = 0.0,
    **options: Unpack[NodeOptions],
) -> Value:
    """src, unchanged, if the condition compares with `limit` as `when` says. Otherwise, or if the condition
    is NaN, every node downstream is skipped for this camera and frame, and so are the outputs that they
    write. It takes any type of value.

    Args:
        src: any value.
        condition: u8, s16, u16, s32, u32, f32 scalar.
        when: How the condition must compare with the limit for the gate to be open.
        limit: Like every real, it is rounded to f32, which is exact for integers up to 2^24. From -1e+30 to
            1e+30. Tunable.

    Returns:
        dst: any value.
    """
    made: Value = add_node('gate', [src, condition], ['dst'], given(gate, when=when, limit=limit), options)
    return made


def dl_classify(
    scores: Value,
    *,
    top_k: int = 5,
    activation: Literal['softmax', 'sigmoid', 'none'] = 'softmax',
    scale: float = 1.0,
    threshold: float | None = None,
    labels: str | None = None,
    class_names: Sequence[str | int] | str | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """The `top_k` classes with the highest scores, best first, as detections with empty boxes. Of equal
    scores, the lower class comes first. A score is multiplied by `scale` and then activated, in f64. One
    that is not finite is left out, also from softmax's sum.

    Args:
        scores: u8, s16, u16, u32, s32, f32 tensor.
        top_k: The most classes to give. From 1 to 10000.
        activation: Use `none` if the model already gives probabilities.
        scale: For integer scores, such as 1 / 256 for u8. From 1e-30 to 1e+30.
        threshold: If given, only activated scores above it are kept. From -1e+30 to 1e+30.
        labels: NAME, for the file NAME.labels.txt in a worker's model folder. It replaces `class_names`.
        class_names: The name of each class, from class 0.

    Returns:
        classes: s32 detections.
    """
    made: Value = add_node('dl_classify', [scores], ['classes'], given(dl_classify, top_k=top_k, activation=activation, scale=scale, threshold=threshold, labels=labels, class_names=class_names), options)
    return made


def dl_detect(
    image: Value,
    tensor0: Value,
    tensor1: Value | None = None,
    tensor2: Value | None = None,
    tensor3: Value | None = None,
    *,
    layout: Literal['yolov5', 'yolov8', 'yolox', 'yolov10', 'ssd', 'ssd_tflite', 'ssd_caffe', 'detr'],
    width: int,
    height: int,
    fit: Literal['stretch', 'letterbox', 'letterbox_top_left', 'crop'] = 'stretch',
    shorter_side: int = 0,
    units: Literal['pixels', 'fractions'] | None = None,
    threshold: float = 0.25,
    suppression: Literal['per_class', 'across_classes', 'none'] | None = None,
    iou_threshold: float = 0.45,
    classes: Sequence[str | int] | str | None = None,
    capacity: int = 100,
    class_names: Sequence[str | int] | str | None = None,
    labels: str | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """A detector's boxes in the pixels of `image`, of which only the size is used, best first. With N boxes
    and any leading sides of 1, the layouts are these. `yolov5`: N rows of centre x and y, width, height,
    objectness and class scores; the score is the objectness times the best class's. `yolov8`: N columns of
    the same without objectness. `yolox`: as yolov5, but a row belongs to a cell of the grids of strides 8,
    16, 32 and perhaps 64, and holds an offset from that cell and the logarithm of the size, in strides.
    `yolov10`: N rows of left, top, right, bottom, score and class. `ssd`: scores and then corners in that
    order; class 0 is the background, and a box counts once for each other class. `ssd_tflite`: boxes as
    top, left, bottom, right, then classes, scores and perhaps their count. `ssd_caffe`: N rows of image 0,
    class, score and corners. `detr`: logits whose last class means no object, and boxes by centre and
    size; the score is the best other class's softmax. The 30,000 best that pass `threshold` and `classes`
    are taken by falling score, ties in the tensor's order, and one is dropped if it overlaps a kept one
    too much. Boxes are then clipped to the picture. One that is not finite, or has no area in the picture,
    is ignored.

    Args:
        image: u8, s16, u16, u32, s32, f32, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        tensor0: u8, s16, u16, u32, s32, f32 tensor.
        tensor1: u8, s16, u16, u32, s32, f32 tensor.
        tensor2: u8, s16, u16, u32, s32, f32 tensor.
        tensor3: u8, s16, u16, u32, s32, f32 tensor.
        layout: What the tensors hold.
        width: Of the model's input, as in `dl_preprocess`. From 1 to 32767.
        height: Likewise. From 1 to 32767.
        fit: `stretch` fills the frame and ignores the aspect ratio. `letterbox` keeps it and pads both sides,
            `letterbox_top_left` pads only right and below, and `crop` cuts out the centre.
        shorter_side: With `fit: crop`, the picture's shorter side after resizing. 0 just covers the frame.
            From 0 to 32767.
        units: Of the boxes, in the model's input. YOLO layouts default to pixels.
        threshold: A box's score must be above it. From 0 to 1. Tunable.
        suppression: The default is `per_class` for yolov5, yolov8, yolox and ssd, and else `none`.
        iou_threshold: The intersection over union above which it suppresses. From 0 to 1. Tunable.
        classes: The names or numbers of the classes to keep. The default is all.
        capacity: The most detections to give. From 1 to 10000.
        class_names: The name of each class, from class 0.
        labels: NAME, for the file NAME.labels.txt in a worker's model folder. It replaces `class_names`.

    Returns:
        detections: s32 detections.
    """
    made: Value = add_node('dl_detect', [image, tensor0, tensor1, tensor2, tensor3], ['detections'], given(dl_detect, layout=layout, width=width, height=height, fit=fit, shorter_side=shorter_side, units=units, threshold=threshold, suppression=suppression, iou_threshold=iou_threshold, classes=classes, capacity=capacity, class_names=class_names, labels=labels), options)
    return made


def dl_segment(
    image: Value,
    scores: Value,
    *,
    layout: Literal['nchw', 'nhwc', 'classes'] = 'nchw',
    threshold: float = 0.5,
    width: int | None = None,
    height: int | None = None,
    fit: Literal['stretch', 'letterbox', 'letterbox_top_left', 'crop'] = 'stretch',
    shorter_side: int = 0,
    interpolation: Literal['bilinear', 'nearest'] = 'bilinear',
    **options: Unpack[NodeOptions],
) -> Value:
    """The class of each pixel of `image`, of which only the size is used. The tensor's cells cover the
    model's input. A pixel's centre is mapped among them under `fit`, scores are interpolated there as by
    PyTorch without `align_corners`, and the first highest wins. NaN never wins. A pixel that was cropped
    away, and a cell whose class is not from 0 to 255, is class 0.

    Args:
        image: u8, s16, u16, u32, s32, f32, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        scores: u8, s16, u16, u32, s32, f32 tensor.
        layout: Scores by class, row and column; by row, column and class; or each cell's class.
        threshold: With one score a cell, class 1 is where it is above this. Use 0 for logits. From -1e+30 to
            1e+30.
        width: Of the model's input, as in `dl_preprocess`. The default is the tensor's. From 1 to 32767.
        height: Likewise. From 1 to 32767.
        fit: `stretch` fills the frame and ignores the aspect ratio. `letterbox` keeps it and pads both sides,
            `letterbox_top_left` pads only right and below, and `crop` cuts out the centre.
        shorter_side: With `fit: crop`, the picture's shorter side after resizing. 0 just covers the frame.
            From 0 to 32767.
        interpolation: Of scores. Classes are always nearest.

    Returns:
        mask: u8 image.
    """
    made: Value = add_node('dl_segment', [image, scores], ['mask'], given(dl_segment, layout=layout, threshold=threshold, width=width, height=height, fit=fit, shorter_side=shorter_side, interpolation=interpolation), options)
    return made


def draw_detections(
    image: Value,
    detections: Value,
    *,
    caption: Literal['label_and_score', 'label', 'none'] = 'label_and_score',
    thickness: int | None = None,
    text_size: int | None = None,
    **options: Unpack[NodeOptions],
) -> Value:
    """The picture with each detection's box and caption, in the colour of its class. Earlier detections lie
    on top. Those with an empty box, as `dl_classify` gives, are listed in the top left corner. A caption
    shows the class's number if there is no label; it has Latin, Greek and Cyrillic letters. Colours follow
    a YUV picture's tags, and edges lie on whole chroma samples.

    Args:
        image: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        detections: s32 detections.
        caption: What is written.
        thickness: Of the lines, in pixels. The default grows with the picture, from 2. From 1 to 64.
        text_size: In pixels. The default grows with the picture, from 12. From 6 to 128.

    Returns:
        dst: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: Value = add_node('draw_detections', [image, detections], ['dst'], given(draw_detections, caption=caption, thickness=thickness, text_size=text_size), options)
    return made


def draw_mask(
    image: Value,
    mask: Value,
    *,
    opacity: float = 0.5,
    background: int = 0,
    **options: Unpack[NodeOptions],
) -> Value:
    """The picture, tinted with the colour of each pixel's class. With a = round(256 * opacity), a sample p
    becomes (p * (256 - a) + colour * a + 128) >> 8. A chroma sample follows the first pixel that it
    covers. Colours follow a YUV picture's tags.

    Args:
        image: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
        mask: u8 image.
        opacity: How strong the tint is. From 0 to 1. Tunable.
        background: The class that is not tinted, or -1 for none. From -1 to 255.

    Returns:
        dst: u8, rgb, rgbx, yuv4, iyuv, nv12, nv21, uyvy, yuyv image.
    """
    made: Value = add_node('draw_mask', [image, mask], ['dst'], given(draw_mask, opacity=opacity, background=background), options)
    return made


def window(
    in0: Value,
    in1: Value | None = None,
    in2: Value | None = None,
    in3: Value | None = None,
    in4: Value | None = None,
    in5: Value | None = None,
    in6: Value | None = None,
    in7: Value | None = None,
    *,
    source: str,
    k0: int = 0,
    k1: int = 0,
    k2: int = 0,
    k3: int = 0,
    outputs: int = 1,
    **options: Unpack[NodeOptions],
) -> Any:
    """What the function `main` of `source` returns. It is written in the window language (docs/window-
    language.md), takes a parameter for each input and has a result for each output. These are images,
    scalars or tensors.

    Args:
        in0: any value.
        in1: any value.
        in2: any value.
        in3: any value.
        in4: any value.
        in5: any value.
        in6: any value.
        in7: any value.
        source: The program.
        k0: A number that the source can name. From -2147483648 to 2147483647. Tunable.
        k1: A number that the source can name. From -2147483648 to 2147483647. Tunable.
        k2: A number that the source can name. From -2147483648 to 2147483647. Tunable.
        k3: A number that the source can name. From -2147483648 to 2147483647. Tunable.
        outputs: How many outputs it has. More than one come as a tuple.

    Returns:
        out0: any value.
    """
    made: Any = add_node('window', [in0, in1, in2, in3, in4, in5, in6, in7], numbered(outputs), given(window, source=source, k0=k0, k1=k1, k2=k2, k3=k3), options)
    return made
