"""Image formats and the other types of value, as NumPy sees them."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InvalidArgument
from .v1 import value_pb2

Array = NDArray[Any]
Shape = tuple[int, ...]

KEYPOINT = np.dtype([("x", "<i4"), ("y", "<i4"), ("strength", "<f4"), ("tracking_status", "<i4")])
"""The records of a list of keypoints."""
_BOX = [
    ("x", "<f4"),
    ("y", "<f4"),
    ("width", "<f4"),
    ("height", "<f4"),
    ("score", "<f4"),
    ("class_id", "<i4"),
]
DETECTION = np.dtype([*_BOX, ("label", "U104")])
"""The records of a list of detections."""
PACKED_DETECTION = np.dtype([*_BOX, ("label", "S104")])

NUMBERS = {"u8": "u1", "s16": "<i2", "u16": "<u2", "u32": "<u4", "s32": "<i4", "f32": "<f4"}
_CHANNELS = {"rgb": 3, "rgbx": 4, "uyvy": 2, "yuyv": 2}
_HALF_CHROMA = ("iyuv", "nv12", "nv21")
_OTHER_NAMES = {
    "u8": ("gray", "grey", "gray8", "uint8"),
    "s16": ("int16",),
    "u16": ("uint16",),
    "u32": ("uint32",),
    "s32": ("int32",),
    "f32": ("float32",),
    "rgb": ("rgb24",),
    "rgbx": ("rgba",),
    "iyuv": ("i420",),
    "yuyv": ("yuy2",),
}
_USUAL_NAMES = {other: name for name, others in _OTHER_NAMES.items() for other in others}


@dataclass(frozen=True)
class Spec:
    """What a value holds, in the terms of a graph file's input. What is None is left open."""

    format: str = ""
    type: str = "image"
    width: int | None = None
    height: int | None = None
    shape: Shape = ()
    capacity: int | None = None
    levels: int | None = None
    scale: str = ""
    color_matrix: str = ""
    color_range: str = ""

    @classmethod
    def from_proto(cls, spec: value_pb2.ValueSpec) -> Spec:
        return cls(
            spec.format,
            spec.type,
            spec.width or None,
            spec.height or None,
            tuple(spec.shape),
            spec.capacity or None,
            spec.levels or None,
            spec.scale,
            spec.color_matrix,
            spec.color_range,
        )


def folded(word: str) -> str:
    """Case and separators do not matter in keys, ops, parameters and formats."""
    return word.lower().replace("_", "").replace("-", "").replace(" ", "")


def suggestion(word: object, known: Iterable[str]) -> str:
    known = list(known)
    if near := difflib.get_close_matches(str(word), known, 1):
        return f"did you mean {near[0]!r}?"
    return f"choose from {', '.join(map(repr, known[:20]))}" if known else "there are none"


def usual_name(format: str) -> str:
    return _USUAL_NAMES.get(folded(format), folded(format))


def sample_type(format: str) -> np.dtype[Any]:
    return np.dtype(NUMBERS.get(format, "u1"))


def array_shape(format: str, width: int, height: int) -> Shape:
    """The shape of a whole image as one array."""
    if format in _CHANNELS:
        return (height, width, _CHANNELS[format])
    if format == "yuv4":
        return (3, height, width)
    return (height * 3 // 2, width) if format in _HALF_CHROMA else (height, width)


def plane_shapes(format: str, width: int, height: int) -> list[Shape]:
    if format == "yuv4":
        return [(height, width)] * 3
    if format == "iyuv":
        return [(height, width), (height // 2, width // 2), (height // 2, width // 2)]
    if format in _HALF_CHROMA:
        return [(height, width), (height // 2, width // 2, 2)]
    return [array_shape(format, width, height)]


def is_planar(format: str) -> bool:
    return format == "yuv4" or format in _HALF_CHROMA


def is_yuv(format: str) -> bool:
    return is_planar(format) or format in ("uyvy", "yuyv")


def size_of(value: Any, format: str, type: str) -> tuple[int, int]:
    """The width and height of an image, or of a pyramid's level 0."""
    in_pieces = (
        isinstance(value, list | tuple) and len(value) > 0 and (type == "pyramid" or is_planar(format))
    )
    shape = np.shape(value[0] if in_pieces else value)
    if len(shape) < 2:
        raise InvalidArgument(f"expected an array with a {format} {type}, got {describe(value)}")
    if format == "yuv4" and not in_pieces:
        return shape[-1], shape[-2]
    if format in _HALF_CHROMA and not in_pieces:
        if len(shape) != 2 or shape[0] % 3:
            raise InvalidArgument(
                f"expected {format} of shape (height * 3 / 2, width), got {describe(value)}"
            )
        return shape[1], shape[0] * 2 // 3
    return shape[1], shape[0]


def level_places(spec: Spec) -> list[tuple[slice, slice]]:
    """The rows and columns of each level in a pyramid's carrier."""
    assert spec.width and spec.height and spec.levels
    places = []
    x = y = shelf_end = 0
    for level in range(spec.levels):
        shrink = 2.0 ** (level / 4 if spec.scale == "orb" else level)
        width, height = math.ceil(spec.width / shrink), math.ceil(spec.height / shrink)
        if level == 0 or x + width > spec.width:
            x, y, shelf_end = 0, shelf_end, shelf_end + height
        places.append((slice(y, y + height), slice(x, x + width)))
        x += width
    return places


def guess_spec(value: Any) -> Spec:
    """What an array stands for when nothing was declared."""
    if isinstance(value, list | tuple) and value and np.ndim(value[0]) == 2:
        return Spec(guess_spec(value[0]).format, "pyramid", levels=len(value))
    if isinstance(value, int | float):
        return Spec("s32" if isinstance(value, int) else "f32", "scalar")
    array = np.asarray(value)
    if array.dtype.names:
        return Spec(type="detections" if "score" in array.dtype.names else "keypoints")
    format = next((name for name in NUMBERS if sample_type(name) == array.dtype.newbyteorder("<")), None)
    if format is None:
        raise InvalidArgument(
            f"expected uint8, int16, uint16, int32, uint32 or float32, got {describe(value)}; use astype"
        )
    if format == "u8" and array.ndim == 3 and array.shape[2] in (3, 4):
        return Spec("rgb" if array.shape[2] == 3 else "rgbx")
    if array.ndim == 2:
        return Spec(format)
    return Spec(format, "tensor", shape=array.shape) if array.ndim else Spec(format, "scalar")


def describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    return "None" if value is None else type(value).__name__
