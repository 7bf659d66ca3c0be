"""One pipeline, size and number of threads: a trial that picks each contender's variant, then the race."""

import os
from dataclasses import dataclass, field
from statistics import quantiles

import numpy as np

from compute.checks import fault
from compute.contenders import COLUMNS, Process
from compute.frames import Frames
from compute.pipelines import Array, Pipeline, Size

FINALISTS = 2  # Of each contender, so that one noisy turn cannot cost it its best variant.
# After each round of the trial: how many of a contender's variants stay, and within what factor of its best.
TRIAL_CUTS = ((None, 4.0), (None, 1.6), (FINALISTS, 1.3))
TRIAL_TURN_MS = 8
TURN_MS = 12
LEAST_ROUNDS = 5
MOST_ROUNDS = 15
RACE_MS = 900
POISON = 0x7E  # As a mask's pixel or as a float, it is nothing that a pipeline gives.


@dataclass
class Runner:
    column: str
    process: Process
    index: int
    name: str
    trial_ms: float = float("inf")  # Its best lap of the photos, since noise only ever adds.
    ms: list[float] = field(default_factory=list)
    fault: str | None = None

    def contender(self) -> str:
        return f"{self.column} {self.process.version}".strip()

    def spread(self) -> tuple[float, float]:
        deciles = quantiles(self.ms, n=10)
        return deciles[0], deciles[-1]


@dataclass
class Heat:
    pipeline: Pipeline
    size: Size
    threads: int
    frames: Frames
    expected: Array

    def turn(self, runner: Runner, length_ms: float, checked: bool) -> list[float]:
        output = self.pipeline.output_in(self.frames.memory, self.size)
        if checked:
            output.view(np.uint8).fill(POISON)
        laps = max(1, round(length_ms / (runner.trial_ms * len(self.frames.photos))))
        ms = runner.process.run(runner.index, self.frames.turn(laps))[1:]
        if checked:
            runner.fault = fault(runner.column, self.pipeline, output, self.expected)
        return ms

    def trial(self, runners: list[Runner]) -> list[Runner]:
        lap = len(self.frames.photos)
        for stage, (most, cut) in enumerate(TRIAL_CUTS):
            for runner in runners:
                if stage == 0 or sum(other.column == runner.column for other in runners) > 1:
                    ms = self.turn(runner, TRIAL_TURN_MS, checked=stage == 0)
                    runner.trial_ms = min(runner.trial_ms, *np.reshape(ms, (-1, lap)).mean(axis=1))
            right = sorted(
                (runner for runner in runners if not runner.fault), key=lambda runner: runner.trial_ms
            )
            teams = [[runner for runner in right if runner.column == column] for column in COLUMNS]
            runners = [
                each for team in teams for each in team[:most] if each.trial_ms <= cut * team[0].trial_ms
            ]
        return runners

    def run(self, processes: list[tuple[str, Process]]) -> list[Runner]:
        """Returns every variant. Those that won their trial and were right to the end have `ms`."""
        runners = [
            Runner(column, process, index, name)
            for column, process in processes
            for index, name in enumerate(process.prepare(self.pipeline, self.size, self.threads))
        ]
        # The cores of a virtual machine speed up and slow down one by one, so single threads share one.
        cores = os.sched_getaffinity(0)
        for _, process in processes:
            process.confine({max(cores)} if self.threads == 1 else cores)
        finalists = self.trial(runners)
        round_ms = sum(max(TURN_MS, runner.trial_ms * (len(self.frames.photos) + 1)) for runner in finalists)
        rounds = min(max(round(RACE_MS / max(round_ms, 1)), LEAST_ROUNDS), MOST_ROUNDS)
        for number in range(rounds):
            for runner in finalists:
                runner.ms += self.turn(runner, TURN_MS, checked=number == rounds - 1)
        for finalist in finalists:
            if finalist.fault:
                finalist.ms.clear()
        for _, process in processes:
            process.confine(cores)
        return runners
