"""Turns the caller's arrays and numbers into the images that carry them between processes, and back."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _formats
from ._buffers import Buffer, Shelf
from ._formats import DETECTION, KEYPOINT, PACKED_DETECTION, Array, Shape, Spec, describe
from .errors import InvalidArgument
from .v1 import value_pb2

Buffers = dict[str, Buffer]


def _exactly(value: Any, dtype: np.dtype[Any]) -> Array:
    """Numbers of any type as `dtype`, provided that only a real's last digits are lost."""
    given = np.asarray(value)
    if given.dtype == dtype:
        return given
    if given.dtype.kind not in "biuf":
        raise InvalidArgument(f"expected numbers, got {describe(value)}")
    with np.errstate(all="ignore"):
        cast = given.astype(dtype)
    kept = np.isfinite(cast) == np.isfinite(given) if dtype.kind == "f" else cast == given
    if not np.all(kept):
        raise InvalidArgument(f"{given[~np.asarray(kept)].flat[0]} does not fit {dtype}")
    return cast


def _copy_pixels(value: Any, into: Array) -> None:
    given = np.asarray(value)
    if given.shape == (*into.shape, 1):
        given = given[..., 0]
    if given.shape != into.shape or given.dtype.newbyteorder("<") != into.dtype:
        raise InvalidArgument(f"expected {describe(into)}, got {describe(None if value is None else given)}")
    if given.ndim == 3 and given.shape[2] <= 4 and given.strides[1:] != into.strides[1:]:
        for channel in range(given.shape[2]):  # NumPy's inner loop would be one pixel long.
            into[..., channel] = given[..., channel]
    else:
        into[...] = given


def _with_text_labels(records: Array) -> Array:
    rows = [(*box, label.decode(errors="replace")) for *box, label in records.tolist()]
    return np.array(rows, DETECTION)


def _encoded(labels: Iterable[Any]) -> list[bytes]:
    encoded = [label if isinstance(label, bytes) else str(label).encode() for label in labels]
    if any(len(label) > PACKED_DETECTION["label"].itemsize for label in encoded):
        raise InvalidArgument(f"a label has at most {PACKED_DETECTION['label'].itemsize} bytes of UTF-8")
    return encoded


class Layout:
    """How one value of a stream lies in its buffers."""

    def __init__(self, info: value_pb2.ValueInfo, most_idle: int) -> None:
        self.name = info.name
        self.constant = info.constant
        self.spec = Spec.from_proto(info.spec)
        self.carrier = info.image
        size = (info.image.format, info.image.width, info.image.height)
        self._dtype = _formats.sample_type(info.image.format)
        self._shape = _formats.array_shape(*size)
        self._plane_shapes = _formats.plane_shapes(*size)
        self.planes: list[tuple[int, int]] = []  # The offset and the stride of each.
        offset = 0
        for shape in self._plane_shapes:
            self.planes.append((offset, math.prod(shape[1:]) * self._dtype.itemsize))
            offset += math.prod(shape) * self._dtype.itemsize
        self.shelf = Shelf(offset, most_idle)

    def acquire(self) -> Array:
        if self.spec.type not in ("image", "tensor"):
            raise InvalidArgument(
                f"input {self.name!r} is {self.spec.type}; only images and tensors have buffers"
            )
        buffer = self.shelf.take()
        buffer.for_caller = True
        array: Array = self.unpack(buffer)
        return array

    def unpack(self, buffer: Buffer) -> Any:
        """The value, without a copy of any pixel."""
        carrier = self._carrier(buffer)
        match self.spec.type:
            case "image":
                return carrier
            case "scalar":
                return carrier.item()
            case "tensor":
                return self._elements(carrier)
            case "pyramid":
                return [carrier[place] for place in _formats.level_places(self.spec)]
            case _:
                count = min(max(int(carrier[0, 0]), 0), self.spec.capacity or 0)
                records = self._records(carrier)[:count]
                return records.copy() if self.spec.type == "keypoints" else _with_text_labels(records)

    def pack(self, value: Any) -> Buffer:
        """A buffer with the value: the caller's own if it came from `acquire`, or else a copy."""
        if isinstance(value, np.ndarray) and (own := Buffer.under(value)) and own.for_caller:
            shape = self.spec.shape if self.spec.type == "tensor" else self._shape
            if (value.shape, value.dtype, own.size) == (shape, self._dtype, self.shelf.size):
                return own
        buffer = self.shelf.take()
        carrier = self._carrier(buffer)
        if self.spec.type == "image":
            self._pack_image(value, carrier)
            return buffer
        carrier.fill(0)
        match self.spec.type:
            case "scalar" | "tensor":
                self._elements(carrier)[...] = self._numbers(value, self.spec.shape)
            case "pyramid":
                self._pack_pieces(value, [carrier[at] for at in _formats.level_places(self.spec)], "level")
            case _:
                self._pack_records(value, carrier)
        return buffer

    def rows(self, buffer: Buffer, begin: int, end: int) -> bytes:
        """These rows of each plane in turn."""
        pieces = []
        for (offset, stride), shape in zip(self.planes, self._plane_shapes, strict=True):
            first, last = (offset + row * shape[0] // self.carrier.height * stride for row in (begin, end))
            pieces.append(buffer.bytes()[first:last].tobytes())
        return b"".join(pieces)

    def _carrier(self, buffer: Buffer) -> Array:
        return np.ndarray(self._shape, self._dtype, buffer.bytes())

    def _elements(self, carrier: Array) -> Array:
        return carrier.reshape(-1)[: math.prod(self.spec.shape)].reshape(self.spec.shape)

    def _records(self, carrier: Array) -> Array:
        return carrier[1:].reshape(-1).view(KEYPOINT if self.spec.type == "keypoints" else PACKED_DETECTION)

    def _numbers(self, value: Any, shape: Shape) -> Array:
        numbers = _exactly(value, self._dtype)
        if numbers.shape != shape:
            expected = f"a tensor of shape {shape}" if shape else "one number"
            raise InvalidArgument(f"expected {expected}, got {describe(numbers)}")
        return numbers

    def _pack_image(self, value: Any, carrier: Array) -> None:
        if not (isinstance(value, list | tuple) and _formats.is_planar(self.spec.format)):
            return _copy_pixels(value, carrier)
        flat = carrier.reshape(-1)
        planes = [
            flat[offset : offset + math.prod(shape)].reshape(shape)
            for (offset, _), shape in zip(self.planes, self._plane_shapes, strict=True)
        ]
        if (
            len(planes) == len(value) == 2 and np.ndim(value[1]) == 2
        ):  # Decoders give the pairs as plain rows.
            planes[1] = planes[1].reshape(len(planes[1]), -1)
        self._pack_pieces(value, planes, "plane")

    @staticmethod
    def _pack_pieces(value: Any, places: list[Array], what: str) -> None:
        if not isinstance(value, list | tuple) or len(value) != len(places):
            raise InvalidArgument(f"expected a list of {len(places)} {what}s, got {describe(value)}")
        for index, place in enumerate(places):
            try:
                _copy_pixels(value[index], place)
            except InvalidArgument as error:
                raise InvalidArgument(f"{what} {index}: {error}") from None

    def _pack_records(self, value: Any, carrier: Array) -> None:
        records = self._records(carrier)
        fields = records.dtype.names or ()
        given = np.asarray(value)
        if given.dtype.names and given.ndim == 1:
            columns = {name: given[name] for name in given.dtype.names}
        elif given.shape == (0,) or (given.ndim == 2 and given.shape[1] <= len(fields)):
            columns = dict(zip(fields, given.T if given.size else np.empty((4, 0)), strict=False))
        else:
            columns = {}
        required = fields[: 2 if self.spec.type == "keypoints" else 4]
        if not set(required) <= set(columns) <= set(fields):
            raise InvalidArgument(
                f"expected records or rows of {', '.join(fields)}, with at least the first {len(required)}, "
                f"got {describe(given)}"
            )
        if len(given) > (self.spec.capacity or 0):
            raise InvalidArgument(
                f"expected at most {self.spec.capacity} {self.spec.type}, got {len(given)}; "
                "raise its `capacity`"
            )
        carrier[0, 0] = len(given)
        records = records[: len(given)]
        if "tracking_status" in fields:
            records["tracking_status"] = 1
        for name, column in columns.items():
            records[name] = _encoded(column) if name == "label" else _exactly(column, records.dtype[name])


def by_name(values: Any, names: list[str]) -> Mapping[str, Any]:
    """The caller's values, which must be exactly those named. The only one needs no name."""
    if isinstance(values, np.ndarray) or not isinstance(values, Mapping):
        if len(names) == 1:
            return {names[0]: values}
        raise InvalidArgument(f"expected a dict with the inputs {names}, got {describe(values)}")
    for name in values:
        if name not in names:
            raise InvalidArgument(f"input {name!r} is not wanted here; {_formats.suggestion(name, names)}")
    for name in names:
        if name not in values:
            raise InvalidArgument(f"input {name!r} is missing")
    return values


def pack_inputs(values: Any, wanted: Mapping[str, Layout]) -> Buffers:
    buffers = {}
    for name, value in by_name(values, list(wanted)).items():
        try:
            buffers[name] = wanted[name].pack(value)
        except ValueError as error:  # NumPy's too, for ragged lists.
            raise InvalidArgument(f"input {name!r}: {error}") from None
    return buffers
