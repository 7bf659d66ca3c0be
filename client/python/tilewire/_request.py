"""All that it takes to open a stream on workers, or to open it again another way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ._options import StreamOptions
from ._rpc import Connection
from ._values import Buffers, Layout
from .v1 import stream_pb2


@dataclass
class Request:
    connection: Connection
    spec: stream_pb2.StreamSpec
    options: StreamOptions
    layouts: dict[str, Layout]
    constants: Sequence[Buffers]  # By camera.
