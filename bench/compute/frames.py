"""The memory that all contenders share: one output, and a ring of inputs too large for the cache."""

import mmap
import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from compute.pipelines import BLACK_LEVEL, GAMMA, WHITE_BALANCE, Array, Pipeline, Size

OUTPUT_ROOM = 64 << 20
MEMORY_BYTES = 1 << 36  # Only the pages that are written exist.
RING_OVER_CACHE = 4
LEAST_CACHE_BYTES = 32 << 20
MOVE_SHARE = 0.01  # Of the width.


def cache_bytes() -> int:
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max([LEAST_CACHE_BYTES, *(int(size.read_text().rstrip("K\n")) << 10 for size in sizes)])


@cache
def scaled(photo: Path, size: Size, left: float = 0) -> Array:
    bgr = cv2.imread(str(photo))
    if bgr is None:
        raise SystemExit(f"compute: cannot read the photo {photo}")
    return np.asarray(cv2.resize(bgr[:, round(left * bgr.shape[1]) :], size, interpolation=cv2.INTER_CUBIC))


def gray(bgr: Array) -> Array:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))


def bayer(bgr: Array) -> Array:
    """What a GBRG sensor would have recorded."""
    raw = np.empty(bgr.shape[:2], np.uint8)
    light = (np.arange(256) / 255) ** GAMMA * (255 - BLACK_LEVEL)
    for (row, column), colour in {(0, 0): 1, (0, 1): 2, (1, 0): 0, (1, 1): 1}.items():
        table = np.round(light / WHITE_BALANCE[colour] + BLACK_LEVEL).astype(np.uint8)
        raw[row::2, column::2] = table[bgr[row::2, column::2, 2 - colour]]
    return raw


def nv12(bgr: Array) -> Array:
    luma, chroma = np.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420), [len(bgr)])
    return np.concatenate([luma, chroma.reshape(2, -1).T.reshape(chroma.shape)])


@cache
def encoded(photo: Path, size: Size, kind: str) -> Array:
    bgr = scaled(photo, size)
    if kind == "pair":  # The second has moved a little, as a later frame would.
        return np.stack([gray(bgr), gray(scaled(photo, size, MOVE_SHARE))])
    if kind == "rgb":
        return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
    return {"gray": gray, "raw": bayer, "nv12": nv12}[kind](bgr)


class Frames:
    def __init__(self, photos: list[Path]) -> None:
        self.photos = photos
        self.descriptor = os.memfd_create("frames")
        os.ftruncate(self.descriptor, MEMORY_BYTES)
        self.memory = np.frombuffer(mmap.mmap(self.descriptor, 0), np.uint8)
        self.ring: list[int] = []
        self.position = 0

    def load(self, pipeline: Pipeline, size: Size) -> Array:
        """Fills the ring with the photos in turn, and returns the first."""
        inputs = [encoded(photo, size, pipeline.reads) for photo in self.photos]
        stride = -(-inputs[0].nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
        laps = max(2, -(-RING_OVER_CACHE * cache_bytes() // (stride * len(inputs))))
        self.ring = [OUTPUT_ROOM + slot * stride for slot in range(laps * len(inputs))]
        self.position = 0
        for slot, offset in enumerate(self.ring):
            pipeline.input_in(self.memory, offset, size)[...] = inputs[slot % len(inputs)]
        return inputs[0]

    def turn(self, laps: int) -> list[int]:
        """The last input again, to warm up on, then each photo `laps` times. The first photo comes last."""
        slots = range(self.position, self.position + laps * len(self.photos) + 1)
        self.position = slots[-1]
        return [self.ring[slot % len(self.ring)] for slot in slots]
