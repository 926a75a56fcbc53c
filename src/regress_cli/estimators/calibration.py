"""Sizing prediction intervals from a sample of the training rows' errors."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Mask, ratio
from regress_cli.linalg.families import FAMILIES
from regress_cli.linalg.inference import f_p_value
from regress_cli.linalg.solution import scattered
from regress_cli.model.intervals import Analytic, Conformal, Intervals, Spread, Unknowns
from regress_cli.model.predictor import Predictor
from regress_cli.model.quantiles import Quantiles
from regress_cli.model.skewed import Band, Skewed
from regress_cli.record import Record
from regress_cli.table.scan import Scan, copies, each, joined, ready
from regress_cli.table.split import Rows

# Intervals gain little from more errors than this.
_ERRORS_KEPT = 30_000
_QUANTILES_KEPT = 1000
# Rows, before OLS may leave predict.lm's intervals, and before any other fit's may vary.
_FEWEST_FOR_OLS, _FEWEST_TO_VARY = 500, 100
_MOST_KNOTS = 25
_ROWS_A_BAND, _BANDS, _ROWS_A_SKEWED_BAND = 400, 5, 200
_FEWEST_OF_A_KIND = 40
# A fifth whose errors differ by this much is covered about 3 points off, at 90%.
_LEAST_SWING, _SURE = 0.08, 0.005


class _Errors(Record, frozen=True):
    """On the fitted scale, at unit weight."""

    linear: Floats
    residuals: Floats
    is_filled: Mask
    is_zero: Mask
    # The variance that a row's unknown inputs add.
    added: Floats


def calibrating(
    task: Task, whole: Fold, predictor: Predictor, held_out: Sequence[tuple[Predictor, Rows]]
) -> Scan["Calibration"]:
    """From the folds' held-out rows or, with none, from the fit's own residuals."""
    training, unknowns = task.split.training(), _unknowns(whole, predictor)
    response = task.response
    is_needed = (
        held_out or training.count >= _FEWEST_FOR_OLS or task.fills or not response.is_gaussian
    )
    if not is_needed or FAMILIES[response.family].is_binary:
        return ready(Calibration(None, unknowns))

    def errors(fit: Predictor, rows: Rows) -> Scan[list[list[Floats]]]:
        def per_batch(batch: Batch) -> list[list[Floats]]:
            linear = fit.linear(batch)
            is_filled = np.zeros(len(batch), bool) if batch.filled is None else batch.filled.any(0)
            added = unknowns.added(fit.design, batch) * batch.weights
            residuals = fit.residuals(batch, linear)
            return copies(linear, residuals, np.asarray(is_filled), batch.actual == 0, added)

        some = rows.sample(_ERRORS_KEPT // max(1, len(held_out)))
        return fit.design.scan(
            task.response, some, per_batch, width=fit.design.unlabelled_width + 2
        )

    found = each(errors(*pair) for pair in held_out or [(predictor, training)])
    return found.then(
        lambda folds: Calibration(_Errors(*joined([p for own in folds for p in own])), unknowns)
    )


class Calibration(Record, frozen=True):
    errors: _Errors | None
    unknowns: Unknowns

    def intervals(self, whole: Fold, analytic: Analytic | None, floor: float | None) -> Intervals:
        """With `analytic`, the errors are residuals, which are smaller than new rows' errors."""
        errors, unknowns, rows = self.errors, self.unknowns, whole.training.rows
        if errors is None:
            return Intervals(analytic, None, unknowns if unknowns.variances.any() else None, floor)
        sizes = abs(errors.residuals) * (np.sqrt(rows / analytic.df) if analytic else 1)
        is_complete = ~errors.is_filled
        if np.count_nonzero(is_complete) < _FEWEST_OF_A_KIND:
            is_complete = np.ones(len(sizes), bool)
        conformal: Conformal | None = _conformal(errors.linear[is_complete], sizes[is_complete])
        assert conformal
        # Filled rows' errors are part of OLS's sigma, and would widen the complete rows' intervals.
        by_filling = [
            own for own in (sizes[errors.is_filled], sizes[~errors.is_filled]) if len(own)
        ]
        is_steady = not conformal.spread and not _changes(by_filling)
        if analytic and (is_steady or rows < _FEWEST_FOR_OLS or not analytic.sigma):
            conformal = None

        scales = conformal.scales(errors.linear) if conformal else np.ones(len(sizes))
        variance = float(np.mean((sizes / scales)[is_complete] ** 2))
        if np.count_nonzero(errors.is_filled) >= _FEWEST_OF_A_KIND:
            standard = np.nan_to_num(ratio(sizes, np.sqrt(variance * scales**2 + errors.added)))
            filled = Quantiles.of(standard[errors.is_filled], _QUANTILES_KEPT)
            unknowns = Unknowns(unknowns.variances, variance, filled)
        return Intervals(analytic, conformal, unknowns if unknowns.variances.any() else None, floor)

    def of_a_family(
        self, whole: Fold, analytic: Analytic | None, is_whole: bool
    ) -> Intervals | None:
        errors, unknowns = self.errors, self.unknowns if self.unknowns.variances.any() else None
        if errors is None:
            return Intervals(analytic, is_gaussian=False) if analytic else None
        order = np.argsort(errors.linear, kind="stable")
        linear, are_zero = errors.linear[order], errors.is_zero[order]
        residuals = errors.residuals[order]
        residuals *= np.sqrt(whole.training.rows / analytic.df) if analytic else 1
        runs = _runs(linear, int(np.clip(len(linear) // _ROWS_A_SKEWED_BAND, 1, 2 * _BANDS)))
        bands = (
            Band(
                Quantiles.of(residuals[run], _QUANTILES_KEPT),
                Quantiles.of(-residuals[run], _QUANTILES_KEPT),
                float(are_zero[run].mean()),
            )
            for run in runs
        )
        skewed = Skewed(tuple(bands), _edges(linear, runs), is_whole)
        return Intervals(analytic, None, unknowns, skewed=skewed, is_gaussian=False)


def _unknowns(whole: Fold, predictor: Predictor) -> Unknowns:
    """For each input that may be unknown, the variance of all the terms that it is in."""
    design, summary = whole.design, whole.training
    slopes = design.with_lacking_averaged(predictor.solution.slopes)
    spans: dict[str, list[slice]] = {
        each.name: [] for each in design.inputs if each.fill is not None
    }
    spans |= {labels.column: [] for labels in design.labels}
    for effect, span in design.effects.items() if spans else ():
        for name in spans.keys() & effect.inputs:
            spans[name].append(span)

    def variance(name: str) -> float:
        own = np.r_[tuple(spans[name])]
        if own.max() >= design.dense_width:
            alone = scattered(slopes[own], own, design.width + 1)
            return float(summary.squares(alone)) / summary.weight
        if (gram := summary.dense.gram) is not None:
            return max(0.0, slopes[own] @ gram[np.ix_(own, own)] @ slopes[own] / summary.weight)
        part = summary.dense.factor[:, own] @ slopes[own]
        return part @ part / summary.weight

    return Unknowns(np.array([variance(n) if n in spans else 0.0 for n in design.input_named]), 0.0)


def _conformal(linear: Floats, sizes: Floats) -> Conformal:
    order = np.argsort(linear, kind="stable")
    linear, sizes = linear[order], sizes[order]
    if len(sizes) < _FEWEST_TO_VARY or not _changes([sizes[run] for run in _runs(linear, _BANDS)]):
        return Conformal((Quantiles.of(sizes, _QUANTILES_KEPT),))
    runs = _runs(linear, int(np.clip(len(sizes) ** 0.5 / 2.2, _BANDS, _MOST_KNOTS)))
    scales = np.array([_typical(sizes[run]) for run in runs])
    knots = np.array([np.median(linear[run]) for run in runs])
    if len(runs) < 2 or not scales.any():
        return Conformal((Quantiles.of(sizes, _QUANTILES_KEPT),))
    spread = Spread(knots, np.maximum(scales / scales.mean(), 0.01))
    # The errors' shape may change with their size, so with rows to spare each fifth has its own.
    runs = _runs(linear, _BANDS if len(sizes) >= _BANDS * _ROWS_A_BAND else 1)
    standard, kept = sizes / spread.at(linear), _QUANTILES_KEPT // min(2, len(runs))
    bands = (Quantiles.of(standard[run], kept) for run in runs)
    return Conformal(tuple(bands), _edges(linear, runs), spread)


def _edges(ordered: Floats, runs: list[slice]) -> tuple[float, ...]:
    return tuple(float(ordered[run.start - 1] + ordered[run.start]) / 2 for run in runs[1:])


def _runs(ordered: Floats, count: int) -> list[slice]:
    """Of about equal length, with equal values together."""
    least, cuts = len(ordered) // (4 * count), [0]
    for cut in ordered[len(ordered) * np.arange(1, count) // count]:
        for side in ("left", "right"):
            at = int(np.searchsorted(ordered, cut, side))
            if cuts[-1] + least < at < len(ordered) - least:
                cuts.append(at)
    return [slice(*ends) for ends in pairwise([*cuts, len(ordered)])]


def _typical(sizes: Floats) -> float:
    """Of the larger errors, which set an interval's width, but for the wildest."""
    return float(np.quantile(sizes, np.linspace(0.7, 0.95, 6)).mean())


def _changes(groups: list[Floats]) -> bool:
    """Levene's test, with the wildest errors pulled in, and a difference that matters."""
    if len(groups) < 2 or not (cap := np.quantile(np.concatenate(groups), 0.99)):
        return False
    rows = sum(map(len, groups))
    groups = [np.minimum(group, cap) for group in groups]
    means, overall = np.array([group.mean() for group in groups]), np.concatenate(groups).mean()
    between = np.array([len(group) for group in groups]) @ (means - overall) ** 2
    within, df = sum(group.var() * len(group) for group in groups), len(groups) - 1
    p_value = f_p_value(ratio(between * (rows - df - 1), within * df), df, rows - df - 1)
    return p_value is not None and p_value < _SURE and abs(means / overall - 1).max() > _LEAST_SWING
