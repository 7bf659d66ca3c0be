"""Memory that workers on this host can map, and that is used again when its last array is gone."""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
import threading
import weakref
from collections import deque

import numpy as np

from ._formats import Array
from .errors import ResourceExhausted

# Small buffers share a pool, since each pool costs descriptors here and on every worker.
_SHARED_POOL_BYTES = 64 << 20

if sys.platform == "linux":
    import fcntl

    def _sealed_file(size: int) -> int:
        # Many builds of Python lack os.memfd_create and its constants.
        cloexec_and_sealing, add_seals, seal_shrink_grow = 3, 1033, 7
        fd = int(ctypes.CDLL(None, use_errno=True).memfd_create(b"tilewire", cloexec_and_sealing))
        if fd < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        try:
            os.posix_fallocate(fd, 0, size)  # A lack of memory is an error here, and not a signal later.
            fcntl.fcntl(fd, add_seals, seal_shrink_grow)
        except OSError:
            os.close(fd)
            raise
        return fd


class Pool:
    def __init__(self, size: int) -> None:
        self.fd = -1
        try:
            if sys.platform == "linux":
                self.fd = _sealed_file(size)
                weakref.finalize(self, os.close, self.fd)
                self.memory = mmap.mmap(self.fd, size, mmap.MAP_SHARED | mmap.MAP_POPULATE)
            else:
                self.memory = mmap.mmap(-1, size)
        except OSError as error:
            raise ResourceExhausted(f"cannot allocate {size} bytes of shared memory: {error}") from None
        self.address: int = np.frombuffer(self.memory, np.uint8).ctypes.data


class Buffer:
    """One value's bytes. It is the `base` of its arrays, so it lives as long as any of them."""

    def __init__(self, shelf: Shelf, pool: Pool, offset: int) -> None:
        self._shelf = weakref.ref(shelf)
        self.pool = pool
        self.offset = offset
        self.size = shelf.size
        self.address = pool.address + offset
        self.for_caller = False  # The caller asked for it, and knows not to change it in flight.
        self.condemned = False  # A worker that was given up may yet write to it.
        self.__array_interface__ = {
            "version": 3,
            "shape": (self.size,),
            "typestr": "|u1",
            "data": (self.address, False),
        }

    def __del__(self) -> None:
        if (shelf := self._shelf()) and not self.condemned:
            shelf.idle.append((self.pool, self.offset))

    def bytes(self) -> Array:
        return np.asarray(self)

    @staticmethod
    def under(array: Array) -> Buffer | None:
        """The buffer that the array is the whole of, in order."""
        base: object = array
        while isinstance(base, np.ndarray):
            base = base.base
        if isinstance(base, Buffer) and array.nbytes == base.size and array.flags.c_contiguous:
            return base
        return None


class Shelf:
    """Hands out buffers of one size. Any thread may take one, or drop one."""

    def __init__(self, size: int, most_idle: int) -> None:
        self.size = size
        # A buffer may die in a thread that holds any lock, so it returns without one.
        self.idle: deque[tuple[Pool, int]] = deque(maxlen=most_idle)
        self._fresh: list[tuple[Pool, int]] = []
        self._made = 0
        self._lock = threading.Lock()

    def take(self) -> Buffer:
        with self._lock:
            if not self.idle and not self._fresh:
                self._grow()
            return Buffer(self, *(self.idle or self._fresh).pop())

    def stock(self, count: int) -> None:
        """Allocates now, so that no frame waits for it."""
        held = [self.take() for _ in range(count)]
        held.clear()

    def clear(self) -> None:
        """Keeps no buffer from now on, so that descriptors need not wait for the garbage collector."""
        with self._lock:
            self.idle, self._fresh, self._made = deque(maxlen=0), [], 0

    def _grow(self) -> None:
        """Doubles the stock, so that a single frame pays for a single buffer."""
        pitch = -(-self.size // 64) * 64
        count = max(1, min(self._made, _SHARED_POOL_BYTES // pitch, 1 << 16))
        pool = Pool(pitch * count)
        self._made += count
        self._fresh = [(pool, index * pitch) for index in range(count)]
