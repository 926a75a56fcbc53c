"""Terms of very many labels, as shrunken means of what the other terms leave."""

import numpy as np

from regress_cli.design.batch import Values
from regress_cli.design.terms import Product
from regress_cli.linalg import Floats
from regress_cli.record import Record

# The noise's variance over the effects'.
_PENALTIES = np.logspace(-3, 4, 36)


class WideEffect(Record, frozen=True):
    term: Product
    # None if it shows no effect.
    penalty: float | None
    # Each row's, from the other rows of its label.
    fitted: Floats

    @classmethod
    def of(cls, term: Product, values: Values, residuals: Floats, weights: Floats) -> "WideEffect":
        """At the penalty of the greatest marginal likelihood."""
        entries = term.entries(values)
        member = np.unique(entries.columns, return_inverse=True)[1]
        sizes = entries.times(np.ones(len(weights)))
        scale = float(np.mean(sizes**2)) or 1.0
        own_sums, own_weights = weights * sizes * residuals, weights * sizes**2
        sums, totals = np.bincount(member, own_sums), np.bincount(member, own_weights)
        squares = weights @ residuals**2 + 1e-300

        def gain(penalty: float) -> float:
            left = max(1 - (sums**2 / (totals + penalty)).sum() / squares, 1e-12)
            return -float(len(weights) * np.log(left) + np.log1p(totals / penalty).sum()) / 2

        if gain(penalty := max(scale * _PENALTIES, key=gain)) < 1:
            return cls(term, None, np.zeros(len(weights)))
        effects = (sums[member] - own_sums) / (totals[member] - own_weights + penalty)
        return cls(term, float(penalty), sizes * effects)
