#!/usr/bin/env python3
"""Simulates the cameras of examples/models/camera_wall.yaml: writes raw0.png, raw1.png... from photos.

Each photo is bent by a barrel lens, made linear, tinted, and sampled by a 12-bit RGGB sensor.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

WIDTH, HEIGHT, FOCAL = 1280, 960, 1000
K1, K2 = -0.2, 0.04
BLACK, WHITE, GAMMA = 256, 4095, 2.2
GAINS = np.array([2, 1, 1.6])


def raw_frame(photo: Path) -> NDArray[np.uint16]:
    scene = np.asarray(ImageOps.fit(Image.open(photo).convert("RGB"), (WIDTH, HEIGHT)))
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    x, y = columns - (WIDTH - 1) / 2, rows - (HEIGHT - 1) / 2
    squeeze = np.ones(x.shape)
    for _ in range(10):  # The lens's formula has no closed inverse.
        radius_squared = (x * x + y * y) / (FOCAL * squeeze) ** 2
        squeeze = 1 + K1 * radius_squared + K2 * radius_squared**2
    seen_x = np.rint(x / squeeze + (WIDTH - 1) / 2).clip(0, WIDTH - 1).astype(int)
    seen_y = np.rint(y / squeeze + (HEIGHT - 1) / 2).clip(0, HEIGHT - 1).astype(int)
    colour = rows % 2 + columns % 2
    light = (scene[seen_y, seen_x, colour] / 255) ** GAMMA / GAINS[colour]
    return np.asarray(np.rint(BLACK + light * (WHITE - BLACK)), np.uint16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    for camera, photo in enumerate(parser.parse_args().photos):
        Image.fromarray(raw_frame(photo)).save(f"raw{camera}.png")


if __name__ == "__main__":
    main()
