"""Each stated limit, tried on daemons whose memory is capped."""

import base64
import re
import struct
import subprocess
import zlib
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest
from harness import command, graph, node, saved, wait_until
from secured import INVERT, Caller, Code, Secured, message, refused, spec

MIB = 1 << 20
CAP = ("prlimit", f"--data={1536 * MIB}")  # All private memory, the threads' stacks included.
PIXEL = {"a": {"image": {"format": "u8", "width": 1, "height": 1, "data": "AA=="}}}

pytestmark = pytest.mark.usefixtures("importable_stubs")


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Secured(tmp_path_factory.mktemp("capped"), wrapper=CAP) as cluster:
        yield cluster
        assert [cluster.worker.stop(), cluster.server.stop()] == [0, 0]


@pytest.fixture
def client(capped):
    """It must still be served after what the test sends."""
    caller = capped.client()
    yield caller
    assert caller.call("Run", graph=INVERT, inputs=PIXEL).outputs["out"].image.data == b"\xff"


def chain(length):
    names = ["a", *(f"v{i}" for i in range(1, length)), "out"]
    return graph(*(node("not", source, result) for source, result in zip(names, names[1:], strict=False)))


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(100))) + chunk(b"IEND")


def peak_bytes(process):
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.popen.pid}/status").read_text())[0]) << 10


def test_graph_text(client):
    with refused(Code.INVALID_ARGUMENT, "4 MiB"):
        client.call("VerifyGraph", graph=INVERT | {"name": "n" * 5 * MIB})


def test_nodes(client):
    assert len(client.call("VerifyGraph", graph=chain(10_000)).intermediates) == 9_999
    with refused(Code.INVALID_ARGUMENT, "10000"):
        client.call("VerifyGraph", graph=chain(10_001))


@pytest.mark.parametrize("depth", [70, 5000])
def test_nesting(capped, client, depth):
    def field(number, body):
        size, length = len(body), b""
        while size >= 128:
            size, length = size >> 7, length + bytes([size & 127 | 128])
        return bytes([number << 3 | 2]) + length + bytes([size]) + body

    value = b""
    for _ in range(depth):
        value = field(6, field(1, value))
    request = message("VerifyGraphRequest", {"graph": INVERT})
    request.graph.nodes[0].params["p"] = "hole"
    numbers = [request.DESCRIPTOR.fields_by_name["graph"], request.graph.DESCRIPTOR.fields_by_name["nodes"]]
    numbers.append(request.graph.nodes[0].DESCRIPTOR.fields_by_name["params"])
    body = field(1, field(1, b"p") + field(2, value))
    for outer in reversed(numbers):
        body = field(outer.number, body)
    verify = capped.channel().unary_unary("/tilewire.v1.VisionGraph/VerifyGraph")
    with refused(Code.INTERNAL):  # Protobuf gives up first.
        verify(body, metadata=client.metadata)


@pytest.mark.parametrize(("width", "height", "words"), [(32_768, 1, "32767"), (20_000, 20_000, "pixels")])
def test_image_size(client, width, height, words):
    size = {"width": width, "height": height}
    encoded = {"encoded": base64.b64encode(png_header(width, height)).decode()}
    for value in (encoded, {"image": {"format": "u8", **size}}):
        with refused(Code.INVALID_ARGUMENT, words):
            client.call("Run", graph=INVERT, inputs={"a": value})
    with refused(Code.INVALID_ARGUMENT, words), client.placed(inputSizes={"a": size}):
        pass


def test_message_size_and_that_strangers_are_refused_before_it_is_read(capped, client):
    huge = bytes(257 * MIB)
    run = capped.channel().unary_unary("/tilewire.v1.VisionGraph/Run")
    before = peak_bytes(capped.server)
    with refused(Code.UNAUTHENTICATED):
        run(huge[: 200 * MIB], metadata=Caller(capped.channel(), "f" * 32).metadata)
    assert peak_bytes(capped.server) < before + 50 * MIB
    with refused(Code.RESOURCE_EXHAUSTED, str(256 * MIB)):
        run(huge, metadata=client.metadata)


def test_memory_budget(client):
    with (
        refused(Code.RESOURCE_EXHAUSTED, "memory"),
        client.placed(side=16_000, framesInFlight=64, cameras=64),
    ):
        pass
    with (
        refused(Code.RESOURCE_EXHAUSTED),
        client.stream("StreamFrames", spec=spec(16_000, cameras=8)) as call,
    ):
        call.read()


def outcome(answer):
    try:
        answer()
    except grpc.RpcError as error:
        return error.code()
    return Code.OK


@pytest.mark.parametrize("capped_role", ["server", "worker"])
def test_more_streams_than_there_is_room_for_threads(capped_role):
    with Secured(Path(), wrapper=CAP, wrapped=[capped_role]) as cluster:
        client = cluster.client()
        request = message("RunRequest", {"graph": INVERT, "inputs": PIXEL})
        for method in ("OpenStream", "StreamFrames"):
            with ExitStack() as stack:
                calls = [stack.enter_context(client.stream(method, spec=spec())) for _ in range(250)]
                runs = [client.stub.Run.future(request, metadata=client.metadata) for _ in range(100)]
                answers = [call.read for call in calls] + [run.result for run in runs]
                assert set(map(outcome, answers)) - {Code.OK} == {Code.RESOURCE_EXHAUSTED}
            wait_until(lambda: outcome(lambda: client.call("Run", graph=INVERT, inputs=PIXEL)) == Code.OK)
        assert [cluster.worker.stop(), cluster.server.stop()] == [0, 0]


def test_a_worker_can_join_while_clients_hold_every_call():
    with Secured(Path(), wrapper=CAP) as cluster, ExitStack() as stack:
        with refused(Code.RESOURCE_EXHAUSTED, "raise its limits"):
            for _ in range(100):
                stack.enter_context(cluster.client().placed())
        assert "joined" in cluster.start("worker", "--server", cluster.address, "--no-calibration").line()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name: " + "n" * 5 * MIB, "4 MiB"),
        ("k0: &k0 [x, x]\n" + "".join(f"k{i + 1}: &k{i + 1} [*k{i}, *k{i}]\n" for i in range(40)), "4 MiB"),
        ("name: " + "[" * 100_000, "64"),
        (chain(10_001), "10000"),
    ],
    ids=["text", "aliases", "nesting", "nodes"],
)
def test_graph_files(text, words):
    done = subprocess.run(
        [*CAP, *command("verify", saved(text, "graph.yaml"))], capture_output=True, text=True
    )
    assert done.returncode == 2 and words in done.stderr
