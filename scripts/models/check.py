"""Compares the graphs of examples/models with the models' own pipelines. scripts/check-models runs it."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import export
import numpy as np
import timm
import torch
import torchvision
import transformers
from PIL import Image
from torchvision.transforms.functional import to_tensor

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TILEWIRE", str(ROOT / "build/bin/tilewire"))
PHOTOS = Path("/usr/share/doc/opencv-doc/examples/data")
CLASSIFIED = ["apple", "baboon", "building", "butterfly", "fruits", "home", "messi5", "squirrel_cls"]
SEARCHED = ["messi5", "basketball1", "leuvenA"]
MOST_SCORE_ERROR = 0.01
MOST_PIXEL_ERROR = 1
LEAST_SHARE_OF_PIXELS = 0.999


@dataclass
class Found:
    label: str
    score: float
    corners: tuple[float, ...] = (0, 0, 0, 0)

    def distance(self, other: "Found") -> float:
        return float(np.abs(np.subtract(self.corners, other.corners)).max())


def path_of(photo: str) -> Path:
    return next(PHOTOS.glob(f"{photo}.*"))


def opened(photo: str) -> Image.Image:
    return Image.open(path_of(photo)).convert("RGB")


def run(example: str, models: Path, picture: Path, output: str, settings: dict[str, object]) -> str:
    flags = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    graph = ROOT / "examples/models" / example
    command = [PROGRAM, "run", str(graph), "--model-dir", str(models), "-i", str(picture)]
    done = subprocess.run([*command, "-o", output, *flags], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def ours(example: str, models: Path, picture: Path, output: str, settings: dict[str, object]) -> list[Found]:
    line = run(example, models, picture, f"{output}=-", settings)
    return [
        Found(d["label"], d["score"], (d["x"], d["y"], d["x"] + d["width"], d["y"] + d["height"]))
        for d in json.loads(line)[output]
    ]


def report(model: str, pairs: list[tuple[list[Found], list[Found]]]) -> bool:
    """Each pair is the reference's results and ours, for a photo. Each result is paired with the nearest."""
    matched, score_error, pixel_error = 0, 0.0, 0.0
    for theirs, mine in pairs:
        left = list(mine)
        for wanted in theirs:
            if alike := [found for found in left if found.label == wanted.label]:
                found = min(alike, key=wanted.distance)
                left.remove(found)
                matched += 1
                score_error = max(score_error, abs(found.score - wanted.score))
                pixel_error = max(pixel_error, found.distance(wanted))
    total = sum(max(len(theirs), len(mine)) for theirs, mine in pairs)
    print(f"| {model} | {len(pairs)} | {matched} of {total} | {score_error:.6f} | {pixel_error:.3f} |")
    return 0 < matched == total and score_error <= MOST_SCORE_ERROR and pixel_error <= MOST_PIXEL_ERROR


def check_classifier(title: str, model: Any, models: Path, settings: dict[str, object]) -> bool:
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    labels = export.timm_labels(model)
    pairs = []
    for photo in CLASSIFIED:
        best = model.eval()(transform(opened(photo))[None])[0].softmax(0).topk(5)
        theirs = [Found(labels[i], float(score)) for score, i in zip(best.values, best.indices, strict=True)]
        pairs.append((theirs, ours("classify.yaml", models, path_of(photo), "classes", settings)))
    return report(f"{title}, top 5, against timm", pairs)


def check_detr(models: Path) -> bool:
    name, threshold = "facebook/detr-resnet-50", 0.7
    model = transformers.DetrForObjectDetection.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    pairs = []
    for photo in SEARCHED:
        image = opened(photo)
        inputs = processor(images=image, return_tensors="pt")
        result = processor.post_process_object_detection(model(**inputs), threshold, [image.size[::-1]])[0]
        # transformers leaves boxes unclipped.
        result["boxes"] = torchvision.ops.clip_boxes_to_image(result["boxes"], image.size[::-1])
        settings: dict[str, object] = {"find.threshold": threshold}
        settings["find.classes"] = list(range(model.config.num_labels))
        for node in ("prepare", "find"):
            settings[f"{node}.height"], settings[f"{node}.width"] = inputs["pixel_values"].shape[2:]
        mine = ours("detect_people.yaml", models, path_of(photo), "people", settings)
        pairs.append((listed(result, model.config.id2label), mine))
    return report("DETR, all classes, against transformers", pairs)


def listed(result: dict[str, Any], labels: Any) -> list[Found]:
    columns = (result[key].tolist() for key in ("labels", "scores", "boxes"))
    return [Found(labels[i], score, tuple(box)) for i, score, box in zip(*columns, strict=True)]


def save_untrained(network: export.Network, scratch: Path, name: str) -> None:
    """Random weights are first normalised, or the picture would not reach the outputs."""
    for layer in network.module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    size = network.preprocess["width"], network.preprocess["height"]
    network.module.train()(torch.stack([to_tensor(opened(p).resize(size)) * 4 - 2 for p in CLASSIFIED]))
    export.save(network, scratch, name)


def check_untrained_classifier(name: str, scratch: Path) -> bool:
    model = timm.create_model(name, exportable=True)
    network = export.classifier(model)
    save_untrained(network, scratch, name)
    settings: dict[str, object] = {f"prepare.{key}": value for key, value in network.preprocess.items()}
    settings |= {"network.model": name, "rank.labels": name}
    return check_classifier(f"{name}, random weights", model, scratch, settings)


def untrained(name: str, scratch: Path) -> tuple[Any, export.Network]:
    model = torchvision.models.get_model(name, weights=None, weights_backbone=None)
    network = export.TORCHVISION[name](model, export.categories(name))
    save_untrained(network, scratch, name)
    return model.eval(), network


def check_ssdlite(scratch: Path) -> bool:
    model, network = untrained("ssdlite320_mobilenet_v3_large", scratch)
    model.detections_per_img = 20
    pairs = []
    for photo in SEARCHED:
        # A random network magnifies the rounding of a resize, so both sides get the same pixels.
        small = scratch / f"{photo}.png"
        opened(photo).resize((320, 320)).save(small)
        theirs = listed(model([to_tensor(Image.open(small))])[0], network.labels)
        settings: dict[str, object] = {"find.threshold": model.score_thresh, "find.capacity": len(theirs)}
        pairs.append((theirs, ours("ssdlite.yaml", scratch, small, "objects", settings)))
    return report("SSDLite, random weights, against torchvision", pairs)


def check_lraspp(scratch: Path) -> bool:
    model, _ = untrained("lraspp_mobilenet_v3_large", scratch)
    normalise = torchvision.transforms.Normalize(
        timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    )
    same = []
    for photo in SEARCHED:
        square = scratch / f"{photo}.png"
        opened(photo).resize((520, 520)).save(square)
        theirs = model(normalise(to_tensor(Image.open(square)))[None])["out"][0].argmax(0).numpy()
        run("segment.yaml", scratch, square, f"mask={scratch}/mask.npy", {})
        same.append(np.mean(np.load(scratch / "mask.npy") == theirs))
    share = float(np.mean(same))
    print(f"| LR-ASPP, random weights, against torchvision | {len(same)} | {share:.3%} of pixels | | |")
    return share >= LEAST_SHARE_OF_PIXELS


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/check-models", description=__doc__)
    parser.add_argument("folder", type=Path, help="what scripts/fetch-models wrote")
    models = parser.parse_args().folder
    if not PHOTOS.is_dir():
        sys.exit(f"check-models: the photos in {PHOTOS} are missing; install opencv-doc")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print("| Model | Photos | Same label | Largest difference of a score | Of a box's edge, in pixels |")
    print("| --- | --- | --- | --- | --- |")
    torch.manual_seed(0)
    resnet = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        passed = [check_classifier("ResNet-18", resnet, models, {}), check_detr(models)]
        passed += [check_untrained_classifier(name, scratch) for name in ("mobilenetv2_100", "regnetx_002")]
        passed += [check_ssdlite(scratch), check_lraspp(scratch)]
    if not all(passed):
        sys.exit("check-models: the results differ")


if __name__ == "__main__":
    main()
