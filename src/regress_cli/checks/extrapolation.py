"""New rows outside the training ranges."""

import numpy as np

from regress_cli.checks.subjects import NewRows
from regress_cli.design.factors import Input
from regress_cli.linalg import Ints
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import lines_of
from regress_cli.table.scan import Scan, copies, joined, scan
from regress_cli.table.split import Role
from regress_cli.wording import brief, count, listing

# A share of the rows, and of a feature's training range.
_MANY, _FAR = 0.05, 0.25


def check(new: NewRows) -> Scan[Finding | None] | None:
    inputs, rows = new.model.design.numeric_inputs, new.split.having(Role.NEW)
    if not inputs:
        return None
    ends = [(each.low, each.high, each.usual_high) for each in inputs]
    low, high, usual_high = np.array(ends).T[:, :, None]

    def per_chunk(chunk: Chunk) -> list[list[Ints]]:
        x = chunk.block([each.name for each in inputs])
        beyond = np.maximum(low - x, x - usual_high)
        outside, far = (beyond > 0).any(axis=0), np.any(beyond > _FAR * (high - low), axis=0)
        return copies(chunk.places[outside], far[outside], (beyond > 0).sum(axis=1)[None, :])

    def conclude(pieces: list[list[Ints]]) -> Finding | None:
        places, far, counts = joined(pieces)
        if not len(places):
            return None
        totals = counts.sum(axis=0)
        worst = [inputs[index] for index in np.argsort(-totals, kind="stable") if totals[index]]
        ranges = listing(map(_range, worst), most=4)
        return Finding(
            "extrapolation",
            severity(far.sum() > _MANY * rows.count),
            f"{count(len(places), 'new row')} outside the training range of {ranges}.",
            "The model has no evidence there. Check the units, or fit again with such rows.",
            tuple(each.name for each in worst),
            lines_of(places[:MOST_LINES]),
        )

    return scan(rows, per_chunk).then(conclude)


def _range(source: Input) -> str:
    if source.reading.kind == "date":
        return source.name
    return f"{source.name} ({brief(source.low)} to {brief(source.high)})"
