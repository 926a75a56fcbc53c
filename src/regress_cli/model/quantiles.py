"""Some rows' errors, as few numbers that still say how large a new row's may be."""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from regress_cli.linalg import Floats
from regress_cli.record import Stored

Count = Annotated[int, Meta(ge=1)]


class Quantiles(Stored, frozen=True):
    """Evenly spaced quantiles of some rows' errors, rounded up."""

    errors: Floats
    rows: Count

    @classmethod
    def of(cls, errors: Floats, most: int) -> "Quantiles":
        kept = min(len(errors), most)
        ranks = -(-np.arange(1, kept + 1) * len(errors) // kept)
        return cls(np.sort(errors)[ranks - 1], len(errors))

    @property
    def is_sound(self) -> bool:
        return 0 < len(self.errors) <= self.rows

    def at(self, level: float) -> float:
        """The greatest, for a level that so few rows cannot reach."""
        own = min(rank(self.rows, level), self.rows)
        return float(self.errors[-(-own * len(self.errors) // self.rows) - 1])


def rank(rows: int, level: float) -> int:
    """Of the error that a new row's stays within, with at least this chance."""
    return max(1, math.ceil((rows + 1) * level - 1e-9))
