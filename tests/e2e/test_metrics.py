"""Metrics, service discovery, logs, dashboards and alerts, with real daemons and a real Prometheus."""

import json
import os
import re
import signal
import subprocess
import time
import urllib.error
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from harness import (
    CANNY,
    PATIENCE_S,
    PROGRAM,
    ROOT,
    Process,
    command,
    copier,
    graph,
    node,
    noise,
    refusal,
    saved,
    tilewire,
    wait_until,
)
from monitoring import PROMETHEUS, PROMTOOL, Scrape, fetch, free_address, panel_queries, query, running

PIXELS = 48 * 64


@contextmanager
def joined(server, *flags):
    with Process("worker", "--server", server, "--no-calibration", *flags) as worker:
        assert " joined " in worker.line()
        yield worker


def targets(metrics):
    groups = json.loads(fetch(metrics, "/targets"))
    return {group["labels"]["__meta_tilewire_worker"]: group["targets"][0] for group in groups}


@pytest.fixture
def watched():
    """A coordinator and the worker `a`, which have done nothing yet."""
    metrics = free_address()
    with Process("server", "--listen", "127.0.0.1:0", "--metrics-listen", metrics) as server:
        address = server.address()
        with joined(address, "--name", "a", "--metrics-listen", "127.0.0.1:0") as process:
            picture = saved(noise(48, 64), "a.npy")
            yield SimpleNamespace(
                address=address,
                coordinator=metrics,
                worker=targets(metrics)["a"],
                worker_process=process,
                bench=("bench", copier(), "-i", picture, "--server", address),
            )


def await_sum(address, metric, value, **labels):
    wait_until(lambda: Scrape(address).sum(metric, **labels) >= value)
    assert Scrape(address).sum(metric, **labels) == value


def test_every_frame_and_byte_is_counted_once(watched):
    tilewire(*watched.bench, "--frames", 40)
    tilewire(*watched.bench, "--frames", 7, "--no-shm")
    tilewire(*watched.bench, "--frames", 3, "--gateway")
    tilewire(*watched.bench, "--frames", 5, "--deadline", "1us", "--best-effort")
    await_sum(watched.coordinator, "frames_total", 55)
    await_sum(watched.coordinator, "streams", 0)
    coordinator, worker = Scrape(watched.coordinator), Scrape(watched.worker)
    assert coordinator.sum("frames_total", status="ok", service="best_effort", simulated="false") == 50
    assert coordinator.sum("frames_total", status="late") == 5
    assert coordinator.sum("admissions_total", result="admitted") == 4
    for histogram in ("frame_latency_seconds", "frame_predicted_latency_seconds"):
        assert coordinator.sum(f"{histogram}_count") == 55
        assert coordinator.sum(f"{histogram}_sum") > 0

    assert worker.sum("worker_frames_total", outcome="ok", worker="a", target="cpu") == 55
    for direction in ("received", "sent"):
        assert worker.sum("worker_link_bytes_total", link="shared_memory", direction=direction) == 48 * PIXELS
        assert worker.sum("worker_link_bytes_total", link="grpc", direction=direction) == 7 * PIXELS
    assert worker.sum("worker_transfer_seconds_count", link="grpc") == 7
    for stage in ("queue", "transfer", "compute"):
        assert worker.sum(f"worker_{stage}_seconds_count") == 55
        assert 0 < worker.sum(f"worker_{stage}_seconds_sum") < coordinator.sum("frame_latency_seconds_sum")
    assert worker.sum("worker_compile_seconds_count") == 4
    misses = worker.sum("worker_compile_cache_lookups_total", result="miss")
    assert worker.sum("worker_compile_cache_lookups_total", result="hit") == 3 * misses > 0
    wait_until(lambda: Scrape(watched.worker).sum("pool_bytes") == 0)


def test_refusals_failovers_and_lost_workers_show(watched):
    refusal(*watched.bench, "--deadline", "1us", code=3)
    refusal(*watched.bench, "--target", "fpga")
    scrape = Scrape(watched.coordinator)
    counts = [scrape.sum("admissions_total", result=result) for result in ("admitted", "refused", "failed")]
    assert counts == [0, 1, 1]

    with Process(*watched.bench, "--fps", 50, "--frames", 100_000):
        wait_until(lambda: Scrape(watched.worker).sum("worker_frames_total") > 0)
        assert Scrape(watched.worker).sum("pool_bytes") >= 2 * PIXELS
        assert Scrape(watched.coordinator).sum("load_predicted", worker="a") > 0
        with joined(watched.address, "--name", "unlisted"):
            watched.worker_process.stop(signal.SIGKILL)
            wait_until(lambda: Scrape(watched.coordinator).sum("stream_moves_total", kind="failover") >= 1)
            wait_until(lambda: targets(watched.coordinator) == {})
            assert 'worker="a"' not in fetch(watched.coordinator, "/metrics")


def test_clients_cannot_add_series(watched):
    before = [Scrape(address).series.keys() for address in (watched.coordinator, watched.worker)]
    for size in range(8, 14):
        named = saved(graph(node("not", "a", "out", name=f"n{size}")) | {"name": f"g{size}"})
        tilewire("bench", named, "-i", saved(noise(size, size), "b.npy"), "--server", watched.address)
    assert before == [Scrape(address).series.keys() for address in (watched.coordinator, watched.worker)]


def test_pages_are_well_formed_whatever_a_worker_is_called(watched):
    name = 'é "x",y="\\'
    with joined(watched.address, "--name", name, "--target", "dsp", "--metrics-listen", "localhost:0"):
        listed = targets(watched.coordinator)[name]
        tilewire(*watched.bench, "--target", "dsp", "--frames", 2)
        await_sum(watched.coordinator, "frames_total", 2, simulated="true")
        assert all('simulated="true"' in series for series in Scrape(listed).series)
        for address in (watched.coordinator, listed):
            subprocess.run(
                [PROMTOOL, "check", "metrics"], input=fetch(address, "/metrics").encode(), check=True
            )
        served = Scrape(watched.coordinator).names() | Scrape(listed).names()
    documented = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/monitoring.md").read_text(), re.MULTILINE)
    assert served == {f"tilewire_{name}" for name in documented if name.islower()}
    assert set(re.findall(r"tilewire_\w+", (ROOT / "dashboards/alerts.yaml").read_text())) <= served


@pytest.mark.parametrize(("path", "method", "code"), [("/", "GET", 404), ("/metrics", "POST", 405)])
def test_the_port_serves_only_its_pages(watched, path, method, code):
    with pytest.raises(urllib.error.HTTPError) as error:
        fetch(watched.coordinator, path, method)
    assert error.value.code == code


def test_a_bad_metrics_address_is_refused(watched):
    for daemon in (("server", "--listen", "127.0.0.1:0"), ("worker", "--server", watched.address)):
        for address, cause in (
            ("9470", "write HOST:PORT"),
            ("unix:metrics", "write HOST:PORT"),
            ("0.0.0.0:0", "--insecure"),
            (watched.coordinator, "in use"),
        ):
            assert cause in refusal(*daemon, "--metrics-listen", address)
        assert "text or json" in refusal(*daemon, "--log-format", "xml")


def test_json_logs_carry_the_same_stream_id_in_both_daemons():
    logging = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    flags, address, name = ("-v", "--log-format", "json"), free_address(), 'a "b\\'
    with (
        running(*command("server", "--listen", address, *flags), **logging) as server,
        running(*command("worker", "--server", address, "--name", name, *flags), **logging) as worker,
    ):
        assert " joined " in worker.stdout.readline()
        tilewire("bench", copier(), "-i", saved(noise(8, 8), "a.npy"), "--server", address, "--frames", 3)
        logs = []
        for daemon in (worker, server):
            daemon.terminate()
            logs.append([json.loads(line) for line in daemon.stderr])
    assert all({"time", "level", "message"} <= line.keys() for log in logs for line in log)
    (stream,) = {line["stream"] for line in logs[1] if "stream" in line}
    frames = [
        (line["stream"], line["epoch"], line["frame"], line["worker"]) for line in logs[0] if "frame" in line
    ]
    assert frames == [(stream, 1, frame, name) for frame in (1, 2, 3)]


def test_watch_shows_rates_and_outlasts_the_coordinator():
    address = free_address()
    with Process("server", "--listen", address) as server, joined(server.address(), "--name", "a"):
        load = ("bench", copier(), "-i", saved(noise(8, 8), "a.npy"), "--fps", 50, "--frames", 100_000)
        with Process("status", "--watch", "--interval", "200ms", "--server", address) as watch:

            def await_line(pattern):
                wait_until(lambda: re.search(pattern, watch.line()))

            await_line("latency +no frames")
            with Process(*load, "--server", address):
                await_line("streams +1 open")
                await_line(r"frames/s +[1-9][\d.]* ok, 0.0 late")
                await_line("latency +p50 within .*s, p99 within")
                await_line("^a +cpu ")
            server.stop(signal.SIGKILL)
            await_line("does not answer")
            with Process("server", "--listen", address):
                await_line(r"frames/s +0.0 ok")
            assert watch.stop(signal.SIGINT) == 0


def test_alert_rules_fire_when_they_should():
    tests = ROOT / "dashboards/alerts_test.yaml"
    subprocess.run([PROMTOOL, "test", "rules", tests], check=True)
    for rule in yaml.safe_load((ROOT / "dashboards/alerts.yaml").read_text())["groups"][0]["rules"]:
        assert f"alertname: {rule['alert']}\n" in tests.read_text()


def test_every_panel_has_data_from_a_loaded_cluster():
    metrics, prometheus = free_address(), free_address()
    config = (ROOT / "deploy/prometheus.yaml").read_text().replace("coordinator:9470", metrics)
    config = config.replace("/etc/prometheus", str(ROOT / "dashboards")).replace(" 5s", " 500ms")
    up = ("up", "--listen", "127.0.0.1:0", "--workers", 2, "--dsp", 1, "--fpga", 1, "--no-admission")
    with ExitStack() as stack:
        cluster = stack.enter_context(Process(*up, "--metrics-listen", metrics))
        stack.callback(cluster.stop)
        load = (ROOT / "deploy/generate-load", cluster.address(), CANNY, saved(noise(96, 128, 3), "a.npy"))
        path = f"{PROGRAM.parent}:{os.environ['PATH']}"
        stack.enter_context(running(*load, env=os.environ | {"PATH": path}))
        flags = (f"--config.file={saved(config, 'prometheus.yaml')}", f"--web.listen-address={prometheus}")
        stack.enter_context(running(PROMETHEUS, *flags, "--log.level=warn"))

        wait_until(lambda: query(prometheus, "sum(up)") == [5])
        empty, deadline = panel_queries("10s"), time.monotonic() + PATIENCE_S / 2
        assert len(empty) > 30
        while empty := [expression for expression in empty if not query(prometheus, expression)]:
            assert time.monotonic() < deadline, empty
            time.sleep(0.2)
        assert query(prometheus, 'count(tilewire_worker_frames_total{simulated="true"} > 0)') == [2]


def test_client_libraries_do_not_link_prometheus():
    folder = Path(PROGRAM).parents[1] / "lib"
    libraries = [*folder.glob("lib*.so"), folder / "libtilewire_client.a", folder / "libtilewire_transport.a"]
    for library in libraries:
        assert b"prometheus" not in library.read_bytes(), library
