"""Who is in the race, and the driver's side of the exchange that turns.h describes."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from compute.pipelines import Pipeline, Size

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tilewire"
PEERS = CACHE / "peers"
WHEELS_PYTHON = PEERS / "wheels/bin/python"
GAPI = PEERS / "gapi"
OWN_PROGRAM = "build/bin/compute_bench"
TILEWIRE, OPENCV, FLUID, HALIDE, FLOOR = COLUMNS = ("Tilewire", "OpenCV", "G-API", "Halide", "Floor")


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]


class Process:
    def __init__(self, program: list[str], descriptor: int, *arguments: str) -> None:
        self.process = subprocess.Popen(
            [*program, str(descriptor), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[descriptor],
            text=True,
            bufsize=1,
        )
        self.version = "".join(self.answer())

    def answer(self) -> list[str]:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            raise SystemExit(f"compute: {self.process.args!r} ended with code {self.process.wait()}")
        return line.rstrip("\n").split("\t") if line.strip() else []

    def prepare(self, pipeline: Pipeline, size: Size, threads: int) -> list[str]:
        print("prepare", pipeline.name, *size, threads, file=self.process.stdin)
        return self.answer()

    def confine(self, cores: set[int]) -> None:
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)

    def run(self, variant: int, offsets: list[int]) -> list[float]:
        print("run", variant, *offsets, file=self.process.stdin)
        return [float(ms) for ms in self.answer()]

    def close(self) -> None:
        self.process.communicate()


@dataclass(frozen=True)
class Entry:
    """One way to start a contender. OpenCV has two."""

    column: str
    program: list[str]
    arguments: tuple[str, ...] = ()


def built_fluid() -> str:
    """It is built against conda-forge's libraries, which CMake must not see."""
    sources = [
        Path("bench", name) for name in ("compute/gapi/fluid.cc", "compute/turns.h", "common/timing.h")
    ]
    key = digest(*(path.read_bytes() for path in [*sources, GAPI / "installed"]))
    program = PEERS / "compiled" / f"fluid-{key}"
    if not program.exists():
        print("compute: compiling the G-API peer", file=sys.stderr)
        program.parent.mkdir(exist_ok=True)
        flags = ["-std=c++20", "-O2", "-I.", f"-isystem{GAPI}/include/opencv4", f"-L{GAPI}/lib"]
        libraries = [f"-Wl,-rpath,{GAPI}/lib", "-lopencv_gapi", "-lopencv_imgproc", "-lopencv_core"]
        partial = program.with_suffix(f".{os.getpid()}")
        subprocess.run(["g++", *flags, sources[0], *libraries, "-o", partial], check=True)
        partial.rename(program)
    return str(program)


def has_wheels() -> bool:
    return (PEERS / "wheels/installed").exists()


def entries(columns: list[str], vector_unit: str) -> list[Entry]:
    def python(interpreter: str | Path, module: str) -> list[str]:
        return [str(interpreter), "-B", "-m", f"compute.{module}"]

    found = [
        Entry(TILEWIRE, [OWN_PROGRAM], ("tilewire", vector_unit)),
        Entry(OPENCV, python(sys.executable, "opencv_calls")),
        Entry(FLOOR, [OWN_PROGRAM], ("floor",)),
    ]
    absent = []
    if has_wheels():
        found.append(Entry(OPENCV, python(WHEELS_PYTHON, "opencv_calls")))
        found.append(Entry(HALIDE, python(WHEELS_PYTHON, "halide_peer")))
    else:
        absent += ["OpenCV's wheel", HALIDE, "the chart"]
    if not (GAPI / "installed").exists():
        absent.append(FLUID)
    elif FLUID in columns:
        found.append(Entry(FLUID, [built_fluid()]))
    if absent:
        print(
            f"compute: going on without {', '.join(absent)}; run bench/install-peers for them",
            file=sys.stderr,
        )
    return [entry for entry in found if entry.column in columns]
