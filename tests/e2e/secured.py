"""A cluster with TLS and tokens, and plain gRPC calls to it."""

import fcntl
import hashlib
import hmac
import importlib
import os
import queue
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import grpc
from google.protobuf import json_format
from harness import PATIENCE_S, Process, command, graph, node, tilewire

INVERT = graph(node("not", "a", "out"))
OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_send_message_length", -1)]
Code = grpc.StatusCode


def module(name):
    return importlib.import_module(f"tilewire.v1.{name}")


def message(kind, content):
    return json_format.ParseDict(content, getattr(module("vision_graph_pb2"), kind)())


def spec(side=8, **more):
    return {"graph": INVERT, "inputSizes": {"a": {"width": side, "height": side}}, **more}


@contextmanager
def refused(code, words=""):
    try:
        yield
    except grpc.RpcError as error:
        assert (error.code(), words in error.details()) == (code, True), error.details()
    else:
        raise AssertionError(f"it was not refused with {code}")


class Logged(Process):
    """Its stderr goes to a file. `wrapper` is a command that runs it."""

    def __init__(self, log: Path, *arguments, wrapper=()):
        with log.open("ab") as errors:
            line = [*wrapper, *command(*arguments)]
            self.popen = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=errors, bufsize=0)


class Duplex:
    """A streaming call that stays open until its `with` block ends."""

    def __init__(self, method, first, metadata=()):
        self.outgoing = queue.SimpleQueue()
        self.outgoing.put(first)
        self.call = method(iter(self.outgoing.get, None), metadata=metadata, timeout=PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.call.cancel()
        self.outgoing.put(None)

    def read(self):
        return next(self.call)


class Caller:
    def __init__(self, channel, token=None):
        self.stub = module("vision_graph_pb2_grpc").VisionGraphStub(channel)
        self.token = token
        self.metadata = [] if token is None else [("authorization", f"Bearer {token}")]

    def call(self, method, **request):
        unary = getattr(self.stub, method)
        return unary(message(method + "Request", request), metadata=self.metadata, timeout=PATIENCE_S)

    def stream(self, method, **opening):
        first = message(method + "Request", {"open": opening})
        return Duplex(getattr(self.stub, method), first, self.metadata)

    @contextmanager
    def placed(self, **settings) -> Iterator:
        with self.stream("OpenStream", spec=spec(**settings)) as call:
            yield call.read().placement


class Secured(ExitStack):
    """A coordinator and the worker `w`. `clients` has the limits of each client beside `default`."""

    def __init__(self, folder: Path, *flags, wrapper=(), wrapped=("server", "worker"), **clients):
        super().__init__()
        self.root, self.log, self.flags = folder / "secrets", folder / "log", flags
        self.wrappers = dict.fromkeys(wrapped, wrapper)
        tilewire("credentials", self.root, *(f"--client={name}" for name in clients))
        table = self.root / "server/tokens"
        lines = [line.split() for line in table.read_text().splitlines()]
        table.write_text("".join(" ".join([*words, clients.get(words[1], "")]) + "\n" for words in lines))
        self.address = "127.0.0.1:0"
        self.start_server()
        self.worker = self.start("worker", "--server", self.address, "--name=w", "--no-calibration")
        assert "joined" in self.worker.line()

    def start(self, role, *flags):
        flags = (role, "--verbose", "--credentials", self.root / role, *flags)
        return self.enter_context(Logged(self.log, *flags, wrapper=self.wrappers.get(role, ())))

    def start_server(self):
        self.server = self.start("server", "--listen", self.address, "--heartbeat-timeout=60s", *self.flags)
        self.address = self.server.address()

    def token(self, folder):
        return (self.root / folder / "token").read_text().strip()

    def channel(self, address=None, certified=False):
        """To the coordinator, or to the worker at `address`."""
        files = ["client/ca.crt", *(["worker/tls.key", "worker/tls.crt"] if certified else [])]
        tls = grpc.ssl_channel_credentials(*((self.root / file).read_bytes() for file in files))
        name = [("grpc.ssl_target_name_override", "tilewire-worker")] if address else []
        own = [("grpc.use_local_subchannel_pool", 1)]
        return self.enter_context(grpc.secure_channel(address or self.address, tls, OPTIONS + name + own))

    def client(self, name=""):
        return Caller(self.channel(), self.token(f"client-{name}" if name else "client"))

    def link(self, placement, token, certified=False, **changes):
        """Opens a gRPC link to the placement's worker."""
        channel = self.channel(placement.plan.workers[0].address, certified)
        stub = module("link_pb2_grpc").WorkerLinkStub(channel)
        return Duplex(stub.Connect, greeting(placement, token, **changes))

    def greet(self, placement, token, over, certified=False, **changes):
        """Says hello to the placement's worker. Returns the code of its refusal, or OK."""
        if over == "socket":
            request = greeting(placement, token, **changes)
            answer = request.FromString(
                exchange(placement.plan.workers[0].socket, request.SerializeToString())
            )
        else:
            with self.link(placement, token, certified, **changes) as link:
                answer = link.read()
        assert answer.HasField("welcome") == (answer.goodbye.status.code == 0)
        return next(code for code in Code if code.value[0] == answer.goodbye.status.code)


def greeting(placement, token, **changes):
    fields = {
        "stream_id": placement.stream_id,
        "epoch": placement.epoch,
        "ticket": placement.ticket,
    } | changes
    proof = hmac.new(token.encode(), fields["ticket"].encode(), hashlib.sha256).hexdigest() if token else ""
    links = module("link_pb2")
    hello = links.Hello(instance=placement.plan.workers[0].instance, token_proof=proof, **fields)
    return links.LinkMessage(hello=hello)


def exchange(socket_name: str, request: bytes) -> bytes:
    """One message each way on a worker's shared-memory socket."""
    with socket.socket(socket.AF_UNIX) as link, open(os.memfd_create("proof", os.MFD_ALLOW_SEALING)) as proof:
        os.ftruncate(proof.fileno(), 4096)
        fcntl.fcntl(proof, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        link.connect("\0" + socket_name.removeprefix("@"))
        socket.send_fds(link, [struct.pack("<I", len(request)) + request], [proof.fileno()])
        (length,) = struct.unpack("<I", link.recv(4, socket.MSG_WAITALL))
        return link.recv(length, socket.MSG_WAITALL)
