"""Exports pretrained models to ONNX, each with its labels. scripts/fetch-models runs it."""

import argparse
import json
import math
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
import transformers

DEFAULT_MODELS = ["timm/resnet18.a1_in1k", "facebook/detr-resnet-50"]
OPSET = 17


@dataclass
class Network:
    module: Any
    open_axes: dict[int, str]  # Of the input.
    outputs: list[str]
    labels: list[str]
    preprocess: dict[str, Any]  # The parameters of dl_preprocess that suit it.


def normalisation(mean: list[float], deviation: list[float]) -> dict[str, list[float]]:
    return {"mean": [round(255 * m, 4) for m in mean], "scale": [round(1 / (255 * d), 9) for d in deviation]}


def timm_labels(model: Any) -> list[str]:
    if names := model.pretrained_cfg.get("label_names"):
        return list(names)
    subset = timm.data.infer_imagenet_subset(model)
    if subset is None:
        return []
    info = timm.data.ImageNetInfo(subset)
    # A description lists synonyms, as in "tabby, tabby cat".
    return [info.index_to_description(i).split(",")[0] for i in range(info.num_classes())]


def classifier(model: Any) -> Network:
    config = timm.data.resolve_model_data_config(model)
    _, height, width = config["input_size"]
    preprocess = {
        "width": width,
        "height": height,
        "fit": "crop",
        "shorter_side": math.floor(min(width, height) / config["crop_pct"]),
        "interpolation": config["interpolation"] + "_antialias",
        **normalisation(config["mean"], config["std"]),
    }
    return Network(model, {0: "batch"}, ["logits"], timm_labels(model), preprocess)


class Wrapped(torch.nn.Module):  # type: ignore[misc]
    """The part of a model that `outputs` runs."""

    def __init__(self, model: Any, outputs: Callable[[Any], Any]) -> None:
        super().__init__()
        self.model = model
        self.outputs = outputs

    def forward(self, image: Any) -> Any:
        return self.outputs(image)


def detr(name: str) -> Network:
    config = transformers.AutoConfig.from_pretrained(name)
    if config.model_type != "detr":
        raise ValueError(f"expected a timm classifier or a DETR detector, got a {config.model_type} model")
    model = transformers.DetrForObjectDetection.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    preprocess = {
        "width": 640,
        "height": 480,
        "interpolation": "bilinear_antialias",
        **normalisation(processor.image_mean, processor.image_std),
    }
    labels = [config.id2label[i] for i in range(config.num_labels)]
    axes = {0: "batch", 2: "height", 3: "width"}
    wrapped = Wrapped(model, lambda image: model(pixel_values=image)[:2])
    return Network(wrapped, axes, ["logits", "boxes"], labels, preprocess)


def ssd(model: Any, labels: list[str]) -> Network:
    """With its anchors decoded, but without suppression, so that the shapes do not depend on the picture."""
    width, height = model.transform.fixed_size
    blank = torch.zeros(1, 3, height, width)
    images = torchvision.models.detection.image_list.ImageList(blank, [(height, width)])
    corners = model.anchor_generator(images, list(model.eval().backbone(blank).values()))[0]
    corners = corners / torch.tensor([width, height, width, height])
    centres, sizes = (corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]

    def scores_and_boxes(image: Any) -> tuple[Any, Any]:
        head = model.head(list(model.backbone(image).values()))
        steps = head["bbox_regression"] / torch.tensor(model.box_coder.weights)
        centre = centres + steps[..., :2] * sizes
        half = steps[..., 2:].clamp(max=model.box_coder.bbox_xform_clip).exp() * sizes / 2
        return head["cls_logits"].softmax(-1), torch.cat([centre - half, centre + half], -1).clamp(0, 1)

    preprocess = {
        "width": width,
        "height": height,
        **normalisation(model.transform.image_mean, model.transform.image_std),
    }
    return Network(Wrapped(model, scores_and_boxes), {0: "batch"}, ["scores", "boxes"], labels, preprocess)


def lraspp(model: Any, labels: list[str]) -> Network:
    """Without its last step, which enlarges the scores: dl_segment does that only where classes meet."""
    preprocess = {
        "width": 520,
        "height": 520,
        "interpolation": "bilinear_antialias",
        **normalisation(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD),
    }
    wrapped = Wrapped(model, lambda image: model.classifier(model.backbone(image)))
    return Network(wrapped, {0: "batch"}, ["scores"], labels, preprocess)


TORCHVISION = {"ssdlite320_mobilenet_v3_large": ssd, "lraspp_mobilenet_v3_large": lraspp}


def categories(torchvision_name: str) -> list[str]:
    return list(torchvision.models.get_model_weights(torchvision_name).DEFAULT.meta["categories"])


def load(name: str) -> Network:
    if name.startswith("timm/"):
        return classifier(timm.create_model(f"hf_hub:{name}", pretrained=True, exportable=True))
    if name.startswith("torchvision/"):
        stem = stem_of(name)
        if stem not in TORCHVISION:
            raise ValueError(f"expected {' or '.join(TORCHVISION)} from torchvision")
        return TORCHVISION[stem](torchvision.models.get_model(stem, weights="DEFAULT"), categories(stem))
    return detr(name)


def save(network: Network, folder: Path, stem: str) -> None:
    """A worker that watches the folder never sees half a file."""
    example = torch.zeros(1, 3, network.preprocess["height"], network.preprocess["width"])
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer's, about checks of shapes.
        torch.onnx.export(
            network.module.eval(),
            (example,),
            Path(scratch, f"{stem}.onnx"),
            input_names=["image"],
            output_names=network.outputs,
            dynamic_axes={"image": network.open_axes} | {name: {0: "batch"} for name in network.outputs},
            opset_version=OPSET,
            dynamo=False,
        )
        if network.labels:
            lines = "".join(" ".join(label.split()) + "\n" for label in network.labels)
            Path(scratch, f"{stem}.labels.txt").write_text(lines, encoding="utf-8")
        for file in list(Path(scratch).iterdir()):
            file.replace(folder / file.name)


def stem_of(name: str) -> str:
    """timm/resnet18.a1_in1k is resnet18."""
    last = name.split("/")[-1]
    return last.split(".")[0] if name.startswith("timm/") else last


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/fetch-models", description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder to give to --model-dir")
    parser.add_argument(
        "names", nargs="*", default=DEFAULT_MODELS, help="timm/NAME, torchvision/NAME or a DETR"
    )
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for name in arguments.names:
        stem = stem_of(name)
        try:
            arguments.folder.mkdir(parents=True, exist_ok=True)
            network = load(name)
            save(network, arguments.folder, stem)
        except (OSError, ValueError, RuntimeError) as error:
            sys.exit(f"fetch-models: cannot export {name}: {error}")
        print(f"{arguments.folder / stem}.onnx, {len(network.labels)} labels")
        print(f"  dl_preprocess: {json.dumps(network.preprocess)}")


if __name__ == "__main__":
    main()
