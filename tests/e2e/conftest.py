import subprocess
from collections.abc import Iterator
from pathlib import Path
from shutil import which

import pytest
from harness import ROOT, Cluster, Process
from model_harness import Zoo


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def cluster() -> Iterator[Cluster]:
    """All tests share it, so it must outlive all the bad input that they send, and then stop cleanly."""
    with Process("server", "--listen", "127.0.0.1:0", "--heartbeat-timeout", "60s") as server:
        address = server.address()
        work = ("worker", "--server", address, "--threads", "2", "--name")
        with Process(*work, "left", "--label", "camera") as left, Process(*work, "right") as right:
            assert left.line() == f"worker left joined {address}"
            assert right.line() == f"worker right joined {address}"
            yield Cluster(address)
            assert [left.stop(), right.stop(), server.stop()] == [0, 0, 0]


@pytest.fixture(scope="session")
def stubs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder of Python stubs, made from the public protos alone."""
    folder = tmp_path_factory.mktemp("stubs")
    flags = [
        f"--python_out={folder}",
        f"--grpc_out={folder}",
        f"--plugin=protoc-gen-grpc={which('grpc_python_plugin')}",
    ]
    protos = map(str, ROOT.glob("proto/tilewire/v1/*.proto"))
    subprocess.run(["protoc", "-I", str(ROOT / "proto"), *flags, *protos], check=True)
    return folder


@pytest.fixture
def importable_stubs(stubs: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(stubs)


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    return Zoo(tmp_path_factory.mktemp("zoo"))
