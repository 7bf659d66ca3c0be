"""deploy/four-cameras.yaml, with a network that names the strongest colour in place of ResNet-18."""

import json
from pathlib import Path

import cv2
import numpy as np
from compose_project import Project
from harness import ROOT, wait_until
from model_harness import PYTHON
from tools import run

CLASSES = ["red", "green", "blue"]
FRAMES = 12
MAKE_MODEL = """
import sys, onnx, onnx.parser
onnx.save(onnx.parser.parse_model('''
    <ir_version: 8, opset_import: ["": 13]>
    colours (float[n, 3, 224, 224] pixels) => (float[n, 3] logits) {
        means = GlobalAveragePool(pixels)
        logits = Flatten(means)
    }'''), sys.argv[1])
"""


def colour(camera, frame):
    return frame // camera % len(CLASSES)


def record(camera, folder):
    video = cv2.VideoWriter(str(folder / f"{camera}.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 30, (320, 240))
    for frame in range(FRAMES):
        rgb = np.eye(3, dtype=np.uint8)[colour(camera, frame)] * 200
        video.write(np.tile(rgb[::-1], (240, 320, 1)))
    video.release()


def first_results(project, camera):
    lines = project.compose("logs", "--no-log-prefix", f"camera-{camera}").stdout.splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")][:FRAMES]


def test_each_camera_logs_the_classes_of_its_own_frames(image):
    files, cameras = Path("files").absolute(), range(1, 5)
    files.mkdir(0o755)
    run(PYTHON, "-c", MAKE_MODEL, files / "resnet18.onnx")
    (files / "resnet18.labels.txt").write_text("\n".join(CLASSES))
    for camera in cameras:
        record(camera, files)
    with Project(image, ROOT / "deploy/four-cameras.yaml", MODELS=str(files), VIDEOS=str(files)) as project:
        assert "load" not in project.compose("config", "--services").stdout.split()
        project.compose("up", "--detach", "--pull=never", *(f"camera-{n}" for n in cameras))
        for camera in cameras:
            wait_until(lambda: len(first_results(project, camera)) == FRAMES)  # noqa: B023
            best = [(each["frame"], each["classes"][0]["label"]) for each in first_results(project, camera)]
            assert best == [(frame, CLASSES[colour(camera, frame)]) for frame in range(FRAMES)]
