"""Rows as 64-bit numbers, by value: the same table gives the same hashes in any dialect.

Saved models hold these hashes, so they cannot change.
"""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from regress_cli.linalg import Floats
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk

Hashes = NDArray[np.uint64]

_WORD = 2**64
_BITS_DROPPED, _CACHED_CELLS = 20, 60_000
_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(chunk: Chunk, names: Iterable[str]) -> Hashes:
    hashes = np.zeros(len(chunk), np.uint64)
    for name in names:
        if name in chunk.texts:
            text = chunk.text(name)
            hashes += text.vocabulary.lookup("hashes", _label_hash, np.uint64)[text.codes]
        else:
            hashes += _bits(chunk.numbers(name))
        _stir(hashes)
    return hashes


def rounded_hashes(chunk: Chunk, names: Sequence[str]) -> Hashes:
    """Of numbers to about nine digits, since a file that is saved again may lose the last few."""
    hashes, step = np.zeros(len(chunk), np.uint64), max(1, _CACHED_CELLS // max(1, len(chunk)))
    multipliers = number_hashes(np.arange(1.0, len(names) + 1))[:, None] | np.uint64(1)
    for start in range(0, len(names), step):
        values = chunk.block(names[start : start + step]) + 0.0
        bits = np.fmin(values, np.inf, out=values).view(np.uint64)
        bits += np.uint64(1 << _BITS_DROPPED - 1)
        bits >>= np.uint64(_BITS_DROPPED)
        bits ^= bits >> np.uint64(25)  # a product keeps little of a difference in high bits
        bits *= multipliers[start : start + step]
        hashes += bits.sum(axis=0)
    return _stir(_stir(hashes))


def number_hashes(values: Floats) -> Hashes:
    return _stir(_stir(_bits(values)))


class Digest(Record, frozen=True):
    """Of a run of rows. `value` is a polynomial in their hashes, so that two runs join."""

    rows: int
    value: int

    @classmethod
    def of(cls, hashes: Hashes) -> "Digest":
        return cls(len(hashes), int(hashes @ np.cumprod(np.full(len(hashes), _ODD))))

    def __add__(self, later: "Digest") -> "Digest":
        value = self.value + pow(int(_ODD), self.rows, _WORD) * later.value
        return Digest(self.rows + later.rows, value % _WORD)


def _label_hash(label: str) -> int:
    return int.from_bytes(hashlib.blake2b(label.encode(), digest_size=8).digest(), "little")


def _bits(values: Floats) -> Hashes:
    """One pattern for every gap, and one for zero."""
    return np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)


def _stir(hashes: Hashes) -> Hashes:
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)
    return hashes
