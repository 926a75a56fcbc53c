"""A solution made ready for rows. Labels are looked up, so their number costs a row nothing."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from regress_cli.design.batch import Values
from regress_cli.design.terms import Product, Term, filled
from regress_cli.linalg import Floats
from regress_cli.linalg.solution import Solution
from regress_cli.record import Record


class Rule(Record, frozen=True):
    # The terms without labels, and their columns' centres and slopes.
    plain: Sequence[Term]
    centre: Floats
    slopes: Floats
    level: Any
    tables: Sequence[tuple[Product, Floats]]

    @classmethod
    def of(cls, spans: Mapping[Term, slice], solution: Solution) -> "Rule":
        centre, slopes, level, tables = solution.centre, solution.slopes, solution.level, []
        is_plain = np.zeros(len(centre), bool)
        for term, span in spans.items():
            is_plain[span] = not term.labels
            if isinstance(term, Product) and term.labels:
                tables.append((term, term.table(slopes[span])))
                level = level - centre[span] @ slopes[span]
        plain = [term for term in spans if not term.labels]
        return cls(plain, centre[is_plain, None], slopes[is_plain], level, tables)

    def __call__(self, values: Values) -> Floats:
        """The linear predictor, with a column for each fit if there are several."""
        x = filled(self.plain, values)
        x -= self.centre
        if self.slopes.ndim > 1:
            total = x.T @ self.slopes
        else:  # column by column, unlike BLAS, so that a row's last digit ignores its neighbours
            x *= self.slopes[:, None]
            total = x.sum(axis=0) if len(values) > 1 else reduce(add, x, np.zeros(len(values)))
        for term, table in self.tables:
            total += term.look_up(values, table)
        total += self.level
        return total
