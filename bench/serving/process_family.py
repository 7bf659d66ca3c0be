"""Some processes that we started and all their descendants, to measure, pause and end together."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path


def _with_descendants(pid: int) -> list[int]:
    found = [pid]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found += [
                each for child in children.read_text().split() for each in _with_descendants(int(child))
            ]
    return found


class Family:
    def __init__(self, log: Path) -> None:
        self.log = log
        self._started: list[subprocess.Popen[str]] = []

    def start(self, *command: str | Path, stdin: int = subprocess.DEVNULL, stdout: int | None = None) -> None:
        with self.log.open("a") as log:
            process = subprocess.Popen(command, text=True, stdin=stdin, stdout=stdout or log, stderr=log)
        self._started.append(process)

    def start_server(self, *command: str | Path) -> str:
        """Returns the last word of the first line that it prints."""
        self.start(*command, stdout=subprocess.PIPE)
        output = self._started[-1].stdout
        if not (output and (words := output.readline().split())):
            raise RuntimeError("its server did not start")
        return words[-1]

    def intact(self) -> bool:
        return all(process.poll() is None for process in self._started)

    def pids(self) -> list[int]:
        return [pid for each in self._started if each.poll() is None for pid in _with_descendants(each.pid)]

    def cpu_seconds(self) -> float:
        # The number of a process's CPU clock, as `clock_getcpuclockid` makes it.
        return sum(time.clock_gettime(~pid << 3 | 2) for pid in self.pids())

    def memory_bytes(self) -> int:
        """Private and shared memory, each page once. Not mapped files, since contenders share libraries."""
        total = 0
        for pid in self.pids():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
                total += sum(int(kib) << 10 for kib in re.findall(r"Pss_(?:Anon|Shmem): *(\d+)", rollup))
        return total

    def signal(self, number: signal.Signals) -> None:
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def end(self, patience: float) -> None:
        """The last to start has `patience` seconds to clear up after itself."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            for last in self._started[-1:]:
                last.wait(patience)
        self.signal(signal.SIGKILL)
        for process in self._started:
            process.wait()
