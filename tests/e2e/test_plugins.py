"""Plugins from the command line: the example, and files that are wrong."""

import json
import shutil
import subprocess
from pathlib import Path

import grpc
import numpy as np
import pytest
from google.protobuf import json_format
from harness import (
    EXAMPLES,
    PROGRAM,
    ROOT,
    Array,
    Process,
    graph,
    loaded,
    luma,
    node,
    noise,
    refusal,
    saved,
    tilewire,
)
from numpy.testing import assert_array_equal
from test_grpc import Api, image

PAINTING = EXAMPLES / "plugin/painting.yaml"
EXAMPLE_DIR = PROGRAM.parent.parent / "examples/plugins"
SOURCE = (EXAMPLES / "plugin/kuwahara.c").read_text()
ENTRY = "const tw_plugin* tilewire_plugin(void) {"


def built(old: str, new: str) -> Path:
    """A folder with the example plugin, changed."""
    assert old in SOURCE
    source = saved(SOURCE.replace(old, new), "changed/plugin.c")
    flags = ["-shared", "-fPIC", "-w", "-I", str(ROOT / "worker/plugins/abi")]
    subprocess.run(["clang-19", *flags, source, "-o", source.with_suffix(".so")], check=True)
    return source.parent


def kuwahara(rgb: Array, radius: int) -> Array:
    height, width = rgb.shape[:2]
    padded = np.pad(rgb.astype(int), [(radius, radius), (radius, radius), (0, 0)], "edge")
    view = np.lib.stride_tricks.sliding_window_view
    squares = view(padded, (radius + 1, radius + 1), (0, 1))
    guide = view(luma(padded).astype(int), (radius + 1, radius + 1))
    area = (radius + 1) ** 2
    means = (squares.sum((3, 4)) + area // 2) // area
    spreads = area * (guide**2).sum((2, 3)) - guide.sum((2, 3)) ** 2
    corners = [np.s_[y : y + height, x : x + width] for y in (0, radius) for x in (0, radius)]
    calmest = np.argmin([spreads[corner] for corner in corners], 0)
    return np.asarray(np.choose(calmest[..., None], [means[corner] for corner in corners]))


@pytest.mark.parametrize("flags", [["--threads", "2"], ["--bands", "2"], ["--no-shm"]])
def test_the_example_paints_as_its_formula_says(flags: list[str]) -> None:
    photo = noise(150, 200, 3)
    files = ("-i", saved(photo, "a.npy"), "-o", "b.npy")
    tilewire("run", PAINTING, "--plugin-dir", EXAMPLE_DIR, *files, *flags)
    assert_array_equal(loaded("b.npy"), kuwahara(photo, 4))


def test_a_plugin_sees_colour_tags_and_passes_them_on() -> None:
    op = """
    static const tw_port video[] = {{"video", TW_IMAGE, TW_NV12}, {0}};
    static int show(void* state, const tw_frame* frame, tw_error* error) {
      *tw_row(&frame->outputs[0], 0, 0) = frame->inputs[0].spec.colour;
      return 0;
    }
    static const tw_op shows[] = {{"show_tags", "1", "", video, video, .run = show}, {0}};
    static const tw_plugin other = {TW_ABI_VERSION, shows};
    """
    folder = built(ENTRY, op + ENTRY + "return &other;")
    declared = {"name": "a", "format": "nv12", "color_range": "limited"}
    arguments = (saved(graph(node("show_tags", "a", "out")) | {"inputs": [declared]}), "--plugin-dir", folder)
    assert tilewire("verify", *arguments).stdout.count("bt709 limited") == 3
    tilewire("run", *arguments, "-i", saved(noise(6, 4), "a.npy"), "-o", "b.npy")
    assert loaded("b.npy")[0, 0] == 2


def test_faults_have_their_lines_with_and_without_the_plugin() -> None:
    assert "painting.yaml:10: node 'brush': unknown op" in refusal("verify", PAINTING)
    assert "8x6 rgb" in tilewire("verify", PAINTING, "--plugin-dir", EXAMPLE_DIR, "--size", "8x6").stdout
    pair = saved(graph(node("kuwahara", "a b", "out"), a="u8", b="u8"))
    error = refusal("verify", pair, "--plugin-dir", EXAMPLE_DIR, "--size", "a=8x6", "--size", "b=4x4")
    assert "graph.json:" in error and "input 'guide'" in error and "expected size 8x6, got 4x4" in error


def test_a_cluster_serves_clients_that_lack_the_plugin_and_refuses_a_worker_that_differs() -> None:
    with Process("up", "--listen", "127.0.0.1:0", "--threads", "1", "--plugin-dir", EXAMPLE_DIR) as up:
        server = ("--server", up.address())
        listed = json.loads(tilewire("ops", *server, "--json").stdout)["ops"]
        assert listed[-1] == json.loads(
            tilewire("ops", "kuwahara", "--plugin-dir", EXAMPLE_DIR, "--json").stdout
        )
        assert "brush" in tilewire("explain", PAINTING, *server, "--size", "64x64").stdout
        photo = noise(20, 30, 3)
        files = ("-i", saved(photo, "a.npy"), "-o", "b.npy")
        tilewire("run", PAINTING, *server, *files, "--set", "brush.radius=2")
        assert_array_equal(loaded("b.npy"), kuwahara(photo, 2))
        assert "from 1 to 32" in refusal("verify", PAINTING, *server, "--set", "brush.radius=0")
        assert "cannot go with --server" in refusal("verify", PAINTING, *server, "--plugin-dir", EXAMPLE_DIR)

        newer = built('.version = "1"', '.version = "2"')
        error = refusal("worker", *server, "--no-calibration", "--plugin-dir", newer)
        assert (
            "version '2' of the plugin op 'kuwahara', but the live worker 'worker-1' has version '1'" in error
        )
        assert up.stop() == 0


def test_plain_stubs_run_a_plugin_and_cannot_feed_its_validator_nonsense(
    stubs: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.syspath_prepend(stubs)
    with (
        Process("up", "--listen", "127.0.0.1:0", "--threads", "1", "--plugin-dir", EXAMPLE_DIR) as up,
        grpc.insecure_channel(up.address(), [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        api = Api(channel)
        u8 = {"format": "u8"}
        for request, message in [
            ({"op": "../kuwahara.so"}, "no live worker has the plugin op"),
            ({"op": "kuwahara", "inputs": [u8] * 99}, "number of values"),
            ({"op": "kuwahara", "inputs": [u8, {"format": "f32"}]}, "expected u8, got f32"),
            ({"op": "kuwahara", "inputs": [u8, u8], "params": {"radius": -1}}, "from 1 to 32"),
        ]:
            with pytest.raises(grpc.RpcError, match=message):
                api.stub.ValidateNode(json_format.ParseDict(request, api.messages.ValidateNodeRequest()))
        step = image(b"\0\0\x09\x09", width=4)
        smooth = graph(node("kuwahara", "a a", "out", params={"radius": 1}))
        assert api.run({"graph": smooth, "inputs": {"a": step}}) == {"out": step}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{TW_ABI_VERSION,", "{99,", "built for ABI version 99, and this release has 1"),
        ("tilewire_plugin(void)", "other(void)", "exports no function 'tilewire_plugin'"),
        (ENTRY, "void absent(void);" + ENTRY + "absent();", "undefined symbol: absent"),
        (ENTRY, ENTRY + "exit(3);", "crashed in its start-up code (exit code 3)"),
        ('"kuwahara"', '"gaussian3x3"', "op 'gaussian3x3': a built-in op has that name"),
        (".run = run,", "", "op 'kuwahara': it has no function `run`"),
        ('"guide", TW_IMAGE, TW_U8', '"guide", TW_IMAGE, 0', "input 'guide': it has no formats"),
        (".default_number = 3", ".default_number = 33", "parameter 'radius': its default is not between"),
    ],
)
def test_a_bad_plugin_is_refused_by_name(old: str, new: str, message: str) -> None:
    error = refusal("ops", "--plugin-dir", built(old, new))
    assert "changed/plugin.so" in error and message in error


def test_a_bad_folder_is_refused() -> None:
    assert "cannot read the plugin folder 'absent'" in refusal("ops", "--plugin-dir", "absent")
    shutil.copytree(EXAMPLE_DIR, "twice")
    shutil.copy("twice/kuwahara.so", "twice/other.so")
    assert "op 'kuwahara' is also in" in refusal("ops", "--plugin-dir", "twice")
    saved("no library", "twice/other.so")
    assert "it cannot be loaded" in refusal("ops", "--plugin-dir", "twice")
