"""Starts a cluster, and times GStreamer pipelines on it once they are warm."""

import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gi  # type: ignore[import-untyped, import-not-found, unused-ignore]

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # type: ignore[import-untyped, import-not-found, unused-ignore] # noqa: E402

Gst.init(None)

COUNTERS = ("ok", "batches", "messages", "copied-bytes", "shared-bytes", "compute-ns", "inference-ns")


@dataclass
class Cluster:
    address: str
    pids: list[str]

    def cpu_seconds(self) -> float:
        """Of the daemons and of this process, which runs the pipelines."""
        stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in self.pids]
        ticks = sum(int(fields[11]) + int(fields[12]) for fields in stats)
        return ticks / os.sysconf("SC_CLK_TCK") + time.process_time()


@contextmanager
def start_cluster(*flags: str) -> Iterator[Cluster]:
    command = ["build/bin/tilewire", "up", "--listen", "127.0.0.1:0", "--no-calibration", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as up:
        try:
            assert up.stdout and up.stderr
            address = up.stdout.readline().split()[-1]
            pids = next(line for line in up.stderr if line.startswith("process ids"))
            yield Cluster(address, re.findall(r" (\d+)\b", pids))
        finally:
            up.terminate()


@dataclass
class Span:
    """What passed between two buffers at the sink."""

    buffers: int
    seconds: float
    cpu_seconds: float
    counts: Counter[str]  # Summed over the tilewire elements.
    last: bytes  # The second buffer.

    @property
    def ms_each(self) -> float:
        return 1000 * self.seconds / self.buffers


def measure(cluster: Cluster, line: str, warm_up: int, buffers: int) -> Span:
    """The sources never end, so the pipeline is as full at the end of the span as at its start."""
    pipeline = Gst.parse_launch(f"{line} ! fakesink name=end signal-handoffs=true")
    elements = [child for child in pipeline.children if child.get_factory().get_name() == "tilewire"]
    marks: list[Span] = []
    seen = 0

    def on_buffer(sink: Any, buffer: Any, _pad: Any) -> None:
        nonlocal seen
        seen += 1
        if seen not in (warm_up, warm_up + buffers):
            return
        now = time.perf_counter()
        stats = [element.props.stats for element in elements]
        counts = Counter({name: sum(each.get_value(name) for each in stats) for name in COUNTERS})
        content = buffer.extract_dup(0, buffer.get_size()) if marks and buffer.get_size() else b""
        marks.append(Span(seen, now, cluster.cpu_seconds(), counts, content))
        if len(marks) == 2:
            sink.post_message(Gst.Message.new_application(sink, Gst.Structure.new_empty("done")))

    pipeline.get_by_name("end").connect("handoff", on_buffer)
    pipeline.set_state(Gst.State.PLAYING)
    ends = Gst.MessageType.APPLICATION | Gst.MessageType.ERROR | Gst.MessageType.WARNING
    message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
    pipeline.set_state(Gst.State.NULL)
    if message.type != Gst.MessageType.APPLICATION:
        raise RuntimeError(message.get_structure().get_value("gerror").message)
    start, end = marks
    return Span(
        buffers,
        end.seconds - start.seconds,
        end.cpu_seconds - start.cpu_seconds,
        end.counts - start.counts,
        end.last,
    )
