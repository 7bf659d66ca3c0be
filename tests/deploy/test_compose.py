"""deploy/compose.yaml on a real Docker engine, without Grafana, whose image would need a registry."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from compose_project import Project
from harness import PROGRAM, blurred, graph, node, noise, saved, wait_until
from monitoring import PROMETHEUS, Scrape, panel_queries, query
from tools import run

PICTURES = [noise(120, 160, seed=seed) for seed in range(61)]
FRAMES = 200_000  # More than any test waits for, so that each fault finds frames in flight.


@pytest.fixture(scope="module")
def prometheus_image(base_image, tmp_path_factory):
    """Debian's build, laid out as in the public image."""
    folder = tmp_path_factory.mktemp("prometheus")
    shutil.copy(PROMETHEUS, folder)
    (folder / "Dockerfile").write_text(
        f"FROM {base_image}\nCOPY prometheus /bin/\nRUN install -d -o nobody /prometheus\n"
        'USER nobody\nWORKDIR /prometheus\nENTRYPOINT ["/bin/prometheus"]\n'
    )
    run("docker", "build", "--tag=tilewire-test-prometheus", folder)
    return "tilewire-test-prometheus"


@pytest.fixture(scope="module")
def project(image, prometheus_image, tmp_path_factory):
    with Project(image, PROMETHEUS_IMAGE=prometheus_image) as project:
        services = set(project.compose("config", "--services").stdout.split()) - {"grafana"}
        project.compose("up", "--detach", "--pull=never", *services)
        project.fetch_credentials(tmp_path_factory.mktemp("credentials"))
        project.await_workers(4)
        yield project


def test_it_comes_up_healthy_confined_and_secured(project):
    daemons = ("coordinator", "worker", "dsp-worker", "fpga-worker")
    wait_until(
        lambda: all(each["State"]["Health"]["Status"] == "healthy" for each in project.containers(*daemons))
    )
    for container in project.containers():
        host = container["HostConfig"]
        assert container["Config"]["User"] in ("7470:7470", "nobody")
        assert (host["Privileged"], host["IpcMode"], host["CapDrop"]) == (False, "private", ["ALL"])
    services = json.loads(project.compose("--profile=*", "config", "--format=json").stdout)["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    assert run(PROGRAM, "status", "--server", project.server, check=False).returncode != 0
    assert (project.client / "token").read_text().strip() not in project.compose("logs").stdout


def test_the_load_generator_brings_every_panel_to_life(project):
    wait_until(lambda: query(project.prometheus, "sum(up)") == [5])
    for expression in panel_queries("20s"):
        wait_until(lambda: query(project.prometheus, expression))  # noqa: B023
    busy = 'count(rate(tilewire_worker_frames_total{simulated="true"}[20s]) > 0)'
    wait_until(lambda: query(project.prometheus, busy) == [2])


def test_a_program_on_the_host_can_use_it(project):
    job = (PROGRAM, "run", saved(graph(node("gaussian_3x3", "a", "out"))), "-i", saved(PICTURES[0], "a.npy"))
    run(*job, "-o", "out.npy", "--server", project.server, "--credentials", project.client)
    assert np.array_equal(np.load("out.npy"), blurred(PICTURES[0]))


def test_scale_adds_workers_and_keeps_the_secrets(project):
    for count in (3, 2):
        project.compose("up", "--detach", "--pull=never", f"--scale=worker={count}", "worker")
        project.await_workers(count + 2)
        wait_until(lambda: query(project.prometheus, "sum(up)") == [count + 3])  # noqa: B023


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    folder.chmod(0o755)
    (folder / "frames").mkdir()
    originals = [saved(picture, folder / f"{index}.npy") for index, picture in enumerate(PICTURES)]
    for frame in range(FRAMES):
        os.link(originals[frame % len(PICTURES)], folder / f"frames/{frame}.npy")
    saved(graph(node("gaussian_3x3", "a", "b"), node("histogram", "b", "out")), folder / "graph.json")
    return folder


class Results:
    """Reads a lossless stream's results as they come."""

    def __init__(self, process):
        self.process, self.lines = process, []
        self.reader = threading.Thread(target=lambda: [self.lines.append(line) for line in process.stdout])
        self.reader.start()

    def await_more(self):
        wanted = len(self.lines) + 3000  # More than the pipes between can hold.
        wait_until(lambda: len(self.lines) >= wanted or self.process.poll() is not None)
        assert self.process.poll() is None

    def check(self):
        histograms = [np.bincount(blurred(picture).ravel(), minlength=256).tolist() for picture in PICTURES]
        for frame, line in enumerate(list(self.lines)):
            result = json.loads(line)
            assert (result["frame"], result["out"]) == (frame, histograms[frame % len(PICTURES)])


@contextmanager
def streaming(project, footage, *flags):
    name = f"{project.name}-stream"
    job = (
        "run",
        "/footage/graph.json",
        "-i",
        "/footage/frames",
        "-o",
        "-",
        "--server=coordinator:7470",
        *flags,
    )
    command = project.command(
        "run",
        "--pull=never",
        "--no-deps",
        "-T",
        f"--name={name}",
        f"--volume={footage}:/footage:ro",
        "client",
        *job,
    )
    with subprocess.Popen(
        command, env=project.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as process:
        results = Results(process)
        try:
            yield results
            results.check()
        finally:
            run("docker", "rm", "--force", name, check=False)
            results.reader.join()


def busy_container(project):
    """The one worker that has a stream. Its address is its container's short id."""
    busy = []

    def found():
        busy[:] = [worker for worker in project.workers() if worker["streams"] > 0]
        return len(busy) == 1

    wait_until(found)
    return busy[0]["address"].split(":")[0]


def received(container, link):
    """Pixel bytes, from the worker's own metrics."""
    address = json.loads(run("docker", "inspect", container).stdout)[0]["NetworkSettings"]["Networks"]
    (network,) = address.values()
    return Scrape(f"{network['IPAddress']}:9471").sum(
        "worker_link_bytes_total", link=link, direction="received"
    )


@pytest.mark.parametrize("link", ["shared_memory", "grpc"])
def test_no_frame_is_lost_or_repeated_through_faults(project, footage, link):
    project.compose("stop", "load")
    project.await_workers(4)
    network = f"{project.name}_default"
    faults = [
        (["stop"], ["start"]),
        (["kill"], ["start"]),
        (["pause"], ["unpause"]),
        (["network", "disconnect", network], ["network", "connect", network]),
    ]
    with streaming(project, footage, "--target=cpu", *(["--no-shm"] if link == "grpc" else [])) as results:
        results.await_more()
        worker = busy_container(project)
        before = {kind: received(worker, kind) for kind in ("shared_memory", "grpc")}
        results.await_more()
        assert [kind for kind in before if received(worker, kind) > before[kind]] == [link]

        # The coordinator restarts first, so each failover also shows that the stream came back to it.
        project.compose("restart", "coordinator")
        results.await_more()
        project.await_workers(4)
        for strike, mend in faults:
            worker = busy_container(project)
            run("docker", *strike, worker)
            project.await_workers(3)
            assert busy_container(project) != worker
            results.await_more()
            run("docker", *mend, worker)
            project.await_workers(4)

        project.compose("kill", "coordinator")
        results.await_more()
        project.compose("start", "coordinator")
        project.await_workers(4)
        results.await_more()
