"""Rows as 64-bit numbers, by value: the same table gives the same hashes in any dialect."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from regress_cli.table.chunk import Chunk, Text

Hashes = NDArray[np.uint64]

_WORD = 2**64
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


@dataclass(frozen=True)
class Digest:
    """Of a run of rows. `value` is a polynomial in their hashes, so that two runs join."""

    rows: int
    value: int

    @classmethod
    def of(cls, hashes: Hashes) -> "Digest":
        return cls(len(hashes), int(hashes @ np.cumprod(np.full(len(hashes), _ODD))))

    def __add__(self, later: "Digest") -> "Digest":
        value = self.value + pow(int(_ODD), self.rows, _WORD) * later.value
        return Digest(self.rows + later.rows, value % _WORD)


def _stir(hashes: Hashes) -> None:
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)
