"""A shared-memory link to one worker, as link.proto describes it."""

from __future__ import annotations

import contextlib
import hashlib
import os
import socket
import struct
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import errors
from ._buffers import Pool
from ._frame_queue import Tunings
from ._options import tuning_message
from ._rpc import error_of
from ._values import Buffers, Layout
from .v1 import link_pb2, plan_pb2

_PROOF_BYTES = 16
_MAX_MESSAGE_BYTES = 4 << 20
_MOST_KEPT_SHARES = 1024
_CANNOT_SHARE = 9  # FAILED_PRECONDITION


def host_identity() -> str:
    """As `WorkerEndpoint.host`. Empty where no memory can be shared."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        reach = os.environ.get("TILEWIRE_SOCKET_GROUP") or os.readlink("/proc/self/ns/net")
    except OSError:
        return ""
    return hashlib.sha256((boot + reach).encode()).hexdigest()[:16]


def may_share(worker: plan_pb2.WorkerEndpoint, host: str) -> bool:
    return bool(host and worker.socket) and (worker.host == host or os.path.exists(worker.socket))


class CannotShare(Exception):
    """The worker may be well, but this process cannot share memory with it."""


class LinkLost(Exception):
    def __init__(self, worker: str, reason: str) -> None:
        super().__init__(reason)
        self.worker = worker


class Link:
    """Not thread-safe."""

    def __init__(self, worker: plan_pb2.WorkerEndpoint, timeout: float) -> None:
        self.name = worker.name
        self.peer_links: dict[str, plan_pb2.LinkKind] = {}
        self._worker = worker
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(timeout)
        self._secret = os.urandom(_PROOF_BYTES)
        self._received = b""
        self._lent: weakref.WeakKeyDictionary[Pool, int] = weakref.WeakKeyDictionary()
        self._attached: set[int] = set()
        self._last_pool = 0
        self._shares: dict[tuple[object, ...], bytes] = {}

    def greet(self, hello: link_pb2.Hello, host: str) -> None:
        path = self._worker.socket
        if not may_share(self._worker, host):
            raise CannotShare(
                f"worker {self.name!r} {'is on another host' if path else 'offers no shared memory'}"
            )
        try:
            self._socket.connect("\0" + path[1:] if path.startswith("@") else path)
        except OSError as error:
            if isinstance(error, ConnectionRefusedError) and self._worker.host == host:
                raise self._lost(error) from None
            raise CannotShare(f"cannot reach the socket of worker {self.name!r}: {error}") from None
        proof = Pool(_PROOF_BYTES)
        proof.memory[:] = self._secret
        message = link_pb2.LinkMessage(hello=hello)
        message.hello.instance = self._worker.instance
        self.send(message.SerializeToString(), proof.fd)

    def await_welcome(self) -> None:
        while (message := self._take()) is None:
            self._fill()
        status = message.goodbye.status
        if status.code == _CANNOT_SHARE:
            raise CannotShare(f"worker {self.name!r}: {status.message}")
        if isinstance(error := error_of(status), errors.Unauthenticated):
            raise error
        if not message.HasField("welcome"):
            raise self._farewell(message.goodbye)
        if message.welcome.proof != self._secret:
            raise CannotShare(f"worker {self.name!r} sees other pages")
        self.peer_links = dict(message.welcome.peer_links)
        # From here on only sending can time out. The kernel sees to it, which spares Python a poll each time.
        limit = struct.pack("ll", int(self._socket.gettimeout() or 0), 0)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, limit)
        self._socket.settimeout(None)

    def send(self, message: bytes, fd: int | None = None) -> None:
        data = len(message).to_bytes(4, "little") + message
        try:
            sent = 0 if fd is None else socket.send_fds(self._socket, [data], [fd])
            if sent < len(data):
                self._socket.sendall(data[sent:], socket.MSG_NOSIGNAL)
        except OSError as error:
            raise self._lost(error) from None

    def receive(self) -> Iterator[link_pb2.LinkMessage]:
        """The messages that have come. It never waits."""
        self._fill(socket.MSG_DONTWAIT)
        while (message := self._take()) is not None:
            if message.HasField("goodbye"):
                raise self._farewell(message.goodbye)
            yield message

    def lend(self, camera: int, buffers: Buffers, tunings: Tunings, layouts: Mapping[str, Layout]) -> bytes:
        """A `FrameStart` with one camera's share. A steady stream needs the same few again and again."""
        pools = [self._lent.get(buffer.pool) or self._attach(buffer.pool) for buffer in buffers.values()]
        key = (camera, repr(tunings), *pools, *[buffer.offset for buffer in buffers.values()])
        if key not in self._shares:
            message = link_pb2.LinkMessage()
            share = message.frame_start.cameras.add(camera=camera)
            share.tunings.extend(tuning_message(*where, value) for where, value in tunings.items())
            for pool, (name, buffer) in zip(pools, buffers.items(), strict=True):
                ref = share.buffers[name]
                ref.pool = pool
                ref.spec.CopyFrom(layouts[name].carrier)
                for offset, stride in layouts[name].planes:
                    ref.planes.add(offset=buffer.offset + offset, stride=stride)
            if len(self._shares) == _MOST_KEPT_SHARES:
                self._shares.clear()
            self._shares[key] = message.SerializeToString()
        return self._shares[key]

    def release_dead_pools(self) -> None:
        for number in self._attached.difference(self._lent.values()):
            self._attached.remove(number)
            self.send(link_pb2.LinkMessage(release_pool={"pool": number}).SerializeToString())

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        """Frees the stream on the worker, even if a fork of this process has the socket too."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _attach(self, pool: Pool) -> int:
        self._last_pool += 1
        self._lent[pool] = self._last_pool
        self._attached.add(self._last_pool)
        self.send(link_pb2.LinkMessage(attach_pool={"pool": self._last_pool}).SerializeToString(), pool.fd)
        return self._last_pool

    def _fill(self, flags: int = 0) -> None:
        try:
            data = self._socket.recv(1 << 16, flags)
        except BlockingIOError:
            return
        except OSError as error:
            raise self._lost(error) from None
        if not data:
            raise self._lost("it closed the link")
        self._received += data

    def _take(self) -> link_pb2.LinkMessage | None:
        end = 4 + int.from_bytes(self._received[:4], "little")
        if end > 4 + _MAX_MESSAGE_BYTES:
            raise self._lost("it sent too long a message")
        if len(self._received) < end:
            return None
        message, self._received = self._received[4:end], self._received[end:]
        return link_pb2.LinkMessage.FromString(message)

    def _lost(self, why: object) -> LinkLost:
        return LinkLost(self.name, f"lost the link to worker {self.name!r}: {why}")

    def _farewell(self, goodbye: link_pb2.Goodbye) -> LinkLost:
        lost = self._lost(goodbye.status.message or "it closed the link")
        lost.worker = goodbye.unreachable_worker or self.name
        return lost
