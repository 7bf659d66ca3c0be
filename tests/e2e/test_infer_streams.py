"""`infer` on a cluster: placement, batches of cameras, changed files, and helpers that die or hang."""

import importlib
import json
import os
import queue
import shutil
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import grpc
import numpy as np
import pytest
from google.protobuf import json_format
from harness import (
    PATIENCE_S,
    Cluster,
    Process,
    children_of,
    loaded,
    node,
    refusal,
    saved,
    tilewire,
    wait_until,
)
from model_harness import FOUR, model_graph
from numpy.testing import assert_allclose, assert_array_equal

TIMEOUT_S = 4


class Site(Cluster):
    """The worker `smart` has one thread and a model folder, and `plain` has no folder."""

    def helpers(self):
        return children_of(self.smart.popen.pid)


@pytest.fixture(scope="module")
def site(zoo, stubs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "models"
    shutil.copytree(zoo.folder("onnx", "litert"), folder)
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(stubs), *sys.path])
        server = stack.enter_context(
            Process("server", "--listen", "127.0.0.1:0", "--heartbeat-timeout", "60s")
        )
        site = Site(server.address())
        work = ("worker", "--server", site.address, "--no-calibration", "--name")
        models = ("--model-dir", folder, "--model-timeout", f"{TIMEOUT_S}s")
        plain = stack.enter_context(Process(*work, "plain", "--threads", "2"))
        site.smart = stack.enter_context(Process(*work, "smart", "--threads", "1", *models))
        assert "joined" in plain.line() and "joined" in site.smart.line()
        site.folder = folder
        site.channel = stack.enter_context(
            grpc.insecure_channel(site.address, [("grpc.enable_http_proxy", 0)])
        )
        yield site
        helpers = site.helpers()
        assert site.smart.stop() == 0
        assert not any(Path(f"/proc/{pid}").exists() for pid in helpers)


class Stream:
    """Through the gateway, with the input x0 and the output y0."""

    def __init__(self, site, content, cameras=1):
        self.request = importlib.import_module("tilewire.v1.vision_graph_pb2").StreamFramesRequest
        stub = importlib.import_module("tilewire.v1.vision_graph_pb2_grpc").VisionGraphStub(site.channel)
        self.requests = queue.SimpleQueue()
        opening = {"open": {"spec": {"graph": content, "cameras": cameras}, "batch_wait": "60s"}}
        self.requests.put(json_format.ParseDict(opening, self.request()))
        self.responses = stub.StreamFrames(iter(self.requests.get, None), timeout=PATIENCE_S)
        assert next(self.responses).HasField("opened")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.requests.put(None)
        list(self.responses)

    def send_frame(self, camera, **values):
        self.requests.put(self.request(frame_begin={"camera": camera}))
        for name, typed in values.items():
            self.requests.put(self.request(chunk={"value": name, "typed": typed}))
        self.requests.put(self.request(frame_end={}))

    def send(self, *arrays):
        for camera, array in enumerate(arrays):
            self.send_frame(camera, x0={"tensor": {"reals": np.ravel(array)}})

    def receive(self):
        """The next frame's numbers, or its error."""
        reals = []
        while not (response := next(self.responses)).HasField("frame_result"):
            tensor = response.chunk.typed.tensor
            reals += [*tensor.reals, *np.frombuffer(tensor.data, np.float32)]
        return response.frame_result.error.message or reals

    def run(self, *arrays):
        self.send(*arrays)
        return [self.receive() for _ in arrays]


def test_status_shows_runtimes_and_models(site):
    plain, smart = site.workers()
    assert plain["runtimes"] == plain["models"] == []
    assert smart["runtimes"] == ["litert", "onnxruntime", "opencv", "tvm"]
    assert {"net.onnx", "dense.tflite"} <= set(smart["models"])
    assert "dense.tflite, double.onnx" in tilewire("status", "--server", site.address).stdout


def test_a_node_goes_only_to_a_worker_with_its_model(site):
    content = model_graph("double")
    plan = tilewire("explain", saved(content), "--server", site.address, "--json").stdout
    assert {task["worker"] for task in json.loads(plan)["replicas"][0]["tasks"]} == {"smart"}
    content["nodes"].append(node("copy", "y0", "out", worker="plain"))
    arguments = ["-i", saved(FOUR, "x.npy"), "-o", "y.npy", "--server", site.address]
    tilewire("run", saved(content | {"outputs": ["out"]}), *arguments)
    assert_array_equal(loaded("y.npy"), FOUR * 2)
    content["nodes"][0]["worker"] = "plain"
    assert "model 'double.onnx' under onnxruntime" in refusal(
        "run", saved(content | {"outputs": ["out"]}), *arguments
    )


def test_a_cluster_without_a_model_folder_says_so(cluster):
    assert "--model-dir" in refusal("verify", saved(model_graph("double")), "--server", cluster.address)


def test_cameras_share_one_call(site):
    with Stream(site, model_graph("counter"), cameras=5) as stream:
        for _ in range(3):
            results = stream.run(*[[0, camera, 0, 0] for camera in range(5)])
            assert_allclose(results, [[5e-6, camera + 5e-6, 5e-6, 5e-6] for camera in range(5)], rtol=1e-6)


def test_a_camera_behind_a_closed_gate_is_left_out_of_the_batch(site):
    content = model_graph("counter")
    content["inputs"].append({"name": "open", "type": "scalar", "format": "f32"})
    content["nodes"][0]["inputs"] = ["passed"]
    content["nodes"].append(node("gate", "x0 open", "passed"))
    with Stream(site, content, cameras=3) as stream:
        for camera, level in enumerate([1, 0, 1]):
            stream.send_frame(camera, x0={"tensor": {"reals": [0] * 4}}, open={"scalar": {"real": level}})
        first, skipped, last = (stream.receive() for _ in range(3))
    assert_allclose([first, last], np.full((2, 4), 2e-6), rtol=1e-6)
    assert skipped == "gate 'passed' was closed"


def test_a_model_that_mixes_cameras_is_not_given_batches(site):
    with Stream(site, model_graph("mixer"), cameras=2) as stream:
        assert stream.run([1, 2, 3, 4], [50, 60, 70, 80]) == [[2, 4, 6, 8], [100, 120, 140, 160]]


@pytest.mark.parametrize(("model", "runtime"), [("dense", "litert"), ("double", "opencv")])
def test_other_runtimes_give_a_camera_the_same_in_a_batch(site, model, runtime):
    frames = np.random.default_rng(0).normal(size=(3, 4))
    content = model_graph(model, runtime=runtime)
    with Stream(site, content, cameras=3) as together, Stream(site, content) as alone:
        assert_allclose(together.run(*frames), [alone.run(frame)[0] for frame in frames], rtol=1e-5)


def test_a_bad_frame_of_a_batch_fails_alone(site):
    with Stream(site, model_graph("lookup"), cameras=3) as stream:
        first, bad, last = stream.run([0, 1, 2, 0], [0, 99, 0, 0], [2, 2, 1, 1])
    assert [first, last] == [[10, 20, 30, 10], [30, 30, 20, 20]]
    assert "node 'net': the model 'lookup.onnx' failed under onnxruntime" in bad


def test_a_new_or_changed_file_is_noticed_and_open_streams_keep_theirs(site):
    path = site.folder / "changing.onnx"
    shutil.copy(site.folder / "double.onnx", path)
    with Stream(site, model_graph("changing")) as old:
        shutil.copy(site.folder / "triple.onnx", path)
        with Stream(site, model_graph("changing")) as new:
            assert new.run([1, 2, 3, 4]) == [[3, 6, 9, 12]]
        path.write_text("broken")
        assert "can load" in refusal("verify", saved(model_graph("changing")), "--server", site.address)
        assert old.run([1, 2, 3, 4]) == [[2, 4, 6, 8]]
    path.unlink()
    wait_until(lambda: "changing.onnx" not in site.workers()[1]["models"])


def test_a_killed_helper_fails_one_frame_and_is_replaced(site):
    with Stream(site, model_graph("dense")) as stream, Stream(site, model_graph("double")) as other:
        right = stream.run(FOUR)
        (helper,) = site.helpers()
        os.kill(helper, signal.SIGKILL)
        (error,) = stream.run(FOUR)
        assert "the model 'dense.tflite' failed under litert: its helper process died (signal 9" in error
        assert other.run([1, 2, 3, 4]) == [[2, 4, 6, 8]]
        assert stream.run(FOUR) == right


def test_other_streams_carry_on_while_a_helper_hangs(site):
    with Stream(site, model_graph("dense")) as stream, Stream(site, model_graph("double")) as other:
        right = stream.run(FOUR)
        (helper,) = site.helpers()
        os.kill(helper, signal.SIGSTOP)
        stream.send(FOUR)
        time.sleep(0.05)
        for _ in range(20):
            assert other.run([1, 2, 3, 4]) == [[2, 4, 6, 8]]
        assert site.helpers() == [helper]  # So the worker's one thread was still waiting for it.
        assert f"hung (no answer within the --model-timeout of {TIMEOUT_S}s)" in stream.receive()
        assert stream.run(FOUR) == right
