"""What metrics cost: the daemons' processor time a frame with them, over that without.

Usage: overhead.py [SECONDS]    SECONDS is the time for each row.

The host's speed swings by far more than the cost, so the two clusters run at once on one core, and meet the
same swings. They restart for each pair, because where their memory happens to lie changes their speed too.
"""

import ctypes
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

PROGRAM = "build/bin/tilewire"
RUN_S = 1.0  # With one scrape, where deploy/prometheus.yaml has one in five seconds.


def cpu_clock(pid: int) -> int:
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return clock.value


class Cluster:
    def __init__(self, stack: ExitStack, metrics: bool) -> None:
        self.stack = stack
        self.flags = ["--metrics-listen", "127.0.0.1:0"] if metrics else []
        self.pages: list[str] = []
        self.clocks: list[int] = []
        self.address = self.start("server", "--listen", "127.0.0.1:0").split()[-1]
        self.start("worker", "--server", self.address, "--no-calibration")

    def start(self, *arguments: str) -> str:
        pipe = subprocess.PIPE
        daemon = subprocess.Popen([PROGRAM, *arguments, *self.flags], stdout=pipe, stderr=pipe, text=True)
        self.stack.enter_context(daemon)
        self.stack.callback(daemon.kill)
        self.clocks.append(cpu_clock(daemon.pid))
        assert daemon.stdout and daemon.stderr
        if self.flags:
            self.pages.append(next(m[0] for line in daemon.stderr if (m := re.search(r"http://\S+", line))))
        return str(daemon.stdout.readline())

    def scrape(self) -> None:
        for page in self.pages:
            with urllib.request.urlopen(page) as reply:
                assert b"tilewire_" in reply.read()

    def cpu_seconds(self) -> float:
        return sum(map(time.clock_gettime, self.clocks))


def run_together(clusters: list[Cluster], arguments: list[str], frames: int) -> list[float]:
    """Returns each cluster's processor time a frame."""
    before = [cluster.cpu_seconds() for cluster in clusters]
    command = [PROGRAM, "bench", *arguments, "--frames", str(frames), "--json", "--server"]
    clients = [subprocess.Popen([*command, each.address], stdout=subprocess.PIPE) for each in clusters]
    for cluster in clusters:
        cluster.scrape()
    for client in clients:
        assert json.loads(client.communicate()[0])["on_time"] == frames
    return [(each.cpu_seconds() - then) / frames for each, then in zip(clusters, before, strict=True)]


def write_noise(path: Path, width: int, height: int) -> None:
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({height}, {width}, 3)}}".ljust(117) + "\n"
    pixels = random.Random(0).randbytes(3 * width * height)
    path.write_bytes(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + pixels)


def compare(arguments: list[str], seconds: float) -> str:
    pairs: list[tuple[float, float]] = []  # Without metrics, and with them.
    end = time.monotonic() + seconds
    frames = 100
    while time.monotonic() < end or len(pairs) < 4:
        order = (False, True) if len(pairs) % 2 else (True, False)
        with ExitStack() as stack:
            clusters = [Cluster(stack, metrics) for metrics in order]
            run_together(clusters, arguments, 4)  # Compiles.
            begun = time.monotonic()
            spent = dict(zip(order, run_together(clusters, arguments, frames), strict=True))
            frames = math.ceil(frames * RUN_S / (time.monotonic() - begun))
        pairs.append((spent[False], spent[True]))
    del pairs[:2]  # They find the number of frames.
    log_ratios = [math.log(on / off) for off, on in pairs]
    off, on = (statistics.geometric_mean(side) * 1e6 for side in zip(*pairs, strict=True))
    error = statistics.stdev(log_ratios) / math.sqrt(len(pairs))
    return f"{len(pairs)} | {off:,.1f} | {on:,.1f} | {on / off - 1:+.1%} | {error:.1%}"


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 55
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    urllib.request.install_opener(urllib.request.build_opener(urllib.request.ProxyHandler({})))
    print("| `pseudo_canny` by shared memory | Pairs | Without, µs a frame | With | Cost | Standard error |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder) / "noise.npy"
        for width, height in ((1920, 1080), (160, 120)):
            write_noise(picture, width, height)
            arguments = ["examples/pseudo_canny.yaml", "-i", str(picture), "--in-flight", "4"]
            print(f"| {width}x{height} | {compare(arguments, seconds)} |", flush=True)


if __name__ == "__main__":
    main()
