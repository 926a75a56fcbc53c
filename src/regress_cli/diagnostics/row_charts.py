"""Plots of rows. A large file is shown by a sample that keeps its extreme rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from regress_cli.diagnostics.case import RowFits
from regress_cli.diagnostics.influence import RowInfluence
from regress_cli.linear import Floats, Ints, Mask
from regress_cli.model.saved import Model
from regress_cli.records.charts import Chart, Series
from regress_cli.tables.chunk import Chunk
from regress_cli.tables.table import Table

_SAMPLE, _EXTREMES, _FEATURES_SHOWN = 2000, 50, 12


def residual_charts(fits: RowFits, model: Model) -> list[Chart]:
    fair, shown = _sample(fits)
    x, y = fits.fitted, fits.residuals
    scale = f"log({model.response.target})" if model.response.log else model.response.target
    against_fit = Chart(
        "residuals",
        "Residuals against fitted values",
        "An even, flat band is good. A bend is a missed curve; a funnel is changing spread."
        + _sampled(shown, fits),
        f"fitted {scale}",
        "residual",
        (
            _series("guide", [x.min(), x.max()], [0, 0]),
            _series("points", x[shown], y[shown]),
            *_smoother(x[fair], y[fair]),
        ),
        in_terminal=True,
    )
    return [against_fit] if fits.is_exact else [against_fit, _quantiles(y), _histogram(y, y[fair])]


def fit_charts(
    table: Table, model: Model, rows: Mask, fits: RowFits, influence: RowInfluence | None
) -> list[Chart]:
    _, shown = _sample(fits, influence)
    predictor, target, note = model.predictor, model.response.target, _sampled(shown, fits)
    actual = np.exp(fits.actual[shown]) if predictor.log_target else fits.actual[shown]
    predicted = predictor.in_units(fits.fitted[shown])
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    layers = (_series("guide", ends, ends), _series("points", actual, predicted))
    caption = "A perfect model would put every row on the diagonal." + note
    charts = [Chart("predicted", "Predicted against actual", caption, target, "predicted", layers)]
    if influence is not None and not fits.is_exact:
        points = _series("points", influence.leverage[shown], influence.studentized[shown])
        caption = "Rows far to the right and far from zero pull hardest on the fit." + note
        layers = (_series("guide", [0, influence.leverage.max()], [0, 0]), points)
        charts.append(
            Chart(
                "leverage",
                "Leverage against residual",
                caption,
                "leverage",
                "studentised residual",
                layers,
            )
        )
    wanted = np.zeros(len(rows), bool)
    wanted[np.flatnonzero(rows)[shown]] = True
    names = _strongest_features(model)
    columns = table.collect("Sampling", partial(_columns, names), wanted) if names else []
    for number, (name, values) in enumerate(zip(names, columns, strict=True), start=1):
        is_date = predictor.blueprint.input_named[name].reading.kind == "date"
        points = _series("points", values, actual)
        label = f"{name} (days since 1970)" if is_date else name
        chart = Chart(
            f"feature-{number}", f"{target} against {name}", note.strip(), label, target, (points,)
        )
        charts.append(chart if predictor.blueprint.inputs[1:] else _with_curve(chart, model))
    return charts


def _columns(names: list[str], chunk: Chunk, rows: Mask) -> list[Floats]:
    return [chunk.take(rows).numbers(name) for name in names]


def _strongest_features(model: Model) -> list[str]:
    size = {each.term: abs(each.standardized or 0) for each in model.report.coefficients or ()}
    blueprint = model.predictor.blueprint
    numbers = [variable for variable in blueprint.variables if not variable.is_labels]
    numbers.sort(key=lambda variable: -size.get(variable.name, 0))
    return list(dict.fromkeys(variable.column for variable in numbers))[:_FEATURES_SHOWN]


def _with_curve(chart: Chart, model: Model) -> Chart:
    source = model.predictor.blueprint.inputs[0]
    grid = np.linspace(source.low or 0, source.high or 0, 200)
    curve = model.predictor.in_units(
        model.predictor.linear(Chunk(np.arange(200), {source.name: grid}))
    )
    series = (*chart.series, _series("line", grid, curve, "the model"))
    return replace(chart, name="fitted-line", series=series)


def _sample(fits: RowFits, influence: RowInfluence | None = None) -> tuple[Ints, Ints]:
    """A fair sample for smoothing, and the same with the extreme rows for showing."""
    rows = len(fits.fitted)
    if rows <= _SAMPLE + 4 * _EXTREMES:
        return np.arange(rows), np.arange(rows)
    fair = np.random.default_rng(0).choice(rows, _SAMPLE, replace=False)
    keys = [fits.residuals, -fits.residuals, fits.fitted, -fits.fitted]
    keys += [-influence.leverage, -np.nan_to_num(influence.cooks)] if influence else []
    extremes = [np.argpartition(key, _EXTREMES)[:_EXTREMES] for key in keys]
    return fair, np.unique(np.concatenate([fair, *extremes]))


def _sampled(shown: Ints, fits: RowFits) -> str:
    rows = len(fits.fitted)
    return f" Shows {len(shown):,} of {rows:,} rows, the extremes among them." * (len(shown) < rows)


def _series(
    style: str, x: Floats | list[float], y: Floats | list[float], label: str = ""
) -> Series:
    points = np.array([x, y], float)
    across, up = points[:, np.isfinite(points).all(axis=0)].tolist()
    return Series(style, across, up, label)  # type: ignore[arg-type]


def _smoother(x: Floats, y: Floats) -> list[Series]:
    from statsmodels.nonparametric.smoothers_lowess import lowess

    if len(np.unique(x)) < 5:
        return []
    with np.errstate(all="ignore"):
        # No robustness rounds: it is the residuals' mean that should be zero.
        curve = lowess(
            y, (x - x.min()) / np.ptp(x), frac=2 / 3 if len(x) < 100 else 0.4, it=0, delta=0.01
        )
    across, first = np.unique(curve[:, 0], return_index=True)
    return [_series("line", x.min() + np.ptp(x) * across, curve[first, 1], "trend")]


def _quantiles(residuals: Floats) -> Chart:
    from scipy.special import ndtri

    rows = len(residuals)
    tails = np.arange(min(rows, 2 * _EXTREMES))
    ranks = np.unique(np.r_[tails, np.linspace(0, rows - 1, _SAMPLE).astype(int), rows - 1 - tails])
    normal = ndtri((ranks + 0.5) / rows)
    scores = (np.sort(residuals)[ranks] - residuals.mean()) / residuals.std()
    layers = (_series("guide", normal[[0, -1]], normal[[0, -1]]), _series("points", normal, scores))
    caption = "Normal errors follow the line. Ends that curl away are heavy tails."
    return Chart(
        "qq",
        "Normal Q-Q",
        caption,
        "normal quantile",
        "standardised residual",
        layers,
        in_terminal=True,
    )


def _histogram(residuals: Floats, sample: Floats) -> Chart:
    bins = int(np.clip(np.sqrt(len(residuals)), 5, 40))
    counts, edges = np.histogram(residuals, bins)
    grid = np.linspace(edges[0], edges[-1], 200)
    quartiles = np.subtract(*np.percentile(sample, [75, 25]))
    width = (
        0.9 * (min(sample.std(), quartiles / 1.34) or residuals.std()) * len(sample) ** -0.2
    )  # Silverman
    width = max(width, (edges[1] - edges[0]) / 3)
    density = np.exp(-0.5 * ((grid[:, None] - sample) / width) ** 2).mean(axis=1) / (
        width * np.sqrt(2 * np.pi)
    )
    layers = (
        _series("bars", (edges[1:] + edges[:-1]) / 2, counts.astype(float)),
        _series("line", grid, density * len(residuals) * (edges[1] - edges[0]), "density"),
    )
    caption = "One hump centred on zero is good."
    return Chart(
        "histogram", "Residual histogram", caption, "residual", "rows", layers, in_terminal=True
    )
