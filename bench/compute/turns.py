"""A contender's side of the race, for those in Python. turns.h describes the exchange."""

import mmap
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from compute.pipelines import PIPELINES, Array, Pipeline, Size

# Takes an input, and returns the call that is timed.
Variant = Callable[[Array], Callable[[], Any]]
Prepare = Callable[[Pipeline, Size, int, Array], dict[str, Variant]]


def take_turns(version: str, prepare: Prepare) -> None:
    memory = np.frombuffer(mmap.mmap(int(sys.argv[1]), 0), np.uint8)
    print(version, flush=True)
    for line in sys.stdin:
        command, subject, *words = line.split()
        numbers = [int(word) for word in words]
        if command == "prepare":
            pipeline, size = PIPELINES[subject], Size(*numbers[:2])
            variants = prepare(pipeline, size, numbers[2], pipeline.output_in(memory, size))
            print(*variants, sep="\t", flush=True)
            continue
        variant = list(variants.values())[int(subject)]
        ms = []
        for call in [variant(pipeline.input_in(memory, offset, size)) for offset in numbers]:
            start = time.perf_counter()
            call()
            ms.append(1000 * (time.perf_counter() - start))
        print(*ms, sep="\t", flush=True)
