"""Cameras through ResNet-18, against its parts alone; and one graph against an element for each node."""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped, import-not-found, unused-ignore]
from pipelines import Cluster, Span, measure, start_cluster

CAMERA_COUNTS = (1, 4, 8)
ROUNDS = 5
FRAMES = 16  # Of all cameras, in a round.
SOURCE = "videotestsrc pattern=smpte75 ! video/x-raw,format={},width=1920,height=1080,framerate=30/1"
MIB = 1 << 20

Node = dict[str, Any]


def node(op: str, inputs: str, outputs: str, **params: object) -> Node:
    return {"op": op, "inputs": inputs.split(), "outputs": outputs.split(), "params": params}


IMAGENET = {"mean": [123.675, 116.28, 103.53], "scale": [0.017124754, 0.017507003, 0.017429194]}
NETWORK = [
    node("dl_preprocess", "v0", "v1", width=224, height=224, **IMAGENET),
    node("infer", "v1", "v2", model="resnet18"),
    node("dl_classify", "v2", "v3", labels="resnet18"),
]
FILTERS = ("gaussian_3x3", "median_3x3", "dilate_3x3", "erode_3x3", "box_3x3", "not")
CHAIN = [node(op, f"v{i}", f"v{i + 1}") for i, op in enumerate(FILTERS)]


def element(cluster: Cluster, folder: Path, format: str, nodes: list[Node]) -> str:
    inputs = [{"name": nodes[0]["inputs"][0], "format": format}]
    path = folder / f"{nodes[0]['op']}-{len(nodes)}.json"
    path.write_text(json.dumps({"inputs": inputs, "nodes": nodes, "outputs": nodes[-1]["outputs"]}))
    return f"tilewire graph={path} server={cluster.address}"


def batched(cameras: int, graph: str) -> str:
    return f"{SOURCE.format('NV12')} ! m. " * cameras + f"tilewiremux name=m ! {graph}"


def bare_session(model: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def bare_ms(session: Any, cameras: int, batches: int) -> float:
    tensor = np.random.default_rng(0).standard_normal((cameras, 3, 224, 224), np.float32)
    feed = {session.get_inputs()[0].name: tensor}
    session.run(None, feed)
    start = time.perf_counter()
    for _ in range(batches):
        session.run(None, feed)
    return 1000 * (time.perf_counter() - start) / batches


def table(*rows: tuple[object, ...]) -> None:
    for row in (rows[0], ("---",) * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def per(spans: list[Span], counter: str, unit: str) -> float:
    return median(span.counts[counter] / span.counts[unit] for span in spans)


def cores(spans: list[Span]) -> str:
    return f"{median(span.cpu_seconds / span.seconds for span in spans):.2f}"


def network(cluster: Cluster, folder: Path, models: Path) -> None:
    session = bare_session(models / "resnet18.onnx")
    whole, preparing = (element(cluster, folder, "nv12", nodes) for nodes in (NETWORK, NETWORK[:1]))
    times: list[tuple[object, ...]] = []
    traffic: list[tuple[object, ...]] = []
    for cameras in CAMERA_COUNTS:
        batches = max(FRAMES // cameras, 4)
        prepared = measure(cluster, batched(cameras, preparing), 4, 16)
        prepare = per([prepared], "compute-ns", "ok") * cameras / 1e6
        spans, bare = [], []
        for _ in range(ROUNDS):
            bare.append(bare_ms(session, cameras, batches))
            spans.append(measure(cluster, batched(cameras, whole), 2, batches))
        ratios = sorted(span.ms_each / (prepare + ms) for span, ms in zip(spans, bare, strict=True))
        total = median(span.ms_each for span in spans)
        inference = per(spans, "inference-ns", "ok") * cameras / 1e6
        ratio = f"{median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        figures = (1000 * cameras / total, total, inference, prepare, median(bare))
        times.append((cameras, *(f"{figure:.1f}" for figure in figures), ratio))
        load = median(span.counts["compute-ns"] / 1e9 / span.seconds for span in spans)
        copied = sum(span.counts["copied-bytes"] for span in spans)
        shared = f"{per(spans, 'shared-bytes', 'ok') / MIB:.2f}"
        filled, messages = (f"{per(spans, counter, 'batches'):.1f}" for counter in ("ok", "messages"))
        traffic.append((cameras, cores(spans), f"{load:.0%}", filled, messages, shared, copied))

    print(f"1080p NV12 through ResNet-18 on one worker thread, in ms a batch: medians of {ROUNDS} rounds.\n")
    table(
        (
            "Cameras",
            "Frames a second",
            "Total",
            "Inference",
            "Pre-processing alone",
            "Bare ONNX Runtime",
            "Total over those two",
        ),
        *times,
    )
    table(
        (
            "Cameras",
            "Host CPU, cores",
            "Load of target cpu",
            "Frames a batch",
            "Messages a batch",
            "MiB shared a frame",
            "Bytes copied",
        ),
        *traffic,
    )


def chain(cluster: Cluster, folder: Path) -> None:
    source = SOURCE.format("GRAY8")
    fused = element(cluster, folder, "u8", CHAIN)
    lines = {
        f"One graph of {len(CHAIN)} nodes": f"{source} ! {fused}",
        f"{len(CHAIN)} elements of one node": " ! ".join(
            [source, *(element(cluster, folder, "u8", [each]) for each in CHAIN)]
        ),
        "One graph, with our pool refused": f"{source} ! identity drop-allocation=true ! {fused}",
    }
    runs: dict[str, list[Span]] = {name: [] for name in lines}
    for _ in range(ROUNDS):
        for name, line in lines.items():
            runs[name].append(measure(cluster, line, 20, 200))
    if len({span.last for spans in runs.values() for span in spans}) != 1:
        raise RuntimeError("the pipelines' pixels differ")

    rows = []
    for name, spans in runs.items():
        ms = median(span.ms_each for span in spans)
        each = {key: median(span.counts[key] / span.buffers for span in spans) for key in spans[0].counts}
        moved = (f"{each.get(key, 0) / MIB:.1f}" for key in ("shared-bytes", "copied-bytes"))
        rows.append(
            (
                name,
                f"{1000 / ms:.0f}",
                f"{ms:.2f}",
                f"{each['compute-ns'] / 1e6:.2f}",
                cores(spans),
                f"{each['messages']:.0f}",
                *moved,
            )
        )
    print(
        f"1080p GRAY8 through {', '.join(FILTERS)}, with equal results. Times and traffic are for a frame.\n"
    )
    table(
        (
            "Pipeline",
            "Frames a second",
            "Total ms",
            "Compute ms",
            "Host CPU, cores",
            "Messages",
            "MiB shared",
            "MiB copied",
        ),
        *rows,
    )


def main(models: Path) -> None:
    with (
        start_cluster("--threads", "1", "--model-dir", str(models)) as cluster,
        tempfile.TemporaryDirectory() as folder,
    ):
        network(cluster, Path(folder), models)
        chain(cluster, Path(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
