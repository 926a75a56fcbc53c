"""Rows that an absorbed effect fits exactly, and that so say nothing of any other term."""

from collections.abc import Collection

import numpy as np

from regress_cli.linalg import Ints, Mask
from regress_cli.record import Record


class Pruned(Record, frozen=True):
    """How many rows went: as the only row of a label, and as a label's whose counts are all 0."""

    singletons: int = 0
    zeros: int = 0

    def __add__(self, other: "Pruned") -> "Pruned":
        return Pruned(self.singletons + other.singletons, self.zeros + other.zeros)


def pruned(
    rows: Mask, absorbed: Collection[Ints], is_positive: Mask | None = None
) -> tuple[Mask, Pruned]:
    """Each array has a code for every row. Dropping one row may leave another alone."""
    kept, gone = rows.copy(), Pruned()
    while True:
        before = gone
        for codes in (each[: len(rows)] for each in absorbed):
            size = int(codes.max()) + 1
            if is_positive is not None:
                is_empty = np.bincount(codes[kept & is_positive], minlength=size) == 0
                gone += Pruned(zeros=_drop(kept, is_empty, codes))
            is_alone = np.bincount(codes[kept], minlength=size) == 1
            gone += Pruned(singletons=_drop(kept, is_alone, codes))
        if gone == before:
            return kept, gone


def _drop(kept: Mask, labels: Mask, codes: Ints) -> int:
    if not labels.any():
        return 0
    rows = kept & labels[codes]
    kept &= ~rows
    return int(np.count_nonzero(rows))
