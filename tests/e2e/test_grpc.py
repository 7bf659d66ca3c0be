"""The public API, from a client that has only stock gRPC stubs."""

import base64
import importlib
import io
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import pytest
from google.protobuf import json_format
from harness import (
    EXAMPLES,
    PATIENCE_S,
    Cluster,
    Graph,
    blurred,
    graph,
    loaded,
    luma,
    node,
    noise,
    refusal,
    saved,
    steep,
    typed_copier,
)
from numpy.testing import assert_array_equal
from PIL import Image

INVERT = graph(node("not", "a", "out"))


class Api:
    def __init__(self, channel: Any) -> None:
        self.channel = channel
        self.messages = importlib.import_module("tilewire.v1.vision_graph_pb2")
        self.errors = importlib.import_module("tilewire.v1.error_pb2")
        self.stub = importlib.import_module("tilewire.v1.vision_graph_pb2_grpc").VisionGraphStub(channel)

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        """Takes the request, and gives the outputs, in the JSON mapping."""
        response = self.stub.Run(
            json_format.ParseDict(request, self.messages.RunRequest()), timeout=PATIENCE_S
        )
        return dict(json_format.MessageToDict(response)["outputs"])

    def refusal(self, request: dict[str, Any]) -> Any:
        """Returns the error of a bad request, having checked that a good one still works after it."""
        with pytest.raises(grpc.RpcError) as raised:
            self.run(request)
        assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert self.run({"graph": INVERT, "inputs": {"a": image(b"\0\1")}}) == {"out": image(b"\xff\xfe")}
        return raised.value


@pytest.fixture
def api(cluster: Cluster, stubs: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Api]:
    monkeypatch.syspath_prepend(stubs)
    with grpc.insecure_channel(cluster.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield Api(channel)


def image(data: bytes, width: int = 2, height: int = 1, format: str = "u8") -> dict[str, Any]:
    return {
        "image": {"format": format, "width": width, "height": height, "data": base64.b64encode(data).decode()}
    }


def png(cut: int | None = None) -> dict[str, Any]:
    return {"encoded": base64.b64encode(saved(noise(20, 30), "a.png").read_bytes()[:cut]).decode()}


def test_the_example_script_finds_edges(cluster: Cluster, stubs: Path) -> None:
    script = [sys.executable, str(EXAMPLES / "python/run_graph.py"), "--server", cluster.address]
    environment = {**os.environ, "PYTHONPATH": str(stubs), "no_grpc_proxy": "127.0.0.1"}
    saved(noise(40, 50, 3), "in.png")
    subprocess.run([*script, "in.png", "out.png"], env=environment, check=True, timeout=PATIENCE_S)
    assert_array_equal(loaded("out.png"), steep(blurred(luma(noise(40, 50, 3))), [1, 2, 1]))


def test_run_takes_a_stored_graph_and_encoded_pictures(api: Api) -> None:
    stored = api.stub.StoreGraph(
        json_format.ParseDict({"graph": INVERT}, api.messages.StoreGraphRequest())
    ).stored
    outputs = api.run(
        {"graphId": stored.graph_id, "inputs": {"a": png()}, "outputEncodings": {"out": "tiff"}}
    )
    got = Image.open(io.BytesIO(base64.b64decode(outputs["out"]["encoded"])))
    assert_array_equal(np.asarray(got), 255 - noise(20, 30))


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (graph(node("and", "a out", "b"), node("not", "b", "out")), "cycle"),
        (graph(node("not", "a", "out", name="one"), node("copy", "a", "out", name="two")), "'one'"),
        (graph(node("nott", "a", "out")), "did you mean 'not'"),
        (graph(node("threshold", "a", "out", params={"valeu": 3})), "did you mean 'value'"),
        (graph(node("magnitude", "a a", "out")), "s16"),
        (graph(node("not", "a", "out"), a="u9"), "u9"),
    ],
)
def test_a_bad_graph_is_refused_by_the_server_and_the_command_alike(api: Api, bad: Graph, words: str) -> None:
    assert words in api.refusal({"graph": bad, "inputs": {"a": image(b"ab")}}).details()
    assert words in refusal("run", saved(bad), "-i", saved(noise(2, 2), "a.png"), "-o", "out.npy")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (image(b"a"), "got 1"),
        (image(b"abc"), "got 3"),
        (image(b"abcdef", format="rgb"), "rgb"),
        (image(b"", width=0), "32767"),
        (image(b"ab", width=-2, height=-1), "32767"),
        (image(b"ab", width=2**31 - 1, height=2**31 - 1), "32767"),
        (image(b"ab", width=30000, height=30000), "pixels"),
    ],
)
def test_a_bad_image_is_refused(api: Api, value: dict[str, Any], words: str) -> None:
    assert words in api.refusal({"graph": INVERT, "inputs": {"a": value}}).details()


def test_run_follows_colour_tags_and_refuses_a_contradiction(api: Api) -> None:
    video = {"colorMatrix": "bt601", "colorRange": "limited"}
    red = image(bytes([81, 90, 240]), 1, 1, "yuv4")["image"]
    to_rgb = graph(node("color_convert", "a", "out", params={"output_format": "rgb"}), a="yuv4")
    declared = to_rgb | {"inputs": [{"name": "a", "format": "yuv4", **video}]}
    for content, tags in [(to_rgb, video), (declared, {}), (declared, video)]:
        outputs = api.run({"graph": content, "inputs": {"a": {"image": red | tags}}})
        assert outputs == {"out": image(bytes([254, 0, 0]), 1, 1, "rgb")}
    copied = {"graph": graph(node("copy", "a", "out"), a="yuv4"), "inputs": {"a": {"image": red | video}}}
    assert api.run(copied) == {"out": {"image": red | video}}
    full = {"image": red | {"colorMatrix": "bt709", "colorRange": "full"}}
    assert "bt601 limited" in api.refusal({"graph": declared, "inputs": {"a": full}}).details()


def test_a_truncated_png_and_a_missing_input_are_refused(api: Api) -> None:
    assert "cut short" in api.refusal({"graph": INVERT, "inputs": {"a": png(cut=200)}}).details()
    assert "'a'" in api.refusal({"graph": INVERT}).details()


def test_error_details_list_every_fault_for_programs(api: Api) -> None:
    bad = graph(node("nott", "a", "out"), node("sobel_3x3", "absent", "gx"), outputs="out gx")
    error = api.refusal({"graph": bad, "inputs": {"a": image(b"ab")}})
    status = api.errors.Status.FromString(dict(error.trailing_metadata())["grpc-status-details-bin"])
    details = {detail.type_url.rpartition("/")[2]: detail.value for detail in status.details}
    faults = api.errors.GraphFaults.FromString(details["tilewire.v1.GraphFaults"]).faults
    assert sorted(fault.node for fault in faults) == ["gx", "out"]
    assert "UNKNOWN_OP" in [fault.reason for fault in faults]
    assert len(api.errors.BadRequest.FromString(details["google.rpc.BadRequest"]).field_violations) == 2


def text_field(number: int, text: str) -> bytes:
    """Debian has no Python stubs for health and reflection, whose requests here are one short string each."""
    return bytes([number << 3 | 2, len(text)]) + text.encode()


@pytest.mark.parametrize("service", ["", "tilewire.v1.VisionGraph"])
def test_health_says_serving(api: Api, service: str) -> None:
    check = api.channel.unary_unary("/grpc.health.v1.Health/Check")
    assert check(text_field(1, service), timeout=PATIENCE_S) == b"\x08\x01"


def test_reflection_lists_and_describes_the_service(api: Api) -> None:
    ask = api.channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    services, files = ask(
        iter([text_field(7, ""), text_field(4, "tilewire.v1.VisionGraph")]), timeout=PATIENCE_S
    )
    assert b"tilewire.v1.VisionGraph" in services
    assert b"tilewire/v1/vision_graph.proto" in files and b"RunRequest" in files


POINTS = [{"x": 3, "y": -4, "strength": 0.5, "trackingStatus": 1}, {"x": 7}]
BOXES = [{"x": 1.5, "y": 2, "width": 3, "height": 4, "score": 0.5, "classId": 7, "label": "zèbre"}, {}]
LEVELS = [image(b"abcdef", 3, 2)["image"], image(b"gh")["image"]]
SHORTS = {"type": "tensor", "format": "s16", "shape": [1, 2]}
TWO_LEVELS = {"type": "pyramid", "format": "u8", "levels": 2}


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ({"type": "scalar", "format": "f32"}, {"scalar": {"format": "f32", "real": 0.25}}),
        ({"type": "scalar", "format": "u32"}, {"scalar": {"format": "u32", "integer": "0"}}),
        (SHORTS, {"tensor": {"format": "s16", "shape": [1, 2], "integers": ["-1", "2"]}}),
        ({"type": "keypoints"}, {"keypoints": {"points": POINTS}}),
        ({"type": "keypoints", "constant": True}, {"keypoints": {}}),
        ({"type": "detections"}, {"detections": {"detections": BOXES}}),
        ({"type": "detections", "constant": True}, {"detections": {}}),
        (TWO_LEVELS, {"pyramid": {"levels": LEVELS}}),
    ],
)
def test_run_takes_and_gives_typed_values(api: Api, declared: Graph, value: Graph) -> None:
    request = {"graph": typed_copier(**declared), "inputs": {"a": value}}
    assert api.run(request) == {"out": value}
    encoded = api.run(request | {"outputEncodings": {"out": "npy"}})["out"]
    assert api.run(request | {"inputs": {"a": encoded}}) == {"out": value}


@pytest.mark.parametrize(
    ("declared", "value", "words"),
    [
        ({"type": "scalar", "format": "u8"}, {"scalar": {"integer": 256}}, "0 to 255"),
        ({"type": "scalar", "format": "u8"}, {"scalar": {}}, "no number"),
        ({"type": "scalar", "format": "u8"}, image(b"a", 1), "set `scalar`"),
        (SHORTS, {"tensor": {"integers": [1]}}, "expected 2 numbers"),
        (SHORTS, {"tensor": {"shape": [2, 1], "integers": [1, 2]}}, "'2x1'"),
        (SHORTS, {"tensor": {"format": "u8", "integers": [1, 2]}}, "expected format s16"),
        (SHORTS, {"tensor": {"data": "AA=="}}, "needs 4 bytes"),
        ({"type": "keypoints", "capacity": 1}, {"keypoints": {"points": POINTS}}, "`capacity`"),
        ({"type": "detections", "capacity": 1}, {"detections": {"detections": BOXES}}, "`capacity`"),
        ({"type": "detections"}, {"detections": {"detections": [{"label": "x" * 105}]}}, "104 bytes"),
        (TWO_LEVELS, {"pyramid": {"levels": LEVELS[:1]}}, "of 2 half-scale levels"),
        (TWO_LEVELS, {"pyramid": {"levels": LEVELS[:1] * 2}}, "expected 2x1 u8 for level 1"),
    ],
)
def test_a_wrong_typed_value_is_refused(api: Api, declared: Graph, value: Graph, words: str) -> None:
    error = api.refusal({"graph": typed_copier(**declared), "inputs": {"a": value}}).details()
    assert words in error and "input 'a'" in error


def test_the_gateway_streams_typed_values_within_default_limits(api: Api) -> None:
    width, height = 800, 600
    flat = graph(
        node("minmaxloc", "a", "_ max places", params={"capacity": width * height}),
        node("gaussian_pyramid", "a", "pyramid", params={"levels": 2}),
        node("copy", "table", "same"),
        outputs="max places pyramid same",
    )
    flat["inputs"][0] |= {"width": width, "height": height}
    flat["inputs"].append({"name": "table", **SHORTS})
    request = api.messages.StreamFramesRequest
    requests = [request(open={"spec": json_format.ParseDict({"graph": flat}, request().open.spec)})]
    for integers in ([1, 2, 3], [5, -6]):
        requests += [
            request(frame_begin={}),
            request(chunk={"value": "a", "data": b"\x09" * width * height}),
            request(chunk={"value": "table", "typed": {"tensor": {"integers": integers}}}),
            request(frame_end={}),
        ]
    values = {name: request().chunk.typed for name in ("max", "places", "same")}
    levels = [b"", b""]
    errors = []
    for response in api.stub.StreamFrames(iter(requests), timeout=PATIENCE_S):
        if response.HasField("frame_result"):
            errors.append(response.frame_result.error.message)
        elif response.chunk.HasField("typed"):
            values[response.chunk.value].MergeFrom(response.chunk.typed)
        elif response.chunk.HasField("level"):
            levels[response.chunk.level] += response.chunk.data
    assert "expected 2 numbers" in errors[0] and errors[1:] == [""]
    assert values["max"].scalar.integer == 9
    assert values["same"].tensor.integers == [5, -6]
    points = values["places"].keypoints.points
    assert (len(points), points[-1].x, points[-1].y) == (width * height, width - 1, height - 1)
    assert levels == [b"\x09" * width * height, b"\x09" * (width * height // 4)]


@pytest.mark.parametrize("bands", [1, 2])
def test_colour_tags_pass_through_the_gateway(api: Api, bands: int) -> None:
    size = {"width": 64, "height": 64, "color_matrix": "bt601", "color_range": "limited"}
    to_rgb = node("color_convert", "a", "rgb", params={"output_format": "rgb"})
    content = graph(to_rgb, node("copy", "a", "same"), outputs="rgb same", a="yuv4")
    request = api.messages.StreamFramesRequest
    opening = {"open": {"spec": {"graph": content, "input_sizes": {"a": size}, "bands": bands}}}
    requests = [json_format.ParseDict(opening, request())]
    for tags in {}, {"color_matrix": "bt709"}:
        spec = {"format": "yuv4", "width": 64, "height": 64, **tags}
        requests += [
            json_format.ParseDict({"frame_begin": {"specs": {"a": spec}}}, request()),
            request(chunk={"value": "a", "data": np.repeat(np.uint8([123, 91, 184]), 64 * 64).tobytes()}),
            request(frame_end={}),
        ]
    opened, *responses = api.stub.StreamFrames(iter(requests), timeout=PATIENCE_S)
    (same,) = (value.image for value in opened.opened.plan.outputs if value.name == "same")
    assert (same.color_matrix, same.color_range) == ("bt601", "limited")
    rgb = b"".join(response.chunk.data for response in responses if response.chunk.value == "rgb")
    # By BT.601's equations. Another matrix or range is off by more than 5.
    assert abs(np.frombuffer(rgb, np.uint8).reshape(64 * 64, 3) - [214.0, 93.6, 50.0]).max() <= 1
    good, other = (each.frame_result.error.message for each in responses if each.HasField("frame_result"))
    assert good == "" and "bt601" in other


def test_run_names_skipped_outputs_and_remembers_nothing(api: Api) -> None:
    nodes = [
        node("mean_stddev", "a", "mean"),
        node("gate", "a mean", "lit", params={"limit": 100}),
        node("delay", "a", "before", params={"initial": "zero"}),
    ]
    for pixels, skipped in [(b"yz", []), (b"ab", ["lit"]), (b"yz", [])]:
        request = {"graph": graph(*nodes, outputs="lit before"), "inputs": {"a": image(pixels)}}
        response = api.stub.Run(json_format.ParseDict(request, api.messages.RunRequest()), timeout=PATIENCE_S)
        assert list(response.skipped_outputs) == skipped
        got = {name: value.image.data for name, value in response.outputs.items()}
        assert got == {"before": bytes(2)} | ({} if skipped else {"lit": pixels})
