"""Which terms are to blame when a family's best coefficients are infinite."""

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Labels
from regress_cli.design.terms import Product
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Mask, glm
from regress_cli.linalg.families import FAMILIES
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.totals import Totals
from regress_cli.record import Record
from regress_cli.table.scan import Scan, each, together

# A penalty that lets a label's effect get this far from the others' has all but let it run off.
_FAR = 3.0


class Separation(Record, frozen=True):
    # By column: the labels, and pairs of them, whose rows all have one outcome. It is 0 or 1.
    outcomes: dict[int, int]
    # With an item for each column: the rows in which it is not zero.
    rows: Floats
    # The other columns that separate the outcomes alone.
    numbers: list[int]
    # The direction in which the slopes run off. None if a penalty has stopped them.
    runaway: Floats | None

    def marked(self, design: Design) -> Design:
        """With those labels left out of the average effect."""
        separated: dict[Factor, set[int]] = {}
        for column in self.outcomes:
            for labels, level in _levels_at(design, column):
                separated.setdefault(labels, set()).add(level)
        return design.with_factors(
            lambda f: f.replace(separated=tuple(sorted(separated[f]))) if f in separated else f
        )


class _Ranges(Record, frozen=True):
    """Of each column: a row for where the target is 0, and one for where it is not."""

    low: Floats
    high: Floats
    rows: Floats

    @classmethod
    def of(cls, matrix: Floats, is_positive: Mask) -> "_Ranges":
        parts = matrix[~is_positive], matrix[is_positive]
        return cls(
            np.array([part.min(axis=0, initial=np.inf) for part in parts]),
            np.array([part.max(axis=0, initial=-np.inf) for part in parts]),
            np.array([np.count_nonzero(part, axis=0) for part in parts]),
        )

    def with_sparse(self, rows: Floats) -> "_Ranges":
        """Followed by sparse columns, of which only the `rows` are known."""
        none = np.zeros(rows.shape)
        return _Ranges(*map(np.hstack, ([self.low, none], [self.high, none], [self.rows, rows])))

    def __add__(self, other: "_Ranges") -> "_Ranges":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return _Ranges(low, high, self.rows + other.rows)


def find_separation(
    task: Task, design: Design, solution: Solution, is_penalised: bool
) -> Separation | None:
    if not isinstance(solution, glm.Fitted):
        return None
    spans = [span for effect, span in design.effects.items() if not effect.numbers]
    is_near = is_penalised and any(np.ptp(solution.slopes[span]) > _FAR for span in spans)
    if solution.runaway is None and not is_near:
        return None

    def per_batch(batch: Batch) -> _Ranges:
        return _Ranges.of(design.matrix(batch), batch.actual > 0)

    def counting(term: Product) -> Scan[Totals]:
        def count(batch: Batch) -> Totals:
            sides = np.column_stack([batch.actual <= 0, batch.actual > 0]) * 1.0
            return Totals.of(term.width, term.entries(batch).columns, sides)

        return design.scan(task.response, task.split.training(), count)

    of_dense = design.scan(task.response, task.split.training(), per_batch)
    ranges, counts = task.table.reduce(
        "Separating", together(of_dense, each(map(counting, design.sparse)))
    )
    for own in counts:
        ranges = ranges.with_sparse(own.table().T)
    (low_of_0, low), (high_of_0, high) = ranges.low, ranges.high
    is_binary, (zeros, others) = FAMILIES[task.response.family].is_binary, ranges.rows
    is_label = np.zeros(design.width, bool)
    for span in spans:
        is_label[span] = True
    is_pure = is_label & (zeros + others > 0) & ((others == 0) | ((zeros == 0) & is_binary))
    if solution.runaway is None:
        for span in spans:
            slopes, rest = solution.slopes[span], ~is_pure[span]
            is_pure[span] &= abs(slopes - (slopes[rest].mean() if rest.any() else 0)) > _FAR
        if not is_pure.any():
            return None
    # Counts above 0 have finite means, so they must all be where the column leaves them alone.
    parts = ((high_of_0 <= low) | (high <= low_of_0)) & (is_binary | (low == high))
    varies = ranges.low.min(axis=0) < ranges.high.max(axis=0)
    return Separation(
        {at: int(others[at] > 0) for at in _simplest(design, np.flatnonzero(is_pure).tolist())},
        zeros + others,
        np.flatnonzero(parts & varies & ~is_label).tolist(),
        solution.runaway,
    )


def _simplest(design: Design, columns: list[int]) -> list[int]:
    """Without the pairs of labels that one of the two accounts for."""
    levels = {at: _levels_at(design, at) for at in columns}
    alone = {own[0] for own in levels.values() if len(own) == 1}
    return [at for at, own in levels.items() if len(own) == 1 or alone.isdisjoint(own)]


def _levels_at(design: Design, column: int) -> list[tuple[Labels, int]]:
    effect = design.effect_at(column)
    levels = np.unravel_index(column - design.effects[effect].start, effect.sizes)
    return list(zip(effect.labels, map(int, levels), strict=True))
