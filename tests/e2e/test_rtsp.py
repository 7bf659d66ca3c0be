"""`tilewire run` on H.264 from RTSP servers that the tests start."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import rtsp_server
from harness import Process, copier, graph, loaded, node, noise, refusal, saved, tilewire, wait_until
from rtsp_server import LUMAS

PASSWORD = "s3cr@t:w/rd"
IN_URL = "s3cr@t:w%2Frd"


@contextmanager
def cameras(port=0, *login):
    """Gives the server's process, which has its `address`."""
    command = [sys.executable, "-B", rtsp_server.__file__, str(port), *login]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            server.port = int(server.stdout.readline())
            server.address = f"127.0.0.1:{server.port}"
            yield server
        finally:
            server.kill()


@pytest.fixture(scope="module")
def url():
    with cameras() as server:
        yield f"rtsp://{server.address}"


@pytest.fixture(scope="module")
def guarded():
    with cameras(0, "admin", PASSWORD) as server:
        yield server.address


@pytest.fixture
def nobody():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{closed.getsockname()[1]}"


def meter(format="nv12"):
    """The mean of green, which for YUV is right only with the stream's range."""
    nodes = [
        node("color_convert", "a", "rgb", params={"output_format": "rgb"}),
        node("channel_extract", "rgb", "green", params={"channel": "g"}),
        node("mean_stddev", "green", "mean"),
    ]
    return saved(graph(*nodes, outputs="mean", a=format))


def rows_in(text, camera=None):
    rows = [json.loads(line) for line in text.split("\n")[:-1]]
    return [row for row in rows if camera in (None, row["camera"])]


def logged(camera):
    return rows_in(Path("log.jsonl").read_text(), camera) if Path("log.jsonl").exists() else []


def story(camera):
    """What has happened so far, without repeats. A busy host may drop a frame at any time."""
    events = [row.get("gap", "frame") for row in logged(camera) if row.get("gap") != "dropped"]
    return [event for i, event in enumerate(events) if events[i - 1 : i] != [event]]


def test_cameras_of_different_sizes_are_told_apart_and_a_dead_one_is_marked(url, nobody):
    urls = [f"{url}/dark", f"{url}/small", f"rtsp://{nobody}/x", f"{url.replace('rtsp', 'rtspu')}/light"]
    done = tilewire("run", meter(), "-i", *urls, "-o", "-", "--frames", 10, "--queue", "lossless")
    for address in urls:
        rows = rows_in(done.stdout, address)
        if nobody in address:
            assert [row["gap"] for row in rows] == ["lost"] and address in done.stderr
            continue
        assert [row["frame"] for row in rows] == list(range(10))
        assert [row["mean"] for row in rows] == pytest.approx([LUMAS[address.split("/")[-1]]] * 10, abs=3)
        assert np.median(np.diff([row["timestamp"] for row in rows])) == pytest.approx(1 / 30, abs=0.01)


def test_a_camera_that_stalls_or_goes_away_leaves_a_gap_and_comes_back(url):
    with cameras() as flaky:
        inputs = ("-i", f"{url}/dark", f"rtsp://{flaky.address}/light", "--camera-name", "steady", "flaky")
        with Process("run", meter(), *inputs, "-o", "log.jsonl", "--stall-timeout", "500ms") as run:
            wait_until(lambda: story("flaky")[-1:] == ["frame"])
            flaky.send_signal(signal.SIGSTOP)
            wait_until(lambda: story("flaky")[-2:] == ["frame", "stalled"])
            seen = len(logged("steady"))
            wait_until(lambda: len(logged("steady")) > seen + 10)
            flaky.send_signal(signal.SIGCONT)
            wait_until(lambda: story("flaky")[-2:] == ["stalled", "frame"])
            flaky.kill()
            wait_until(lambda: story("flaky")[-1] != "frame")
            with cameras(flaky.port):
                wait_until(lambda: story("flaky")[-1] == "frame")
                assert run.stop(signal.SIGINT) == 0
    frames = [row for row in logged("flaky") if "mean" in row]
    assert all(np.diff([row["frame"] for row in frames]) > 0)
    assert frames[-1]["timestamp"] > frames[0]["timestamp"] + 0.5


def test_ctrl_c_completes_each_camera_s_files(url):
    content = graph(node("copy", "a", "out"), node("mean_stddev", "a", "mean"), outputs="out mean")
    outputs = ("-o", "out={camera}.mkv", "-o", "mean=log.jsonl", "--camera-name", "door", "yard")
    with Process("run", saved(content), "-i", f"{url}/dark", f"{url}/small", *outputs) as run:
        wait_until(lambda: all("frame" in story(camera) for camera in ("door", "yard")))
        assert run.stop(signal.SIGINT) == 0
    assert sorted(path.name for path in Path().iterdir()) == [
        "door.mkv",
        "graph.json",
        "log.jsonl",
        "yard.mkv",
    ]
    tilewire("run", copier(), "-i", "yard.mkv", "-o", "frames/")
    means = [loaded(path).mean() for path in sorted(Path("frames").iterdir())]
    assert means == pytest.approx([row["mean"] for row in logged("yard") if "mean" in row])


def test_several_live_inputs_make_one_frame_and_fps_thins_them(url, nobody):
    content = graph(
        node("absdiff", "a b", "d"),
        node("absdiff", "d c", "e"),
        node("and", "e mask", "out"),
        a="u8",
        b="u8",
        c="u8",
        mask="u8",
    )
    inputs = [
        f"a=rtsp://{nobody}/x",
        f"b={url}/dark",
        f"c={url}/light",
        f"mask={saved(np.full((240, 322), 255, np.uint8), 'mask.png')}",
    ]
    content["nodes"].append(node("mean_stddev", "out", "mean"))
    content["outputs"] = ["mean"]
    done = tilewire(
        "run", saved(content), "-i", *inputs, "-o", "-", "--frames", 5, "--fps", 10, "--queue", "lossless"
    )
    gap, *rows = rows_in(done.stdout)
    assert gap["gap"] == "lost" and nobody in gap["reason"]
    assert [row["mean"] for row in rows] == pytest.approx([200 - (128 - 50)] * 5, abs=4)
    assert np.median(np.diff([row["timestamp"] for row in rows])) == pytest.approx(0.1, abs=0.02)


def test_a_login_comes_from_the_url_or_a_file_and_is_never_shown(guarded):
    login = saved(f"\ufeffadmin:{PASSWORD} \r\n", "login.txt")
    inputs = (
        "-i",
        f"rtsp://admin:{IN_URL}@{guarded}/dark",
        f"rtsp://{guarded}/light",
        "--camera-login",
        login,
    )
    done = tilewire("run", meter(), *inputs, "-o", "-", "--frames", 2, "--queue", "lossless")
    assert {row["camera"] for row in rows_in(done.stdout) if "mean" in row} == {
        f"rtsp://{guarded}/{name}" for name in ("dark", "light")
    }
    assert "s3cr" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-i rtsp://admin:s3cr-wrong@{guarded}/dark", "check the user and the password"),
        (f"-i rtsp://admin:{IN_URL}@{{guarded}}/absent", "Not Found"),
        (
            "-i rtsp://admin:s3cr@{nobody}/x?channel=1&password=s3cr&n=2",
            "/x?channel=1&password=***&n=2: Could not open",
        ),
        (f"-i rtsp://admin:{PASSWORD}@{{nobody}}/x", "%2F"),
        ("-i rtsp://admin:s3cr@", "no host"),
        ("-i b=rtsp://admin:s3cr@{nobody}/x", "no input 'b'"),
        ("-i http://admin:s3cr@{nobody}/x", "{nobody}"),
        ("rtsp://admin:s3cr@{nobody}/x", "unexpected argument"),
        ("-i rtsp://admin:s3cr@{nobody}/x picture.png", "cameras or files"),
        ("-i rtsp://{nobody}/x --camera-login login.txt", "USER:PASSWORD"),
        ("-i rtsp://{nobody}/x --camera-name a b", "1 different name"),
        ("-i /dev/video9999", "/dev/video9999"),
        ("-i rtsp://{nobody}/x --queue oldest", "lossless or newest"),
    ],
)
def test_a_camera_that_cannot_be_used_is_refused_without_its_password(arguments, cause, guarded, nobody):
    saved("s3cr", "login.txt")
    places = {"guarded": guarded, "nobody": nobody}
    error = refusal("run", meter(), *arguments.format(**places).split(), "-o", "-")
    assert cause.format(**places) in error and "s3cr" not in error


def test_cameras_need_outputs_that_keep_them_apart(nobody):
    error = refusal("run", copier(), "-i", f"rtsp://{nobody}/a", f"rtsp://{nobody}/b", "-o", "both.mp4")
    assert "put {camera} in the path" in error


def test_a_guarantee_is_asked_for_at_the_camera_s_rate(url):
    line = (
        "run",
        meter(),
        "-i",
        f"{url}/dark",
        "-o",
        "-",
        "--frames",
        5,
        "--queue",
        "lossless",
        "--deadline",
    )
    assert "deadline" in tilewire(*line, "1us", code=3).stderr
    assert "5 frames were late" in tilewire(*line, "1us", "--best-effort").stderr


def test_files_take_a_frame_limit_and_a_deadline():
    for index in range(5):
        saved(noise(8, 8, seed=index), f"in/{index}.png")
    tilewire("run", copier(), "-i", "in", "-o", "first/", "--frames", 2, "--deadline", "1s")
    assert sorted(path.name for path in Path("first").iterdir()) == ["0.png", "1.png"]
    flags = ("--fps", 1000, "--deadline", "1us", "--best-effort", "--drop-late")
    assert "5 frames were dropped" in tilewire("run", copier(), "-i", "in", "-o", "none/", *flags).stderr
    assert not list(Path("none").iterdir())
