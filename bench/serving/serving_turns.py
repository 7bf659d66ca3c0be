"""A Python client's side of the contest. turns.h describes what it is asked."""

import collections
import itertools
import socket
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

WIDTH, HEIGHT = 1920, 1080
IN_FLIGHT = 4

Pixels = npt.NDArray[np.uint8]
Ticket = TypeVar("Ticket")


def as_image(data: Any) -> Pixels:
    """Views a buffer as grey or RGB, by its length."""
    flat = np.frombuffer(data, np.uint8)
    return flat.reshape((HEIGHT, WIDTH) if flat.size == HEIGHT * WIDTH else (HEIGHT, WIDTH, 3))


class FrameLost(Exception):
    """No result will come. The turn is played again, so that it does not count against the contender."""


def take_turns(referee: str, send: Callable[[Pixels], Ticket], receive: Callable[[Ticket], Pixels]) -> None:
    """An output need only last until the next call of either function."""

    def play(seconds: float, in_flight: int) -> tuple[list[float], Pixels]:
        flying: collections.deque[tuple[float, Ticket]] = collections.deque()
        latencies = []
        now = start = time.perf_counter()
        while True:
            while len(flying) < in_flight and now < start + seconds:
                index = next(indices)
                flying.append((time.perf_counter(), send(ring[index])))
            output = receive(flying[0][1])
            now = time.perf_counter()
            latencies.append(now - flying.popleft()[0])
            if not flying and now >= start + seconds:
                return [index, now - start, *latencies], output
            del output  # Ray cannot use a buffer again while it is viewed.

    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(referee)
        line = connection.makefile("rwb")
        count, size = map(int, line.readline().split())
        ring = [as_image(line.read(size)).copy() for _ in range(count)]
        indices = itertools.cycle(range(count))
        while words := line.readline().split():
            try:
                answer, output = play(float(words[0]), int(words[1]))
            except FrameLost:
                line.write(b"lost\n")
                line.flush()
                continue
            line.write(f"{' '.join(map(str, answer))}\n".encode())
            line.flush()
            line.readline()
            line.write(output.tobytes())
            line.flush()
            del output
