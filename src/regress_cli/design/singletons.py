"""Rows that an absorbed effect fits exactly, and that so say nothing of any other term."""

from collections.abc import Collection

import numpy as np

from regress_cli.linalg import Ints, Mask
from regress_cli.record import Record


class Pruned(Record, frozen=True):
    """How many rows went: as the only row of a label, and as a label's whose counts are all 0."""

    singletons: int = 0
    zeros: int = 0
    # The second kind, whose labels a model still knows.
    zero_rows: Mask | None = None


def pruned(
    rows: Mask, absorbed: Collection[Ints], is_positive: Mask | None = None
) -> tuple[Mask, Pruned]:
    """Each array has a code for every row. Dropping one row may leave another alone."""
    kept, zero_rows, left = rows.copy(), np.zeros(len(rows), bool), -1
    while left != (left := int(np.count_nonzero(kept))):
        for codes in absorbed:
            size = int(codes.max()) + 1
            if is_positive is not None:
                is_empty = np.bincount(codes[kept & is_positive], minlength=size) == 0
                zero_rows |= kept & is_empty[codes]
                kept &= ~zero_rows
            if (is_alone := np.bincount(codes[kept], minlength=size) == 1).any():
                kept &= ~is_alone[codes]
    zeros = int(np.count_nonzero(zero_rows))
    singletons = int(np.count_nonzero(rows)) - left - zeros
    return kept, Pruned(singletons, zeros, zero_rows if zeros else None)
