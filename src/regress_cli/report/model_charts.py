"""Plots of the model itself: coefficients, correlations, the search and the descent."""

from itertools import pairwise

import numpy as np

from regress_cli.model.schema import Model
from regress_cli.report import shape_tables, tenths
from regress_cli.report.sentence import own_effects
from regress_cli.results.charts import Chart, Series
from regress_cli.results.records import Report, Search, Step, Trial
from regress_cli.search.searching import Searched
from regress_cli.spec.metrics import METRICS
from regress_cli.wording import count

_TERMS_SHOWN, _PATHS_NAMED, _EPOCHS_MARKED = 20, 8, 40


def model_charts(report: Report, model: Model) -> list[Chart]:
    charts = [*tenths.charts(report), _coefficients(report, model), _correlations(report)]
    return [*shape_tables.charts(report), *filter(None, charts), *fitting_charts(report)]


def fitting_charts(report: Report) -> list[Chart]:
    """How the search and the descent went."""
    charts: list[Chart | None] = []
    if report.search:
        charts += [_error_curve(report.search), _degree_curve(report.search)]
    if report.descent:
        charts.append(_loss_curve(report.descent))
    return [chart for chart in charts if chart]


def _coefficients(report: Report, model: Model) -> Chart | None:
    effects = own_effects(model, report.coefficients or (), report.effects_at_means)
    terms = [
        term
        for each in effects
        for term in each.terms
        if term and term.standardized and term.estimate
    ]
    terms = sorted(terms, key=lambda each: abs(each.standardized or 0))[-_TERMS_SHOWN:]
    if not terms:
        return None
    heights, sizes = list(map(float, range(len(terms)))), [each.standardized or 0 for each in terms]
    ends = [
        (end * size / (each.estimate or 1), height)
        for each, size, height in zip(terms, sizes, heights, strict=True)
        for end in (each.ci_low, each.ci_high)
        if end is not None
    ]
    caption = "The change that goes with one standard deviation of each term, others held fixed."
    if any(each.at_means for each in effects):
        caption += " Where features bend or interact, it is at average values."
    return Chart(
        "coefficients",
        "Strongest coefficients",
        caption + (f" Bars are {model.confidence:.0%} intervals." if ends else ""),
        f"change in {model.response.label} per standard deviation",
        series=(
            Series("guide", [0, 0], [-0.5, len(terms) - 0.5]),
            Series("ranges", [end for end, _ in ends], [height for _, height in ends]),
            Series("marks", sizes, heights),
        ),
        row_names=tuple(each.term for each in terms),
    )


def _correlations(report: Report) -> Chart | None:
    if not (table := report.correlations) or len(table) < 2:
        return None
    *_, target = table
    closest = sorted(table, key=lambda name: -abs(table[target][name] or 0))[:15]
    names = [name for name in table if name in closest]
    cells = [[np.nan if (r := table[a][b]) is None else r for b in names] for a in names]
    caption = "Features near 1 or -1 with each other carry the same information."
    return Chart("correlations", "Correlations", caption, row_names=tuple(names), cells=cells)


def _best_path(search: Search) -> tuple[Trial, list[Trial]] | None:
    """The winner's path over alpha or, if it has no penalty, the best penalised model's."""
    for leader in (search.best, *search.leaders):
        if len(path := search.path_of(leader)) > 1:
            return leader, path
    return None


def _error_curve(search: Search) -> Chart | None:
    if not (found := _best_path(search)):
        return None
    best, path = found
    cost = METRICS[search.metric].cost
    worst = 10 * max(cost(search.baseline_score), cost(best.score))
    path = [trial for trial in path if cost(trial.score) <= worst]
    alphas, metric = [trial.alpha or 0 for trial in path], METRICS[search.metric].title
    return Chart(
        "cv-curve",
        f"Error over alpha: {best.path.title}",
        "A larger alpha is a simpler model. The mark is the best of this path.",
        "alpha",
        metric,
        (
            Series("guide", alphas, [trial.train_score for trial in path], "training"),
            Series("line", alphas, [trial.score for trial in path], "cross-validated"),
            Series("marks", [best.alpha or 0], [best.score]),
        ),
        log_x=True,
        in_terminal=True,
    )


def _degree_curve(search: Search) -> Chart | None:
    if not search.degrees:
        return None
    degrees = [float(each.degree) for each in search.degrees]
    training = [each.train_r2 or 0 for each in search.degrees]
    held_out = [max(-1.0, each.r2 or 0) for each in search.degrees]
    layers = (
        Series("guide", degrees, training, "training"),
        Series("line", degrees, held_out, "cross-validated"),
        Series("marks", degrees, held_out),
    )
    caption = "Where the lines part, the model has begun to learn noise. R² is cut off at -1."
    return Chart("degree-curve", "R² by degree", caption, "degree", "R²", layers)


def coefficient_path(searched: Searched) -> list[Chart]:
    if not (found := _best_path(searched.record)):
        return []
    best, path = found
    whole = searched.entry(best).problem.whole
    slopes = np.array([searched.entry(trial).solutions[None].slopes for trial in path])
    sizes, names = slopes * whole.training.sd[:-1], whole.design.names
    order = np.argsort(-abs(sizes[path.index(best)]))[:_PATHS_NAMED]
    alphas = [trial.alpha or 0 for trial in path]
    lines = [Series("line", alphas, sizes[:, term].tolist(), names[term]) for term in order]
    guide = Series("guide", [best.alpha or 0] * 2, [sizes[:, order].min(), sizes[:, order].max()])
    caption = "How the strongest terms shrink as alpha grows. The upright line is the best alpha."
    title, axis = f"Coefficient path: {best.path.title}", "effect per standard deviation"
    return [Chart("coefficient-path", title, caption, "alpha", axis, (guide, *lines), log_x=True)]


def _loss_curve(steps: tuple[Step, ...]) -> Chart:
    ends = [step for step, later in pairwise(steps[1:]) if later.epoch > step.epoch] + [steps[-1]]
    by_epoch = steps[-1].step > steps[-1].epoch and len(ends) <= _EPOCHS_MARKED
    layers = [Series("line", [float(s.step) for s in steps], [s.loss for s in steps])]
    if by_epoch:
        layers.append(
            Series(
                "marks", [float(s.step) for s in ends], [s.loss for s in ends], "end of an epoch"
            )
        )
    each = steps[-1].step // max(1, steps[-1].epoch)
    caption = "Marks are the ends of epochs." if by_epoch else f"An epoch is {count(each, 'step')}."
    return Chart(
        "descent", "Loss by step", caption, "step", "loss", tuple(layers), in_terminal=True
    )
