"""Whole numbers, such as zip codes or hours, that predict much better as labels."""

from functools import partial

import numpy as np

from regress_cli.checks.auxiliary import Auxiliary, Residuals
from regress_cli.checks.subjects import matters
from regress_cli.design.default_features import MOST_LABELS
from regress_cli.linalg import Floats
from regress_cli.linalg.inference import f_p_value
from regress_cli.results.findings import Finding
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import Scan, scan
from regress_cli.wording import listing, typed

# Of the residual variance, beyond what as many random labels would explain.
_LEAST_GAIN = 0.1


def check(case: Residuals) -> Scan[Finding | None] | None:
    """The residuals' means by value give a lower bound on what labels would gain."""
    fits, profiles = case.fits, case.fits.table.profiles
    plain = (profiles[each.column] for each in fits.model.design.numbers if not each.function)
    whole = {each.name for each in plain if each.kind == "number" and each.evidence.extent.whole}
    names = [name for name in fits.model.design.input_named if profiles[name].name in whole]
    if not names:
        return None
    errors = fits.by_row((fits.residuals - fits.residuals.mean()) / fits.residuals.std())
    by_value = scan(fits.rows, partial(_by_value, names), _merge, [errors])
    return by_value.then(partial(_judge, case.auxiliary, len(names)))


def _judge(aux: Auxiliary, tried: int, found: dict[str, Floats]) -> Finding | None:
    gains = {}
    for name, (values, rows, sums) in found.items():
        extra = len(values) - 2
        if 0 < extra < aux.df - 1:
            gain = min(float((sums**2 / rows).sum()) / aux.rows, 1 - 1e-12)
            p_value = f_p_value(
                gain / extra / ((1 - gain) / (aux.df - extra)), extra, aux.df - extra
            )
            gain = 1 - (1 - gain) * aux.df / (aux.df - extra)
            if matters((p_value or 0) * 5 * tried, gain, _LEAST_GAIN):
                gains[name] = gain
    if not gains:
        return None
    ranked = sorted(gains, key=lambda name: -gains[name])
    shares = listing(f"{name} ({gains[name]:.0%})" for name in ranked)
    message = f"As labels, these would remove at least this share of the squared error: {shares}."
    advice = f"Try --categorical {typed(*ranked[:3])}."
    return Finding("numeric_labels", "warning", message, advice, tuple(ranked))


def _by_value(names: list[str], chunk: Chunk, errors: Floats) -> dict[str, Floats]:
    found = {}
    for name in names:
        values = np.nan_to_num(chunk.numbers(name), nan=np.inf)
        if len(np.unique(values[:1000])) <= MOST_LABELS:
            found[name] = _totals(np.array([values, np.ones(len(values)), errors]))
    return {name: totals for name, totals in found.items() if totals.shape[1] <= MOST_LABELS}


def _totals(columns: Floats) -> Floats:
    """Rows of values, counts and sums, with each value once."""
    values, member = np.unique(columns[0], return_inverse=True)
    return np.array([values, *(np.bincount(member, each, len(values)) for each in columns[1:])])


def _merge(left: dict[str, Floats], right: dict[str, Floats]) -> dict[str, Floats]:
    both = {name: _totals(np.hstack([left[name], right[name]])) for name in left if name in right}
    return {name: totals for name, totals in both.items() if totals.shape[1] <= MOST_LABELS}
