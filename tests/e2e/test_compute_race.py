"""`bench/run compute` without its installed peers. Nothing here depends on a time."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import PATIENCE_S, ROOT


def test_races_those_that_are_there_and_names_an_output_that_is_wrong() -> None:
    for name in "build", "docs":
        Path(name).symlink_to(ROOT / name)
    Path("examples").mkdir()
    graph = (ROOT / "examples/prewitt_edges.yaml").read_text()
    Path("examples/prewitt_edges.yaml").write_text(graph.replace("value: 100", "value: 99"))

    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "bench"),
        "XDG_CACHE_HOME": str(Path.cwd() / "cache"),
    }
    flags = ["--pipelines", "prewitt", "--sizes", "vga", "--threads", "2", "--out", "out"]
    command = [sys.executable, "-Bm", "compute", *flags]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 1
    assert "run bench/install-peers" in done.stderr
    assert "prewitt_edges at VGA, two threads: OpenCV" in done.stderr
    assert "| wrong |" in Path("out/results.md").read_text()
    times = json.loads(Path("out/results.json").read_text())["VGA, two threads"]["prewitt_edges"]
    assert set(times) == {"Tilewire", "Floor"}
