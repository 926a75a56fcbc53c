"""A broken line, as one column for each straight piece. A piece's coefficient is its slope."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from regress_cli.linalg import Floats
from regress_cli.record import Stored
from regress_cli.spec import limits
from regress_cli.wording import brief, day


class Piece(Stored, frozen=True):
    """How far a number has gone along one piece. All the pieces add up to the number."""

    index: Annotated[int, Meta(ge=0)]
    count: Annotated[int, Meta(ge=2, le=limits.SPLINE_PIECES)]
    # Of the whole line, in order. Unless they are given, they are the training rows' quantiles.
    knots: tuple[float, ...] = ()
    is_given: bool = False
    is_dated: bool = False

    @property
    def ends(self) -> tuple[float, float]:
        ends = (-np.inf, *self.knots, np.inf)
        return ends[self.index], ends[self.index + 1]

    @property
    def name(self) -> str:
        if not self.knots:
            return f"piece {self.index + 1}"
        knots = _spelled(self.knots, self.is_dated)
        if not self.index:
            return f"<{knots[0]}"
        if self.index == len(knots):
            return f">{knots[-1]}"
        name = f"{knots[self.index - 1]} to {knots[self.index]}"
        low, high = self.ends
        return name if low < high else f"{name}, piece {self.index + 1}"

    @property
    def is_sound(self) -> bool:
        has_all = self.index <= len(self.knots) == self.count - 1
        return has_all and bool(np.isfinite(self.knots).all() and (np.diff(self.knots) >= 0).all())

    def of(self, values: Floats) -> Floats:
        low, high = self.ends
        return np.clip(values, low, high) - (low if self.index else 0.0)


def quantile_knots(values: Floats, pieces: int) -> tuple[float, ...]:
    values = values[np.isfinite(values)]
    if not len(values):  # all gaps in a fold, and so constant there
        return (0.0,) * (pieces - 1)
    return tuple(np.quantile(values, np.arange(1, pieces) / pieces).tolist())


def _spelled(knots: tuple[float, ...], is_dated: bool) -> list[str]:
    """With as many digits as it takes to tell them apart."""
    if is_dated and len(set(map(day, knots))) == len(set(knots)):
        return list(map(day, knots))
    for digits in range(4, 18):
        texts = [brief(knot, digits).replace(",", "") for knot in knots]
        if len(set(texts)) == len(set(knots)):
            break
    return texts
