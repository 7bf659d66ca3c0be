"""Races ten pipelines in Tilewire and its peers, checks every output, and writes tables and a chart."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from compute import report
from compute.checks import reference
from compute.contenders import COLUMNS, WHEELS_PYTHON, Process, entries, has_wheels
from compute.frames import Frames
from compute.pipelines import PIPELINES, SIZES
from compute.race import Heat

PHOTOS = [Path(f"/usr/share/backgrounds/mate/nature/{name}.jpg") for name in ("Dune", "LadyBird", "Wood")]


def parts_of(names: Iterable[str]) -> Callable[[str], list[str]]:
    def matching(text: str) -> list[str]:
        words = text.lower().split(",")
        for word in words:
            if not any(word in name.lower() for name in names):
                raise argparse.ArgumentTypeError(f"'{word}' is in none of {', '.join(names)}")
        return [name for name in names if any(word in name.lower() for word in words)]

    return matching


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bench/run compute", description=__doc__, epilog="A filter is parts of names, with commas between."
    )
    filters: dict[str, Iterable[str]] = {
        "pipelines": PIPELINES,
        "sizes": SIZES,
        "threads": "12",
        "contenders": COLUMNS,
    }
    for flag, names in filters.items():
        parser.add_argument(f"--{flag}", type=parts_of(names), default=list(names), help=", ".join(names))
    parser.add_argument("--photos", type=Path, nargs="+", default=PHOTOS, help="the inputs, taken in turn")
    parser.add_argument("--vector-unit", default="", help="Tilewire's, such as sse4; the widest by default")
    parser.add_argument(
        "--out", type=Path, default=Path("build/bench/compute"), help="%(default)s by default"
    )
    return parser.parse_args()


def race(options: argparse.Namespace, say: Callable[[str], None]) -> dict[str, list[report.Row]]:
    frames = Frames(options.photos)
    tables = {}
    with ExitStack() as stack:
        processes = []
        for entry in entries(options.contenders, options.vector_unit):
            processes.append((entry.column, Process(entry.program, frames.descriptor, *entry.arguments)))
            stack.callback(processes[-1][1].close)
        versions = sorted(f"{column} {process.version}" for column, process in processes if process.version)
        photos = ", ".join(photo.name for photo in options.photos)
        say(f"{', '.join(versions)}; with {photos}.\n{report.NOTES}")
        for threads, size_name in product(map(int, options.threads), options.sizes):
            title = f"{size_name}, {'one thread' if threads == 1 else 'two threads'}"
            say(report.times_header(title))
            rows = []
            for name in options.pipelines:
                pipeline, size = PIPELINES[name], SIZES[size_name]
                expected = reference(pipeline, size, frames, frames.load(pipeline, size))
                rows.append(report.Row(name, Heat(pipeline, size, threads, frames, expected).run(processes)))
                say(report.times_line(rows[-1]))
            say(report.means_lines(rows, (size_name, threads, len(rows)) == ("1080p", 1, len(PIPELINES))))
            tables[title] = rows
    return tables


def main() -> int:
    options = parse_arguments()
    # Without these, a peer that allocates for each frame can pay for fresh pages every time.
    os.environ.update(MALLOC_MMAP_THRESHOLD_=str(32 << 20), MALLOC_TRIM_THRESHOLD_=str(1 << 30))
    lines = []

    def say(text: str) -> None:
        print(text, flush=True)
        lines.append(text)

    tables = race(options, say)
    out = options.out
    out.mkdir(parents=True, exist_ok=True)
    (out / "results.md").write_text("\n".join(lines))
    (out / "variants.md").write_text("\n".join(report.variants_table(*table) for table in tables.items()))
    times = {title: {row.pipeline: row.times() for row in rows} for title, rows in tables.items()}
    (out / "results.json").write_text(json.dumps(times, indent=1))
    (out / "chart.png").unlink(missing_ok=True)
    if has_wheels():
        subprocess.run(
            [WHEELS_PYTHON, "-Bm", "compute.chart", out / "results.json", out / "chart.png"], check=True
        )
    print(f"compute: wrote {', '.join(sorted(map(str, out.iterdir())))}", file=sys.stderr)
    faults = [
        f"compute: {row.pipeline} at {title}: {runner.contender()}, {runner.name}: {runner.fault}"
        for title, rows in tables.items()
        for row in rows
        for runner in row.runners
        if runner.fault
    ]
    if faults:
        print(*faults, sep="\n", file=sys.stderr)
    return any(row.failed() for rows in tables.values() for row in rows)


sys.exit(main())
