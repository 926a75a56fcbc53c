"""The training rows on which a GAM makes its choices."""

from collections.abc import Mapping

import numpy as np

from regress_cli.design.batch import Batch, Response
from regress_cli.design.design import Design
from regress_cli.linalg import Floats, Ints
from regress_cli.record import Record
from regress_cli.table.scan import Scan, combined, copies, joined
from regress_cli.table.split import Rows

# Curves gain little from more rows than this, and the slopes are fitted on all.
_ROWS, _CELLS, _FEWEST_ROWS = 25_000, 2_000_000, 5000
_FOLDS = 5


class Folds(Record, frozen=True):
    """Rows that go together are held out together."""

    blocks: Ints
    # Whether a fold trains on the earlier blocks only.
    forward: bool


class Sample(Record, frozen=True):
    rows: Rows
    batch: Batch
    folds: Folds | None
    # Of all the training rows.
    total: int
    least_target: float


def sampling(
    design: Design, response: Response, rows: Rows, keys: Mapping[str, Floats]
) -> Scan[Sample]:
    """`keys` are those of --group or --time, for every row of the table."""
    most, mask = max(_FEWEST_ROWS, min(_ROWS, _CELLS // (len(design.inputs) or 1))), rows.mask
    if rows.count > most:
        chosen = np.random.default_rng(0).choice(np.flatnonzero(mask), most, replace=False)
        mask = np.zeros(len(mask), bool)
        mask[chosen] = True

    def per_batch(batch: Batch) -> list[list[Floats]]:
        filled = np.zeros(batch.x.shape, bool) if batch.filled is None else batch.filled
        offset = np.zeros(len(batch)) if batch.offset is None else batch.offset
        others = batch.places, batch.actual, batch.weights, *batch.codes.values()
        return copies(batch.x.T, filled.T, offset, *others)

    def conclude(pieces: list[list[Floats]], least: float) -> Sample:
        x, filled, offset, places, actual, weights, *codes = joined(pieces)
        values = design.values_at_means().replace(
            x=np.ascontiguousarray(x.T), codes=dict(zip(design.labels, codes, strict=True))
        )
        own = values.x, values.positions, values.codes, filled.T
        batch = Batch(
            *own, offset if response.exposure else None, places, actual, weights, response
        )
        return Sample(Rows.where(mask), batch, _folds(keys, mask), rows.count, least)

    return combined(
        conclude,
        design.scan(response, Rows.where(mask), per_batch, width=design.unlabelled_width + 1),
        Design().scan(response, rows, lambda batch: float(batch.actual.min()), min),
    )


def _folds(keys: Mapping[str, Floats], mask: Floats) -> Folds | None:
    if not keys:
        return None
    ((role, own),) = keys.items()
    _, firsts, member = np.unique(own[mask], return_index=True, return_inverse=True)
    if role == "time":
        earlier = np.cumsum(sizes := np.bincount(member)) - sizes
        blocks = (earlier * (_FOLDS + 1) // len(member))[member]
    else:  # by the order in which they come, whatever they are called
        blocks = firsts.argsort().argsort()[member] % _FOLDS
    blocks = np.unique(blocks, return_inverse=True)[1]
    return Folds(blocks, role == "time") if blocks.any() else None
