"""Each pipeline as sequences of OpenCV calls. Debian's build and the wheel both run them all.

Every call writes into a buffer that it is given, and costs a microsecond or two more than from C++.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import cv2
import numpy as np

from compute import pipelines
from compute.pipelines import EDGE_THRESHOLD, TENSOR_SCALE, TENSOR_SIDE, Array, Pipeline, Size
from compute.turns import Variant, take_turns

Sequences = dict[str, Callable[[Array], Any]]

BORDER = cv2.BORDER_REPLICATE
DEPTHS = {"int16": cv2.CV_16S, "float32": cv2.CV_32F}
ALIGNMENT = 64  # As `cv::Mat` has it.
SQUARE_3, SQUARE_5 = (np.ones((side, side), np.uint8) for side in (3, 5))


def buffers(count: int, shape: tuple[int, ...], element: str = "uint8") -> list[Array]:
    rooms = [
        np.empty(np.prod(shape) * np.dtype(element).itemsize + ALIGNMENT, np.uint8) for _ in range(count)
    ]
    return [np.ndarray(shape, element, room, -room.ctypes.data % ALIGNMENT) for room in rooms]


def blurs() -> dict[str, Callable[[Array, Array], Any]]:
    """The default is bit-exact. Later releases have a hint that lets IPP in."""
    found = {"GaussianBlur": lambda image, to: cv2.GaussianBlur(image, (3, 3), 0, to, 0, BORDER)}
    if hint := getattr(cv2, "ALGO_HINT_APPROX", None):
        found["approximate GaussianBlur"] = lambda image, to: cv2.GaussianBlur(
            image, (3, 3), 0, to, 0, BORDER, hint
        )
    return dict(found)


def for_each_blur(calls: str, run: Callable[..., Any]) -> Sequences:
    return {calls.format(name): partial(run, blur) for name, blur in blurs().items()}


def pseudo_canny(size: Size, out: Array) -> Sequences:
    luma, blurred = buffers(2, out.shape)
    gx, gy = buffers(2, out.shape, "int16")

    def run(blur: Callable[..., Any], rgb: Array) -> None:
        blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, luma), blurred)
        cv2.Canny(blurred, 100, 200, out, 3, True)

    def from_gradient(blur: Callable[..., Any], rgb: Array) -> None:
        spatial_gradient(blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, luma), blurred), gx, gy)
        cv2.Canny(gx, gy, 100, 200, out, True)

    return for_each_blur("cvtColor, {}, Canny", run) | for_each_blur(
        "cvtColor, {}, spatialGradient, Canny", from_gradient
    )


def edges(gradients: dict[str, tuple[str, Callable[[Array, Array, Array], Any]]], out: Array) -> Sequences:
    """Thresholds the magnitude of each gradient, which gives the named type. Integers need no root."""
    pairs = {element: buffers(2, out.shape, element) for element in DEPTHS}

    def run(element: str, gradient: Callable[[Array, Array, Array], Any], image: Array) -> None:
        gx, gy = pairs[element]
        gradient(image, gx, gy)
        if element == "float32":
            cv2.compare(cv2.magnitude(gx, gy, gx), EDGE_THRESHOLD + 0.5, cv2.CMP_GT, out)
        else:
            cv2.add(cv2.multiply(gx, gx, gx), cv2.multiply(gy, gy, gy), gx)
            cv2.compare(gx, EDGE_THRESHOLD * (EDGE_THRESHOLD + 1), cv2.CMP_GT, out)

    endings = {"float32": "magnitude, compare", "int16": "multiply ×2, add, compare"}
    return {f"{calls}, {endings[way[0]]}": partial(run, *way) for calls, way in gradients.items()}


def sobel_pair(image: Array, gx: Array, gy: Array, scale: float = 1) -> None:
    cv2.Sobel(image, DEPTHS[gx.dtype.name], 1, 0, gx, 3, scale, 0, BORDER)
    cv2.Sobel(image, DEPTHS[gx.dtype.name], 0, 1, gy, 3, scale, 0, BORDER)


def spatial_gradient(image: Array, gx: Array, gy: Array) -> None:
    cv2.spatialGradient(image, dx=gx, dy=gy, ksize=3, borderType=BORDER)


def sobel_edges(size: Size, out: Array) -> Sequences:
    luma, blurred = buffers(2, out.shape)

    def run(blur: Callable[..., Any], gradient: Callable[..., Any], rgb: Array, gx: Array, gy: Array) -> None:
        blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, luma), blurred)
        gradient(blurred, gx, gy)

    gradients: dict[str, tuple[str, Callable[..., Any]]] = {
        "spatialGradient": ("int16", spatial_gradient),
        "Sobel ×2": ("int16", sobel_pair),
        "Sobel ×2 to f32": ("float32", sobel_pair),
    }
    return edges(
        {
            f"cvtColor, {blurring}, {calls}": (element, partial(run, blur, gradient))
            for (blurring, blur), (calls, (element, gradient)) in product(blurs().items(), gradients.items())
        },
        out,
    )


def prewitt_edges(size: Size, out: Array) -> Sequences:
    even, step = np.array([[1, 1, 1], [-1, 0, 1]], np.float32)
    across, down = np.outer(even, step), np.outer(step, even)

    def separable(gray: Array, gx: Array, gy: Array) -> None:
        cv2.sepFilter2D(gray, DEPTHS[gx.dtype.name], step, even, gx, borderType=BORDER)
        cv2.sepFilter2D(gray, DEPTHS[gx.dtype.name], even, step, gy, borderType=BORDER)

    def whole(gray: Array, gx: Array, gy: Array) -> None:
        cv2.filter2D(gray, DEPTHS[gx.dtype.name], across, gx, borderType=BORDER)
        cv2.filter2D(gray, DEPTHS[gx.dtype.name], down, gy, borderType=BORDER)

    ways = product({"sepFilter2D": separable, "filter2D": whole}.items(), DEPTHS)
    return edges({f"{call} ×2 to {element}": (element, way) for (call, way), element in ways}, out)


def unsharp_mask(size: Size, out: Array) -> Sequences:
    (blurred,) = buffers(1, out.shape)
    kernel = -1.5 * np.outer([1, 2, 1], [1, 2, 1]).astype(np.float32) / 16
    kernel[1, 1] += 2.5

    def run(blur: Callable[..., Any], gray: Array) -> None:
        cv2.addWeighted(gray, 2.5, blur(gray, blurred), -1.5, 0, out)

    return for_each_blur("{}, addWeighted", run) | {
        "filter2D": lambda gray: cv2.filter2D(gray, -1, kernel, out, borderType=BORDER)
    }


def morphology(size: Size, out: Array) -> Sequences:
    (spare,) = buffers(1, out.shape)

    def run(at_once: bool, border: int, gray: Array) -> None:
        a, b = (spare, out) if at_once else (out, spare)
        cv2.threshold(gray, 127, 255, cv2.THRESH_BINARY, a)
        cv2.erode(a, SQUARE_3, b, borderType=border)
        cv2.dilate(b, SQUARE_5 if at_once else SQUARE_3, a, borderType=border)
        if not at_once:
            cv2.dilate(a, SQUARE_3, b, borderType=border)
        cv2.erode(spare, SQUARE_3, out, borderType=border)

    # The default constant never wins a minimum or a maximum, so it gives the same pixels.
    borders = {"": BORDER, ", with constant borders": cv2.BORDER_CONSTANT}
    return {
        f"threshold, erode, dilate {how}, erode{words}": partial(run, how == "5×5", border)
        for how, (words, border) in product(("×2", "5×5"), borders.items())
    }


def motion_mask(size: Size, out: Array) -> Sequences:
    (spare,) = buffers(1, out.shape)

    def run(blur: Callable[..., Any], pair: Array) -> None:
        cv2.absdiff(blur(pair[0], out), blur(pair[1], spare), out)
        cv2.threshold(out, 20, 255, cv2.THRESH_BINARY, out)
        cv2.erode(out, SQUARE_3, spare, borderType=BORDER)
        cv2.dilate(spare, SQUARE_3, out, borderType=BORDER)

    return for_each_blur("{} ×2, absdiff, threshold, erode, dilate", run)


def harris_response(size: Size, out: Array) -> Sequences:
    gx, gy, xy, a, b = buffers(5, out.shape, "float32")
    sensitivity = 0.04

    def by_steps(gray: Array) -> None:
        sobel_pair(gray, gx, gy, 1 / (255 * 3 * 4))
        cv2.multiply(gx, gy, xy)
        for term, total in (cv2.multiply(gx, gx, gx), a), (cv2.multiply(gy, gy, gy), b), (xy, gx):
            cv2.sepFilter2D(
                term, -1, np.ones(3, np.float32), np.ones(3, np.float32), total, borderType=BORDER
            )
        cv2.add(a, b, gy)
        cv2.subtract(cv2.multiply(a, b, a), cv2.multiply(gx, gx, gx), a)
        cv2.scaleAdd(cv2.multiply(gy, gy, gy), -sensitivity, a, out)

    return {
        "cornerHarris": lambda gray: cv2.cornerHarris(gray, 3, 3, sensitivity, out, BORDER),
        "Sobel ×2, multiply ×3, sepFilter2D ×3, six pointwise calls": by_steps,
    }


def laplacian_detail(size: Size, out: Array) -> Sequences:
    sizes = [(-(-size.width >> level), -(-size.height >> level)) for level in range(5)]
    smaller, enlarged = ([buffers(1, each[::-1])[0] for each in sizes] for _ in range(2))
    details = [buffers(1, each[::-1], "int16")[0] for each in sizes]
    flatten = (np.arange(256) // 2 + 64).astype(np.uint8)

    def run(gray: Array) -> None:
        levels = [gray, *smaller[1:]]
        for k in range(4):
            cv2.pyrDown(levels[k], levels[k + 1], sizes[k + 1], BORDER)
            cv2.subtract(
                levels[k], cv2.pyrUp(levels[k + 1], enlarged[k], sizes[k]), details[k], dtype=cv2.CV_16S
            )
        cv2.LUT(levels[4], flatten, levels[4])
        levels[0] = out
        for k in reversed(range(4)):
            cv2.add(cv2.pyrUp(levels[k + 1], enlarged[k], sizes[k]), details[k], levels[k], dtype=cv2.CV_8U)

    return {"pyrDown, pyrUp, subtract, pyrUp and add on each level": run}


def raw_to_rgb(size: Size, out: Array) -> Sequences:
    (linear,) = buffers(1, out.shape)
    tone = pipelines.tone_tables()[None]

    def run(between: Array, raw: Array) -> None:
        cv2.LUT(cv2.cvtColor(raw, cv2.COLOR_BayerGR2RGB, between), tone, out)

    return {"cvtColor, LUT": partial(run, linear), "cvtColor, LUT in place": partial(run, out)}


def nv12_to_tensor(size: Size, out: Array) -> Sequences:
    top, rows = pipelines.letterboxed(size)
    whole, small = (buffers(1, (height, width, 3))[0] for width, height in (size, (TENSOR_SIDE, rows)))
    luma, *planes = buffers(4, (rows, TENSOR_SIDE))
    (chroma,) = buffers(1, (rows // 2, TENSOR_SIDE // 2, 2))
    shown = list(out[:, top : top + rows])
    levels = np.arange(256, dtype=np.float32) * np.float32(TENSOR_SCALE)

    def convert_first(frame: Array) -> None:
        if size.width == TENSOR_SIDE:
            cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, small)
        else:
            cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, whole), (TENSOR_SIDE, rows), small)

    def shrink_first(frame: Array) -> None:
        cv2.resize(frame[: size.height], (TENSOR_SIDE, rows), luma)
        cv2.resize(
            frame[size.height :].reshape(size.height // 2, -1, 2), (TENSOR_SIDE // 2, rows // 2), chroma
        )
        cv2.cvtColorTwoPlane(luma, chroma, cv2.COLOR_YUV2RGB_NV12, small)

    def run(shrink: Callable[[Array], None], scale: Callable[[Array, Array], Any], frame: Array) -> None:
        shrink(frame)
        out[:, :top] = out[:, top + rows :] = levels[pipelines.PAD_VALUE]
        for plane, to in zip(cv2.split(small, planes), shown, strict=True):
            scale(plane, to)

    shrinks = {"cvtColor, resize": convert_first, "resize each plane, cvtColor": shrink_first}
    # Python has no `convertTo`. `normalize` ends in one, after two quick passes over a small plane.
    scales = {
        "LUT": lambda plane, to: cv2.LUT(plane, levels, to),
        "multiply": lambda plane, to: cv2.multiply(plane, TENSOR_SCALE, to, dtype=cv2.CV_32F),
        "convertTo": lambda plane, to: cv2.normalize(
            plane, to, TENSOR_SCALE * cv2.norm(plane, cv2.NORM_INF), 0, cv2.NORM_INF, cv2.CV_32F
        ),
    }
    return {f"{a}, split, {b}": partial(run, shrinks[a], scales[b]) for a, b in product(shrinks, scales)}


def prepare(pipeline: Pipeline, size: Size, threads: int, out: Array) -> dict[str, Variant]:
    cv2.setNumThreads(threads)
    sequences: Sequences = globals()[pipeline.name](size, out)
    return {calls: partial(partial, run) for calls, run in sequences.items()}


take_turns(cv2.__version__, prepare)
