"""The median of a stream of sizes, in constant memory, for a loop that has a guess at it.

Bins narrow towards the guess, so each estimate is many times closer than its guess was. A bin's
ends are real values, so the estimate is exact once no other value lies between guess and median.
"""

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.record import Record

_DISTANCES = np.geomspace(1e-13, 100, 361)
# As multiples of the guess.
_EDGES = np.exp(np.concatenate([-_DISTANCES[::-1], [0], _DISTANCES]))


class Histogram(Record, frozen=True):
    counts: Ints
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, sizes: Floats, guess: float) -> "Histogram":
        ordered = np.sort(sizes)
        cuts = np.concatenate([[0], ordered.searchsorted(guess * _EDGES), [len(ordered)]])
        counts = np.diff(cuts)
        lows = np.where(counts, ordered.take(cuts[:-1], mode="clip"), np.inf)
        highs = np.where(counts, ordered.take(cuts[1:] - 1, mode="clip"), -np.inf)
        return cls(counts, lows, highs)

    def __add__(self, other: "Histogram") -> "Histogram":
        lows, highs = np.minimum(self.lows, other.lows), np.maximum(self.highs, other.highs)
        return Histogram(self.counts + other.counts, lows, highs)

    @property
    def median(self) -> float:
        total = int(self.counts.sum())
        return (self._ranked((total - 1) // 2) + self._ranked(total // 2)) / 2

    def _ranked(self, rank: int) -> float:
        ends = self.counts.cumsum()
        own = ends.searchsorted(rank, "right")
        ranks = [ends[own] - self.counts[own], ends[own] - 1]
        return float(np.interp(rank, ranks, [self.lows[own], self.highs[own]]))
