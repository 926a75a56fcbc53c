"""Errors that follow each other: Durbin-Watson, and Breusch-Godfrey at one lag.

Where times repeat, neighbours are one unit's rows, if a column names the units, or else periods.
"""

from collections.abc import Sequence

import numpy as np

from regress_cli.checks.auxiliary import LAGGED, Residuals
from regress_cli.checks.subjects import Verdict, matters
from regress_cli.errors import Tip
from regress_cli.linalg import Floats, Ints, ratio
from regress_cli.linalg.inference import chi2_p_value
from regress_cli.record import Record
from regress_cli.results.findings import Draft, Finding, severity
from regress_cli.results.records import Statistic
from regress_cli.table.scan import by_name
from regress_cli.wording import typed

_LEAST_CORRELATION = 0.2
# Of neighbours, the share that must be in one cluster for clustering to allow for their link.
_TOGETHER = 0.5


class _Series(Record, frozen=True):
    """Errors in order. A panel's units are end to end."""

    errors: Floats
    # For each error but the first, whether it comes after the one before in the same unit.
    follows: Floats
    # The row of each error, unless they are periods' means.
    order: Ints | None
    # What each error is, in words.
    what: str = "each error"
    unit: str | None = None
    # The correlation that the fit itself leaves between independent errors.
    expected: float = 0.0


def check(case: Residuals) -> Verdict:
    series, aux = _series(case), case.auxiliary
    errors, follows = series.errors / case.fits.rms, series.follows
    if not follows.any() or errors.std() < 1e-6:  # a term for each period leaves nothing of them
        return Verdict()
    durbin_watson = float(np.diff(errors)[follows] @ np.diff(errors)[follows] / (errors @ errors))
    errors = errors - errors.mean()
    # Each unit but one starts afresh, and so lacks a pair.
    products = errors[1:][follows] @ errors[:-1][follows] * len(follows) / follows.sum()
    correlation = float(np.clip(products / (errors @ errors) - series.expected, -1, 1))
    is_plain = len(errors) == aux.rows and not series.unit
    statistic = aux.rows * aux.gain([LAGGED])[0] if is_plain else follows.sum() * correlation**2
    p_value = chi2_p_value(statistic, 1)
    linked = matters(p_value, abs(correlation), _LEAST_CORRELATION) and not _is_ranked(case)
    effect, verdict = f"lag-1 r {correlation:.2f}", "linked" if linked else "independent"
    statistics = (
        Statistic("durbin_watson", durbin_watson, None, correlation, effect, verdict),
        Statistic("breusch_godfrey", float(statistic), p_value, correlation, effect, verdict),
    )
    return Verdict((_finding(case, series, correlation),) if linked else (), statistics)


def _is_ranked(case: Residuals) -> bool:
    """Sorting a file by its target links the errors, and does no harm. A running total does."""
    steps = np.diff(case.fits.actual)
    is_sorted = case.times is None and bool((steps >= 0).all() or (steps <= 0).all())
    noise = np.diff(case.fits.fitted)
    return is_sorted and bool(noise.std() > 10 * steps.std())


def _series(case: Residuals) -> _Series:
    errors = case.fits.residuals
    times = None if case.times is None else case.times[case.fits.rows.mask]
    if times is None or len(np.unique(times)) == len(times):
        return _Series(errors[case.order], np.ones(len(errors) - 1, bool), case.order)
    features = [each.column for each in case.fits.model.design.labels if not each.part]
    for name, units in _candidate_units(case, features).items():
        is_feature = name in features
        order = np.lexsort((times, units))
        follows = np.diff(units[order]) == 0
        if follows.any() and np.diff(times[order])[follows].all():  # no unit has a time twice
            # Errors about their unit's mean correlate by -1 / (its rows - 1).
            expected = -ratio(len(errors) - follows.sum(), follows.sum()) if is_feature else 0.0
            what = f"each error of one {name}"
            return _Series(errors[order], follows, order, what, name, expected)
    period = np.unique(times, return_inverse=True)[1]
    means = np.bincount(period, errors) / np.sqrt(np.bincount(period))
    return _Series(means, np.ones(len(means) - 1, bool), None, "each period's mean error")


def _candidate_units(case: Residuals, features: Sequence[str] = ()) -> dict[str, Floats]:
    """The keys of any column of clusters or groups, and of these features."""
    table, origin = case.fits.table, case.fits.model.provenance
    named = [*origin.clusters, origin.group, *(each.name for each in origin.series), *features]
    scans = {name: table.keys(name) for name in named if name and name in table.profiles}
    found = table.reduce("Reading keys", by_name(scans))
    return {name: keys[case.fits.rows.mask] for name, keys in found.items()}


def _enclosing(case: Residuals, series: _Series) -> list[str]:
    """The columns of clusters or groups in which most neighbours have the same key."""
    if series.order is None:
        return []
    return [
        name
        for name, keys in _candidate_units(case).items()
        if (np.diff(keys[series.order])[series.follows] == 0).mean() >= _TOGETHER
    ]


def _finding(case: Residuals, series: _Series, correlation: float) -> Finding:
    model, enclosing = case.fits.model, _enclosing(case, series)
    time, group = model.provenance.time, model.provenance.group
    allowed_for = model.se == "hac" or not set(model.provenance.clusters).isdisjoint(enclosing)
    advice, tips = ["The standard errors allow for it."] if allowed_for else [], []
    if model.se and not allowed_for:
        advice.append("Standard errors are off.")
        lags = max(1, int(4 * (len(series.errors) / 100) ** (2 / 9)))  # Newey and West's rule
        text = f"Use --hac {lags}, which allows for it and for any changing spread."
        tips = [Tip(text, {"hac": lags}, replaces=("se",))]
        if unit := series.unit or (group if group in enclosing else None):
            absorbed = [each.column for each in model.design.absorbed]
            is_feature = unit in model.design.input_named and unit not in absorbed
            kept = f" --categorical {typed(unit)}" if is_feature else ""
            options = {"cluster": unit} | ({"categorical": [unit]} if kept else {})
            tips = [Tip(f"Use --cluster {typed(unit)}{kept}.", options, ("se",))]
    is_split_at_random = not time and not group
    if is_split_at_random:
        text = (
            "A random split flatters such data: name the column to split by, in --time or --group."
        )
        tips.append(Tip(text, {}))
    message = (
        f"In {time or 'file'} order, {series.what} correlates {correlation:.2f} with the last."
    )
    matters_here = not allowed_for and bool(model.se or is_split_at_random)
    return Draft("autocorrelation", severity(matters_here), message, " ".join(advice), tips=tips)
