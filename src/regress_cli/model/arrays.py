"""NumPy arrays in JSON: as lists or, when packed, as base64 of little-endian doubles."""

from base64 import b64decode
from typing import Any

import msgspec
import numpy as np

_SHORTEST_PACKED = 100


def to_json(value: Any, *, packed: bool = False) -> bytes:
    def plain(array: Any) -> Any:
        if packed and array.size >= _SHORTEST_PACKED:
            return array.astype("<f8").tobytes()
        return array.tolist()

    return msgspec.json.encode(value, enc_hook=plain)


def to_array(_: type, stored: Any) -> Any:
    """msgspec's hook for the one type that it does not know."""
    if isinstance(stored, str):
        array = np.frombuffer(b64decode(stored), "<f8")
    else:
        array = np.array(msgspec.convert(stored, list[float]), float)
    if not np.isfinite(array).all():
        raise ValueError("Expected finite numbers")
    return array
