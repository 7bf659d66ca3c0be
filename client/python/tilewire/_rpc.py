"""The connection to a coordinator, and gRPC's statuses as our errors."""

from __future__ import annotations

import itertools
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import grpc
from google.protobuf.message import Message

from . import errors
from .v1 import error_pb2

Response = TypeVar("Response", bound=Message)

# Keepalive pings find a dead coordinator sooner; this covers one that is alive but stuck.
CALL_TIMEOUT_S = 60.0
_SERVICE = "/tilewire.v1.VisionGraph/"
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 256 << 20),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),  # No limit: a stream's control call is silent for hours.
]
_ERRORS: dict[int, type[errors.Error]] = {
    1: errors.Cancelled,
    3: errors.InvalidArgument,
    4: errors.DeadlineExceeded,
    5: errors.NotFound,
    7: errors.PermissionDenied,
    8: errors.ResourceExhausted,
    9: errors.FailedPrecondition,
    14: errors.Unavailable,
    16: errors.Unauthenticated,
}


@dataclass(frozen=True)
class Credentials:
    """What a secured cluster asks for. With either field the connection is TLS."""

    ca: bytes = b""
    """The PEM certificate that signed the coordinator's. Without it, gRPC's usual roots count."""
    token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not all("!" <= character <= "~" for character in self.token):
            raise errors.InvalidArgument("a token is one word of printable ASCII")

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> Credentials:
        """Reads `ca.crt` and `token` from the folder or $TILEWIRE_CREDENTIALS. $TILEWIRE_TOKEN wins."""
        folder = folder or os.environ.get("TILEWIRE_CREDENTIALS")
        token = os.environ.get("TILEWIRE_TOKEN", "").strip()
        if not folder:
            return cls(token=token)
        ca_file, token_file = Path(folder, "ca.crt"), Path(folder, "token")
        try:
            ca = ca_file.read_bytes() if ca_file.exists() else b""
            token = token or token_file.read_text("utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            raise errors.InvalidArgument(f"cannot read the credentials in '{folder}': {error}") from None
        return cls(ca, token)


def error_of(status: error_pb2.Status, context: str = "") -> errors.Error:
    message = context + status.message
    for detail in status.details:
        if detail.type_url.endswith("/tilewire.v1.GraphFaults"):
            faults = error_pb2.GraphFaults.FromString(detail.value).faults
            found = (
                errors.Fault(f.reason, f.message, f.node, f.port, f.expected, f.got, f.fix) for f in faults
            )
            return errors.GraphError(message, found)
        if detail.type_url.endswith("/tilewire.v1.Refusal"):
            refusal = error_pb2.Refusal.FromString(detail.value)
            deadline = refusal.deadline.ToNanoseconds() / 1e9
            return errors.Refused(message, refusal.resource, refusal.frame_rate or None, deadline or None)
    return _ERRORS.get(status.code, errors.Error)(message)


class Connection:
    def __init__(
        self, address: str, credentials: Credentials, on_close: Callable[[], None] | None = None
    ) -> None:
        self._on_close = on_close
        self.address = address
        self.token = credentials.token
        self.metadata = (("authorization", f"Bearer {self.token}"),) if self.token else ()
        # The scheme keeps a host's name from being taken for one.
        target = address if address.startswith(("unix:", "unix-abstract:")) else f"dns:///{address}"
        if credentials.ca or credentials.token:
            tls = grpc.ssl_channel_credentials(credentials.ca or None)
            self._channel = grpc.secure_channel(target, tls, _CHANNEL_OPTIONS)
        else:
            self._channel = grpc.insecure_channel(target, _CHANNEL_OPTIONS)
        self._closed = False

    @property
    def channel(self) -> grpc.Channel:
        if self._closed:
            raise errors.Cancelled("the client is closed")
        return self._channel

    def call(
        self, method: str, request: Message, response: type[Response], timeout: float | None = None
    ) -> Response:
        invoke: Any = self.channel.unary_unary(_SERVICE + method)
        timeout = CALL_TIMEOUT_S if timeout is None else timeout
        try:
            return response.FromString(invoke(request.SerializeToString(), timeout, self.metadata))
        except grpc.RpcError as failure:
            raise self.explain(failure) from None

    def explain(self, failure: grpc.RpcError) -> errors.Error:
        call: Any = failure
        for key, value in call.trailing_metadata() or ():
            if key == "grpc-status-details-bin":
                return error_of(error_pb2.Status.FromString(value))
        status = error_pb2.Status(code=call.code().value[0], message=call.details())
        silent = call.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
        return error_of(status, f"the coordinator at {self.address}: " if silent else "")

    def close(self) -> None:
        self._closed = True
        self._channel.close()
        if self._on_close:
            self._on_close()


class Call(Generic[Response]):
    """A call that streams both ways. Any thread may send, and never waits; one thread receives."""

    def __init__(self, connection: Connection, method: str, response: type[Response]) -> None:
        self._connection = connection
        self._response = response
        self._outbox: queue.SimpleQueue[Iterable[Message | bytes] | None] = queue.SimpleQueue()
        messages = itertools.chain.from_iterable(iter(self._outbox.get, None))
        requests = (each if isinstance(each, bytes) else each.SerializeToString() for each in messages)
        invoke: Any = connection.channel.stream_stream(_SERVICE + method)
        self._call = invoke(requests, metadata=connection.metadata)

    def send(self, messages: Iterable[Message | bytes]) -> None:
        """Sends them with no other in between. gRPC's thread draws them, as fast as the peer reads."""
        self._outbox.put(messages)

    def receive(self) -> Response:
        try:
            return self._response.FromString(cast(bytes, next(self._call)))
        except StopIteration:
            self.finish()
            raise errors.Unavailable("the coordinator ended the stream") from None
        except grpc.RpcError as failure:
            self.finish()
            raise self._connection.explain(failure) from None

    def finish(self) -> None:
        self._outbox.put(None)

    def hang_up(self) -> None:
        """Ends the call, and waits until the coordinator has freed what it held."""
        self.finish()
        try:
            while True:
                self.receive()
        except errors.Error:
            pass

    def cancel(self) -> None:
        self._call.cancel()
        self.finish()

    @contextmanager
    def opening(self, timeout: float | None) -> Iterator[None]:
        """Cancels the call if the block fails or takes too long."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.cancel()

        timer = None if timeout is None else threading.Timer(timeout, expire)
        try:
            if timer:
                timer.start()
            yield
        except BaseException as error:
            self.cancel()
            if expired.is_set() and isinstance(error, errors.Error):
                raise errors.DeadlineExceeded("the stream did not open in time") from None
            raise
        finally:
            if timer:
                timer.cancel()
