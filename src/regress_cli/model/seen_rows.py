"""Knowing a model's training rows again, in any order and any subset, by their hashes."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from regress_cli.design.design import Design
from regress_cli.linalg import Mask
from regress_cli.record import Record, Stored
from regress_cli.spec import limits
from regress_cli.table.chunk import Chunk
from regress_cli.table.hashing import Hashes, rounded_hashes, row_hashes
from regress_cli.table.scan import Scan, scan
from regress_cli.table.split import Rows


class RowKey(Stored, frozen=True):
    """The columns that tell rows apart."""

    exact: tuple[str, ...]
    rounded: tuple[str, ...] = ()

    @classmethod
    def of(cls, design: Design, *others: str) -> "RowKey":
        texts = [each.name for each in design.inputs if each.reading.kind == "text"]
        numbers = [each.name for each in design.inputs if each.reading.kind != "text"]
        return cls(tuple(texts), (*numbers, *others))

    def hashes(self, chunk: Chunk) -> Hashes:
        return row_hashes(chunk, self.exact) + rounded_hashes(chunk, self.rounded)


class Recognised(Record, frozen=True):
    """Of some rows that were taken for new."""

    # For each of them, whether it is known to be a training row.
    seen: Mask
    # Of the others, the share that are likely to be so too.
    unknown_share: float = 0.0


class SeenRows(Stored, frozen=True):
    key: RowKey
    # Rising, in eight bytes each. Of too many rows the least, which are a fair sample.
    packed: Annotated[bytes, Meta(min_length=8)]
    is_sample: bool

    @classmethod
    def of(cls, key: RowKey, distinct: Hashes) -> "SeenRows":
        """`distinct` is sorted."""
        kept = distinct[: limits.ROWS_REMEMBERED]
        return cls(key, kept.astype("<u8").tobytes(), len(kept) < len(distinct))

    def at_most(self, hashes: int) -> "SeenRows":
        if len(self.packed) <= 8 * hashes:
            return self
        return self.replace(packed=self.packed[: 8 * hashes], is_sample=True)

    def recognising(self, rows: Rows) -> Scan[Recognised]:
        known = np.frombuffer(self.packed, "<u8", len(self.packed) // 8)

        def per_chunk(chunk: Chunk) -> list[tuple[Mask, int]]:
            hashes = self.key.hashes(chunk)
            return [(is_among(hashes, known), int(np.count_nonzero(hashes <= known[-1])))]

        def conclude(pieces: list[tuple[Mask, int]]) -> Recognised:
            seen = np.concatenate([mask for mask, _ in pieces])
            decided = sum(count for _, count in pieces)
            if not self.is_sample or not seen.any() or seen.all():
                return Recognised(seen)
            undecided, others = len(seen) - decided, len(seen) - seen.sum()
            return Recognised(seen, float(seen.sum() / decided * undecided / others))

        return scan(rows, per_chunk).then(conclude)


def is_among(hashes: Hashes, ordered: Hashes) -> Mask:
    found = np.zeros(len(hashes), bool)
    if len(ordered):
        near = np.flatnonzero(hashes <= ordered[-1])
        found[near] = ordered[np.searchsorted(ordered, hashes[near])] == hashes[near]
    return found
