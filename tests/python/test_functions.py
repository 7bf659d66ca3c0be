"""Python functions as nodes."""

import os

import numpy as np
import pytest
from harness import blurred, luma, noise
from numpy.testing import assert_array_equal
from samples import SIZE, frames

import tilewire as tw


@tw.node()
def rolled(image, by=1):
    return np.roll(image, by, axis=1)


def test_a_function_runs_here_between_workers_parts(cluster, path):
    calls = []

    @tw.node(tw.Spec("u8"), tw.Spec("u32", "scalar"))
    def rolled_and_counted(image, mean):
        calls.append((os.getpid(), image.flags.writeable))
        return rolled(image, 3), int((image > mean).sum())

    source = tw.input("a", "u8")
    soft = tw.gaussian_3x3(source)
    moved, count = rolled_and_counted(soft, tw.mean_stddev(source)[0])
    graph = tw.Graph({"out": tw.not_(rolled(tw.absdiff(moved, source), by=2)), "count": count})
    for result, frame in zip(cluster.map(graph, frames(30), path=path), frames(30), strict=True):
        assert_array_equal(result["out"], 255 - rolled(abs(rolled(blurred(frame), 3) - frame), 2))
        assert result["count"] == (blurred(frame) > np.float32(frame.mean())).sum()
    assert calls == [(os.getpid(), False)] * 30
    assert cluster.verify(graph, SIZE)["count"] == tw.Spec("u32", "scalar")
    assert repr(cluster.explain(graph, SIZE)).count("Python, in this process") == 2


def test_a_function_may_be_the_whole_graph_and_read_constants_and_bgr(cluster):
    @tw.node(tw.Spec("u8"))
    def masked_luma(rgb, mask):
        return luma(rgb) & mask

    frame = frames(1)[0]
    assert_array_equal(cluster.call(rolled, frame, by=5), rolled(frame, 5))
    graph = tw.Graph({"out": masked_luma(tw.input("photo", "bgr"), tw.input("mask", "u8", constant=True))})
    photo = noise(32, 48, 3)
    assert_array_equal(
        cluster.run(graph, {"photo": photo, "mask": frame})["out"], luma(photo[..., ::-1]) & frame
    )


def test_a_function_that_fails_fails_its_frame_alone(cluster):
    answers = iter([lambda image: 1 / 0, lambda image: image[1:], lambda image: None, lambda image: image])
    moody = tw.node()(lambda image: next(answers)(image))
    graph = tw.Graph({"out": tw.not_(moody(tw.input("a", "u8"), name="moody"))})
    raised, misshapen, absent, good = cluster.map(graph, frames(4))
    assert isinstance(raised.error.__cause__, ZeroDivisionError) and raised.status == "failed"
    with pytest.raises(tw.CallbackError, match=r"'moody' returned .* got uint8 of shape \(31, 48\)"):
        misshapen["out"]
    assert "got None" in str(absent.error)
    assert_array_equal(good["out"], ~frames(4)[3])


def test_a_gate_skips_the_function_behind_it_and_no_other(cluster):
    source = tw.input("a", "u8")
    lit = tw.gate(source, tw.mean_stddev(source)[0], limit=40)
    moved = rolled(source)
    graph = tw.Graph({"gated": tw.not_(rolled(lit)), "mixed": tw.xor(moved, lit), "free": tw.not_(moved)})
    dark, bright = cluster.map(graph, [frames(1)[0] // 8, frames(1)[0]])
    assert (dark.status, dark.skipped_outputs, list(dark.outputs)) == (
        "skipped",
        ("gated", "mixed"),
        ["free"],
    )
    assert (bright.status, len(bright.outputs)) == ("ok", 3)


def test_tuning_watching_and_delays_work_behind_a_function(cluster):
    seen = []
    cut = tw.threshold(tw.delay(rolled(tw.input("a", "u8"))), name="cut", tunable="value")
    with cluster.stream(tw.Graph({"out": tw.not_(cut)}), SIZE, on_node={"cut": seen.append}) as stream:
        stream.push(frames(2)[0])
        stream.tune("cut", value=9)
        stream.push(frames(2)[1])
        for limit in (127, 9):
            assert_array_equal(stream.next()["out"], 255 * (rolled(frames(2)[0]) <= limit))
    assert [node.sequence for node in seen] == [1, 2]


def test_what_a_function_rules_out_is_refused(cluster):
    source, total = tw.input("a", "u8"), tw.feedback()
    with pytest.raises(tw.GraphError, match="in a cycle"):
        cluster.verify(tw.Graph({"out": total.bind(rolled(tw.max(source, tw.delay(total))))}))
    graph = tw.Graph({"out": rolled(source)})
    with pytest.raises(tw.InvalidArgument, match="never sent"):
        cluster.store(graph)
    with pytest.raises(tw.InvalidArgument, match="no guarantee can cover"):
        cluster.stream(graph, SIZE, guaranteed=True, deadline=1, frame_rate=1)
    with pytest.raises(TypeError, match=r"@tw\.node\(\)"):
        tw.node(len)


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_functions_and_ops_gives_numpys_result(cluster, seed):
    random = np.random.default_rng(seed)
    steps = [(tw.xor, np.bitwise_xor), (tw.max, np.maximum), (tw.node()(np.subtract), np.subtract)]
    source, frame = tw.input("a", "u8"), frames(1)[0]
    values = [(source, frame), (rolled(source), rolled(frame))]
    for _ in range(8):
        op, reference = steps[random.integers(3)]
        (a, a_pixels), (b, b_pixels) = (values[index] for index in random.integers(len(values), size=2))
        values.append((op(a, b), reference(a_pixels, b_pixels)))
    graph = tw.Graph({f"out{index}": value for index, (value, _) in enumerate(values[-4:])})
    assert_array_equal(list(cluster.run(graph, frame).values()), [pixels for _, pixels in values[-4:]])
