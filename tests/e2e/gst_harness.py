"""Runs GStreamer pipelines with the built plugin: by gst-launch-1.0, or as an application does."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

import gi
import numpy as np
from harness import PATIENCE_S, PROGRAM, wait_until

os.environ["GST_PLUGIN_PATH"] = str(PROGRAM.parents[1] / "lib")
gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo  # noqa: E402

Gst.init(None)
PATIENCE_NS = PATIENCE_S * Gst.SECOND


def launch(line, fails=False):
    """Returns all that it printed, messages included."""
    command = ["gst-launch-1.0", "-m", *shlex.split(line)]
    with tempfile.NamedTemporaryFile() as file:
        log = Path(file.name)
        with subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT) as process:
            try:
                if fails:
                    wait_until(lambda: process.poll() is not None or "ERROR" in log.read_text())
                    interrupt_if_stuck(process, log)
                code = process.wait(PATIENCE_S)
            finally:
                process.kill()
        printed = log.read_text()
    assert (code != 0) == fails and code >= 0, printed
    assert "CRITICAL" not in printed and "-WARNING **" not in printed, printed
    return printed


def interrupt_if_stuck(process, log):
    """gst-launch-1.0 of 1.22 does not end on any element's error that comes before its main loop runs."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(1)
    if "Setting pipeline to NULL" not in log.read_text():
        process.send_signal(signal.SIGINT)


def stats_in(printed):
    """The counts of each element, as it reached its end."""
    lines = [line for line in printed.splitlines() if "tilewire-stats" in line]
    return [
        {key: int(count) for key, count in re.findall(r"([\w-]+)=\(gint64\)(\d+)", line)} for line in lines
    ]


def raw(format, width, height, more="framerate=30/1"):
    return f"video/x-raw,format={format},width={width},height={height},{more}"


def plane_shapes(format, width, height):
    """The rows of each plane, and the bytes in a row."""
    return {
        "GRAY8": [(height, width)],
        "RGB": [(height, 3 * width)],
        "YUY2": [(height, 2 * width)],
        "NV12": [(height, width), (height // 2, width)],
        "I420": [(height, width), (height // 2, width // 2), (height // 2, width // 2)],
    }[format]


def frames_in(path, format, width, height):
    """The frames of a raw file with GStreamer's usual padding, as rows of packed bytes."""
    info = GstVideo.VideoInfo.new_from_caps(Gst.Caps.from_string(raw(format, width, height)))
    frames = np.fromfile(path, np.uint8).reshape(-1, info.size)
    planes = [
        frames[:, offset : offset + rows * stride]
        .reshape(-1, rows, stride)[..., :size]
        .reshape(len(frames), -1)
        for (rows, size), offset, stride in zip(
            plane_shapes(format, width, height), info.offset, info.stride, strict=False
        )
    ]
    return np.hstack(planes)


class App:
    """A pipeline in this process. It stops at the end of its `with` block."""

    def __init__(self, line):
        self.pipeline = Gst.parse_launch(line)

    def __enter__(self):
        self.pipeline.set_state(Gst.State.PLAYING)
        return self

    def __exit__(self, *_):
        self.pipeline.set_state(Gst.State.NULL)

    def __getitem__(self, name):
        return self.pipeline.get_by_name(name)

    def push(self, content, index, source="in"):
        """Sends an array or a buffer, as frame `index` of 10 a second."""
        buffer = content if isinstance(content, Gst.Buffer) else Gst.Buffer.new_wrapped(content.tobytes())
        buffer.pts, buffer.duration = index * Gst.SECOND // 10, Gst.SECOND // 10
        assert self[source].emit("push-buffer", buffer) == Gst.FlowReturn.OK

    def pull(self, sink="out"):
        """The next sample, or None at the end."""
        for _ in range(PATIENCE_S * 10):
            sample = self[sink].emit("try-pull-sample", Gst.SECOND // 10)
            if sample or self[sink].props.eos:
                return sample
            error = self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
            assert error is None, error.parse_error()
        raise TimeoutError(sink)

    def rest(self, sink="out"):
        return list(iter(lambda: self.pull(sink), None))

    def message(self, kind):
        message = self.pipeline.get_bus().timed_pop_filtered(PATIENCE_NS, kind | Gst.MessageType.ERROR)
        assert message.type == kind, message.parse_error()
        return message

    def warning(self):
        return self.message(Gst.MessageType.WARNING).parse_warning()[0].message

    def error(self):
        return self.message(Gst.MessageType.ERROR).parse_error()[0].message


def grey(sample):
    """The pixels of a GRAY8 sample that has the usual strides."""
    info = GstVideo.VideoInfo.new_from_caps(sample.get_caps())
    buffer = sample.get_buffer()
    data = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8)
    return data.reshape(info.height, info.stride[0])[:, : info.width]


def index_of(sample):
    return sample.get_buffer().pts * 10 // Gst.SECOND
