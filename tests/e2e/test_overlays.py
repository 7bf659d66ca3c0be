"""draw_detections and draw_mask, against NumPy and Pillow."""

import json

import numpy as np
import pytest
from harness import graph, loaded, node, noise, saved, tilewire
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 322, 120
RED, GREEN, BLUE = (255, 59, 48), (0, 217, 90), (31, 107, 255)  # Classes 0, 1 and 2.
BOXES = [[10, 30, 100, 60, 0.9, 0], [60, 50, 400, 20, 0.8, 1], [-20, -20, 60, 40, 0.7, 22]]
TAGGED = [
    ("nv12", "bt709", "full"),
    ("nv12", "bt601", "limited"),
    ("nv21", "bt709", "limited"),
    ("iyuv", "bt601", "full"),
    ("yuyv", "bt601", "limited"),
    ("uyvy", "bt709", "full"),
    ("yuv4", "bt709", "limited"),
]


def drawn(op, picture, second, declared=None, flags=(), **params):
    content = graph(node(op, "image second", "out", params=params), image="rgb", second="u8")
    content["inputs"][0] |= declared or {}
    if op == "draw_detections":
        content["inputs"][1] = {"name": "second", "type": "detections"}
    file = (
        saved(json.dumps(second), "second.json") if op == "draw_detections" else saved(second, "second.npy")
    )
    inputs = f"image={saved(picture, 'image.npy')}", f"second={file}"
    tilewire("run", saved(content), "-i", *inputs, "-o", "out.npy", *flags)
    return loaded("out.npy")


def packed(rgb, format, matrix, range):
    """By the formulas of BT.601 and BT.709. A chroma sample is that of its first pixel."""
    red, blue = (0.299, 0.114) if matrix == "bt601" else (0.2126, 0.0722)
    luma = rgb @ [red, 1 - red - blue, blue]
    u, v = (rgb[..., 2] - luma) / (2 - 2 * blue), (rgb[..., 0] - luma) / (2 - 2 * red)
    if range == "limited":
        luma, u, v = 16 + luma * 219 / 255, u * 224 / 255, v * 224 / 255
    y, u, v = (np.rint(plane).clip(0, 255).astype(np.uint8) for plane in (luma, u + 128, v + 128))
    if format == "yuv4":
        return np.array([y, u, v])
    if format in ("yuyv", "uyvy"):
        chroma = np.dstack([u[:, ::2], v[:, ::2]]).reshape(y.shape)
        return np.dstack([y, chroma] if format == "yuyv" else [chroma, y])
    u, v = u[::2, ::2], v[::2, ::2]
    chroma = {"iyuv": np.array([u, v]), "nv12": np.dstack([u, v]), "nv21": np.dstack([v, u])}[format]
    return np.vstack([y, chroma.reshape(-1, WIDTH)])


def outlined(picture, thickness):
    image = Image.fromarray(picture)
    for corners, colour in ((0, 0, 39, 19), BLUE), ((60, 50, 321, 69), GREEN), ((10, 30, 109, 89), RED):
        ImageDraw.Draw(image).rectangle(corners, outline=colour, width=thickness)
    return np.asarray(image)


def test_boxes_are_outlined_and_nothing_else_changes():
    picture = noise(HEIGHT, WIDTH, 4)
    want = outlined(picture[..., :3], 3)
    assert_array_equal(drawn("draw_detections", picture[..., :3], BOXES, caption="none", thickness=3), want)
    with_alpha = drawn("draw_detections", picture, BOXES, {"format": "rgbx"}, caption="none", thickness=3)
    assert_array_equal(with_alpha, np.dstack([want, picture[..., 3]]))


@pytest.mark.parametrize("tags", TAGGED)
def test_overlays_on_yuv_follow_its_tags(tags):
    declared = dict(zip(("format", "color_matrix", "color_range"), tags, strict=True))
    picture = noise(HEIGHT, WIDTH, 3)
    got = drawn("draw_detections", packed(picture, *tags), BOXES, declared, caption="none")
    assert_allclose(got, packed(outlined(picture, 2), *tags), atol=1)
    mask = noise(HEIGHT, WIDTH, seed=1) % 3
    got = drawn("draw_mask", packed(picture, *tags), mask, declared)
    colours = np.where(mask[..., None] == 0, picture, np.array([RED, GREEN, BLUE])[mask])
    assert_allclose(got, packed((picture + colours) / 2, *tags), atol=1)


@pytest.mark.parametrize(
    ("detection", "text", "corner"),
    [
        ([20, 60, 250, 50, 0.876, 1, "Zèbre Жук"], "Zèbre Жук 0.88", (20, 36)),
        ([20, 4, 250, 50, 0.5, 21], "21 0.50", (20, 4)),
        ([0, 0, 0, 0, 0.25, 1, "tabby 猫"], "tabby \ufffd 0.25", (0, 0)),
    ],
)
def test_a_caption_reads_as_pillow_writes_it(detection, text, corner):
    want = Image.new("L", (WIDTH, 24))
    font = ImageFont.truetype("DejaVuSans-Bold.ttf", 20, layout_engine=ImageFont.Layout.BASIC)
    pen = 4
    for letter in text:
        ImageDraw.Draw(want).text((pen, 0), letter, 255, font)
        pen += round(font.getlength(letter))
    for format, shape in ("u8", (HEIGHT, WIDTH)), ("nv12", (HEIGHT * 3 // 2, WIDTH)):
        got = drawn("draw_detections", noise(*shape), [detection], {"format": format}, text_size=20)
        plate = got[corner[1] :, corner[0] :][:24, :pen]
        assert np.corrcoef(plate.ravel(), np.asarray(want)[:, :pen].ravel())[0, 1] < -0.98


def test_classes_are_listed_downwards_and_a_caption_stays_in_the_picture():
    found = [[0, 0, 0, 0, 1, 0, "first"], [0, 0, 0, 0, 1, 1, "second"], [318, 60, 4, 4, 1, 2, "at the edge"]]
    got = drawn(
        "draw_detections", np.zeros((HEIGHT, WIDTH, 3), np.uint8), found, text_size=20, caption="label"
    )
    assert [tuple(got[y, x]) for y, x in ((0, 0), (24, 0), (48, 0), (36, 220))] == [
        RED,
        GREEN,
        (0, 0, 0),
        BLUE,
    ]


def test_threads_do_not_change_the_drawing():
    random = np.random.default_rng(0)
    found = [[*random.uniform(-50, 900, 4).tolist(), 0.5, i, f"thing {i}"] for i in range(60)]
    picture = noise(1080, 1280)
    one, many = (
        drawn("draw_detections", picture, found, {"format": "nv12"}, ("--threads", n)) for n in (1, 4)
    )
    assert_array_equal(one, many)
    assert (one != picture).any()


def test_boxes_that_make_no_sense_are_not_drawn():
    found = [
        ["NaN", 5, 20, 20],
        [5, 5, "Infinity", 20],
        ["-Infinity", 5, "Infinity", 20],
        [30, 30, -20, 20],
        [3e38, 3e38, 3e38, 3e38],
        [-50, 5, 50, 20],
        [5, HEIGHT, 20, 20],
    ]
    picture = noise(HEIGHT, WIDTH, 3)
    assert_array_equal(drawn("draw_detections", picture, found), picture)
    huge = [[-1e30, -1e30, 3e38, 3e38, -3e38, -(2**31), "W" * 104]]
    tiny = drawn("draw_detections", np.zeros((3, 2), np.uint8), huge, {"format": "nv12"}, text_size=128)
    assert tiny.all()


def test_a_mask_tints_by_its_formula():
    picture = noise(HEIGHT, WIDTH, 3)
    mask = np.kron(noise(HEIGHT // 5, WIDTH // 23, seed=1) % 3, np.ones((5, 23), np.uint8))
    tinted = (picture.astype(int) * 192 + np.array([RED, GREEN, BLUE])[mask] * 64 + 128) >> 8
    assert_array_equal(drawn("draw_mask", picture, mask, opacity=0.25, background=-1), tinted)
    got = drawn("draw_mask", picture, mask, opacity=0.25, background=2)
    assert_array_equal(got, np.where(mask[..., None] == 2, picture, tinted))


@pytest.mark.parametrize("flags", [(), ("--gateway",)])
def test_results_are_decoded_on_one_worker_and_drawn_on_another(cluster, flags):
    params = {"layout": "yolov10", "width": WIDTH, "height": HEIGHT, "class_names": ["cat"]}
    content = graph(
        node("dl_detect", "image rows", "found", params=params, worker="left"),
        node("draw_detections", "image found", "out", params={"caption": "none"}, worker="right"),
        outputs="found out",
        image="rgb",
    )
    content["inputs"].append({"name": "rows", "type": "tensor", "format": "f32", "shape": [3, 6]})
    rows = np.float32([[x, y, x + w, y + h, score, id] for x, y, w, h, score, id in BOXES])
    picture = noise(HEIGHT, WIDTH, 3)
    inputs = f"image={saved(picture, 'image.npy')}", f"rows={saved(rows, 'rows.npy')}"
    outputs = "out=out.npy", "found=found.npy"
    tilewire("run", saved(content), "-i", *inputs, "-o", *outputs, "--server", cluster.address, *flags)
    assert loaded("found.npy")["label"].tolist() == ["cat", "", ""]
    assert_array_equal(loaded("out.npy"), outlined(picture, 2))
