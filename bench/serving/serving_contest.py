"""Serves one graph through Tilewire and through its peers, in turns. Prints Markdown. `run` starts it."""

import argparse
import contextlib
import os
import resource
import select
import signal
import socket
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from process_family import Family
from served_calls import calls_for
from serving_contenders import CONTENDERS, NETWORK, ONE_HOST, TILEWIRE, Contender, Launch
from serving_turns import HEIGHT, IN_FLIGHT, WIDTH, Pixels, as_image

GRAPHS = {"pseudo_canny": cv2.COLOR_BGR2RGB, "unsharp_mask": cv2.COLOR_BGR2GRAY}
TARGETS = {ONE_HOST: 3, NETWORK: 1.5}
TURN_SECONDS = 0.2
PATIENCE_SECONDS = 60
PICTURES = IN_FLIGHT + 1  # So that no two frames in flight are alike.
RING_BYTES = 96 << 20  # Of inputs in each client, which is more than a cache holds.


class Work:
    """A graph, its pictures, and what each side makes of them without a server."""

    def __init__(self, graph: str, photo: str, folder: Path) -> None:
        self.graph = graph
        if (original := cv2.imread(photo)) is None:
            raise SystemExit(f"serving: cannot read the picture {photo}")
        scaled = cv2.cvtColor(
            cv2.resize(original, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC), GRAPHS[graph]
        )
        self.pictures = [as_image(np.roll(scaled, 64 * index, axis=1).tobytes()) for index in range(PICTURES)]
        self.ring = PICTURES * max(1, RING_BYTES // (PICTURES * scaled.nbytes))
        self._ours, self._theirs = np.empty((2, PICTURES, HEIGHT, WIDTH), np.uint8)
        for index, picture in enumerate(self.pictures):
            np.save(folder / "in.npy", picture)
            files = ["-i", str(folder / "in.npy"), "-o", str(folder / "out.npy")]
            subprocess.run(
                [TILEWIRE, "run", f"examples/{graph}.yaml", *files], check=True, capture_output=True
            )
            self._ours[index] = np.load(folder / "out.npy")
            calls_for(graph)(picture, self._theirs[index])

    def check(self, contender: Contender, frame: int, output: Pixels) -> None:
        if contender.ours:
            right = np.array_equal(output, self._ours[frame % PICTURES])
        else:  # Versions of OpenCV round a little differently.
            right = bool(np.mean(cv2.absdiff(output, self._theirs[frame % PICTURES]) > 1) < 1e-4)
        if not right:
            raise RuntimeError("its output is wrong")


@dataclass
class Turn:
    latencies: list[float]
    seconds: float
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds


class Entrant:
    """A contender that is running."""

    def __init__(self, contender: Contender, work: Work, stack: contextlib.ExitStack) -> None:
        self.contender, self._work = contender, work
        self.turns: dict[int, list[Turn]] = {1: [], IN_FLIGHT: []}
        self.peak_bytes = 0
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tw")))
        self._family = Family(folder / "log")
        stack.callback(self._family.end, patience=3)
        launch = Launch(work.graph, folder, self._family)
        with self._running(), socket.socket(socket.AF_UNIX) as listener:
            listener.bind(launch.referee)
            listener.listen()
            contender.start(launch)
            listener.settimeout(PATIENCE_SECONDS)
            with listener.accept()[0] as connection:
                connection.settimeout(PATIENCE_SECONDS)
                self._line = stack.enter_context(connection.makefile("rwb"))
            stack.callback(self._family.signal, signal.SIGCONT)
            self._say(f"{work.ring} {work.pictures[0].nbytes}")
            self._line.writelines(work.pictures[frame % PICTURES].data for frame in range(work.ring))
            self._connection = connection
        self.play(IN_FLIGHT, timed=False)

    def play(self, in_flight: int, *, timed: bool = True) -> None:
        """Memory is watched only in turns that are not timed, since that slows them."""
        with self._running():
            answer = b"lost\n"
            while answer == b"lost\n":
                before = self._family.cpu_seconds()
                self._say(f"{TURN_SECONDS} {in_flight}")
                if not timed:
                    self._watch_memory()
                answer = self._line.readline()
            last, seconds, *latencies = map(float, answer.split())
            if timed:
                self.turns[in_flight].append(Turn(latencies, seconds, self._family.cpu_seconds() - before))
            self._say("")
            self._work.check(self.contender, int(last), as_image(self._line.read(WIDTH * HEIGHT)))

    def best_turns(self) -> list[Turn]:
        return max(self.turns.values(), key=lambda turns: statistics.median(turn.rate for turn in turns))

    @property
    def rate(self) -> float:
        return statistics.median(turn.rate for turn in self.best_turns())

    def _watch_memory(self) -> None:
        inputs = self._work.ring * self._work.pictures[0].nbytes
        while self._family.intact() and not select.select([self._connection], [], [], 0.02)[0]:
            self.peak_bytes = max(self.peak_bytes, self._family.memory_bytes() - inputs)

    def _say(self, words: str) -> None:
        self._line.write(f"{words}\n".encode())
        self._line.flush()

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        if self.contender.spins:
            self._family.signal(signal.SIGCONT)
        try:
            yield
        except (OSError, RuntimeError, ValueError) as error:
            log = self._family.log.read_text()[-4000:]
            raise SystemExit(f"serving: {self.contender.name} failed: {error}\n{log}") from error
        if self.contender.spins:
            self._family.signal(signal.SIGSTOP)


def print_rows(graph: str, entrants: list[Entrant]) -> None:
    for entrant in entrants:
        where = entrant.contender.where
        peers = [each.rate for each in entrants if each.contender.where == where and not each.contender.ours]
        ratio = f"{entrant.rate / max(peers):.2f}×" if peers else ""
        if peers and entrant.contender.ours and entrant.rate < TARGETS[where] * max(peers):
            ratio = f"**{ratio}**"
        median, tail = np.percentile([1e3 * s for turn in entrant.turns[1] for s in turn.latencies], [50, 99])
        cpu_ms = statistics.median(
            1e3 * turn.cpu_seconds / len(turn.latencies) for turn in entrant.best_turns()
        )
        print(
            f"| `{graph}` | {where} | {entrant.contender.name} | {median:.2f} | {tail:.2f} "
            f"| {entrant.rate:.0f} | {ratio} | {cpu_ms:.2f} | {entrant.peak_bytes / 1e6:.0f} |",
            flush=True,
        )


def print_head(chosen: list[Contender]) -> None:
    versions = [f"OpenCV {cv2.__version__}", f"gRPC {version('grpcio')}"]
    versions += [f"{each.name} {version(each.name)}" for each in chosen if each.module]
    print(
        f"1080p, one compute thread. Latency is of a frame at a time, and the rate the better of that and "
        f"{IN_FLIGHT} in flight. CPU and memory are of all processes, the client included. The targets are "
        f"{TARGETS[ONE_HOST]}× on one host and {TARGETS[NETWORK]}× over the network, which is loopback TCP. "
        "A ratio holds the kernel's speed as well as the transport's. For `pseudo_canny` the peers run "
        "OpenCV's `Canny`, as in `bench/run compute`. "
        f"Peers in Python use {', '.join(versions)}.\n"
    )
    if (
        resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] in range(256 << 20)
        and Path("/").stat().st_uid != os.geteuid()
    ):
        print(
            "**dora-rs may be slower than it can be: it locks its shared memory, and `ulimit -l` is low.**\n"
        )
    print(
        "| Graph | Where | Contender | Median, ms | 99th percentile | Frames a second | Over the best peer "
        "| CPU a frame, ms | Peak memory, MB |\n|" + " --- |" * 9
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run serving", description=__doc__)
    parser.add_argument("photo")
    parser.add_argument("--graph", choices=GRAPHS, help="only this one")
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="such as Network, or Ray")
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args()
    # Peers get the settings of malloc that Tilewire gives itself, without which large messages are slow.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(32 << 20), MALLOC_TRIM_THRESHOLD_=str(256 << 20))
    os.environ.update(PYTHONPATH=str(Path("client/python").resolve()), no_proxy="*", OPENBLAS_NUM_THREADS="1")
    chosen = [
        each for each in CONTENDERS if any(word in f"{each.where} {each.name}" for word in options.only)
    ]
    if absent := [each for each in chosen if each.module and not find_spec(each.module)]:
        print(f"**Without {' and '.join(each.name for each in absent)}: run bench/install-peers.**\n")
        chosen = [each for each in chosen if each not in absent]
    print_head(chosen)
    for graph in [options.graph] if options.graph else GRAPHS:
        with contextlib.ExitStack() as stack:
            work = Work(graph, options.photo, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            entrants = [Entrant(contender, work, stack) for contender in chosen]
            for _ in range(max(1, options.rounds)):
                for in_flight in (1, IN_FLIGHT):
                    for entrant in entrants:
                        entrant.play(in_flight)
            for entrant in entrants:
                entrant.play(IN_FLIGHT, timed=False)
            print_rows(graph, entrants)


if __name__ == "__main__":
    main()
