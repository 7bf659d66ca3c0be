#!/usr/bin/python3
"""The OpenVX API beside the command line, and small graphs from creation to release.

Usage: measure.py PHOTO [ROUNDS [GRAPHS]]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from PIL import Image

PROGRAM = "build/bin/tilewire"
EXAMPLE = "build/examples/pseudo_canny"
GRAPH = "examples/pseudo_canny.yaml"
FRAMES = 300
KINDS = {"new": "A new graph of 5 nodes", "same": "The same graph again", "vxu": "A `vxu` call"}


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def command_line_ms(picture: Path) -> float:
    report = json.loads(output(PROGRAM, "bench", GRAPH, "-i", picture, "--frames", FRAMES, "--json"))
    return 1000 / float(report["fps"])


def openvx_ms(picture: Path) -> float:
    return float(output(EXAMPLE, picture, picture.with_suffix(".pgm"), FRAMES).split()[0])


def pseudo_canny(photo: str, rounds: int) -> None:
    print("| Pseudo-Canny | `tilewire bench`, ms | OpenVX, ms | OpenVX / `tilewire bench` |")
    print("| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, "in.ppm")
        for size in (640, 480), (1920, 1080), (3840, 2160):
            Image.open(photo).convert("RGB").resize(size).save(picture)
            pairs = [(command_line_ms(picture), openvx_ms(picture)) for _ in range(rounds)]
            peer, ours = (median(times) for times in zip(*pairs, strict=True))
            ratio = median(b / a for a, b in pairs)
            print(f"| {size[0]}×{size[1]} | {peer:.2f} | {ours:.2f} | {ratio:.2f} |")


def small_graphs(count: int) -> None:
    print(f"\n| {count} times | Size | Median, ms | p99, ms | Longest, ms | The program's growth, kB |")
    print("| --- | --- | --- | --- | --- | --- |")
    for width, height in (64, 64), (640, 480):
        for line in output("build/bin/openvx_bench", width, height, count).splitlines():
            kind, *times, before, after = line.split()
            cells = " | ".join(f"{float(time):.2f}" for time in times)
            print(f"| {KINDS[kind]} | {width}×{height} | {cells} | {int(after) - int(before)} |")


def main(photo: str, rounds: str = "7", graphs: str = "2000") -> None:
    os.environ.pop("TILEWIRE_SERVER", None)
    pseudo_canny(photo, int(rounds))
    small_graphs(int(graphs))


if __name__ == "__main__":
    main(*sys.argv[1:])
