"""What metrics cost: the throughput of a cluster that serves them, over that of one that does not.

Usage: overhead.py [SECONDS]    SECONDS is the time for each row.

The host's speed drifts by far more than the cost, so short runs alternate as ABBA and are compared in pairs.
The daemons restart now and then, because where their memory happens to lie changes their speed too.
"""

import json
import math
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

PROGRAM = "build/bin/tilewire"
RUN_S = 0.1
PAIRS_PER_START = 10  # One of them has a scrape: every second, where deploy/prometheus.yaml has five.


class Cluster:
    def __init__(self, stack: ExitStack, metrics: bool) -> None:
        self.stack = stack
        self.flags = ["--metrics-listen", "127.0.0.1:0"] if metrics else []
        self.pages: list[str] = []
        self.address = self.start("server", "--listen", "127.0.0.1:0").split()[-1]
        self.start("worker", "--server", self.address, "--no-calibration")

    def start(self, *arguments: str) -> str:
        pipe = subprocess.PIPE
        daemon = subprocess.Popen([PROGRAM, *arguments, *self.flags], stdout=pipe, stderr=pipe, text=True)
        self.stack.enter_context(daemon)
        self.stack.callback(daemon.kill)
        assert daemon.stdout and daemon.stderr
        if self.flags:
            self.pages.append(next(m[0] for line in daemon.stderr if (m := re.search(r"http://\S+", line))))
        return str(daemon.stdout.readline())

    def scrape(self) -> None:
        for page in self.pages:
            with urllib.request.urlopen(page) as reply:
                assert b"tilewire_" in reply.read()

    def rate(self, arguments: list[str], frames: int, scrape: bool = False) -> float:
        command = [PROGRAM, "bench", *arguments, "--server", self.address, "--frames", str(frames), "--json"]
        scraper = threading.Timer(RUN_S * 0.8, self.scrape if scrape else lambda: None)
        scraper.start()
        result = json.loads(subprocess.check_output(command))
        scraper.join()
        assert result["on_time"] == frames
        return float(result["fps"])


def write_noise(path: Path, width: int, height: int) -> None:
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({height}, {width}, 3)}}".ljust(117) + "\n"
    pixels = random.Random(0).randbytes(3 * width * height)
    path.write_bytes(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + pixels)


def compare(arguments: list[str], seconds: float) -> str:
    rates: tuple[list[float], list[float]] = ([], [])  # Without metrics, and with them.
    log_ratios: list[float] = []  # One for each start, since its pairs are not independent.
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(log_ratios) < 2:
        with ExitStack() as stack:
            clusters = [Cluster(stack, metrics) for metrics in (False, True)]
            frames = int(RUN_S * statistics.mean(cluster.rate(arguments, 50) for cluster in clusters)) + 1
            for pair in range(PAIRS_PER_START):
                for side in (0, 1) if (pair + len(log_ratios)) % 2 else (1, 0):
                    rates[side].append(clusters[side].rate(arguments, frames, scrape=pair == 0))
        off, on = (statistics.geometric_mean(side[-PAIRS_PER_START:]) for side in rates)
        log_ratios.append(math.log(on / off))
    off, on = map(statistics.geometric_mean, rates)
    error = statistics.stdev(log_ratios) / math.sqrt(len(log_ratios))
    return f"{len(rates[0])} | {off:,.0f} | {on:,.0f} | {1 - on / off:+.1%} | {error:.1%}"


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 90
    urllib.request.install_opener(urllib.request.build_opener(urllib.request.ProxyHandler({})))
    print("| `pseudo_canny` by shared memory | Pairs | Without, fps | With, fps | Cost | Standard error |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder) / "noise.npy"
        for width, height in ((1920, 1080), (160, 120)):
            write_noise(picture, width, height)
            arguments = ["examples/pseudo_canny.yaml", "-i", str(picture), "--in-flight", "4"]
            print(f"| {width}x{height} | {compare(arguments, seconds)} |", flush=True)


if __name__ == "__main__":
    main()
