"""The pipelines of the race, each a graph in examples/, and the arrays that they read and write."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

TENSOR_SIDE = 640
TENSOR_SCALE = 0.003921569
PAD_VALUE = 114
EDGE_THRESHOLD = 100
BLACK_LEVEL = 16
WHITE_BALANCE = (2, 1, 1.5)
GAMMA = 2.2


class Size(NamedTuple):
    width: int
    height: int


SIZES = {"VGA": Size(640, 480), "1080p": Size(1920, 1080), "4K": Size(3840, 2160)}


@dataclass(frozen=True)
class Pipeline:
    name: str
    reads: str = "gray"
    writes: str = "gray"
    # OpenCV and G-API round and sample otherwise, so their samples may be this far from the reference's,
    tolerance: float = 0
    # and this share of those that are not 0 on both sides must be that close.
    least_agreement: float = 1
    # OpenCV has no such pipeline, and gets a lighter job. Only the pixels that it marks are compared.
    stand_in: bool = False

    def input_shape(self, size: Size) -> Shape:
        """Of all the graph's inputs, which follow each other."""
        return shape_of(self.reads, size)

    def input_in(self, memory: Array, offset: int, size: Size) -> Array:
        return np.ndarray(self.input_shape(size), np.uint8, memory, offset)

    def output_in(self, memory: Array | None, size: Size) -> Array:
        element = np.float32 if self.writes in ("floats", "tensor") else np.uint8
        return np.ndarray(shape_of(self.writes, size), element, memory)


def shape_of(kind: str, size: Size) -> Shape:
    width, height = size
    return {
        "gray": (height, width),
        "raw": (height, width),
        "floats": (height, width),
        "pair": (2, height, width),
        "rgb": (height, width, 3),
        "nv12": (height * 3 // 2, width),
        "tensor": (3, TENSOR_SIDE, TENSOR_SIDE),
    }[kind]


def tone_tables() -> Array:
    """What `raw_to_rgb` makes of each raw value, with a column for each of red, green and blue."""
    light = np.maximum(np.arange(256) - BLACK_LEVEL, 0)[:, None] * WHITE_BALANCE / (255 - BLACK_LEVEL)
    return np.asarray(np.round(255 * np.minimum(light, 1) ** (1 / GAMMA)), np.uint8)


def letterboxed(size: Size) -> tuple[int, int]:
    """The first row and the number of rows that a landscape picture takes in the tensor."""
    rows = round(size.height * TENSOR_SIDE / size.width)
    return (TENSOR_SIDE - rows) // 2, rows


PIPELINES = {
    pipeline.name: pipeline
    for pipeline in (
        Pipeline("pseudo_canny", "rgb", least_agreement=0.4, stand_in=True),
        Pipeline("sobel_edges", "rgb", least_agreement=0.8),
        Pipeline("prewitt_edges"),
        Pipeline("unsharp_mask", tolerance=4),
        Pipeline("morphology"),
        Pipeline("motion_mask", "pair", least_agreement=0.9),
        Pipeline("harris_response", writes="floats", tolerance=1e-6, least_agreement=0.98),
        Pipeline("laplacian_detail", tolerance=8, least_agreement=0.9),
        Pipeline("raw_to_rgb", "raw", "rgb", least_agreement=0.98),
        Pipeline("nv12_to_tensor", "nv12", "tensor", tolerance=12 / 255, least_agreement=0.9),
    )
}
