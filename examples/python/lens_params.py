#!/usr/bin/python3
"""Prints the parameters of an `undistort` node from a camera calibration's file.

It reads the YAML, XML and JSON that OpenCV's FileStorage writes, ROS's camera_info YAML, and NumPy's .npz.
"""

import argparse
import json
import math
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import cv2  # type: ignore[import-not-found, unused-ignore]
import numpy as np

MATRIX_KEYS = ["camera_matrix", "cameraMatrix", "K", "M", "M1", "mtx"]
DISTORTION_KEYS = ["distortion_coefficients", "dist_coeffs", "distCoeffs", "D", "D1", "dist"]
MAX_BYTES = 16 << 20

Entries = dict[str, list[float] | str]


def numbers_of(node: Any) -> list[float]:
    if node.isMap():
        return numbers_of(node.getNode("data"))
    if node.isSeq():
        # NaN keeps the place of an entry that is no number, so that the rest do not move up.
        return [number for i in range(node.size()) for number in numbers_of(node.at(i)) or [math.nan]]
    if node.isString():
        with suppress(ValueError):
            return [float(node.string())]
    return [node.real()] if node.isReal() or node.isInt() else []


def read_entries(path: Path) -> Entries:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
    if path.suffix.lower() == ".npz":
        with np.load(path) as arrays:
            return {key: array.ravel().tolist() for key, array in arrays.items()}
    text = path.read_text("utf-8-sig", "replace")
    with suppress(ValueError):  # OpenCV reads no \u escapes, which Python writes.
        text = json.dumps(json.loads(text), ensure_ascii=False, indent=1)
    text = "\n".join(line.rstrip() for line in text.strip().splitlines()) + "\n"
    if not text.startswith(("<", "{", "%YAML")):
        text = "%YAML:1.0\n" + text  # OpenCV insists on it, and ROS does not write it.
    try:
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {key: storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118 (no dict)
    except (cv2.error, SystemError) as error:
        reason = re.search(r"\(\d+\): (.+)'", str(error.__cause__ or error))
        raise ValueError(
            "OpenCV cannot read it as YAML, XML or JSON" + (f": {reason[1]}" if reason else "")
        ) from error
    return {key: numbers_of(node) or node.string() for key, node in nodes.items()}


def pick(entries: Entries, keys: list[str], flag: str) -> list[float]:
    for key in keys:
        if isinstance(numbers := entries.get(key), list) and numbers:
            if bad := [place for place, number in enumerate(numbers, 1) if not math.isfinite(number)]:
                raise ValueError(f"entry {bad[0]} of {key} is not a finite number")
            return numbers
    raise ValueError(f"it has no {' or '.join(keys)}; choose one of {', '.join(entries)} with {flag}")


def params_of(entries: Entries, args: argparse.Namespace) -> dict[str, object]:
    fisheye = entries.get("fisheye_model") == [1] or entries.get("distortion_model") in (
        "equidistant",
        "fisheye",
    )
    params: dict[str, object] = {
        "model": args.model or ("fisheye" if fisheye else "pinhole"),
        "camera_matrix": pick(entries, args.matrix_key or MATRIX_KEYS, "--matrix-key"),
        "distortion": (
            distortion := pick(entries, args.distortion_key or DISTORTION_KEYS, "--distortion-key")
        ),
    }
    if len(distortion) == 4 and not (args.model or entries.keys() & {"fisheye_model", "distortion_model"}):
        raise ValueError("its 4 coefficients suit either model; say which with --model")
    size = entries.get("cameraResolution") or [
        *entries.get("image_width", []),
        *entries.get("image_height", []),
    ]
    if len(size) == 2:
        params["calibrated_size"] = [int(side) for side in size]
    return params


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--node", help="print --set flags for this node, in place of YAML")
    parser.add_argument("--model", choices=["pinhole", "fisheye"], help="if the file does not say")
    parser.add_argument("--matrix-key", nargs=1, metavar="KEY", help="such as M2, a stereo pair's second")
    parser.add_argument("--distortion-key", nargs=1, metavar="KEY", help="such as D2")
    args = parser.parse_args()
    try:
        params = params_of(read_entries(args.file), args)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        print(f"{args.file}: {error}", file=sys.stderr)
        sys.exit(2)
    for name, value in params.items():
        text = json.dumps(value).replace('"', "")
        print(f"--set {args.node}.{name}={text.replace(' ', '')}" if args.node else f"{name}: {text}")


if __name__ == "__main__":
    main()
