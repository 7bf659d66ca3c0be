"""What an output must be, and whether it is."""

from pathlib import Path

import numpy as np

from compute.contenders import CACHE, FLOOR, HALIDE, OWN_PROGRAM, TILEWIRE, Process, digest
from compute.frames import Frames
from compute.pipelines import Array, Pipeline, Size


def reference(pipeline: Pipeline, size: Size, frames: Frames, first_input: Array) -> Array:
    """The interpreter's output for the first photo. It is slow, so it is kept until a formula changes."""
    formulas = [Path(name).read_bytes() for name in (f"examples/{pipeline.name}.yaml", "docs/ops.md")]
    path = (
        CACHE / "references" / f"{pipeline.name}-{size.height}-{digest(first_input.tobytes(), *formulas)}.npy"
    )
    if not path.exists():
        interpreter = Process([OWN_PROGRAM], frames.descriptor, "reference")
        interpreter.prepare(pipeline, size, 1)
        interpreter.run(0, frames.ring[:1])
        interpreter.close()
        path.parent.mkdir(parents=True, exist_ok=True)
        for stale in path.parent.glob(f"{pipeline.name}-{size.height}-*"):
            stale.unlink()
        partial = path.with_suffix(".partial.npy")
        np.save(partial, pipeline.output_in(frames.memory, size))
        partial.rename(path)
    return np.asarray(np.load(path))


def fault(column: str, pipeline: Pipeline, got: Array, want: Array) -> str | None:
    if column == FLOOR or np.array_equal(got.view(np.uint8), want.view(np.uint8)):
        return None
    if column in (TILEWIRE, HALIDE):
        wrong = np.argwhere(got.view(f"u{got.itemsize}") != want.view(f"u{got.itemsize}"))
        return f"{len(wrong)} samples are not the reference's, the first at {wrong[0].tolist()}"
    compared = got != 0 if pipeline.stand_in else (got != 0) | (want != 0)
    close = np.maximum(got, want) - np.minimum(got, want) <= pipeline.tolerance
    agreement = np.count_nonzero(close & compared) / max(1, np.count_nonzero(compared))
    if agreement >= pipeline.least_agreement:
        return None
    return f"only {agreement:.2%} of the samples are within {pipeline.tolerance:g} of the reference's"
