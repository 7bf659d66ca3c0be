"""The examples that use only generated stubs, or reflection."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import EXAMPLES, PATIENCE_S, ROOT, Cluster, blurred, loaded, luma, noise, saved, steep
from numpy.testing import assert_array_equal

PHOTO = noise(40, 50, 3)
STATISTICS = pytest.approx({"mean": luma(PHOTO).mean(), "stddev": luma(PHOTO).std()}, abs=1e-3)


def output_of(*command: str | Path, **environment: str) -> str:
    environment = {**os.environ, "no_proxy": "127.0.0.1", **environment}
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, check=True, timeout=5 * PATIENCE_S
    )
    return done.stdout.decode()


def test_python_gets_a_png_and_statistics(cluster: Cluster, stubs: Path) -> None:
    script = [sys.executable, EXAMPLES / "python/run_graph.py", "--server", cluster.address]
    lines = output_of(*script, saved(PHOTO, "in.png"), "out.png", PYTHONPATH=str(stubs)).splitlines()
    assert {name: float(number) for name, number in (line.split(": ") for line in lines)} == STATISTICS
    assert_array_equal(loaded("out.png"), steep(blurred(luma(PHOTO)), [1, 2, 1]))


def test_grpcurl_gets_a_png_and_statistics(cluster: Cluster) -> None:
    if not (shutil.which("grpcurl") or shutil.which("micromamba")):
        pytest.skip("Debian has no grpcurl; install it, or micromamba")
    script = [EXAMPLES / "grpcurl/edges.sh", saved(PHOTO, "my photo.png"), "out.png", cluster.address]
    assert json.loads(output_of(ROOT / "scripts/with", "grpcurl", *script)) == STATISTICS
    assert_array_equal(loaded("out.png"), steep(blurred(luma(PHOTO)), [1, 2, 1]))


def test_go_streams_4k_frames_with_default_limits(cluster: Cluster) -> None:
    output_of(EXAMPLES / "go/build", ".")
    lines = output_of("./stream_4k", "-server", cluster.address, "-frames", "8").splitlines()
    # Two columns at each side of the bar, and two rows at its foot.
    edges = [4 * (100 * (number + 1) - 1) + 2 * 202 for number in range(8)]
    assert lines == [f"frame {n}: {3840 * 2160} bytes, {count} edge pixels" for n, count in enumerate(edges)]
