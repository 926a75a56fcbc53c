"""Arrow arrays to NumPy and back, through their buffers.

pyarrow's own conversions import pandas, which takes longer than a small fit does.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_DTYPES = {pa.float64(): np.float64, pa.int64(): np.int64, pa.int32(): np.int32}


def to_numpy(array: pa.Array | pa.ChunkedArray, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Numbers or booleans, without a copy where possible. Null floats become NaN."""
    if len(array) and (isinstance(array, pa.ChunkedArray) or out is not None):
        pieces = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
        return np.concatenate([to_numpy(piece) for piece in pieces], out=out)
    is_boolean = array.type == pa.bool_()
    if not len(array):
        return np.empty(0, bool if is_boolean else _DTYPES[array.type])
    validity, data = array.buffers()[:2]
    rows = slice(array.offset, array.offset + len(array))
    if is_boolean:
        return _bits(data)[rows]
    values = np.frombuffer(data, _DTYPES[array.type], rows.stop)[rows]
    return np.where(_bits(validity)[rows], values, np.nan) if array.null_count else values


def from_numpy(values: NDArray[Any], *, nulls: bool = False) -> pa.Array:
    """With `nulls`, NaN becomes null."""
    if values.dtype == bool:
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, _packed(values)])
    validity = _packed(~np.isnan(values)) if nulls else None
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    return slices(b"".join(encoded), np.cumsum([len(each) for each in encoded]))


def slices(data: bytes, ends: NDArray[Any]) -> pa.Array:
    """UTF-8 `data`, cut at `ends`."""
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(ends), buffers)


def scalar(text: str) -> pa.Scalar:
    return strings([text])[0]


def lengths(array: pa.Array) -> NDArray[Any]:
    """In bytes."""
    return to_numpy(pc.binary_length(array))


def as_doubles(array: pa.Array) -> pa.Array:
    """A narrower float is the number that it prints as: 0.1, and not 0.10000000149."""
    if array.type in (pa.float16(), pa.float32()):
        array = array.cast(pa.float32()).cast(pa.string())
    return array.cast(pa.float64(), safe=False)


def as_text(array: pa.Array) -> pa.Array:
    if pa.types.is_floating(array.type):
        array = from_numpy(to_numpy(as_doubles(array)), nulls=True)
    return pc.coalesce(pc.cast(array, pa.string()), scalar(""))


def end_to_end(array: pa.Array) -> memoryview:
    """The bytes of all the strings, end to end."""
    if not len(array):
        return memoryview(b"")
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, array.offset + len(array) + 1)
    return memoryview(data)[bounds[array.offset] : bounds[-1]]


def may_be_hex(text: bytes | memoryview) -> bool:
    """Arrow would take 0x1F for a whole number."""
    text = bytes(text)
    return (b"x" in text and b"0x" in text) or (b"X" in text and b"0X" in text)


def _bits(buffer: pa.Buffer) -> NDArray[np.bool_]:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little").view(bool)


def _packed(mask: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))
