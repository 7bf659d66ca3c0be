"""The elements in gst-launch-1.0 lines."""

import re
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from gst_harness import App, frames_in, launch, raw, stats_in
from harness import (
    EXAMPLES,
    Process,
    blurred,
    children_of,
    copier,
    graph,
    loaded,
    node,
    noise,
    saved,
    tilewire,
    two_part_graph,
    wait_until,
)
from model_harness import PYTHON

GREY = raw("GRAY8", 64, 48)
FORMATS = {
    "RGB": ("rgb", (-1, 854, 3)),
    "NV12": ("nv12", (-1, 854)),
    "I420": ("iyuv", (-1, 854)),
    "YUY2": ("yuyv", (-1, 854, 2)),
    "GRAY8": ("u8", (-1, 854)),
}


def colours(caps, frames=6):
    """A sweep of colours that moves from frame to frame."""
    size = re.search(r"width=\d+,height=\d+", caps)[0]
    source = (
        f"videotestsrc num-buffers={frames} pattern=colors horizontal-speed=7 ! video/x-raw,format=RGB,{size}"
    )
    return f"{source} ! videoconvert dither=none ! {caps}"


def recorded(name):
    """Writes the frames to a file and passes them on. A tee keeps our pool from the source."""
    return f"tee name={name} ! queue ! filesink location={name}.raw {name}. ! queue"


def inverter():
    return saved(graph(node("not", "a", "out")), "invert.json")


def blurrer(format):
    """A window shows a wrong stride, and the way through RGB a wrong matrix or range."""
    if format == "u8":
        return graph(node("gaussian_3x3", "a", "b"), node("not", "b", "out"))
    nodes = [] if format == "rgb" else [node("color_convert", "a", "rgb", params={"output_format": "rgb"})]
    for channel in "rgb":
        nodes.append(
            node(
                "channel_extract",
                "rgb" if format != "rgb" else "a",
                channel + "0",
                params={"channel": channel},
            )
        )
        nodes.append(node("gaussian_3x3", channel + "0", channel + "1"))
    nodes.append(node("channel_combine", "b1 r1 g1", "out", params={"output_format": "rgb"}))
    return graph(*nodes, a=format)


@pytest.mark.parametrize("name", FORMATS)
def test_padded_frames_equal_those_of_run_without_a_copy(name):
    format, shape = FORMATS[name]
    content = blurrer(format)
    out = "GRAY8" if format == "u8" else "RGB"
    yuv = name not in ("RGB", "GRAY8")
    source = colours(raw(name, 854, 48, "framerate=30/1" + ",colorimetry=bt601" * yuv))
    printed = launch(
        f"{source} ! filesink location=in.raw "
        f"{source} ! tilewire graph={saved(content)} ! filesink location=out.raw"
    )
    [stats] = stats_in(printed)
    assert (stats["ok"], stats["copied-bytes"]) == (6, 0) and stats["shared-bytes"] > 0

    for index, frame in enumerate(frames_in("in.raw", name, 854, 48)):
        saved(frame.reshape(shape), f"in/{index}.npy")
    if yuv:
        content["inputs"][0] |= {"color_matrix": "bt601", "color_range": "limited"}
    tilewire("run", saved(content), "-i", "in", "-o", "run/%d.npy")
    expected = [loaded(f"run/{index}.npy").ravel() for index in range(6)]
    assert len(np.unique(expected[0])) > 20 and (expected[0] != expected[1]).any()
    assert np.array_equal(frames_in("out.raw", out, 854, 48), expected)


@pytest.mark.parametrize("name", ["NV12", "I420", "YUY2"])
def test_yuv_comes_out_with_its_padding_and_colorimetry(name, cluster):
    caps = raw(name, 322, 50, "framerate=25/1,colorimetry=bt601,pixel-aspect-ratio=4/3")
    element = f"tilewire graph={copier(FORMATS[name][0])} server={cluster.address}"
    printed = launch(f"{colours(caps)} ! {recorded('in')} ! {element} ! {caps} ! filesink location=out.raw")
    before, after = (frames_in(path, name, 322, 50) for path in ("in.raw", "out.raw"))
    assert np.array_equal(before, after)
    assert stats_in(printed)[0]["copied-bytes"] == before.size


@pytest.mark.parametrize("colorimetry", ["bt601", "bt709", "1:4:0:0", "1:3:5:1"])
def test_colorimetry_becomes_the_tags(colorimetry, cluster):
    to_rgb = saved(graph(node("color_convert", "a", "out", params={"output_format": "rgb"}), a="iyuv"))
    launch(
        f"videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff30c060 ! {raw('RGB', 64, 48)} "
        f"! videoconvert ! video/x-raw,format=I420,colorimetry={colorimetry} "
        f"! tilewire graph={to_rgb} server={cluster.address} ! filesink location=out.raw"
    )
    pixels = np.fromfile("out.raw", np.uint8).reshape(-1, 3).astype(int)
    # videoconvert truncates. The wrong matrix or range is off by more than 10.
    assert abs(pixels - [0x30, 0xC0, 0x60]).max() <= 5


def test_a_decoder_writes_into_our_pool():
    printed = launch(
        f"{colours(raw('I420', 322, 50))} ! x264enc ! tee name=t "
        "t. ! queue ! avdec_h264 ! filesink location=in.raw "
        f"t. ! queue ! avdec_h264 ! tilewire graph={copier('iyuv')} ! filesink location=out.raw"
    )
    assert stats_in(printed)[0]["copied-bytes"] == 0
    assert np.array_equal(frames_in("in.raw", "I420", 322, 50), frames_in("out.raw", "I420", 322, 50))


def test_elements_of_one_node_pass_any_value_on_in_place(cluster):
    wide = graph(node("convert_depth", "a", "out"))
    narrow = graph(node("convert_depth", "a", "out"), a="s16")
    graphs = [saved(wide, "wide.json"), saved(narrow, "narrow.json"), two_part_graph()]
    elements = " ! ".join(f"tilewire graph={path} server={cluster.address}" for path in graphs)
    printed = launch(
        f"{colours(GREY)} ! filesink location=in.raw {colours(GREY)} ! {elements} ! filesink location=out.raw"
    )
    assert [stats["copied-bytes"] for stats in stats_in(printed)] == [0, 0, 0]
    before, after = (np.fromfile(path, np.uint8).reshape(6, 48, 64) for path in ("in.raw", "out.raw"))
    assert np.array_equal(after, [255 - blurred(frame) for frame in before])


def test_each_input_and_output_has_a_pad():
    content = graph(
        node("absdiff", "left_eye right", "apart"),
        node("and", "left_eye mask", "masked"),
        outputs="apart masked",
        left_eye="u8",
        right="u8",
        mask="u8",
    )
    mask = noise(48, 64)
    launch(
        f"tilewiremulti name=t graph={saved(content)} constants=mask={saved(mask, 'mask.png')} "
        f"{colours(GREY)} ! {recorded('a')} ! t.sink_left-eye "
        f"videotestsrc pattern=snow num-buffers=9 ! {GREY} ! tee name=b ! queue ! t.sink_right "
        "b. ! queue ! filesink location=b.raw "
        "t.src_apart ! queue ! filesink location=apart.raw "
        "t.src_masked ! queue ! filesink location=masked.raw"
    )
    a, b, apart, masked = (
        frames_in(f"{name}.raw", "GRAY8", 64, 48) for name in ("a", "b", "apart", "masked")
    )
    assert np.array_equal(apart, abs(a.astype(int) - b[:6]))
    assert np.array_equal(masked, a & mask.ravel())


def test_cameras_of_any_size_and_length_share_batches_and_keep_their_own_state():
    previous = saved(graph(node("delay", "a", "out", params={"initial": "zero"})))
    cameras = [(322, 50, 8), (322, 50, 8), (64, 48, 8), (322, 50, 3)]
    line = f"tilewiremux name=m ! tilewire graph={previous} ! tilewiredemux name=d"
    for i, (width, height, frames) in enumerate(cameras):
        source = f"videotestsrc num-buffers={frames} pattern={[0, 11, 13, 18][i]} horizontal-speed=3"
        source += f" ! {raw('GRAY8', width, height)}"
        line += f" {source} ! filesink location=in{i}.raw {source} ! m.sink_{i}"
        line += f" d.src_{i} ! queue ! filesink location=out{i}.raw"
    [stats] = stats_in(launch(line))
    assert (stats["ok"], stats["copied-bytes"]) == (27, 0) and stats["batches"] < 27
    for i, (width, height, frames) in enumerate(cameras):
        before, after = (frames_in(f"{side}{i}.raw", "GRAY8", width, height) for side in ("in", "out"))
        assert len(after) == frames and not after[0].any() and np.array_equal(after[1:], before[:-1])


@pytest.mark.parametrize("cameras", [1, 8])
def test_a_batch_takes_two_messages_however_many_cameras_it_has(cameras):
    sources = f"videotestsrc num-buffers=10 ! {GREY} ! m. " * cameras
    [stats] = stats_in(launch(f"tilewiremux name=m ! tilewire graph={inverter()} ! fakesink {sources}"))
    assert stats["ok"] == 10 * cameras and stats["messages"] == 2 * stats["batches"]


CHANNEL_MEANS = """
import onnx, onnx.parser
onnx.save(onnx.parser.parse_model('''<ir_version: 8, opset_import: ["" : 13]>
    means (float[N, 3, 8, 8] image) => (float[N, 3] scores) {
        scores = ReduceMean<axes = [2, 3], keepdims = 0>(image)
    }'''), "models/means.onnx")
"""


def test_four_cameras_go_through_a_network_to_an_overlay():
    labels = ["red", "green", "blue"]
    saved("\n".join(labels), "models/means.labels.txt")
    subprocess.run([PYTHON, "-c", CHANNEL_MEANS], check=True)
    content = graph(
        node("dl_preprocess", "a", "tensor", params={"width": 8, "height": 8}),
        node("infer", "tensor", "scores", params={"model": "means"}),
        node("dl_classify", "scores", "best", params={"top_k": 1, "labels": "means"}),
        node("draw_detections", "a best", "out"),
        outputs="best out",
        a="nv12",
    )
    element = f"tilewire graph={saved(content)} model-dir=models post-results=true"
    line = f"tilewiremux name=m ! {element} ! tilewiredemux name=d"
    for i in range(4):
        line += f" videotestsrc num-buffers=3 pattern={labels[i % 3]} ! {raw('NV12', 322, 100)} ! m.sink_{i}"
        line += f" d.src_{i} ! queue ! filesink location=out{i}.raw"
    printed = launch(line)
    found = re.findall(r"tilewire-result, camera=\(int\)(\d).*?label\W+string\W+(\w+)", printed)
    assert found == [(str(i), labels[i % 3]) for i in range(4)] * 3
    [stats] = stats_in(printed)
    assert stats["copied-bytes"] == 0 and 0 < stats["inference-ns"] < stats["compute-ns"]
    red, green, _, red_again = (frames_in(f"out{i}.raw", "NV12", 322, 100)[:, : 322 * 100] for i in range(4))
    assert np.array_equal(red, red_again) and len(np.unique(red)) > 1 and len(np.unique(green)) > 1

    saved("not a model", "models/means.onnx")
    assert "'means" in launch(line, fails=True)


def test_bayer_frames_are_demosaiced_and_must_have_the_nodes_pattern(cluster):
    content = saved(graph(node("demosaic", "a", "out", params={"pattern": "grbg"})))
    line = (
        "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xff30c060 "
        "! video/x-bayer,{}width=322,height=50 "
        f"! tilewire graph={content} server={cluster.address} ! filesink location=out.raw"
    )
    assert "expected u8 in the Bayer pattern grbg" in launch(line.format("format=bggr,"), fails=True)
    launch(line.format(""))
    assert (
        abs(frames_in("out.raw", "RGB", 322, 50).reshape(-1, 3).astype(int) - [0x30, 0xC0, 0x60]).max() <= 2
    )


def test_results_are_posted_and_a_closed_gate_leaves_a_gap(cluster):
    gate = f"tilewire graph={EXAMPLES / 'night_gate.yaml'} server={cluster.address} set=night.limit=254"
    [stats] = stats_in(launch(f"{colours(GREY)} ! {gate} ! filesink location=out.raw"))
    assert stats["skipped"] == 6 and Path("out.raw").stat().st_size == 0

    mean = saved(graph(node("mean_stddev", "a", "out")))
    printed = launch(
        f"{colours(GREY, 1)} ! tilewire graph={mean} server={cluster.address} post-results=true "
        "! filesink location=out.raw"
    )
    posted = float(re.search(r"out\\*=\\*\(double\\*\)([\d.]+)", printed)[1])
    assert posted == pytest.approx(np.fromfile("out.raw", np.uint8).mean())


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        ("tilewire", "set the graph property"),
        ("tilewire graph=absent.yaml", "absent.yaml"),
        ("tilewire graph=bad.json", "'nott'"),
        ("tilewire graph=invert.json set=oot.x=1", "did you mean 'out'"),
        ("tilewire graph=invert.json output=oot", "expected one of 'out', 'a'"),
        ("tilewire graph=invert.json guarantee=true", "need a deadline"),
        ("tilewire graph=invert.json guarantee=true deadline=0.001", "deadline"),
        ("tilewire graph=invert.json target=abacus", "'abacus'"),
        ("tilewire graph=invert.json server={server} model-dir=models", "cannot go with server"),
        ("tilewire graph=invert.json server={nobody}", "{nobody}"),
        ("tilewire graph=invert.json server={server} credentials=nowhere", "nowhere"),
        ("tilewire graph=pair.json", "use tilewiremulti"),
        ("tilewiremulti graph=pair.json", "input 'b' has no pad"),
        ("tilewire graph=invert.json ! video/x-raw,format=RGB", "the next element does not take"),
        ("tilewire graph=pair.json constants=b=small.npy", "8x8"),
    ],
)
def test_errors_reach_the_bus_with_their_cause(elements, cause, cluster):
    inverter(), saved(noise(8, 8), "small.npy")
    saved(graph(node("nott", "a", "out")), "bad.json")
    saved(graph(node("and", "a b", "out"), a="u8", b="u8"), "pair.json")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        places = {"server": cluster.address, "nobody": f"127.0.0.1:{closed.getsockname()[1]}"}
        printed = launch(
            f"videotestsrc num-buffers=3 ! {GREY} ! {elements.format(**places)} ! fakesink", fails=True
        )
    complaints = printed[re.search(r"^(ERROR|WARNING): from element", printed, re.M).start() :]
    assert cause.format(**places) in complaints


@pytest.mark.parametrize(
    ("before", "cause"),
    [("", "input 'a': expected rgb"), ("tilewiremux !", "pad sink_0: expected video/x-raw")],
)
def test_caps_that_do_not_fit_are_named(before, cause, cluster):
    elements = f"{before} tilewire graph={copier('rgb')} server={cluster.address} ! fakesink"
    line = f"videotestsrc num-buffers=3 ! {GREY} ! {elements}"
    assert re.search(f"^ERROR: .*{cause}.*got video/x-raw.*GRAY8", launch(line, fails=True), re.M)
    with App(line) as app:
        assert cause in app.warning()
    assert "WARNING" not in launch(line.replace(GREY, f"{GREY} ! videoconvert"))


def test_a_decoder_that_cannot_be_linked_is_explained(cluster):
    element = f"tilewire graph={copier('rgb')} server={cluster.address}"
    printed = launch(f"videotestsrc ! {GREY} ! decodebin ! {element} ! fakesink", fails=True)
    assert "input 'a': expected rgb, got no pad that gives it; add videoconvert" in printed


def test_a_secured_cluster_takes_the_credentials_property():
    tilewire("credentials", "keys")
    with Process("up", "--listen", "127.0.0.1:0", "--no-calibration", "--credentials", "keys") as up:
        line = f"{colours(GREY)} ! tilewire graph={inverter()} server={up.address()} credentials=keys/client"
        assert stats_in(launch(f"{line} ! fakesink"))[0]["ok"] == 6
        saved("a-token-that-nobody-was-ever-given", "keys/client/token")
        assert "token" in launch(f"{line} ! fakesink", fails=True)


def test_elements_share_a_private_cluster_that_ends_with_a_killed_parent():
    element = f"tilewire graph={inverter()}"
    line = f"videotestsrc is-live=true ! {GREY} ! {element} ! {element} ! filesink location=out.raw"
    with subprocess.Popen(["gst-launch-1.0", "-q", *line.split()]) as parent:
        try:
            wait_until(lambda: Path("out.raw").exists() and Path("out.raw").stat().st_size > 0)
            children = [Path(f"/proc/{pid}") for pid in children_of(parent.pid)]
            [child] = [path for path in children if b"private" in (path / "cmdline").read_bytes()]
        finally:
            parent.kill()

    def ended():
        try:
            return not (child / "cmdline").read_bytes()
        except OSError:
            return True

    wait_until(ended)
