"""Who takes part, and how each is started. Every server computes on one thread."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from process_family import Family

TILEWIRE = "build/bin/tilewire"
NATIVE = "build/bin/serving_bench"
ONE_HOST, NETWORK = "One host", "Network"


@dataclass
class Launch:
    graph: str
    folder: Path
    family: Family

    @property
    def referee(self) -> str:
        return str(self.folder / "referee")

    def python_client(self, script: str, argument: str | Path) -> None:
        self.family.start(*_python(script), self.graph, self.referee, argument)

    def native_client(self, *arguments: str) -> None:
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(self.referee)
            self.family.start(NATIVE, *arguments, stdin=line.fileno(), stdout=line.fileno())


@dataclass(frozen=True)
class Contender:
    where: str
    name: str
    start: Callable[[Launch], None]
    ours: bool = False
    module: str = ""  # One that only bench/install-peers installs.
    spins: bool = False  # It keeps a core busy while it waits, so it is paused between its turns.


def _python(script: str) -> list[str]:
    return [sys.executable, "-B", str(Path(__file__).with_name(script))]


def _start_cluster(family: Family, *worker_flags: str) -> str:
    address = family.start_server(TILEWIRE, "server", "--listen", "127.0.0.1:0")
    family.start(TILEWIRE, "worker", "--server", address, "--threads", "1", *worker_flags)
    status = [TILEWIRE, "status", "--server", address, "--json"]
    while family.intact() and not json.loads(subprocess.check_output(status)).get("workers"):
        time.sleep(0.1)
    return address


def _tilewire(launch: Launch, frames: str, *worker_flags: str) -> None:
    launch.native_client("tilewire", launch.graph, _start_cluster(launch.family, *worker_flags), frames)


def _tilewire_from_python(launch: Launch) -> None:
    launch.python_client("python_client.py", _start_cluster(launch.family))


def _grpc(server: list[str], launch: Launch, *, tcp: bool) -> None:
    address = "127.0.0.1:0" if tcp else f"unix:{launch.folder}/grpc"
    port = launch.family.start_server(*server, launch.graph, address)
    launch.native_client("grpc-client", f"127.0.0.1:{port}" if tcp else address)


_native_grpc = partial(_grpc, [NATIVE, "grpc-server"])
_python_grpc = partial(_grpc, _python("grpc_peer.py"))

# Plain "Tilewire" is like for like: its client, in C++, hands over frames that lie in its own memory.
CONTENDERS = [
    Contender(ONE_HOST, "Tilewire", lambda it: _tilewire(it, "copied"), ours=True),
    Contender(ONE_HOST, "Tilewire, frames in its buffers", lambda it: _tilewire(it, "in-place"), ours=True),
    Contender(ONE_HOST, "Tilewire, from Python", _tilewire_from_python, ours=True),
    Contender(ONE_HOST, "gRPC in C++", partial(_native_grpc, tcp=False)),
    Contender(ONE_HOST, "gRPC in Python", partial(_python_grpc, tcp=False)),
    Contender(
        ONE_HOST, "Ray", lambda it: it.python_client("ray_peer.py", it.folder), module="ray", spins=True
    ),
    Contender(ONE_HOST, "dora-rs", lambda it: it.python_client("dora_peer.py", it.folder), module="dora"),
    Contender(NETWORK, "Tilewire", lambda it: _tilewire(it, "copied", "--no-shm"), ours=True),
    Contender(
        NETWORK,
        "Tilewire, frames in its buffers",
        lambda it: _tilewire(it, "in-place", "--no-shm"),
        ours=True,
    ),
    Contender(NETWORK, "gRPC in C++", partial(_native_grpc, tcp=True)),
    Contender(NETWORK, "gRPC in Python", partial(_python_grpc, tcp=True)),
]
