#!/usr/bin/python3
"""The OpenVX API beside the command line, and small graphs from creation to release.

Usage: measure.py PHOTO [ROUNDS [GRAPHS]]
"""

import json
import os
import re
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


def command_line_ms(picture: Path, *flags: str) -> float:
    report = json.loads(output(PROGRAM, "bench", GRAPH, "-i", picture, "--frames", FRAMES, "--json", *flags))
    return float(report["p50_ms"])


def one_round(picture: Path, speck: Path, server: str) -> list[float]:
    """The hand-over is a trip to another process with next to no pixels, without the OpenVX library."""
    peer, hand_over = command_line_ms(picture), command_line_ms(speck, "--server", server)
    report = output(EXAMPLE, picture, picture.with_suffix(".pgm"), FRAMES)
    middle, mean = map(float, re.findall(r"\d+\.\d+", report))
    return [peer, hand_over, middle, (middle - hand_over) / peer, mean]


def pseudo_canny(photo: str, rounds: int) -> None:
    print(
        f"Pseudo-Canny: the median ms of {FRAMES} frames. The mean counts a new graph's interpreted frames.\n"
    )
    print("| Size | `tilewire bench` | Hand-over | OpenVX | (OpenVX − hand-over) / bench | OpenVX's mean |")
    print("| --- | --- | --- | --- | --- | --- |")
    cluster = subprocess.Popen([PROGRAM, "private"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with cluster, tempfile.TemporaryDirectory() as folder:
        assert cluster.stdin and cluster.stdout
        server = cluster.stdout.readline().split()[-1]
        picture, speck = Path(folder, "in.ppm"), Path(folder, "speck.ppm")
        Image.new("RGB", (2, 2)).save(speck)
        for size in (640, 480), (1920, 1080), (3840, 2160):
            Image.open(photo).convert("RGB").resize(size).save(picture)
            columns = zip(*(one_round(picture, speck, server) for _ in range(rounds)), strict=True)
            print(f"| {size[0]}×{size[1]} | {' | '.join(f'{median(column):.2f}' for column in columns)} |")
        cluster.stdin.close()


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
