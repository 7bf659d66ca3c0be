"""Waits for messages on links, in the caller's own thread if that is waiting anyway.

Handing a result from one thread to another would cost a fifth of a millisecond. So each link is in two epoll
sets. The kernel wakes the first set that has a waiter, and the background thread's comes second.
"""

from __future__ import annotations

import contextlib
import os
import select

from ._link import Link


class Watch:
    def __init__(self) -> None:
        self._callers = select.epoll()
        self._background = select.epoll()
        self._bell, self._bell_push = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._stop, self._stop_push = os.pipe2(os.O_CLOEXEC)
        self._callers.register(self._bell, select.EPOLLIN)
        self._background.register(self._stop, select.EPOLLIN)

    def add(self, link: Link) -> None:
        for poller in (self._callers, self._background):
            poller.register(link, select.EPOLLIN | select.EPOLLEXCLUSIVE)

    def remove(self, link: Link) -> None:
        for poller in (self._callers, self._background):
            poller.unregister(link)

    def wait_as_caller(self, timeout: float) -> list[int]:
        """The descriptors that can be read. One thread at a time may call it, and `ring` ends its wait."""
        ready = [fd for fd, _ in self._callers.poll(timeout, 16)]
        if self._bell in ready:
            os.read(self._bell, 4096)
        return ready

    def ring(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._bell_push, b"!")

    def wait_in_background(self) -> list[int]:
        return [fd for fd, _ in self._background.poll(None, 16)]

    def stop(self) -> None:
        """Ends every background wait from now on."""
        os.write(self._stop_push, b"!")

    def close(self) -> None:
        """No thread may be waiting."""
        self._callers.close()
        self._background.close()
        for fd in (self._bell, self._bell_push, self._stop, self._stop_push):
            os.close(fd)
