"""Predictions as a DataFrame."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.predicting.destinations import Predicting
from regress_cli.predicting.rendering import STATUS_NAMES
from regress_cli.predicting.streaming import Predicted
from regress_cli.read.spelling import matches


class _AsTheyAre:
    sep = None

    def __call__(self, batch: Predicted) -> Predicted:
        return batch


def predictions_frame(job: Predicting, given: pd.DataFrame | None) -> pd.DataFrame:
    """A DataFrame keeps its columns and index. A file's cells are text unless plain numbers."""
    passing = job.predictions.passing
    if given is not None:
        job.predictions = job.predictions.replace(passing=())
    results = list(job.stream(lambda _: _AsTheyAre()))
    job.judge(results[-1][2])
    batches = [batch for _, batch, _ in results]
    if given is not None:
        positions = map(job.source.first.names.index, passing)  # those of its index come last
        frame = given.iloc[:, [at for at in positions if at < given.shape[1]]]
    else:
        cells = {
            name: pa.chunked_array([b.cells.passing[name] for b in batches]) for name in passing
        }
        frame = pa.table({name: _typed(column) for name, column in cells.items()}).to_pandas()
    *numbers, status = job.predictions.added
    added = pd.DataFrame(
        {name: np.concatenate([b.numbers[name] for b in batches]) for name in numbers}
    )
    statuses = np.concatenate([batch.statuses for batch in batches])
    added[status] = pa.array(STATUS_NAMES).take(statuses).to_pandas()
    return pd.concat([frame, added.set_axis(frame.index)], axis=1)


def _typed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    filled = pc.if_else(pc.equal(cells, ""), None, cells)
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            numbers = filled.cast(kind)
            is_code = any(matches(chunk, "^0[0-9x]|^[0-9]{16,}$").any() for chunk in cells.chunks)
            return cells if is_code else numbers
    return cells
