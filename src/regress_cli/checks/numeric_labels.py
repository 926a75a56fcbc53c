"""Whole numbers, such as zip codes, stores or hours, that predict much better as labels."""

from functools import partial

import numpy as np

from regress_cli.checks.subjects import FittedRows, matters
from regress_cli.design.batch import Batch
from regress_cli.design.factors import Number
from regress_cli.design.smooth import Smooth
from regress_cli.errors import Tip
from regress_cli.expressions.tree import readings_in
from regress_cli.linalg import Floats
from regress_cli.linalg.inference import f_p_value
from regress_cli.model.predictor import Predictor
from regress_cli.results.findings import Draft, Finding
from regress_cli.table.scan import Scan, copies, joined
from regress_cli.wording import listing, typed

# Of the residual variance, beyond what as many random labels would explain.
_LEAST_GAIN = 0.1
_ROWS_SAMPLED, _CELLS_SAMPLED = 20_000, 1_000_000
_MOST_VALUES, _ROWS_A_VALUE = 1000, 3
# With more values than this, what a smooth curve would explain is curvature, and does not count.
_FEW_VALUES, _CURVE_DEGREE = 12, 3


def check(case: FittedRows) -> Scan[Finding | None] | None:
    """The residuals' means by value give a lower bound on what labels would gain."""
    design, profiles = case.predictor.design, case.table.profiles
    if any(isinstance(term, Smooth) for term in design.terms):  # a GAM has tried them as labels
        return None
    labelled = {labels.column for labels in design.labels}
    derived = {each.column for each in design.numbers if each.function or each.piece}
    derived |= {*design.derived, *readings_in(*design.derived.values())}
    extents = {each: profiles[each.column].evidence.extent for each in design.numbers}
    numbers = [
        each
        for each, extent in extents.items()
        if profiles[each.column].kind == "number"
        and extent.whole
        and extent.high - extent.low > 1
        and each.column not in labelled | derived
    ]
    if not numbers:
        return None
    rows = case.rows.sample(min(_ROWS_SAMPLED, _CELLS_SAMPLED // len(numbers)))
    per_batch = partial(_with_residuals, case.predictor, numbers)
    gathering = design.scan(
        case.predictor.response, rows, per_batch, width=design.unlabelled_width + 2
    )
    return gathering.then(joined).then(partial(_judge, case, numbers))


def _with_residuals(
    predictor: Predictor, numbers: list[Number], batch: Batch
) -> list[list[Floats]]:
    residuals = predictor.residuals(batch)
    return copies(np.array([batch.of(each) for each in numbers]).T, residuals, batch.y)


def _judge(case: FittedRows, numbers: list[Number], gathered: list[Floats]) -> Finding | None:
    columns, residuals, target = gathered
    if not residuals.std() > 1e-9 * target.std():
        return None
    # A few wild rows would each be "explained" by a value of its own.
    residuals = residuals.clip(*np.quantile(residuals, [0.01, 0.99]))
    errors, rows = (residuals - residuals.mean()) / (residuals.std() or 1), len(residuals)
    df = rows * (1 - len(case.predictor.design.contrasts) / case.rows.count) - 1
    gains = {}
    for number, values in zip(numbers, columns.T, strict=True):
        gain, p_value = _as_labels(values, errors, df)
        if matters(p_value * 5 * len(numbers), gain, _LEAST_GAIN):
            gains[number.column] = gain
    if not gains:
        return None
    ranked = sorted(gains, key=lambda name: -gains[name])
    shares = listing(f"{name} ({gains[name]:.0%})" for name in ranked)
    message = f"As labels, these would remove at least this share of the squared error: {shares}."
    powers = {f.column for e in case.predictor.design.effects for f in e.numbers if f.power > 1}
    tip = Tip(f"Try --categorical {typed(*ranked[:3])}.", {"categorical": ranked[:3]})
    tips = [tip] if powers.isdisjoint(ranked[:3]) else []
    return Draft("numeric_labels", "warning", message, columns=tuple(ranked), tips=tips)


def _as_labels(values: Floats, errors: Floats, df: float) -> tuple[float, float]:
    """The share of the errors' variance that labels would explain, and the chance of that."""
    distinct, member, sizes = np.unique(values, return_inverse=True, return_counts=True)
    degree = 1 if len(distinct) <= _FEW_VALUES else _CURVE_DEGREE
    extra = len(distinct) - degree - 1
    # An amount that is mostly 0 has few rows apart, but nearly all its values.
    common = sizes[sizes >= _ROWS_A_VALUE]
    repeats = common.sum() >= 0.9 * len(values) and 3 * len(common) >= len(sizes)
    if not 0 < extra < df - 1 or len(distinct) > _MOST_VALUES or not repeats:
        return 0.0, 1.0
    roots = np.sqrt(sizes)
    means, along = np.bincount(member, errors) / roots, (distinct - distinct[0]) / np.ptp(distinct)
    curve = np.linalg.qr(np.vander(along, degree + 1) * roots[:, None])[0].T @ means
    left = max(len(errors) - curve @ curve, 1e-9)
    gain = float(np.clip((means @ means - curve @ curve) / left, 0, 1 - 1e-12))
    p_value = f_p_value(gain / extra / ((1 - gain) / (df - extra)), extra, df - extra)
    return (1 - (1 - gain) * df / (df - extra)) * left / len(errors), p_value or 0.0
