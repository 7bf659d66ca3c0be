"""Real daemons: several workers, losing them, credentials, and private clusters."""

import contextlib
import json
import queue
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, PATIENCE_S, ROOT, Process, blurred, loaded, noise, saved, tilewire, wait_until
from numpy.testing import assert_array_equal
from samples import SIZE, frames, inverter

import tilewire as tw


class Daemons(contextlib.ExitStack):
    def serve(self, *flags, listen="127.0.0.1:0"):
        self.server = self.enter_context(Process("server", "--listen", listen, *flags))
        self.address = self.server.address()

    def work(self, name, *flags):
        common = ("--server", self.address, "--threads", 1, "--no-calibration", "--label", "any")
        worker = self.enter_context(Process("worker", "--name", name, *common, *flags))
        assert worker.line().startswith(f"worker {name} joined")
        return worker

    def connect(self, **options):
        return self.enter_context(tw.connect(self.address, **options))


@pytest.fixture
def daemons():
    with Daemons() as started:
        yield started


def test_cuts_replicas_and_bands_give_the_same_bits(daemons):
    daemons.serve()
    daemons.work("a")
    daemons.work("b")
    cluster = daemons.connect()
    for first, second, options in [("a", "b", {}), ("", "", {"replicas": 2}), ("", "", {"bands": 2})]:
        graph = tw.Graph({"out": tw.not_(tw.gaussian_3x3(tw.input("y", "u8"), worker=first), worker=second)})
        with cluster.stream(graph, SIZE, **options) as stream:
            assert (stream.path, stream.plan.workers) == ("shared_memory", ["a", "b"])
            results = list(stream.map(frames(20)))
        assert_array_equal([result["out"] for result in results], [255 - blurred(f) for f in frames(20)])
        assert {timing.worker for result in results for timing in result.timings} == {"a", "b"}


def test_the_cluster_counts_a_streams_frames(daemons):
    daemons.serve()
    daemons.work("a")
    assert len(list(daemons.connect().map(inverter(), frames(7)))) == 7
    status = json.loads(tilewire("status", "--server", daemons.address, "--json").stdout)
    assert int(status["activity"]["frames"]["ok"]) == 7


def test_a_worker_that_shares_no_memory_is_reached_through_the_gateway(daemons):
    daemons.serve()
    daemons.work("far", "--no-shm")
    cluster = daemons.connect()
    for _ in range(2):
        with cluster.stream(inverter(worker="far"), SIZE) as stream:
            assert stream.path == "gateway" and "memory" in stream.plan.notes[-1]
            assert_array_equal(next(stream.map(frames(1)))["out"], ~frames(1)[0])
        with pytest.raises(tw.FailedPrecondition, match="memory"):
            cluster.stream(inverter(worker="far"), SIZE, path="shared_memory")
        if len(cluster.workers()) == 1:
            daemons.work("near")


@pytest.mark.parametrize(
    ("how", "path", "spare", "path_after"),
    [
        (signal.SIGKILL, "auto", [], "shared_memory"),
        (signal.SIGTERM, "auto", [], "shared_memory"),
        (signal.SIGSTOP, "auto", [], "shared_memory"),
        (signal.SIGKILL, "auto", ["--no-shm"], "gateway"),
        (signal.SIGKILL, "gateway", [], "gateway"),
    ],
)
def test_no_frame_is_lost_with_a_worker(daemons, how, path, spare, path_after):
    daemons.serve("--heartbeat-timeout", "60s")
    first = daemons.work("first")
    mask = frames(1)[0]
    masked = tw.xor(tw.input("a", "u8"), tw.input("mask", "u8", constant=True))
    graph = tw.Graph({"out": tw.threshold(masked, name="cut", tunable="value"), "old": tw.delay(masked)})
    stream = daemons.connect().stream(graph, SIZE, constants={"mask": mask}, path=path, stall_timeout=0.5)
    stream.tune("cut", value=50)
    daemons.work("second", *spare)
    results = []
    for result in stream.map(frames(60)):
        results.append(result)
        if result.sequence == 10:
            first.popen.send_signal(how)
            if how == signal.SIGTERM:
                first.popen.wait(PATIENCE_S)
    assert_array_equal([result["out"] for result in results], 255 * ((np.array(frames(60)) ^ mask) > 50))
    assert (stream.plan.workers, stream.path) == (["second"], path_after)
    assert sum(result.state_reset for result in results) == 1


def test_a_stream_with_no_worker_left_fails_its_frames_and_then_raises(daemons, path):
    daemons.serve("--failover-wait", "100ms")
    worker = daemons.work("only")
    with daemons.connect().stream(inverter(), SIZE, path=path) as stream:
        worker.popen.send_signal(signal.SIGSTOP)
        stream.push(frames(1)[0])
        worker.stop(signal.SIGKILL)
        assert stream.next().status == "failed"
        with pytest.raises(tw.Unavailable):
            stream.next()


def test_a_stream_outlasts_a_restart_of_the_coordinator(daemons):
    daemons.serve()
    first = daemons.work("first")
    notices = queue.Queue()
    wanted = {"guaranteed": True, "frame_rate": 1, "deadline": 5, "on_guarantee": notices.put}
    with daemons.connect().stream(inverter(), SIZE, **wanted) as stream:
        daemons.server.stop(signal.SIGKILL)
        assert not notices.get(timeout=PATIENCE_S).held
        stream.push(frames(1)[0])
        assert stream.next().status == "ok"
        daemons.serve(listen=daemons.address)
        assert notices.get(timeout=PATIENCE_S).held
        daemons.work("second")
        first.stop(signal.SIGKILL)
        stream.push(frames(1)[0])
        assert_array_equal(stream.next()["out"], ~frames(1)[0])


def test_a_secured_cluster_takes_the_clients_credentials(daemons, monkeypatch):
    tilewire("credentials", "keys")
    daemons.serve("--credentials", "keys/server")
    daemons.work("a", "--credentials", "keys/worker")
    with pytest.raises(tw.Unavailable):
        daemons.connect()
    with pytest.raises(tw.Unauthenticated):
        daemons.connect(credentials=tw.Credentials(Path("keys/client/ca.crt").read_bytes(), "wrong"))
    token = Path("keys/client/token")
    token.write_text("\ufeff" + token.read_text().strip() + " \r\n")
    monkeypatch.setenv("TILEWIRE_CREDENTIALS", "keys/client")
    monkeypatch.setenv("TILEWIRE_SERVER", daemons.address)
    with tw.connect() as cluster:
        for path in ("shared_memory", "gateway"):
            assert_array_equal(next(cluster.map(inverter(), frames(1), path=path))["out"], ~frames(1)[0])
    with tw.local() as cluster:  # It asks for no credentials, whatever the environment holds.
        assert_array_equal(cluster.run(inverter(), frames(1)[0])["out"], ~frames(1)[0])


def test_a_coordinator_that_is_gone_is_named(daemons):
    daemons.serve()
    daemons.server.stop()
    with pytest.raises(ConnectionError, match=daemons.address):
        daemons.connect()


def test_a_private_cluster_ends_with_its_client_or_its_process():
    def listens(address):
        return address.removeprefix("unix-abstract:") in Path("/proc/net/unix").read_text()

    with tw.local(labels=["left"]) as cluster:
        assert listens(cluster.address)
        stream = cluster.stream(inverter(worker="left"), SIZE)
    assert not listens(cluster.address)
    for call in (stream.next, cluster.workers):
        with pytest.raises(tw.Cancelled):
            call()
    opening = "import os, tilewire as tw; c = tw.local(); print(c.address, flush=True)"
    opening += "; s = c.stream(tw.Graph({'b': tw.input('a', 'u8')}), (8, 8))"
    for ending, code in [("", 0), ("; os.kill(os.getpid(), 9)", -9)]:
        script = [sys.executable, "-B", "-c", opening + ending]
        done = subprocess.run(
            script, cwd=ROOT / "client/python", capture_output=True, text=True, timeout=PATIENCE_S
        )
        assert done.returncode == code and "Traceback" not in done.stderr
        wait_until(lambda done=done: not listens(done.stdout.strip()))


def test_a_private_cluster_that_cannot_start_says_why():
    with pytest.raises(tw.Unavailable, match="TILEWIRE_PROGRAM"):
        tw.local(program="./absent")
    with pytest.raises(tw.Unavailable, match="nowhere"):
        tw.local(plugin_dir="nowhere")


def test_a_private_cluster_takes_plugins_and_devices():
    Path("plugins").mkdir()
    compile = ["cc", "-shared", "-fPIC", f"-I{ROOT}/worker/plugins/abi", "-o", "plugins/kuwahara.so"]
    subprocess.run([*compile, EXAMPLES / "plugin/kuwahara.c"], check=True)
    photo = tw.input("photo", "rgb")
    y = tw.channel_extract(tw.color_convert(photo, output_format="yuv4"))
    graph = tw.Graph({"painting": tw.op("kuwahara", photo, y, radius=4, name="brush")})
    files = ("-i", saved(noise(32, 48, 3), "in.npy"), "-o", "out.npy")
    tilewire("run", EXAMPLES / "plugin/painting.yaml", "--plugin-dir", "plugins", *files)
    with tw.local(plugin_dir="plugins", devices=["dsp"]) as cluster:
        assert_array_equal(cluster.run(graph, noise(32, 48, 3))["painting"], loaded("out.npy"))
        assert_array_equal(cluster.run(inverter(), frames(1)[0], target="dsp")["out"], ~frames(1)[0])
