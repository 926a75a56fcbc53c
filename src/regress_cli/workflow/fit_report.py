"""A fit's report, with the findings that cost nothing more."""

from dataclasses import replace

import numpy as np

from regress_cli.checks import generalisation
from regress_cli.checks.collinearity import aliased_terms, collinearity, measure_overlap
from regress_cli.checks.leaks import linear_leak, rank_leak
from regress_cli.checks.missing_codes import suspected_missing_codes
from regress_cli.checks.novelty import unseen_levels
from regress_cli.checks.similar_labels import similar_labels
from regress_cli.estimators.estimates import coefficients, effects_at_means, inference
from regress_cli.estimators.fitted import Fitted
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import finite
from regress_cli.report.sentence import own_effects, plain_reading
from regress_cli.results.findings import Finding, in_order
from regress_cli.results.records import Coefficient, DataInfo, Metrics, ModelInfo, Report
from regress_cli.search.run import Searched
from regress_cli.spec.spec import Spec
from regress_cli.table.split import HELD_OUT
from regress_cli.workflow.preparing import Prepared


def fit_report(
    spec: Spec,
    prepared: Prepared,
    data: DataInfo,
    metrics: dict[str, Metrics],
    searched: Searched | None,
    scored: tuple[Trainer, Fitted],
    fitted: Fitted,
    se: str,
) -> Report:
    """`scored` is the fit that the metrics are of. After --refit, `fitted` is another."""
    blueprint, kind, confidence = (
        fitted.blueprint,
        fitted.candidate.kind,
        spec.covariance.confidence,
    )
    table = coefficients(fitted, confidence)
    if searched and fitted.candidate.lasso_share:
        table = _with_folds_kept(table, scored[0], fitted)
    at_means, overlap = effects_at_means(fitted, confidence), None
    if fitted.has_cross_products:
        overlap = measure_overlap(blueprint, fitted.summary, not spec.diagnosis.uncentered_vif)
    findings = [
        *prepared.findings,
        *(searched.findings if searched else ()),
        *_about_data(prepared, fitted),
        unseen_levels(prepared.table, scored[1].blueprint, scored[0].task.split.roles == HELD_OUT),
        collinearity(overlap, spec.diagnosis.vif_threshold, kind.penalised),
        aliased_terms(blueprint, fitted.summary, fitted.basis),
        *_about_scores(spec, fitted, metrics),
    ]
    notes = list(searched.notes) if searched else []
    if not kind.squared_error:
        notes.append(f"A {kind.title} fit holds all its rows in memory.")
    if se != "classical" and fitted.candidate.model != "ols":
        notes.append(f"The {se} standard errors are for OLS, which was not chosen.")
    if not fitted.has_cross_products:
        notes.append("There are too many terms for VIF, or to compare with the exact fit.")
    return Report(
        command=spec.command,
        data=data,
        model=_model_info(spec, prepared, fitted, refit=fitted is not scored[1]),
        coefficients=table,
        effects_at_means=at_means,
        inference=inference(fitted, se),
        metrics=metrics,
        vif=overlap.vifs if overlap else None,
        search=searched.search if searched else None,
        descent=fitted.steps,
        reading=plain_reading(
            blueprint, own_effects(blueprint, table, at_means), prepared.response
        ),
        notes=tuple(notes),
        findings=in_order(findings),
    )


def _model_info(spec: Spec, prepared: Prepared, fitted: Fitted, refit: bool) -> ModelInfo:
    candidate, predictor = fitted.candidate, fitted.predictor
    return ModelInfo(
        kind=candidate.model,
        target=prepared.response.target,
        alpha=candidate.alpha,
        l1_ratio=candidate.l1_ratio,
        degree=candidate.degree,
        converged=fitted.solution.converged,
        intercept_at_means=finite(predictor.in_units(np.array(predictor.linear_at_means()))),
        quantile=None if candidate.kind.predicts_mean else spec.model.quantile or 0.5,
        log_target=prepared.response.log,
        weights=prepared.response.weights,
        references=() if candidate.kind.penalised else fitted.blueprint.references,
        refit=refit,
        confidence=spec.covariance.confidence,
        solver=spec.solver.solver,
        distance_from_exact=fitted.distance_from_exact,
    )


def _with_folds_kept(
    table: tuple[Coefficient, ...], trainer: Trainer, fitted: Fitted
) -> tuple[Coefficient, ...]:
    blocks = trainer.task.split.folds.validated
    kept = np.count_nonzero([trainer.solution(fitted.candidate, b).slopes for b in blocks], axis=0)
    by_name = dict(
        zip(trainer.blueprints.get(fitted.candidate).term_names, kept.tolist(), strict=True)
    )
    return tuple(replace(each, folds_kept=by_name.get(each.term)) for each in table)


def _about_data(prepared: Prepared, fitted: Fitted) -> list[Finding | None]:
    blueprint, response, (own, _) = fitted.blueprint, prepared.response, prepared.files[0]
    numbers = [response.target, *(each.name for each in blueprint.numeric_inputs)]
    leak = None
    if fitted.has_cross_products:
        leak = linear_leak(blueprint, fitted.summary, fitted.basis, response.target)
    return [
        leak or rank_leak(prepared.table, blueprint, response, prepared.usable.rows),
        *suspected_missing_codes(own, numbers),
        similar_labels(
            {
                each.column: {*each.levels, *(own.profiles[each.column].evidence.labels or ())}
                for each in blueprint.variables
                if each.transform == "labels"
            }
        ),
    ]


def _about_scores(spec: Spec, fitted: Fitted, metrics: dict[str, Metrics]) -> list[Finding | None]:
    penalised, later = fitted.candidate.kind.penalised, bool(spec.split.time)
    aims_at_middle = spec.model.quantile in (None, 0.5) and fitted.blueprint.size
    return [
        generalisation.overfitting(
            metrics["train"], generalisation.held_out(metrics), penalised, later
        ),
        generalisation.no_better_than_baseline(metrics) if aims_at_middle else None,
        generalisation.too_few_rows(fitted) or generalisation.rare_references(fitted),
        generalisation.all_terms_zero(fitted),
        generalisation.not_converged(fitted),
    ]
