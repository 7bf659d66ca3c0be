"""Runs `tilewire private`, a cluster that ends with this process at the latest."""

from __future__ import annotations

import os
import select
import shutil
import subprocess
import weakref
from collections.abc import Sequence

from . import errors

_LISTENING = "listening on "
_START_PATIENCE_S = 120
_STOP_PATIENCE_S = 5


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() != owner:  # A fork of the owner is exiting.
        return
    with process:
        process.terminate()
        try:
            process.wait(_STOP_PATIENCE_S)
        except subprocess.TimeoutExpired:
            process.kill()


class PrivateCluster:
    def __init__(self, program: str | os.PathLike[str] | None, flags: Sequence[str]) -> None:
        wanted = os.fspath(program or os.environ.get("TILEWIRE_PROGRAM") or "tilewire")
        if (path := shutil.which(wanted)) is None:
            raise errors.Unavailable(
                f"cannot find the program {wanted!r}; install it, put it on PATH or set TILEWIRE_PROGRAM"
            )
        # A session of its own keeps Ctrl-C, and a notebook's interrupt, from ending it.
        process = subprocess.Popen(
            [path, "private", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self._finalizer = weakref.finalize(self, _stop, process, os.getpid())
        assert process.stdout
        ready = select.select([process.stdout], [], [], _START_PATIENCE_S)[0]
        line = process.stdout.readline().decode(errors="replace").strip() if ready else "it printed nothing"
        if not line.startswith(_LISTENING):
            self.stop()
            raise errors.Unavailable(f"{path} did not start a cluster: {line or 'see its error output'}")
        self.address = line.removeprefix(_LISTENING)

    def stop(self) -> None:
        self._finalizer()
