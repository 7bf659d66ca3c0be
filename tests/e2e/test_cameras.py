"""The camera ops and colour tags through the built program, against OpenCV and Pillow."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from harness import EXAMPLES, Cluster, graph, loaded, node, noise, saved, tilewire
from numpy.testing import assert_array_equal
from PIL import Image

CAMERA = np.array([[100.0, 0, 61], [0, 105, 50], [0, 0, 1]])
ROS_FILE = """image_width: 128
image_height: 96
camera_name: front
camera_matrix:
  rows: 3
  cols: 3
  data: [100, 0, 61, 0, 105, 50, 0, 0, 1]
distortion_model: equidistant
distortion_coefficients:
  rows: 1
  cols: 4
  data: [-0.1, 0.02, 0, 1e-03]
"""


def waves(height, width):
    y, x, colour = np.mgrid[:height, :width, :3]
    return np.rint(128 + 70 * np.sin(x * 12 / width + colour) * np.cos(y * 9 / height)).astype(np.uint8)


def lens_params(*arguments):
    script = EXAMPLES / "python" / "lens_params.py"
    return subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)


def undistorted_by(calibration, *arguments):
    flags = lens_params(calibration, "--node", "straight", *arguments).stdout.split()
    tilewire(
        "run", EXAMPLES / "undistort.yaml", "-i", saved(waves(96, 128), "in.png"), "-o", "out.png", *flags
    )
    return loaded("out.png").astype(int)


@pytest.mark.parametrize("name", ["lens.yml", "lens.xml", "lens.json"])
def test_undistort_takes_what_opencv_saves(name):
    distortion = np.array([-0.3, 0.1, 0.002, -0.001, 0.01])
    storage = cv2.FileStorage(name, cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "image_width": 128,
        "image_height": 96,
        "camera_matrix": CAMERA,
        "D": distortion,
    }.items():
        storage.write(key, value)
    storage.release()
    assert abs(undistorted_by(name) - cv2.undistort(waves(96, 128), CAMERA, distortion)).max() <= 1


def test_undistort_takes_a_fisheye_from_ros_as_windows_saves_it():
    Path("front.yaml").write_bytes(b"\xef\xbb\xbf" + ROS_FILE.replace("\n", " \r\n").encode())
    want = cv2.fisheye.undistortImage(waves(96, 128), CAMERA, np.array([-0.1, 0.02, 0, 1e-3]), Knew=CAMERA)
    assert abs(undistorted_by("front.yaml") - want).max() <= 1


def test_a_calibration_is_never_guessed_at():
    np.savez("four.npz", mtx=CAMERA, dist=np.zeros(4))
    np.savez("odd.npz", lens=CAMERA)
    for name, words in [
        ("four.npz", "--model"),
        ("odd.npz", "one of lens"),
        (saved("{[", "x.json"), "cannot read"),
        (saved("K: [1, 2]\nD:\n\trows: 1", "tab.yaml"), "Tabs are prohibited"),
        (saved('{"name": "\\u00e9", "K": [1], "D": [1, "n/a", 3, 4, 5]}', "gap.json"), "entry 2 of D is not"),
    ]:
        done = lens_params(name)
        assert (done.returncode, done.stdout) == (2, "") and words in done.stderr
    assert "model: fisheye" in lens_params("four.npz", "--model", "fisheye").stdout


def test_the_raw_example_restores_the_scene():
    scene = waves(360, 640)
    y, x = np.mgrid[:360, :640]
    colour = y % 2 + x % 2
    light = (scene[y, x, colour] / 255) ** 2.2 / np.array([1.9, 1, 1.6])[colour]
    raw = saved(np.rint(256 + light * (4095 - 256)).astype(np.uint16), "raw.npy")
    tilewire("run", EXAMPLES / "raw_camera.yaml", "-i", raw, "-o", "preview=a.png", "-o", "thumbnail=b.png")
    camera = np.array([[1400 / 3, 0, 319.5], [0, 1400 / 3, 179.5], [0, 0, 1]])
    want = cv2.undistort(scene, camera, np.array([-0.25, 0.06, 0, 0])).astype(int)
    assert abs(loaded("a.png") - want).max() <= 2
    assert abs(loaded("b.png") - want.reshape(90, 4, 160, 4, 3).mean((1, 3))).max() <= 2


@pytest.mark.parametrize(("mode", "resample"), [("bilinear", Image.BILINEAR), ("bicubic", Image.BICUBIC)])
@pytest.mark.parametrize(("height", "width"), [(333, 500), (30, 23)])
def test_an_antialiased_crop_has_pillows_bits(mode, resample, height, width):
    picture = noise(height, width, 3)
    params = {
        "width": 56,
        "height": 56,
        "fit": "crop",
        "shorter_side": 61,
        "interpolation": f"{mode}_antialias",
    }
    path = saved(graph(node("dl_preprocess", "a", "out", params=params), a="rgb"))
    tilewire("run", path, "-i", saved(picture, "in.png"), "-o", "out.npy")
    size = [61 * side // min(width, height) for side in (width, height)]
    left, top = (round((side - 56) / 2) for side in size)
    want = Image.fromarray(picture).resize(size, resample).crop((left, top, left + 56, top + 56))
    assert_array_equal(loaded("out.npy"), np.asarray(want).transpose(2, 0, 1)[None])


def test_tags_and_planar_tensors_cross_between_workers(cluster: Cluster):
    tags = {"output_format": "nv12", "color_matrix": "bt601", "color_range": "limited"}
    nodes = [
        node("color_convert", "a", "video", params=tags, worker="left"),
        node("crop", "video", "part", params={"x": 2}, worker="right"),
        node("dl_preprocess", "part", "tensor", params={"width": 510, "height": 600}, worker="left"),
        node("copy", "tensor", "out", worker="right"),
    ]
    picture = waves(600, 512)
    arguments = ("-i", saved(picture, "in.png"), "-o", "out=out.npy", "-o", "part=part.png")
    tilewire(
        "run", saved(graph(*nodes, outputs="out part", a="rgb")), *arguments, "--server", cluster.address
    )
    assert abs(loaded("out.npy")[0].transpose(1, 2, 0) - picture[:, 2:]).max() <= 4
    assert abs(loaded("part.png") - picture[:, 2:].astype(int)).max() <= 4


def test_files_take_the_tags_that_the_input_declares():
    declared = {"name": "a", "format": "iyuv", "color_matrix": "bt601", "color_range": "limited"}
    to_rgb = graph(node("color_convert", "a", "out", params={"output_format": "rgb"}))
    path = saved(to_rgb | {"inputs": [declared]})
    picture = waves(300, 400)
    planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
    tilewire("run", path, "-i", saved(planes, "in.npy"), "-o", "out.png")
    assert abs(loaded("out.png") - cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420).astype(int)).max() <= 1
    tilewire("run", path, "-i", saved(picture, "in.png"), "-o", "out.png")
    assert abs(loaded("out.png") - picture.astype(int)).max() <= 5


def test_tags_survive_bands(cluster: Cluster):
    declared = {"name": "a", "format": "iyuv", "color_matrix": "bt601", "color_range": "limited"}
    content = graph(
        node("color_convert", "a", "rgb", params={"output_format": "rgb"}),
        node("color_convert", "a", "video", params={"output_format": "nv12"}),
        outputs="rgb video",
    )
    planes = cv2.cvtColor(waves(300, 400), cv2.COLOR_RGB2YUV_I420)
    files = ("-i", saved(planes, "in.npy"), "-o", "rgb=rgb.png", "-o", "video=video.png")
    tilewire(
        "run", saved(content | {"inputs": [declared]}), *files, "--bands", 2, "--server", cluster.address
    )
    for path in "rgb.png", "video.png":
        assert abs(loaded(path) - cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420).astype(int)).max() <= 1
