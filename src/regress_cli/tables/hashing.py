"""Rows as 64-bit numbers, by value: the same table gives the same hashes in any dialect."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from regress_cli.tables.chunk import Chunk, Text

Hashes = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(chunk: Chunk, names: Iterable[str]) -> Hashes:
    hashes = np.zeros(len(chunk), np.uint64)
    for name in names:
        column = chunk.columns[name]
        if isinstance(column, Text):
            digests = b"".join(
                hashlib.blake2b(label.encode(), digest_size=8).digest()
                for label in column.vocabulary.labels
            )
            hashes += np.frombuffer(digests, "<u8")[column.codes]
        else:  # one bit pattern for every gap, and one for zero
            hashes += np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)
        _stir(hashes)
    return hashes


def digest(hashes: Hashes, *, ordered: bool) -> str:
    if not ordered:
        return f"{int(hashes.sum()):016x}"
    return hashlib.sha256(hashes.astype("<u8").tobytes()).hexdigest()[:32]


def _stir(hashes: Hashes) -> None:
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)
