"""`tilewire run` on single pictures."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from harness import (
    CANNY,
    EXAMPLES,
    Array,
    Cluster,
    blurred,
    copier,
    graph,
    loaded,
    luma,
    node,
    noise,
    refusal,
    saved,
    steep,
    tilewire,
    two_part_graph,
    windows,
)
from numpy.testing import assert_array_equal


def eroded(image: Array) -> Array:
    return np.asarray(windows(image).min((2, 3)))


def dilated(image: Array) -> Array:
    return np.asarray(windows(image).max((2, 3)))


def blocks(seed: int) -> Array:
    """A colour picture with shapes large enough to outlast an erosion."""
    return np.asarray(noise(12, 18, 3, seed=seed).repeat(4, 0).repeat(4, 1) ^ (noise(48, 72, 3) & 15))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sobel_edges", lambda y: steep(blurred(y), [1, 2, 1])),
        ("prewitt_edges", lambda y: steep(y, [1, 1, 1])),
        ("prewitt_window", lambda y: steep(y, [1, 1, 1])),
        ("unsharp_mask", lambda y: np.clip(y + np.trunc(1.5 * (y - blurred(y))), 0, 255)),
        ("morphology", lambda y: eroded(dilated(dilated(eroded(255 * (y > 127)))))),
    ],
)
def test_examples_match_numpy(name: str, expected: Callable[[Array], Array]) -> None:
    done = tilewire("run", EXAMPLES / f"{name}.yaml", "-i", saved(blocks(1), "in.png"), "-o", "out.png")
    assert_array_equal(loaded("out.png"), expected(luma(blocks(1))))
    assert done.stdout == ""
    assert done.stderr.startswith("frame time: ") and done.stderr.count("\n") == 1


def test_motion_mask_takes_two_named_inputs() -> None:
    saved(blocks(1), "1.png"), saved(blocks(2), "2.png")
    tilewire(
        "run", EXAMPLES / "motion_mask.yaml", "-i", "current=2.png", "previous=1.png", "-o", "mask=out.png"
    )
    change = abs(blurred(luma(blocks(1))) - blurred(luma(blocks(2))))
    assert_array_equal(loaded("out.png"), dilated(eroded(255 * (change > 20))))


def test_pseudo_canny_draws_a_step_as_a_thin_line() -> None:
    step = np.zeros((20, 40, 3), np.uint8)
    step[:, 20:] = 40
    tilewire("run", "-i", saved(step, "step.png"), "-o", "edges.png", CANNY)
    assert np.argwhere(loaded("edges.png")).tolist() == [[y, 19] for y in range(20)]
    tilewire("run", CANNY, "-i", "step.png", "-o", "none.png", "--set", "cut.lower=200")
    assert not loaded("none.png").any()


@pytest.mark.parametrize("flags", ["", "--no-shm", "--gateway", "--target cpu"])
@pytest.mark.parametrize("embedded", [True, False])
def test_every_way_to_the_workers_gives_the_same_pixels(cluster: Cluster, embedded: bool, flags: str) -> None:
    where = [] if embedded else ["--server", cluster.address]
    tilewire(
        "run", two_part_graph(), "-i", saved(noise(131, 77), "a.npy"), "-o", "out.npy", *where, *flags.split()
    )
    assert_array_equal(loaded("out.npy"), 255 - blurred(noise(131, 77)))


def test_the_graph_may_stand_among_the_flags() -> None:
    invert, picture = saved(graph(node("not", "a", "out"))), saved(noise(5, 6), "a.npy")
    tilewire("run", "--trace", "trace.json", "-i", picture, invert, "-o", "out.npy")
    assert_array_equal(loaded("out.npy"), 255 - noise(5, 6))
    assert "traceEvents" in Path("trace.json").read_text()


def test_bands_get_embedded_workers_of_their_own() -> None:
    blur = saved(graph(node("gaussian_3x3", "a", "out")))
    tilewire("run", blur, "-i", saved(noise(131, 77), "a.npy"), "-o", "out.npy", "--bands", 3, "--threads", 1)
    assert_array_equal(loaded("out.npy"), blurred(noise(131, 77)))


def test_set_takes_lists_and_unwanted_outputs_are_left_out() -> None:
    convolve = node("custom_convolution", "a", "out", name="k.1", params={"coefficients": [[1]]})
    path = saved(graph(convolve, node("not", "a", "other"), outputs="out other"))
    tilewire(
        "run",
        path,
        "-i",
        saved(noise(5, 6), "a.npy"),
        "-o",
        "out=out.npy",
        "--set",
        "k.1.coefficients=[[0, -2, 0]]",
    )
    assert_array_equal(loaded("out.npy"), -2 * noise(5, 6).astype(int))
    assert sorted(os.listdir()) == ["a.npy", "graph.json", "out.npy"]


@pytest.mark.parametrize("name", ["mes photos/café à l'été", "k=v/x=1", "[2024] {a}*", "100%"])
def test_paths_may_hold_anything(name: str) -> None:
    saved(noise(4, 6), f"{name}.png")
    path = copier().rename(f"{name}.json")
    tilewire("run", path, "-i", f"{name}.png", "-o", f"./{name} 1.PNG")
    tilewire("run", path, "-i", f"a={name} 1.PNG", "-o", f"out={name} 2.png")
    assert_array_equal(loaded(f"{name} 2.png"), noise(4, 6))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o out.png", "add -i rgb=FILE"),
        ("-i in.png", "add -o edges=FILE"),
        ("-i absent.png -o out.png", "'absent.png': No such file"),
        ("-i rbg=in.png -o out.png", "no input 'rbg'"),
        ("-i in.png -o edge=out.png", "did you mean 'edges'"),
        ("-i in.png -o out.png other.png", "given 2 files"),
        ("-i in.png -o absent/out.png", "folder does not exist"),
        ("-i in.png -o out", "no extension"),
        ("-i in.png -o out.txt", "use .npy, .png"),
        ("-i in.png -o in.png", "overwrite"),
        ("-i in.png -o out.png --trace absent/t.json", "absent/t.json"),
        ("-i odd.png -o out.png", "even"),
        ("-i in.png -o out.png --set cut", "NODE.PARAM=VALUE"),
        ("-i in.png -o out.png --set cat.lower=1", "did you mean 'cut'"),
        ("-i in.png -o out.png --set cut.lowr=1", "lower"),
        ("-i in.png -o out.png --set cut.lower=high", "'high'"),
        ("-i in.png -o out.png --target cuda", "cuda"),
        ("-i in.png -o out.png --target abacus", "abacus"),
        ("-i in.png -o out.png --threads 0", "--threads: expected a whole number"),
        ("-i in.png -o out.png --in-flight 65", "from 1 to 64"),
        ("-i in.png -o out.png --treads 2", "did you mean '--threads'"),
    ],
)
def test_bad_usage_names_the_cause_and_writes_nothing(arguments: str, words: str) -> None:
    saved(noise(4, 6, 3), "in.png"), saved(noise(5, 6, 3), "odd.png")
    assert words in refusal("run", CANNY, *arguments.split())
    assert sorted(os.listdir()) == ["in.png", "odd.png"]


def test_a_pin_that_nothing_fits_is_refused(cluster: Cluster) -> None:
    path = saved(graph(node("not", "a", "out", worker="nobody")))
    arguments = ("-i", saved(noise(4, 6), "a.png"), "-o", "out.png", "--server", cluster.address)
    assert "nobody" in refusal("run", path, *arguments)


def test_a_failed_run_leaves_the_old_output() -> None:
    Path("out.png").write_text("old")
    refusal("run", CANNY, "-i", saved(noise(5, 5, 3), "odd.png"), "-o", "out.png")
    assert Path("out.png").read_text() == "old"
