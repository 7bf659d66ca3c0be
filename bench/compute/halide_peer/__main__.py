"""Halide's place in the race."""

from importlib.metadata import version

from compute.halide_peer import calls, compiler
from compute.pipelines import Array, Pipeline, Size
from compute.turns import Variant, take_turns


def prepare(pipeline: Pipeline, size: Size, threads: int, out: Array) -> dict[str, Variant]:
    calls.set_threads(threads)
    names = compiler.variants_of(pipeline)
    return {name: calls.variant_in(compiler.compiled(pipeline, size, name), out) for name in names}


take_turns(version("halide"), prepare)
