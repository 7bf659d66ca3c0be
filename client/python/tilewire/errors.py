"""What can go wrong. Each class stands for a canonical gRPC code."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

__all__ = [
    "CallbackError",
    "Cancelled",
    "DeadlineExceeded",
    "EndOfStream",
    "Error",
    "FailedPrecondition",
    "Fault",
    "GraphError",
    "InvalidArgument",
    "NotFound",
    "PermissionDenied",
    "Refused",
    "ResourceExhausted",
    "Unauthenticated",
    "Unavailable",
]


class Error(Exception):
    """The base of every error that Tilewire raises."""


class InvalidArgument(Error, ValueError):
    """A bad value, setting or graph."""


@dataclass(frozen=True)
class Fault:
    """One thing wrong with a graph. Fields that do not apply are empty."""

    reason: str
    """Stable and machine-readable, such as "UNKNOWN_OP"."""
    message: str
    node: str = ""
    port: str = ""
    expected: str = ""
    got: str = ""
    fix: str = ""
    line: int = 0


class GraphError(InvalidArgument):
    """A graph is at fault. `faults` lists all that is wrong with it."""

    def __init__(self, message: str, faults: Iterable[Fault] = ()) -> None:
        super().__init__(message)
        self.faults = tuple(faults)

    @classmethod
    def of(cls, reason: str, message: str, node: str = "") -> GraphError:
        return cls(message, [Fault(reason, message, node)])


class NotFound(Error, LookupError):
    """No stored graph has that id or alias, or no model that name."""


class FailedPrecondition(Error):
    """No worker fits a pin or a target, or the stream takes no more frames."""


class ResourceExhausted(Error):
    """A limit or a memory budget would be passed. The message names it."""


class Refused(ResourceExhausted):
    """A guarantee does not fit. Either `frame_rate` or `deadline`, where not None, would have."""

    def __init__(
        self, message: str, resource: str = "", frame_rate: float | None = None, deadline: float | None = None
    ) -> None:
        super().__init__(message)
        self.resource = resource
        self.frame_rate = frame_rate
        self.deadline = deadline


class Unavailable(Error, ConnectionError):
    """The cluster cannot be reached, or a stream lost its workers and found no others."""


class DeadlineExceeded(Error, TimeoutError):
    """A call's timeout passed, or a frame could no longer be on time."""


class Cancelled(Error):
    """The stream was closed, or the frame was skipped, abandoned or replaced."""


class Unauthenticated(Error):
    """The cluster wants a token, and got none or a wrong one."""


class PermissionDenied(Error):
    """The token does not allow this call."""


class CallbackError(Error):
    """A function of the caller's raised `__cause__`, or returned what it should not."""


class EndOfStream(Error):
    """The stream is finished, and every result is read."""
