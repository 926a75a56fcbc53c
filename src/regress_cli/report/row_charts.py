"""Plots of rows. A large file is shown by a sample that keeps its extreme rows."""

import numpy as np

from regress_cli.checks.influence import Influences
from regress_cli.checks.residuals import RowFits
from regress_cli.design.factors import Factor, Labels, Number
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.families import LINKS
from regress_cli.model.schema import Model
from regress_cli.results.charts import Chart, Series, Style
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import copies, joined, scan

_SAMPLE, _EXTREMES = 2000, 50
_FEATURES_SHOWN, _LABELS_SHOWN = 12, 15


def residual_charts(fits: RowFits) -> list[Chart]:
    fair, shown = _sample(fits)
    x, y = fits.fitted, fits.residuals
    is_gaussian = fits.model.response.is_gaussian
    caption = "An even, flat band is good. A bend is a missed curve; a funnel is changing spread."
    if not is_gaussian:
        caption = (
            "The trend should stay near zero. Stripes and a long upper tail are to be expected."
        )
    against_fit = Chart(
        "residuals",
        "Residuals against fitted values",
        caption + _sampled(shown, fits),
        f"fitted {fits.model.response.label}",
        "residual" if is_gaussian else "Pearson residual",
        (
            _series("guide", [x.min(), x.max()], [0, 0]),
            _series("points", x[shown], y[shown]),
            *_smoother(x[fair], y[fair]),
        ),
        in_terminal=True,
    )
    if fits.is_exact or not is_gaussian:
        return [against_fit]
    return [against_fit, _quantiles(y), _histogram(y, y[fair])]


def fit_charts(fits: RowFits, influence: Influences | None) -> list[Chart]:
    _, shown = _sample(fits, influence)
    model = fits.model
    predictor, target, note = model.predictor, model.response.target, _sampled(shown, fits)
    actual = LINKS[model.response.transform].inverse(fits.actual[shown])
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
    features = _strongest_features(model)
    sampling = scan(fits.only(shown), lambda chunk: copies(*(_column(f, chunk) for f in features)))
    columns = joined(fits.table.reduce("Sampling", sampling))
    for number, (variable, values) in enumerate(zip(features, columns, strict=True), start=1):
        title = f"{target} against {variable.column}"
        chart = Chart(f"feature-{number}", title, note.strip())
        if isinstance(variable, Labels):
            charts.append(_by_label(chart, model, variable, values, actual))
        else:
            charts.append(_by_number(chart, model, variable, values, actual))
    return charts


def _column(variable: Factor, chunk: Chunk) -> Floats:
    return variable.codes(chunk) if isinstance(variable, Labels) else chunk.numbers(variable.column)


def _strongest_features(model: Model) -> list[Factor]:
    strengths, design = model.strengths, model.design
    alone = ((e.factors[0], span) for e, span in design.effects.items() if len(e.factors) == 1)
    own = {variable: strengths[span].max() for variable, span in reversed(list(alone))}
    by_column: dict[str, Factor] = {}
    for variable in sorted(design.variables, key=lambda each: -own.get(each, 0)):
        by_column.setdefault(variable.column, variable)
    return list(by_column.values())[:_FEATURES_SHOWN]


def _by_label(chart: Chart, model: Model, variable: Labels, codes: Ints, y: Floats) -> Chart:
    """A strip of rows for each of the commonest labels."""
    levels = np.sort(np.argsort(-variable.shares, kind="stable")[:_LABELS_SHOWN])[::-1]
    rows, strips = np.nonzero(codes[:, None] == levels)
    heights = strips + np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
    names = tuple(variable.levels[level] for level in levels)
    points = _series("points", y[rows], heights)
    return chart.replace(x_label=model.response.target, series=(points,), row_names=names)


def _by_number(chart: Chart, model: Model, variable: Number, x: Floats, y: Floats) -> Chart:
    """With the model's own curve, if this is its only feature."""
    design, series = model.design, [_series("points", x, y)]
    source = design.input_named[variable.column]
    if len(design.inputs) == 1 and not model.response.exposure:
        grid = np.linspace(source.low, source.high, 200)
        curve = model.predictor.linear(
            design.values(Chunk.of(np.arange(len(grid)), {source.name: grid}))
        )
        series.append(_series("line", grid, model.predictor.in_units(curve), "the model"))
        chart = chart.replace(name="fitted-line")
    label = f"{source.name} (days since 1970)" if source.reading.kind == "date" else source.name
    return chart.replace(x_label=label, y_label=model.response.target, series=tuple(series))


def _sample(fits: RowFits, influence: Influences | None = None) -> tuple[Ints, Ints]:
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
    if len(shown) == rows:
        return ""
    return f" Shows {len(shown):,} of {rows:,} rows, the extremes among them."


def _series(
    style: Style, x: Floats | list[float], y: Floats | list[float], label: str = ""
) -> Series:
    points = np.array([x, y], float)
    across, up = points[:, np.isfinite(points).all(axis=0)].tolist()
    return Series(style, across, up, label)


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
