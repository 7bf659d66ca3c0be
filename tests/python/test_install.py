"""Installed outside the checkout, the package runs the main job, and the manual's examples work."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness import CANNY, EXAMPLES, PATIENCE_S, ROOT, loaded, noise, saved, tilewire
from numpy.testing import assert_array_equal

JOB = """
import sys, numpy, tilewire as tw
assert tw.__file__.startswith(sys.argv[1]), tw.__file__
with tw.local() as cluster:
    for path in ("shared_memory", "gateway"):
        for result in cluster.map(tw.load("canny.yaml"), [numpy.load("photo.npy")] * 3, path=path):
            numpy.save(path, result["edges"])
"""


def run(*command, **options):
    subprocess.run(command, check=True, timeout=5 * PATIENCE_S, **options)


def check_main_job(python, place, **options):
    shutil.copy(CANNY, "canny.yaml")
    tilewire("run", CANNY, "-i", saved(noise(48, 64, 3), "photo.npy"), "-o", "expected.npy")
    run(python, "-c", JOB, str(place), **options)
    for path in ("shared_memory", "gateway"):
        assert_array_equal(loaded(f"{path}.npy"), loaded("expected.npy"))
    assert list(place.glob("**/tilewire/py.typed"))


def pip_into(venv, *arguments):
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        venv / "bin/python",
        "install",
        "-q",
        "--no-compile",
        *arguments,
    )


def test_a_wheel_works_with_the_newest_dependencies(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", "wheels", ROOT / "client/python")
    (wheel,) = Path("wheels").glob("tilewire-*-py3-none-any.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip_into(tmp_path / "venv", wheel)
    check_main_job("venv/bin/python", tmp_path / "venv")


def test_a_git_url_works_with_the_systems_dependencies(tmp_path):
    """The repository is made from the working tree, so that what is tested need not be committed."""
    shutil.copytree(ROOT / "client/python", "repository/client/python")
    git = ["git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the package"]):
        run(*git, *step)
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", "venv")
    pip_into(tmp_path / "venv", f"git+file://{tmp_path}/repository#subdirectory=client/python")
    check_main_job("venv/bin/python", tmp_path / "venv")


def test_the_manuals_examples_run():
    Path("examples").symlink_to(EXAMPLES)
    saved(noise(48, 64, 3), "photo.jpg")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
        exec(block, names)
    names["cluster"].close()
    assert loaded("edges.png").shape == (48, 64) and loaded("edges.png").any()
