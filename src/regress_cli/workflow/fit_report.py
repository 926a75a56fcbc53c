"""A fit's report, but for its findings."""

from collections.abc import Iterator

import numpy as np

from regress_cli.checks.collinearity import Collinearity
from regress_cli.design.sparse import MOST_DENSE
from regress_cli.estimators.coefficients import coefficients, effects_at_means, with_ratios
from regress_cli.estimators.fitting import Fitted
from regress_cli.estimators.level_errors import has_level_errors
from regress_cli.linalg import finite
from regress_cli.model.schema import Model
from regress_cli.report.data_info import data_info
from regress_cli.report.sentence import own_effects, plain_sentence
from regress_cli.report.shapes import readable, shapes_of, strongest
from regress_cli.results.records import Coefficient, Metrics, ModelInfo, Report
from regress_cli.search.searching import Searched
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.spec import Spec
from regress_cli.wording import count, listing
from regress_cli.workflow.preparing import Prepared
from regress_cli.workflow.splitting import describe_split


def fit_report(
    spec: Spec,
    prepared: Prepared,
    model: Model,
    scored: Fitted,
    final: Fitted,
    searched: Searched | None,
    metrics: dict[str, Metrics],
    collinearity: Collinearity | None,
) -> Report:
    """`scored` is the fit that the metrics are of. After --refit, `final` is another."""
    estimator, estimate, split = model.estimator, final.estimate, scored.problem.task.split
    table = coefficients(final.whole, estimator.kind.penalised, estimate, model.confidence)
    if searched and estimator.lasso_share:
        table = _with_folds_kept(table, scored)
    shapes = None
    if estimator.kind.learns_terms:
        shapes = shapes_of(prepared.table, model.predictor, final.problem.task.split.training())
        table = readable(table, model.design)
    at_means = None  # an average over labels says nothing where one is infinite
    if not final.separation and shapes is None:
        at_means = effects_at_means(final.whole, estimate, model.confidence)
    if not model.response.is_gaussian:
        table, at_means = with_ratios(table), at_means and with_ratios(at_means)
    effects = [] if final.separation else own_effects(model, table, at_means)
    reading = plain_sentence(model.design, effects, model.response)
    info = ModelInfo(
        kind=estimator.model,
        target=model.response.name,
        family=estimator.family,
        exposure=model.response.exposure,
        event=model.response.event,
        alpha=estimator.alpha,
        l1_ratio=estimator.l1_ratio,
        degree=estimator.degree,
        converged=estimate.solution.converged,
        intercept_at_means=finite(model.predictor.at_means()),
        quantile=model.predictor.quantile,
        log_target=model.response.is_transformed,
        weights=model.response.weights,
        references=() if estimator.kind.penalised else model.design.references,
        refit=final is not scored,
        confidence=model.confidence,
        solver=spec.solver.solver,
        distance_from_exact=estimate.distance_from_exact,
        rows=model.provenance.train_rows,
        smearing=model.smearing if model.response.is_transformed else None,
        knots={each.whole_name: each.piece.knots for each in model.design.numbers if each.piece}
        or None,
        pairs=None
        if shapes is None
        else tuple(each.name for each in shapes if each.kind == "pair"),
        chose_scale=estimator.chooses_scale,
    )
    return Report(
        command=spec.command,
        data=data_info(prepared.table, prepared.roles, split, describe_split(spec, prepared)),
        model=info,
        coefficients=table,
        effects_at_means=at_means,
        inference=estimate.inference,
        metrics=metrics,
        vif=collinearity.vifs if collinearity else None,
        search=searched.record if searched else None,
        descent=estimate.descent,
        shapes=shapes,
        reading=strongest(shapes) if shapes else reading,
        notes=(*_notes(spec, final, searched), *_on_test_times(prepared)),
    )


def _with_folds_kept(table: tuple[Coefficient, ...], scored: Fitted) -> tuple[Coefficient, ...]:
    """By name, since a refit may have labels that the folds had not."""
    kept = np.count_nonzero([fit.solution.slopes for fit, _ in scored.folds], axis=0)
    by_name = dict(zip(scored.whole.design.names, kept.tolist(), strict=True))
    return tuple(each.replace(folds_kept=by_name.get(each.term)) for each in table)


def _notes(spec: Spec, fitted: Fitted, searched: Searched | None) -> Iterator[str]:
    kind, se = fitted.estimator.kind, spec.covariance.name
    if searched and searched.left_out:
        names = listing(estimator.title for estimator in searched.left_out)
        why = "terms than training rows"
        if not fitted.problem.study.has_few_labels():
            why = f"than {limits.LABELS:,} labels in a column, and no penalty"
        yield f"Left out for having more {why}: {names}."
    if kind.needs_rows_in_memory:
        yield f"A {kind.title} fit holds all its rows in memory."
    if kind.loss == "huber":
        yield _what_huber_estimates(fitted)
    is_untested = fitted.problem.task.untested
    if kind.loss == "huber" and fitted.estimate.solution.root is None and not is_untested:
        yield (
            "Most rows are fitted exactly, so Huber gives the others no weight, and has no "
            "standard errors. Use --model ols if those rows matter."
        )
    if se != "classical" and not kind.is_classical:
        plain = Estimator(family=fitted.estimator.family).title
        yield f"The {se} standard errors are for the plain {plain} fit, which was not chosen."
    if spec.usage.compares and not spec.columns.absorbed and "gam" not in spec.model.model:
        yield "As a next step, --model gam looks for curves and interactions."
    if fitted.whole.is_too_wide and not kind.learns_terms:
        yield "There are too many terms for VIF, or to compare with the exact fit."
    yield from _on_many_labels(fitted)
    if spec.columns.reference and kind.penalised:
        yield "--reference has no effect: a penalised model was chosen, which keeps every label."


def _on_many_labels(fitted: Fitted) -> Iterator[str]:
    design, inference = fitted.whole.design, fitted.estimate.inference
    if not inference or not fitted.estimator.kind.is_classical:
        return
    if has_level_errors(design) and inference.se not in (None, "classical"):
        added, name = fitted.estimate.added_variances, design.sparse[0].inputs[0]
        lacks = "no standard errors, and no" if added is None or np.isnan(added[-1]) else "no joint"
        yield f"With {inference.se} errors, the many labels of {name} have {lacks} F test."
    expanded = (e for e in design.effects if e.is_main and e.width > MOST_DENSE and not e.is_sparse)
    if names := listing(effect.inputs[0] for effect in expanded):
        yield f"The labels of {names} were expanded to columns. Absorbing them is much quicker."


def _on_test_times(prepared: Prepared) -> Iterator[str]:
    if prepared.test_data and (times := prepared.keys.times) is not None:
        used = np.where(prepared.usable.rows, times, np.nan)
        own, test = np.split(used, [prepared.own_rows])
        if earlier := int(np.count_nonzero(test < np.nanmax(own))):
            yield (
                f"Training rows come after {count(earlier, 'test row')}, so the test scores are "
                "not those of a forecast."
            )


def _what_huber_estimates(fitted: Fitted) -> str:
    text = "Huber fits the typical row. Where the errors are skewed, that is not the mean."
    summary, solution = fitted.whole.training, fitted.predictor.solution
    if fitted.predictor.response.is_transformed or summary.low[-1] < 0:
        return text
    shortfall = (
        1
        - (solution.level + summary.mean_from(solution.centre) @ solution.slopes) / summary.mean[-1]
    )
    if abs(shortfall) < 0.02:
        return text
    side = "less" if shortfall > 0 else "more"
    return f"{text} Here its predictions add up to {abs(shortfall):.0%} {side} than the targets do."
