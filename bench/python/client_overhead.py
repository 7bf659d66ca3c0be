#!/usr/bin/python3
"""What a Python client adds to a 1080p frame, beside the same kernel in-process. Prints Markdown.

Usage: PYTHONPATH=client/python bench/python/client_overhead.py PHOTO    Run it from the repository's root.
"""

import asyncio
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import tilewire as tw

WIDTH, HEIGHT = 1920, 1080
ROUNDS, FRAMES = 25, 20

Turn = Callable[[], list[float]]  # The milliseconds of some frames.


class InProcess:
    def __init__(self, photo: str) -> None:
        self.process = subprocess.Popen(["build/bin/python_bench", photo], stdin=-1, stdout=-1)
        assert self.process.stdin and self.process.stdout
        self._ask, self._answer = self.process.stdin, self.process.stdout
        self.rgb = np.frombuffer(self._answer.read(WIDTH * HEIGHT * 3), np.uint8).reshape(HEIGHT, WIDTH, 3)
        self.edges = np.frombuffer(self._answer.read(WIDTH * HEIGHT), np.uint8).reshape(HEIGHT, WIDTH)

    def __call__(self) -> list[float]:
        self._ask.write(b"%d\n" % FRAMES)
        self._ask.flush()
        return [float(word) for word in self._answer.readline().split()]


def timed(work: Callable[[], Any], expected: Any) -> Turn:
    def turn() -> list[float]:
        times = []
        for _ in range(FRAMES):
            start = time.perf_counter()
            got = work()
            times.append((time.perf_counter() - start) * 1e3)
        assert np.array_equal(got, expected)
        return times

    return turn


def main() -> None:
    baseline = InProcess(sys.argv[1])
    rgb, edges = baseline.rgb, baseline.edges
    loop = asyncio.new_event_loop()
    with baseline.process, tw.local(threads=1, program="build/bin/tilewire") as cluster:

        def streamed(frame: Any, bgr: str = "", **options: Any) -> Turn:
            graph = tw.load("examples/pseudo_canny.yaml", bgr=bgr.split())
            stream = cluster.stream(graph, (WIDTH, HEIGHT), **options)
            if frame is None:
                frame = stream.acquire()
                frame[:] = rgb
            return timed(lambda: stream.push(frame) and stream.next()["edges"], edges)

        copying = cluster.stream(tw.load("examples/pseudo_canny.yaml"), (WIDTH, HEIGHT))

        def copy_and_push() -> Any:
            np.copyto(buffer := copying.acquire(), rgb)
            copying.push(buffer)
            return copying.next()["edges"]

        opening = tw.aio.Client(cluster).stream(tw.load("examples/pseudo_canny.yaml"), (WIDTH, HEIGHT))
        awaited = loop.run_until_complete(opening)
        filled = awaited.acquire()
        filled[:] = rgb

        async def awaited_turn() -> list[float]:
            times = []
            for _ in range(FRAMES):
                start = time.perf_counter()
                await awaited.push(filled)
                got = (await awaited.next())["edges"]
                times.append((time.perf_counter() - start) * 1e3)
            assert np.array_equal(got, edges)
            return times

        turns: dict[str, Turn] = {
            "In-process": baseline,
            "The caller has filled our buffer": streamed(None),
            "The same with asyncio": lambda: loop.run_until_complete(awaited_turn()),
            "The caller copies its array into our buffer": timed(copy_and_push, edges),
            "The caller's own array": streamed(rgb),
            "The caller's own array, in BGR order": streamed(rgb[..., ::-1].copy(), "rgb"),
            "The caller's own array, through the gateway": streamed(rgb, path="gateway"),
        }
        rounds = [
            {name: statistics.median(turn()) for name, turn in turns.items()} for _ in range(ROUNDS + 1)
        ]
    print("Pseudo-Canny at 1080p on one thread, a frame at a time, from the push to the output's array.\n")
    print("| What | Median, ms | Added to in-process, ms | Its quartiles |\n| --- | --- | --- | --- |")
    for index, name in enumerate(turns):
        low, added, high = statistics.quantiles(each[name] - each["In-process"] for each in rounds[1:])
        beside = f"{added:+.2f} | {low:+.2f} to {high:+.2f}" if index else "|"
        print(f"| {name} | {statistics.median(each[name] for each in rounds[1:]):.2f} | {beside} |")


if __name__ == "__main__":
    main()
