"""The OpenVX example against the command line, and the libraries as they are installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CANNY, EXAMPLES, PATIENCE_S, PROGRAM, ROOT, loaded, noise, saved, tilewire, wait_until
from secured import Secured

BUILD = PROGRAM.parents[1]
EXAMPLE = BUILD / "examples/pseudo_canny"


def run(*command, code=0, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TILEWIRE")}
    done = subprocess.run(
        list(map(str, command)),
        env=environment | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


def expected_edges(width=322, height=242):
    """Writes in.ppm, and returns what `tilewire run` makes of it."""
    saved(noise(height, width, 3), "in.ppm")
    tilewire("run", CANNY, "-i", "in.ppm", "-o", "expected.png")
    edges = loaded("expected.png")
    assert 0 < edges.mean() < 255
    return edges


@pytest.mark.parametrize("size", [(18, 10), (1920, 1080)])
def test_pseudo_canny_has_the_command_lines_bits_on_a_private_cluster(size):
    expected = expected_edges(*size)
    run(EXAMPLE, "in.ppm", "out.pgm", 3)  # It returns once the cluster, which shares its stderr, has ended.
    assert np.array_equal(loaded("out.pgm"), expected)


def test_pseudo_canny_has_the_command_lines_bits_across_two_workers(cluster):
    expected = expected_edges()
    before = [worker["frames"] for worker in cluster.workers()]
    run(EXAMPLE, "in.ppm", "out.pgm", 200, "camera", "RIGHT", TILEWIRE_SERVER=cluster.address)
    assert np.array_equal(loaded("out.pgm"), expected)
    wait_until(
        lambda: all(now["frames"] >= then + 200 for now, then in zip(cluster.workers(), before, strict=True))
    )


def test_pseudo_canny_runs_on_a_secured_cluster_only_with_its_token(tmp_path):
    expected = expected_edges()
    with Secured(tmp_path) as secured:
        where = {"TILEWIRE_SERVER": secured.address, "TILEWIRE_CREDENTIALS": secured.root / "client"}
        run(EXAMPLE, "in.ppm", "out.pgm", **where)
        assert "token" in run(EXAMPLE, "in.ppm", "no.pgm", code=1, TILEWIRE_TOKEN="wrong", **where).stderr
    assert np.array_equal(loaded("out.pgm"), expected)


def test_a_cluster_that_is_not_there_is_named():
    saved(noise(2, 2, 3), "in.ppm")
    gone = f"unix:{Path.cwd()}/no-such-socket"
    assert "TILEWIRE_SERVER" in run(EXAMPLE, "in.ppm", "out.pgm", code=1, TILEWIRE_SERVER=gone).stderr
    assert "TILEWIRE_PROGRAM" in run(EXAMPLE, "in.ppm", "out.pgm", code=1, TILEWIRE_PROGRAM="none").stderr


def test_the_libraries_export_the_declared_functions_and_no_more():
    headers = "".join(path.read_text() for path in ROOT.glob("client/openvx/include/VX/*.h"))
    libraries = [BUILD / "lib/libopenvx.so", BUILD / "lib/libvxu.so"]
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", *libraries).stdout.split()
    assert set(exported) == set(re.findall(r"VX_API_CALL\s+(vx\w+)\(", headers))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def check_cpp_example(program, cluster):
    """The square's outline is two pixels thick, until the threshold rises above it."""
    counts = re.findall(r"(\d+) edge pixels", run(program, cluster.address).stdout)
    assert counts == ["800"] * 5 + ["0"] * 5


def test_the_installed_program_finds_its_modules(prefix):
    expected = expected_edges()
    run(
        prefix / "bin/tilewire",
        "run",
        prefix / "share/tilewire/examples/pseudo_canny.yaml",
        "-i",
        "in.ppm",
        "-o",
        "out.pgm",
    )
    assert np.array_equal(loaded("out.pgm"), expected)
    assert str(BUILD) not in run("readelf", "-d", prefix / "bin/tilewire", *prefix.glob("lib/**/*.so")).stdout


def test_programs_build_with_find_package_and_run(prefix, cluster):
    expected = expected_edges()
    shutil.copy(EXAMPLES / "openvx/pseudo_canny.c", ".")
    shutil.copy(EXAMPLES / "cpp/edges.cc", ".")
    saved(
        """cmake_minimum_required(VERSION 3.20)
        project(user C CXX)
        find_package(Tilewire 0.1 REQUIRED)
        add_executable(pseudo_canny pseudo_canny.c)
        target_link_libraries(pseudo_canny PRIVATE Tilewire::vxu)
        add_executable(edges edges.cc)
        target_link_libraries(edges PRIVATE Tilewire::client)
        """,
        "CMakeLists.txt",
    )
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    run("build/pseudo_canny", "in.ppm", "out.pgm")
    assert np.array_equal(loaded("out.pgm"), expected)
    check_cpp_example("build/edges", cluster)


def test_programs_build_with_pkg_config_and_run(prefix, cluster):
    def build(package, *compiler):
        flags = run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
        run(*compiler, "-o", package, *flags.stdout.split(), f"-Wl,-rpath,{prefix}/lib")

    expected = expected_edges()
    # With the sanitizer, which also finds what the libraries leak.
    build("tilewire-openvx", "clang-19", "-std=c99", "-fsanitize=address", EXAMPLES / "openvx/pseudo_canny.c")
    run("./tilewire-openvx", "in.ppm", "out.pgm")
    assert np.array_equal(loaded("out.pgm"), expected)
    build("tilewire", "clang++-19", "-std=c++20", EXAMPLES / "cpp/edges.cc")
    check_cpp_example("./tilewire", cluster)
