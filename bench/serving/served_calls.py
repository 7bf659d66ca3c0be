"""The served graphs in the fastest OpenCV calls that we found, on one thread."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from serving_turns import HEIGHT, WIDTH, Pixels

Calls = Callable[[Pixels, Pixels], Any]  # Fills the second from the first.


def calls_for(graph: str) -> Calls:
    cv2.setNumThreads(1)
    luma, blurred = np.empty((2, HEIGHT, WIDTH), np.uint8)
    gx, gy = np.empty((2, HEIGHT, WIDTH), np.int16)

    def pseudo_canny(rgb: Pixels, edges: Pixels) -> None:
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, luma)
        cv2.GaussianBlur(luma, (3, 3), 0, blurred, borderType=cv2.BORDER_REPLICATE)
        cv2.spatialGradient(blurred, gx, gy, 3, cv2.BORDER_REPLICATE)  # Faster than the Sobel in Canny.
        cv2.Canny(gx, gy, 100, 200, edges, L2gradient=True)

    def unsharp_mask(gray: Pixels, sharp: Pixels) -> None:
        cv2.GaussianBlur(gray, (3, 3), 0, blurred, borderType=cv2.BORDER_REPLICATE)
        cv2.addWeighted(gray, 2.5, blurred, -1.5, 0, sharp)

    graphs: dict[str, Calls] = {"pseudo_canny": pseudo_canny, "unsharp_mask": unsharp_mask}
    return graphs[graph]
