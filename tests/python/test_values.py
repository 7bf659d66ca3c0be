"""Every kind of value, in and out, on both paths."""

import numpy as np
import pytest
from harness import luma, noise
from numpy.testing import assert_array_equal
from samples import copier, once

import tilewire as tw

SHAPES = {"rgb": (6, 10, 3), "rgbx": (6, 10, 4), "yuv4": (3, 6, 10), "uyvy": (6, 10, 2), "yuyv": (6, 10, 2)}
SHAPES |= dict.fromkeys(("iyuv", "nv12", "nv21"), (9, 10))
NUMBERS = {"u8": "u1", "s16": "i2", "u16": "u2", "u32": "u4", "s32": "i4", "f32": "f4"}
POINTS = np.array([(x, -x, x / 2, x % 2) for x in range(40)], tw.KEYPOINT)
BOXES = np.array([(1.5, 2, 3, 4, 0.5, n, "crème brûlée" * n) for n in range(6)], tw.DETECTION)


def test_every_kind_of_value_comes_back_as_it_went(cluster, path):
    cases = {format: (tw.input(format, format), noise(*shape)) for format, shape in SHAPES.items()}
    for format, dtype in NUMBERS.items():
        cases[format] = (tw.input(format, format), (noise(5, 7) * 300.5 - 999).astype(int).astype(dtype))
    for name, declared, value in [
        ("whole", {"format": "s16", "type": "scalar"}, -7),
        ("real", {"format": "f32", "type": "scalar"}, 0.25),
        ("tensor", {"format": "f32", "type": "tensor", "shape": (2, 3, 4, 3)}, noise(2, 3, 4, 3) / 4),
        ("long", {"format": "u8", "type": "tensor", "shape": (40_001,)}, noise(40_001)),
        ("points", {"type": "keypoints", "capacity": 40}, POINTS),
        ("none", {"type": "keypoints"}, POINTS[:0]),
        ("boxes", {"type": "detections"}, BOXES),
    ]:
        cases[name] = (tw.input(name, **declared), value)
    graph = tw.Graph({f"{name} again": source for name, (source, _) in cases.items()})
    result = once(cluster, graph, {name: value for name, (_, value) in cases.items()}, path)
    for name, (_, value) in cases.items():
        assert_array_equal(result[f"{name} again"], value, name)
    assert [result[f"{format} again"].dtype for format in NUMBERS] == list(map(np.dtype, NUMBERS.values()))
    assert (type(result["whole again"]), type(result["real again"])) == (int, float)


@pytest.mark.parametrize("scale", ["half", "orb"])
def test_a_pyramid_is_a_list_of_its_levels(cluster, scale):
    def levels_of(pyramid):
        return [tw.pyramid_level(pyramid, level=level) for level in range(5)]

    made = tw.gaussian_pyramid(tw.input("a", "u8"), levels=5, scale=scale)
    outputs = cluster.run(
        tw.Graph({"all": made} | dict(zip("01234", levels_of(made), strict=True))), noise(37, 53)
    )
    given = tw.input("p", "u8", type="pyramid", levels=5, scale=scale)
    again = cluster.run(tw.Graph(dict(zip("01234", levels_of(given), strict=True))), outputs["all"])
    for name, level in zip("01234", outputs["all"], strict=True):
        assert_array_equal(level, outputs[name])
        assert_array_equal(level, again[name])


def test_lists_take_plain_rows(cluster):
    points = cluster.run(copier(type="keypoints"), [(3, 4), (5.0, 6)])["out"]
    assert points.tolist() == [(3, 4, 0, 1), (5, 6, 0, 1)]
    assert cluster.run(copier(type="detections"), [[1, 2, 3, 4]])["out"].tolist() == [(1, 2, 3, 4, 0, 0, "")]
    assert len(cluster.run(copier(type="keypoints"), [])["out"]) == 0


def test_any_strides_will_do(cluster, path):
    big = noise(24, 40, 4)
    views = [
        big[:12, 3:23, :3],
        big[::-2, ::2, 2::-1],
        np.asfortranarray(big[:12, :20, 1:]),
        big[:20, :12, :3].transpose(1, 0, 2),
        np.broadcast_to(big[0, 0, :3], (12, 20, 3)),
    ]
    assert_array_equal([result["out"] for result in cluster.map(copier("rgb"), views, path=path)], views)
    swapped = noise(4, 6).astype(">i2")
    assert_array_equal(once(cluster, copier("s16"), swapped[..., None], path)["out"], swapped)


@pytest.mark.parametrize("format", ["bgr", "bgra"])
def test_bgr_is_converted_where_it_is_declared(cluster, format):
    bgr = noise(6, 10, len(format))
    rgb = bgr[..., [2, 1, 0, 3][: len(format)]]
    photo = tw.input("photo", format)
    grey = tw.channel_extract(tw.color_convert(photo, output_format="yuv4"))
    outputs = cluster.run(tw.Graph({"grey": grey, "rgb": tw.copy(photo), "bgr": photo}, bgr="bgr"), bgr)
    for name, expected in {"grey": luma(rgb), "rgb": rgb, "bgr": bgr}.items():
        assert_array_equal(outputs[name], expected, name)
    with pytest.raises(tw.InvalidArgument, match="'grey' is u8, not rgb"):
        cluster.run(tw.Graph({"grey": grey}, bgr="grey"), bgr)


def test_planar_yuv_may_come_as_planes(cluster):
    y, u, v = noise(6, 10), noise(3, 5, seed=1), noise(3, 5, seed=2)
    pairs = np.dstack([u, v])
    for format, planes in [("i420", (y, u, v)), ("nv12", [y, pairs]), ("nv12", (y, pairs.reshape(3, 10)))]:
        frame = tw.input("a", format)
        outputs = cluster.run(tw.Graph({c: tw.channel_extract(frame, channel=c) for c in "yuv"}), planes)
        for name, plane in zip("yuv", (y, u, v), strict=True):
            assert_array_equal(outputs[name], plane)


def test_colour_tags_reach_the_worker(cluster, path):
    def to_rgb(**tags):
        return tw.Graph({"out": tw.color_convert(tw.input("a", "nv12", **tags), output_format="rgb")})

    tags = {"color_matrix": "bt601", "color_range": "limited"}
    white = (np.full((6, 10), 235, np.uint8), np.full((3, 10), 128, np.uint8))
    assert_array_equal(once(cluster, to_rgb(), white, path)["out"], 235)
    assert_array_equal(once(cluster, to_rgb(**tags), white, path)["out"], 255)
    assert_array_equal(once(cluster, to_rgb(), white, path, **tags)["out"], 255)


@pytest.mark.parametrize(
    ("graph", "value", "text"),
    [
        (copier("u8"), np.zeros((4, 6)), r"'a': expected uint8 of shape \(4, 6\), got float64"),
        (copier("u8"), noise(4, 6, 3), r"got uint8 of shape \(4, 6, 3\)"),
        (copier("rgb"), noise(4, 6), r"expected uint8 of shape \(4, 6, 3\)"),
        (copier("u8"), None, "got None"),
        (copier("u8"), "photo.png", "got str"),
        (copier("u8"), noise(0, 6), "size|side|height"),
        (copier("u8"), {"A": noise(4, 6)}, "'A' is not wanted"),
        (copier("u8"), {}, "'a' is missing"),
        (copier("nv12"), noise(8, 6), r"height \* 3 / 2"),
        (copier("iyuv"), (noise(4, 6), noise(2, 3), noise(2, 2)), "plane 2"),
        (copier("u8", type="scalar"), 256, "256 does not fit uint8"),
        (copier("s32", type="scalar"), 1.5, "1.5 does not fit"),
        (copier("f32", type="scalar"), 1e39, "does not fit"),
        (copier("u8", type="scalar"), [1, 2], "one number"),
        (copier("u32", type="tensor", shape=[2]), [1, -1], "-1 does not fit"),
        (copier("u8", type="tensor", shape=[2, 2]), [1, 2], r"shape \(2, 2\)"),
        (copier(type="keypoints", capacity=39), POINTS, "at most 39 keypoints, got 40"),
        (copier(type="keypoints"), [1, 2], "rows of x, y"),
        (copier(type="keypoints"), BOXES, "rows of x, y"),
        (copier(type="detections"), np.array([(0, 0, 0, 0, 0, 0, "é" * 53)], tw.DETECTION), "104 bytes"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(cluster, graph, value, text):
    with pytest.raises(tw.InvalidArgument, match=text):
        cluster.run(graph, value)


def test_constants_go_once_for_each_camera(cluster, path):
    shape = (1200, 1100)  # More than one strip.
    graph = tw.Graph({"out": tw.xor(tw.input("a", "u8"), tw.input("mask", "u8", constant=True))})
    frame, masks = noise(*shape), [noise(*shape, seed=seed) for seed in (1, 2)]
    constants = [{"mask": mask} for mask in masks]
    with cluster.stream(graph, like=frame, cameras=2, constants=constants, path=path) as stream:
        for camera in (1, 0):
            stream.push(frame, camera=camera)
        assert_array_equal([stream.next()["out"] for _ in masks], [frame ^ masks[1], frame ^ masks[0]])
    assert_array_equal(cluster.run(graph, {"a": frame, "mask": masks[0]})["out"], frame ^ masks[0])
    with pytest.raises(tw.InvalidArgument, match="constants: input 'mask' is missing"):
        cluster.stream(graph, (8, 8), path=path)


def test_a_planar_constant_keeps_its_planes(cluster, path):
    frame, still = noise(4, 6), noise(1350, 1000)
    graph = tw.Graph({"b": tw.input("a", "u8"), "out": tw.input("still", "iyuv", constant=True)})
    assert_array_equal(once(cluster, graph, frame, path, constants={"still": still})["out"], still)
