"""The standard error of each label of a wide term, without their whole covariance.

A label's effect is its rows' mean, less what the dense terms explain of it. The error in that mean
has a part that goes with the dense terms' scores, which joins the root of their covariance, and a
part of its own. That is all that a prediction needs. A gap from the reference needs also how each
label's own part goes with the reference's.
"""

from typing import Any

import numpy as np

from regress_cli.design.design import Design
from regress_cli.linalg import Floats
from regress_cli.record import Record


def has_level_errors(design: Design) -> bool:
    return bool(design.sparse) and not design.absorbed


class LevelScores(Record, frozen=True):
    """The covariance of each level's sum of weighted errors."""

    # With each orthonormal term's score, a row each; with itself; and with the reference's.
    with_terms: Floats
    variances: Floats
    with_reference: Floats

    @classmethod
    def of_rows(cls, design: Design, table: Floats) -> "LevelScores":
        """For independent rows. `table` has the variances, and then a row for each term."""
        is_reference = np.arange(table.shape[1]) == design.sparse[0].labels[0].reference_level
        return cls(table[1:], table[0], table[0] * is_reference)

    @classmethod
    def of_clusters(cls, design: Design, scores: Floats, sums: Any) -> "LevelScores":
        """Both have a row for each cluster. `sums` is sparse, with a column for each level."""
        reference = sums[:, [design.sparse[0].labels[0].reference_level]].toarray()[:, 0]
        return cls((sums.T @ scores).T, sums.power(2).sum(axis=0), sums.T @ reference)

    def split(self, design: Design, rows: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Given the meat's `rows` and the levels' weights: the levels' rows of the root, their own
        variances, and what those add to the variance of the intercept and of each coefficient."""
        (term,) = design.sparse
        reference = term.labels[0].reference_level
        shared = np.linalg.lstsq(rows.T, self.with_terms / weights)[0].T
        own = (self.variances / weights**2 - np.einsum("ij,ij->i", shared, shared)).clip(0)
        added = np.append(np.zeros(design.dense_width + 1), own)
        if not term.full:
            together = (
                self.with_reference / weights / weights[reference] - shared @ shared[reference]
            )
            added[0] = own[reference]
            added[design.dense_width + 1 :] = (own + own[reference] - 2 * together).clip(0)
        return shared, own, added
