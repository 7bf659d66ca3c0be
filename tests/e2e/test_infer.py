"""`infer` without a server: each runtime against its direct use, conversions, and refusals."""

import json
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from harness import graph, loaded, node, refusal, saved, tilewire
from model_harness import FOUR, model_graph
from numpy.testing import assert_allclose, assert_array_equal


def run(folder, model, inputs=(FOUR,), outputs=1, flags=(), **params):
    files = [f"-ix{i}={saved(array, f'x{i}.npy')}" for i, array in enumerate(inputs)]
    files += [f"-oy{i}=y{i}.npy" for i in range(outputs)]
    tilewire(
        "run", saved(model_graph(model, inputs, outputs, **params)), "--model-dir", folder, *files, *flags
    )
    return [loaded(f"y{i}.npy") for i in range(outputs)]


def objection(folder, model, inputs=(FOUR,), outputs=1, **params):
    error = refusal("verify", saved(model_graph(model, inputs, outputs, **params)), "--model-dir", folder)
    assert "node 'net'" in error and str(Path(folder).absolute()) + "/" not in error
    return error


def assert_same(got, wanted):
    for ours, direct in zip(got, wanted, strict=True):
        assert ours.shape == direct.shape
        assert_allclose(ours, direct, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("runtime", "model", "outputs"), [("onnx", "net", 2), ("litert", "dense", 1), ("tvm", "compiled", 2)]
)
def test_a_runtime_gives_what_it_gives_directly(zoo, runtime, model, outputs):
    folder = zoo.folder(runtime)
    inputs, wanted = zoo.case(model)
    assert_same(run(folder, model, inputs, outputs), wanted)


def test_opencv_gives_what_it_gives_directly(zoo):
    folder = zoo.folder("onnx")
    inputs, under_onnx_runtime = zoo.case("net")
    net = cv2.dnn.readNetFromONNX(str(folder / "net.onnx"))
    net.setInput(inputs[0], "image")
    net.setInput(inputs[1], "bias")
    got = run(folder, "net", inputs, 2, runtime="opencv")
    assert_same(got, net.forward(["scores", "map"]))
    assert_allclose(got[0], under_onnx_runtime[0], atol=1e-4)


def test_ports_are_chosen_by_name_and_leading_ones_may_be_left_out(zoo):
    folder = zoo.folder("onnx")
    (image, bias), (_, wanted) = zoo.case("net")
    got = run(folder, "net.onnx", [bias[0], image[0]], input_names=["bias", "image"], output_names="map")
    assert_same(got, [wanted])


def test_outputs_that_the_model_lacks_may_be_listed_as_unconnected(zoo):
    content = model_graph("double")
    content["nodes"][0]["outputs"] += ["_"] * 15
    tilewire("verify", saved(content), "--model-dir", zoo.folder("onnx"))


def test_types_without_a_format_are_converted(zoo):
    inputs = [
        np.int32([-(2**31), -1, 0, 2**31 - 1]),
        np.int16([-300, -128, 5, 300]),
        np.uint8([0, 1, 2, 255]),
        np.float32([0.1, -2, 1e6, 2049]),
        np.float32([0.1, -2, 1e30, 0]),
    ]
    wanted = [
        inputs[0],
        np.int16([-128, -128, 5, 127]),
        np.uint8([0, 1, 1, 1]),
        np.float32([np.float16(0.1), -2, np.inf, 2048]),
        inputs[4],
    ]
    for got, right in zip(run(zoo.folder("onnx"), "types", inputs, 5), wanted, strict=True):
        assert got.dtype == right.dtype
        assert_array_equal(got, right)
    inputs[0] = np.int32([-1, 0, 1, 2])
    (huge,) = run(zoo.folder(), "types", inputs, output_names="huge")
    assert_array_equal(huge, [-(2**31), 0, 2**31 - 1, 2**31 - 1])


def test_a_quantised_model_takes_reals_or_its_own_integers_and_gives_reals(zoo):
    folder = zoo.folder("litert")
    (levels,), (result,) = zoo.case("quantised")
    wanted = (result.astype(np.float32) - 5) * 2
    reals = (levels.astype(np.float32) + 3) * 0.5 + np.float32([-9, 0.2, -0.2, 9])
    assert_same(run(folder, "quantised", [reals]), [wanted])
    assert_same(run(folder, "quantised", [levels.astype(np.int16)]), [wanted])


def test_an_output_whose_length_depends_on_the_data_needs_max_count(zoo):
    folder = zoo.folder("onnx")
    x = np.float32([[0, 9, 9, 9]])
    assert "set `max_count`" in objection(folder, "where")
    assert_array_equal(run(folder, "where", [x], max_count=5)[0], [[0] * 5, [1, 2, 3, 0, 0]])
    assert_array_equal(run(folder, "where", [x], max_count=2)[0], [[0, 0], [1, 2]])
    arguments = [saved(model_graph("positive")), "-i", saved(FOUR, "x.npy"), "-o", "y.npy"]
    error = refusal("run", *arguments, "--model-dir", folder, code=1)
    assert "is 2x3 int64, but was 2x4 int64 in the trial" in error


def test_an_absent_execution_provider_falls_back_to_the_cpu(zoo):
    arguments = [saved(model_graph("double")), "-i", saved(FOUR, "x.npy"), "-o", "y.npy"]
    providers = ["--onnx-provider", "cuda", "--onnx-provider", "nonsense"]
    done = tilewire("run", *arguments, "--model-dir", zoo.folder("onnx"), *providers)
    assert "without the execution provider 'cuda'" in done.stderr and "'nonsense'" in done.stderr
    assert_array_equal(loaded("y.npy"), FOUR * 2)


WRONG = [
    ("double", {"inputs": [np.float32([[1, 2, 3]])]}, "expected a ?x4 f32 tensor"),
    ("double", {"inputs": [np.float32([[1, 2, 3]])], "runtime": "opencv"}, "expected a ?x4 f32 tensor"),
    ("dense", {"inputs": [np.uint8([[1, 2, 3, 4]])]}, "float32 input 'x'"),
    ("net", {}, "the model's 2 ('image', 'bias')"),
    ("net", {"inputs": [np.zeros((1, 3, 4, 4), "f4"), np.zeros((1, 4, 5, 5), "f4")]}, "failed its trial"),
    ("double", {"outputs": 2}, "at most 1"),
    ("double", {"output_names": "z"}, "names from among 'y'"),
    ("text", {}, "output 'words' is not"),
    ("types", {"runtime": "opencv"}, "only float32 inputs"),
    ("dobule", {}, "double.onnx"),
    ("dense", {"runtime": "onnxruntime"}, "a .onnx file"),
]


@pytest.mark.parametrize(("model", "changes", "words"), WRONG)
def test_a_node_that_does_not_suit_its_model_is_refused(zoo, model, changes, words):
    assert words in objection(zoo.folder("onnx", "litert"), model, **changes)


def test_an_image_needs_preprocessing_and_a_model_needs_a_folder():
    path = saved(graph(node("infer", "a", "out", params={"model": "net"}), a="rgb"))
    assert "dl_preprocess" in refusal("verify", path)
    forged = model_graph("net", output_types="f32 1x4", trial_ms=1)
    assert "--model-dir" in refusal("verify", saved(forged))
    assert "cannot read the model folder" in refusal("verify", path, "--model-dir", "nowhere")


@pytest.mark.parametrize(
    ("file", "runtime"), [("net.onnx", "onnxruntime"), ("net.onnx", "opencv"), ("dense.tflite", "litert")]
)
def test_a_corrupt_model_is_refused(zoo, file, runtime):
    whole = (zoo.folder("onnx", "litert") / file).read_bytes()
    Path("models").mkdir()
    for content in b"", whole[: len(whole) // 2], b"<html>Not found</html>":
        Path("models", file).write_bytes(content)
        assert f"a model that {runtime} can load, got '{file}'" in objection("models", file, runtime=runtime)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("hollow", "'filters' do not fill"),
        ("stripped", "lacks the tensor 'filters'"),
        ("external", "one file"),
    ],
)
def test_opencv_gets_no_model_without_its_weights(zoo, model, words):
    assert words in objection(zoo.folder("onnx").parent / "damaged", model, runtime="opencv")


def test_a_corrupt_tvm_module_is_refused():
    saved("not a library", "models/broken.so")
    assert "a model that tvm can load, got 'broken.so'" in objection("models", "broken")


def test_no_name_leads_out_of_the_folder(zoo):
    outside = Path(shutil.copy(zoo.folder("onnx") / "double.onnx", "outside.onnx")).absolute()
    Path("models/kept").mkdir(parents=True)
    shutil.copy(outside, "models/kept/inner.onnx")
    Path("models/inside.onnx").symlink_to("kept/inner.onnx")
    Path("models/link.onnx").symlink_to("../outside.onnx")
    Path("models/up").symlink_to("..")
    os.mkfifo("models/pipe.onnx")
    for name in "../outside", str(outside), "up/outside", "kept/../../outside.onnx", "..", "", "link\0":
        assert "not a plain name" in objection("models", name)
    assert "a link that leads out of the folder" in objection("models", "link")
    assert "not a file" in objection("models", "pipe")
    assert_array_equal(run("models", "inside")[0], FOUR * 2)


@pytest.mark.parametrize(
    ("model", "package"), [("double", "onnxruntime"), ("dense", "ai-edge-litert"), ("other", "apache-tvm")]
)
def test_a_missing_runtime_says_how_to_install_it(monkeypatch, model, package):
    for file in "double.onnx", "dense.tflite", "other.so":
        saved("", f"models/{file}")
    monkeypatch.setenv("TILEWIRE_PYTHON", "/usr/bin/python3")
    error = objection("models", model)
    assert "which is not installed" in error and f"pip install {package}" in error


def test_labels_are_read_from_the_folder_as_people_save_them():
    content = model_graph("unused")
    content["nodes"] = [node("dl_classify", "x0", "y0", params={"labels": "pets"})]
    arguments = [saved(content), "-i", saved(FOUR, "x.npy"), "-o", "y.jsonl"]
    saved("\ufeffcat\r\n\r\n Löwe \r\ndog\r\n\r\n", "models/pets.labels.txt")
    tilewire("run", *arguments, "--model-dir", "models")
    result = json.dumps(json.loads(Path("y.jsonl").read_text()), ensure_ascii=False)
    assert result.index('"Löwe"') < result.index('"cat"') < result.index('"dog"')

    assert "--model-dir" in refusal("run", *arguments)
    Path("models/pets.labels.txt").write_bytes("cat\nLöwe".encode("latin-1"))
    assert "not UTF-8 text in line 2" in refusal("run", *arguments, "--model-dir", "models")
    saved("secret", "outside.labels.txt")
    content["nodes"][0]["params"]["labels"] = "../outside"
    assert "not a plain name" in refusal("verify", saved(content), "--model-dir", "models")
