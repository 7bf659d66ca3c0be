#!/usr/bin/env python3
"""Runs clang-tidy on C++ sources: those that the given files are or are included by, or all of them.

Needs a finished build. A source that passed is not checked again until it, a header that it includes,
its flags or the configuration changes.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# Unlike the compiler's own release, this one spends no time on the libraries' headers.
TIDY = "clang-tidy-22"
TIDY_COMPILER = "clang++-22"
WORK = BUILD / "tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tilewire" / "tidy"


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, check=True, capture_output=True, text=True).stdout


def project_includes() -> dict[Path, list[Path]]:
    """Maps each compiled source to the project's files that it reads, itself first."""
    includes = {}
    for record in output_of("ninja", "-t", "deps").split("\n\n"):
        names = [line.strip() for line in record.splitlines()[1:]]
        paths = [(BUILD / name).resolve() for name in names if not name.startswith("/usr/")]
        if paths := [path for path in paths if path.is_relative_to(ROOT) and path.exists()]:
            includes[paths[0]] = paths
    return includes


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def precompile(flags: Path) -> None:
    header = ROOT / "cmake" / "precompiled.h" if flags.stem == "base" else flags.with_suffix(".h")
    options = [f"@{flags}", "-fpch-instantiate-templates", "-w", f"-o{WORK / flags.stem}.pch"]
    output_of(TIDY_COMPILER, *options, "-xc++-header", str(header))


def write_commands(pool: ThreadPoolExecutor) -> None:
    """The build's commands, with precompiled headers that this release of clang can read."""
    WORK.mkdir(exist_ok=True)
    list(pool.map(precompile, (BUILD / "precompiled").glob("*.flags")))
    commands = (BUILD / "compile_commands.json").read_text()
    for old, new in ("-Werror", "-w"), (" -O1", ""), ("-pch precompiled/", f"-pch {WORK.name}/"):
        commands = commands.replace(old, new)
    (WORK / "compile_commands.json").write_text(commands)


def check(source: Path, stamp: Path) -> bool:
    done = subprocess.run([TIDY, "-p", WORK, "--quiet", source], capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    changed = {Path(name).resolve() for name in sys.argv[1:]}
    includes = project_includes()
    setup = output_of(TIDY, "--version").split("Host CPU")[0] + digest(ROOT / ".clang-tidy")
    PASSED.mkdir(parents=True, exist_ok=True)
    stamps = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        files = includes.get(source, [source])
        if source.is_relative_to(BUILD) or (changed and changed.isdisjoint(files)):
            continue
        key = setup + entry["command"].replace(str(ROOT), "") + "".join(map(digest, files))
        # A source that was not built has unknown headers, so its pass cannot be trusted later.
        key += "" if source in includes else os.urandom(16).hex()
        stamps[source] = PASSED / hashlib.sha256(key.encode()).hexdigest()
    due = [source for source, stamp in stamps.items() if not stamp.exists()]
    print(f"clang-tidy: checking {len(due)} of {len(stamps)} sources; the rest passed before", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if due:
            write_commands(pool)
        return 0 if all(list(pool.map(lambda source: check(source, stamps[source]), due))) else 1


if __name__ == "__main__":
    sys.exit(main())
