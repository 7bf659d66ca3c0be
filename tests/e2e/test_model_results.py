"""dl_classify, dl_detect and dl_segment, against NumPy and OpenCV."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from harness import graph, loaded, node, refusal, saved, tilewire
from numpy.testing import assert_allclose, assert_array_equal

FORMATS = {"float32": "f32", "uint8": "u8", "int32": "s32"}
NAMES = ["cat", "dog", "traffic light", "7", "zèbre"]
SIDE = 96  # Of the model's input.
WIDTH, HEIGHT = 300, 200  # Of the picture.
# What Ultralytics, YOLOX and torchvision make of those sizes: the scaled width and height, and their offsets.
FITS = {
    "stretch": (96, 96, 0, 0),
    "letterbox": (96, 64, 0, 16),
    "letterbox_top_left": (96, 64, 0, 0),
    "crop": (144, 96, -24, 0),
}


def arguments(op, tensors, **params):
    """Runs `op` on a blank picture, if it takes one, and the tensors."""
    names = [f"t{i}" for i in range(len(tensors))]
    picture = [] if op == "dl_classify" else ["image"]
    content = graph(node(op, " ".join(picture + names), "out", params=params), image="u8")
    content["inputs"] = content["inputs"][: len(picture)] + [
        {"name": name, "type": "tensor", "format": FORMATS[tensor.dtype.name], "shape": tensor.shape}
        for name, tensor in zip(names, tensors, strict=True)
    ]
    values = [np.zeros((HEIGHT, WIDTH), np.uint8)] * len(picture) + list(tensors)
    files = [
        f"{name}={saved(value, name + '.npy')}" for name, value in zip(picture + names, values, strict=True)
    ]
    return ["run", saved(content), "-i", *files, "-o", "out.npy"]


def result(op, *tensors, **params):
    tilewire(*arguments(op, tensors, **params))
    return loaded("out.npy")


def detect(*tensors, **params):
    tensors = [np.asarray(tensor, np.float32) for tensor in tensors]
    return result("dl_detect", *tensors, width=SIDE, height=SIDE, **params)


def softmax(logits):
    powers = np.exp(logits.astype(float) - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@pytest.mark.parametrize("shape", [(1, 1000), (1, 1000, 1, 1), (40_000,)])
def test_classes_are_the_top_of_the_softmax(shape):
    logits = np.random.default_rng(1).normal(500, 3, shape).astype(np.float32)
    found = result("dl_classify", logits)
    best = np.argsort(-logits.ravel(), kind="stable")[:5]
    assert_array_equal(found["class_id"], best)
    assert_allclose(found["score"], softmax(logits.ravel())[best], rtol=1e-6)
    assert not found["width"].any() and not found["height"].any()


def test_classes_take_names_activations_and_a_threshold():
    logits = np.float32([-1, 2, 0.5, 2, 1])
    found = result("dl_classify", logits, activation="sigmoid", threshold=0.7, top_k=9, class_names=NAMES)
    assert found["label"].tolist() == ["dog", "7", "zèbre"]
    assert_allclose(found["score"], 1 / (1 + np.exp([-2, -2, -1])), rtol=1e-6)
    found = result("dl_classify", np.uint8([64, 0, 128]), activation="none", scale=1 / 256, top_k=2)
    assert found[["class_id", "score"]].tolist() == [(2, 0.5), (0, 0.25)]


def test_scores_that_are_not_finite_are_left_out():
    found = result("dl_classify", np.float32([np.nan, 1, np.inf, 1, -np.inf]))
    assert found[["class_id", "score"]].tolist() == [(1, 0.5), (3, 0.5)]
    assert len(result("dl_classify", np.full(9, np.nan, np.float32))) == 0


def scene(count=189, seed=0):
    """Boxes by centre and size, in the model's pixels, and the scores of each for five classes."""
    random = np.random.default_rng(seed)
    boxes = np.hstack([random.uniform(0, SIDE, (count, 2)), random.uniform(10, 50, (count, 2))])
    return boxes.astype(np.float32), (random.random((count, len(NAMES))) ** 4).astype(np.float32)


def corners(boxes):
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def assert_found(found, boxes, scores, classes, fit="stretch", iou=None, per_class=True, capacity=100):
    """`boxes` are the candidates' corners in the model's pixels."""
    scaled_width, scaled_height, left, top = FITS[fit]
    placed = (boxes - [left, top] * 2) * ([WIDTH / scaled_width, HEIGHT / scaled_height] * 2)
    placed = placed.clip(0, [WIDTH, HEIGHT] * 2)
    usable = (scores > 0.25) & (placed[:, 2:] > placed[:, :2]).all(1)
    kept = []
    for group in np.unique(classes * per_class):
        members = np.flatnonzero(usable & (classes * per_class == group))
        rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])[members].tolist()
        if iou is not None and len(members):
            members = members[np.ravel(cv2.dnn.NMSBoxes(rectangles, scores[members].tolist(), 0, iou))]
        kept += members.tolist()
    assert len(kept) > 3 and (iou is None or len(kept) < usable.sum())
    kept = sorted(kept, key=lambda i: -scores[i])[:capacity]
    assert_array_equal(found["class_id"], classes[kept])
    assert_allclose(found["score"], scores[kept], rtol=1e-5)
    got = np.transpose([found["x"], found["y"], found["x"] + found["width"], found["y"] + found["height"]])
    assert_allclose(got, placed[kept], atol=1e-3)


@pytest.mark.parametrize("fit", FITS)
def test_yolov8_boxes_come_back_to_the_picture(fit):
    boxes, scores = scene(2100)
    found = detect(np.hstack([boxes, scores]).T[None], layout="yolov8", fit=fit, capacity=1000)
    assert_found(found, corners(boxes), scores.max(1), scores.argmax(1), fit, iou=0.45, capacity=1000)


def test_yolov5_weighs_classes_by_objectness():
    boxes, scores = scene()
    objectness = np.random.default_rng(1).random(len(boxes), np.float32)
    found = detect(
        np.column_stack([boxes / SIDE, objectness, scores])[None],
        layout="yolov5",
        units="fractions",
        suppression="across_classes",
        iou_threshold=0.3,
    )
    assert_found(
        found, corners(boxes), objectness * scores.max(1), scores.argmax(1), iou=0.3, per_class=False
    )


@pytest.mark.parametrize("strides", [(8, 16, 32), (8, 16, 32, 64)])
def test_yolox_boxes_are_relative_to_their_cells(strides):
    cells = np.array([(x, y, s) for s in strides for y in range(0, SIDE, s) for x in range(0, SIDE, s)])
    boxes, scores = scene(len(cells))
    raw = np.hstack([(boxes[:, :2] - cells[:, :2]) / cells[:, 2:], np.log(boxes[:, 2:] / cells[:, 2:])])
    rows = np.column_stack([raw, np.ones(len(raw)), scores])
    found = detect(rows[None], layout="yolox", fit="letterbox_top_left", capacity=20)
    assert_found(
        found, corners(boxes), scores.max(1), scores.argmax(1), "letterbox_top_left", 0.45, capacity=20
    )


def test_an_ssd_box_counts_for_each_class_but_the_background():
    boxes, scores = scene()
    found = detect(scores[None], corners(boxes)[None] / SIDE, layout="ssd", capacity=500)
    classes = np.tile([1, 2, 3, 4], len(boxes))
    assert_found(found, corners(boxes).repeat(4, 0), scores[:, 1:].ravel(), classes, iou=0.45, capacity=500)


def test_layouts_whose_boxes_are_already_chosen():
    boxes, scores = scene(30)
    boxes, classes, scores = corners(boxes), scores.argmax(1), scores.max(1)
    assert_found(
        detect(np.column_stack([boxes, scores, classes])[None], layout="yolov10"), boxes, scores, classes
    )
    first = boxes[:20], scores[:20], classes[:20]
    tflite = boxes[None, :, [1, 0, 3, 2]] / SIDE, classes[None], scores[None], [20]
    assert_found(detect(*tflite, layout="ssd_tflite"), *first)
    caffe = np.column_stack([-1 * (np.arange(30) == 20), classes, scores, boxes / SIDE])
    assert_found(detect(caffe[None, None], layout="ssd_caffe"), *first)


def test_detr_ignores_no_object_and_keeps_the_named_classes():
    boxes, _ = scene(100)
    logits = np.random.default_rng(2).normal(0, 2, (100, 6)).astype(np.float32)
    chances = softmax(logits)[:, :-1]
    found = detect(
        logits[None], boxes[None] / SIDE, layout="detr", class_names=NAMES, classes=["traffic light", 0, 7]
    )
    wanted = np.isin(chances.argmax(1), [0, 2, 3])
    assert_found(found, corners(boxes), chances.max(1) * wanted, chances.argmax(1))
    assert found["label"].tolist() == [NAMES[i] for i in found["class_id"]]


def hostile(*shape):
    numbers = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-40, -1, 0, 0, 0.3, 0.6, 0.9, 1, 40, 3e9]
    return np.random.default_rng(sum(shape)).choice(numbers, shape).astype(np.float32)


@pytest.mark.parametrize(
    ("layout", "shapes"),
    [
        ("yolov5", [(5000, 8)]),
        ("yolov8", [(6, 100_000)]),
        ("yolox", [(189, 6)]),
        ("yolov10", [(5000, 6)]),
        ("ssd", [(40_000, 5), (40_000, 4)]),
        ("ssd_tflite", [(5000, 4), (5000,), (5000,)]),
        ("detr", [(5000, 3), (5000, 4)]),
    ],
)
def test_hostile_tensors_give_only_sound_boxes(layout, shapes):
    found = detect(*(hostile(*shape) for shape in shapes), layout=layout)
    assert len(found) > 0 and np.isfinite(found["score"]).all() and (np.diff(found["score"]) <= 0).all()
    assert (found["class_id"] >= 0).all()
    for start, length, side in (found["x"], found["width"], WIDTH), (found["y"], found["height"], HEIGHT):
        assert ((start >= 0) & (length > 0) & (start + length <= side + 1e-3)).all()


def test_only_the_best_of_very_many_candidates_are_kept():
    boxes, scores = scene(100_000)
    scores = 0.5 + np.random.default_rng(0).permutation(100_000).astype(np.float32) / 2**18
    found = detect(np.column_stack([boxes, scores]).T, layout="yolov8", suppression="none")
    assert_found(found, corners(boxes), scores, np.zeros(100_000, int))


def test_the_threshold_can_be_tunable():
    boxes, scores = scene()
    command = arguments("dl_detect", [np.hstack([boxes, scores]).T], layout="yolov8", width=SIDE, height=SIDE)
    content = json.loads(Path("graph.json").read_text())
    content["nodes"][0]["tunable"] = ["threshold", "iou_threshold"]
    saved(content)
    tilewire(*command, "--set", "out.threshold=0.9", "--set", "out.iou_threshold=1")
    assert len(loaded("out.npy")) == (scores.max(1) > 0.9).sum()


def enlarged(scores, fit="stretch", method=cv2.INTER_LINEAR):
    """The scores at each pixel of the picture, by class."""
    scaled_width, scaled_height, left, top = FITS[fit]
    cell = SIDE // scores.shape[-1]
    shown = scores[
        :, top // cell : (top + scaled_height) // cell, left // cell : (left + scaled_width) // cell
    ]
    return np.array([cv2.resize(plane, (WIDTH, HEIGHT), interpolation=method) for plane in shown])


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
def test_a_mask_is_the_argmax_of_the_enlarged_scores(layout):
    scores = np.random.default_rng(0).normal(0, 1, (7, 24, 24)).astype(np.float32)
    scores[3, 5:15] += 9
    tensor = scores if layout == "nchw" else np.ascontiguousarray(scores.transpose(1, 2, 0))
    mask = result("dl_segment", tensor[None], layout=layout)
    want = enlarged(scores)
    assert_allclose(np.take_along_axis(want, mask[None], 0)[0], want.max(0), atol=1e-4)


def test_a_mask_of_one_score_has_a_threshold():
    scores = np.random.default_rng(0).normal(0, 1, (1, 12, 12)).astype(np.float32)
    want = enlarged(scores)[0]
    clear = abs(want - 0.2) > 1e-4
    assert_array_equal(result("dl_segment", scores, threshold=0.2)[clear], want[clear] > 0.2)


def test_a_mask_leaves_out_padding_and_what_was_cropped():
    classes = np.random.default_rng(0).integers(1, 256, (1, 24, 24), np.int32)
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] * 2 + 1
    mask = result("dl_segment", classes, layout="classes", fit="letterbox", width=SIDE, height=SIDE)
    assert_array_equal(mask, classes[0, 4 + rows * 8 // HEIGHT, columns * 12 // WIDTH])
    scores = np.float32(np.arange(256)[:, None, None] == classes)
    mask = result("dl_segment", scores, fit="crop", interpolation="nearest")
    assert_array_equal(
        mask[:, 50:250], classes[0, rows[:, :200] * 12 // HEIGHT, columns[:, :200] * 12 // HEIGHT]
    )
    assert not mask[:, :50].any() and not mask[:, 250:].any()


def test_hostile_scores_give_only_classes_that_exist():
    assert np.unique(result("dl_segment", hostile(3, 30, 40))).tolist() == [0, 1, 2]
    assert np.unique(result("dl_segment", hostile(30, 40), layout="classes")).tolist() == [0, 1, 40]
    scores = np.float32([[[np.nan, np.nan]], [[-np.inf, 1]], [[1, -np.inf]]])
    assert np.unique(result("dl_segment", scores)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("op", "shapes", "params", "words"),
    [
        ("dl_classify", [(2, 5)], {}, "one score for each class"),
        ("dl_classify", [(1, 6)], {"class_names": NAMES}, "expected 6 names"),
        ("dl_classify", [(1, 2)], {"class_names": ["a", ["b"]]}, "texts of one line each"),
        ("dl_detect", [(1, 100, 92)], {"layout": "detr"}, "boxes of Nx4, for detr, got 1x100x92"),
        ("dl_detect", [(2, 84, 100)], {"layout": "yolov8"}, "got 2x84x100"),
        ("dl_detect", [(1, 8400, 85)], {"layout": "yolox"}, "expected 189 boxes"),
        ("dl_detect", [(9, 9)], {"layout": "yolov5", "class_names": NAMES}, "expected 4 names"),
        ("dl_detect", [(9, 9)], {"layout": "yolov8", "class_names": NAMES, "classes": "dogs"}, "mean 'dog'"),
        ("dl_detect", [(9, 9)], {"layout": "yolov8", "classes": [5]}, "a number that the model has"),
        ("dl_segment", [(1, 300, 300, 21)], {}, "at most 256 classes"),
    ],
)
def test_a_tensor_that_does_not_fit_is_refused(op, shapes, params, words):
    size = {"width": SIDE, "height": SIDE} if op == "dl_detect" else {}
    assert words in refusal(*arguments(op, [np.zeros(s, np.float32) for s in shapes], **params, **size))
