"""Calls compiled pipelines, which costs a microsecond."""

import ctypes
from ctypes import c_int32, c_uint8, c_uint16, c_uint64, c_void_p
from functools import cache, partial
from pathlib import Path
from typing import Any

from compute.halide_peer import compiler
from compute.pipelines import Array
from compute.turns import Variant

TYPE_CODES = {"u": 1, "f": 2}


class Buffer(ctypes.Structure):
    """`halide_buffer_t`."""

    _fields_ = [
        *(("device", c_uint64), ("device_interface", c_void_p), ("host", c_void_p), ("flags", c_uint64)),
        *(("type_code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)),
        *(("dimensions", c_int32), ("dim", ctypes.POINTER(c_int32)), ("padding", c_void_p)),
    ]


def buffer_of(array: Array) -> Any:
    axes = zip(array.shape[::-1], array.strides[::-1], strict=True)
    fields = [field for extent, stride in axes for field in (0, extent, stride // array.itemsize, 0)]
    element = TYPE_CODES[array.dtype.kind], 8 * array.itemsize, 1
    return ctypes.pointer(
        Buffer(0, None, array.ctypes.data, 0, *element, array.ndim, (c_int32 * len(fields))(*fields))
    )


@cache
def runtime() -> ctypes.CDLL:
    return ctypes.CDLL(str(compiler.runtime()), ctypes.RTLD_GLOBAL)


def set_threads(threads: int) -> None:
    runtime().halide_shutdown_thread_pool()  # A pool never shrinks.
    runtime().halide_set_num_threads(threads)


def variant_in(library: Path, out: Array) -> Variant:
    entry = ctypes.CDLL(str(library))[compiler.ENTRY]
    return lambda source: partial(entry, buffer_of(source), buffer_of(compiler.as_written(out)))
