"""Summarising a design's rows, whether or not it has sparse terms."""

from collections.abc import Callable, Sequence
from typing import Any

from regress_cli.design.batch import Batch, Response
from regress_cli.design.design import Design
from regress_cli.linalg import Floats
from regress_cli.linalg.sparse_summary import SparseSummary, SparseSums
from regress_cli.linalg.summary import Form, Summary, merge, summarise
from regress_cli.linalg.within import Effects, Within
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.table.scan import Scan, ready
from regress_cli.table.split import Rows


def fits_exactly(rows: int, design: Design) -> bool:
    return min(rows, design.dense_width) * design.dense_width <= limits.SUMMARY_CELLS


class Matrix(Record, frozen=True):
    """What is to be summarised: a design's columns and the target, in some rows."""

    design: Design
    response: Response
    rows: Rows
    # Other dense columns in place of those, from a batch and its part of each array `by_row`.
    columns: Callable[..., Floats] | None = None
    by_row: Sequence[Any] = ()

    def summarising(self, form: Form = "factor") -> Scan[Summary]:
        design, columns = self.design, self.columns or self.design.with_target

        def of_dense(batch: Batch, *extras: Any) -> Summary:
            return summarise(columns(batch, *extras), batch.given_weights, form)

        def of_sparse(batch: Batch, *extras: Any) -> SparseSums:
            matrix, entries = columns(batch, *extras), design.entries(batch)
            layout = design.layout(matrix.shape[1] - 1)
            return SparseSums.of(layout, matrix, entries, batch.given_weights, form)

        if not design.sparse:
            return design.scan(self.response, self.rows, of_dense, merge, self.by_row)
        sums = design.scan(self.response, self.rows, of_sparse, by_row=self.by_row)
        return sums.then(SparseSums.summary)

    def demeaning(self, summary: Summary) -> Scan[Within | None]:
        """From its own summary."""
        if not isinstance(summary, SparseSummary) or summary.dense.spread_only:
            return ready(None)
        design, columns = self.design, self.columns or self.design.with_target
        effects = Effects.of(summary, design.intercept)

        def per_batch(batch: Batch, *extras: Any) -> Summary:
            left = effects.taken_from(columns(batch, *extras), design.entries(batch))
            return summarise(left, batch.given_weights)

        summarising = design.scan(self.response, self.rows, per_batch, merge, self.by_row)
        return summarising.then(lambda left: Within(summary, effects, left))
