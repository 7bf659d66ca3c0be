"""Compiles a variant ahead of time, for one size, into a library that is kept until its sources change."""

import inspect
import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from itertools import accumulate
from operator import mul
from pathlib import Path
from typing import Any

import halide as hl

from compute import pipelines
from compute.contenders import PEERS, digest
from compute.halide_peer import filters, harris, laplacian, raw, stages, tensor
from compute.pipelines import Array, Pipeline, Shape, Size

# Adams2019 took up to minutes to compile, and at least twice the time of a hand schedule to run.
AUTO_SCHEDULERS = ("Mullapudi2016",)
# The algorithm, and the sets of choices that its hand schedule is tried with.
ALGORITHMS: dict[str, tuple[Callable[[stages.Stages], None], list[str]]] = {
    "pseudo_canny": (filters.pseudo_canny, ["", "narrow"]),
    "sobel_edges": (filters.sobel_edges, ["narrow", "multiply-add, wide"]),
    "prewitt_edges": (filters.prewitt_edges, ["", "wide"]),
    "unsharp_mask": (filters.unsharp_mask, ["", "wide"]),
    "morphology": (filters.morphology, ["", "wide"]),
    "motion_mask": (filters.motion_mask, ["", "wide"]),
    "harris_response": (harris.harris_response, ["", "integers"]),
    "laplacian_detail": (laplacian.laplacian_detail, ["pairs"]),
    "raw_to_rgb": (raw.raw_to_rgb, [""]),
    "nv12_to_tensor": (tensor.nv12_to_tensor, ["narrow", "planes"]),
}
ENTRY = "run_pipeline"


def variants_of(pipeline: Pipeline) -> list[str]:
    by_hand = [f"by hand, {choices}".rstrip(", ") for choices in ALGORITHMS[pipeline.name][1]]
    return [*by_hand, *(f"{variant}, prefetch" for variant in by_hand), *AUTO_SCHEDULERS]


def library(name: str, sources: list[Any], emit: Callable[[str], None]) -> Path:
    key = digest(
        stages.TARGET.to_string().encode(),
        (PEERS / "wheels/installed").read_bytes(),
        *(inspect.getsource(module).encode() for module in sources),
    )
    path = PEERS / "compiled" / f"{name.replace(' ', '')}-{key}.so"
    if not path.exists():
        print(f"compute: compiling Halide's {name}", file=sys.stderr)
        path.parent.mkdir(exist_ok=True)
        for stale in path.parent.glob(path.name.replace(key, "?" * len(key))):
            stale.unlink()
        # Halide warns on stdout, which belongs to the referee, of each prefetch that it finds nothing for.
        with tempfile.TemporaryDirectory(dir=path.parent) as work, redirect_stdout(io.StringIO()):
            emit(f"{work}/code.o")
            subprocess.run(["g++", "-shared", f"{work}/code.o", "-o", f"{work}/code.so"], check=True)
            os.rename(f"{work}/code.so", path)
    return path


def runtime() -> Path:
    return library("runtime", [], lambda path: hl.compile_standalone_runtime(path, stages.TARGET))


def as_written(output: Array) -> Array:
    """RGB is written a word at a time."""
    return output.reshape(len(output), -1).view("uint32") if output.shape[-1] == 3 else output


def fix_layout(image: Any, shape: Shape) -> None:
    extents = shape[::-1]
    for dimension, (extent, stride) in enumerate(
        zip(extents, accumulate(extents, mul, initial=1), strict=False)
    ):
        image.dim(dimension).set_bounds(0, extent).set_stride(stride).set_estimate(0, extent)
    image.set_host_alignment(64)


def scheduled(pipeline: Pipeline, size: Size, variant: str) -> tuple[Any, Any]:
    """The pipeline, and its input."""
    source = hl.ImageParam(hl.UInt(8), len(pipeline.input_shape(size)), "source")
    fix_layout(source, pipeline.input_shape(size))
    kind = stages.Stages if variant in AUTO_SCHEDULERS else stages.ByHand
    built = kind(source, size, frozenset(variant.split(", ")))
    ALGORITHMS[pipeline.name][0](built)
    shape = as_written(pipeline.output_in(None, size)).shape
    fix_layout(built.out.output_buffer(), shape)
    for var, extent in zip(built.out.args(), shape[::-1], strict=True):
        built.out.bound(var, 0, extent).set_estimate(var, 0, extent)
    whole = hl.Pipeline(built.out)
    if variant in AUTO_SCHEDULERS:
        hl.load_plugin(f"{hl.install_dir()}/lib64/libautoschedule_{variant.lower()}.so")
        whole.apply_autoscheduler(
            stages.TARGET, hl.AutoschedulerParams(variant, {"parallelism": str(stages.STRIPS)})
        )
    return whole, source


def compiled(pipeline: Pipeline, size: Size, variant: str) -> Path:
    def emit(path: str) -> None:
        whole, source = scheduled(pipeline, size, variant)
        whole.compile_to_object(
            path,
            [source],
            ENTRY,
            hl.Target(f"{stages.TARGET.to_string()}-no_runtime-no_asserts-no_bounds_query"),
        )

    algorithm = inspect.getmodule(ALGORITHMS[pipeline.name][0])
    return library(
        f"{pipeline.name}, {size.height}, {variant}",
        [pipelines, stages, filters, algorithm, sys.modules[__name__]],
        emit,
    )
