"""From a Spec and data to a Model and its report: choose, fit, score once, and check."""

from typing import Any

from regress_cli.checks.collinearity import Collinearity, measure_collinearity
from regress_cli.checks.registry import examine, examining, with_verdict
from regress_cli.checks.subjects import Cells, Features, Fit, HeldOut, Scores
from regress_cli.errors import DataError
from regress_cli.estimators.fitting import Fitted, fit_estimator
from regress_cli.estimators.folds import Study, pose, study
from regress_cli.estimators.scoring import scoring_mean, scoring_sets, validating_mean
from regress_cli.estimators.tally import pooled
from regress_cli.model.provenance import Provenance, fingerprinting, landmarks
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.results.records import Metrics, Report
from regress_cli.search.searching import Searched, search
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor
from regress_cli.table.scan import Scan, each, ready, together
from regress_cli.workflow.fit_report import fit_report
from regress_cli.workflow.preparing import Prepared, prepare
from regress_cli.workflow.splitting import held_out_share, task_on_all_rows, task_on_split

# What `train` hands to the checks.
SUBJECTS = (Cells, Features, Fit, HeldOut, Collinearity, Scores)

_FEATURES_HASHED = 4


class Trained(Record, frozen=True):
    model: Model
    report: Report
    fitted: Fitted
    searched: Searched | None


def train(spec: Spec, data: Any, executor: Executor) -> Trained:
    prepared = prepare(spec, data, executor)
    studied = study(task_on_split(spec, prepared))
    table, split = prepared.table, studied.task.split

    searched = search(studied, spec.estimators, spec.search) if spec.searches else None
    if searched and not spec.solver.descends:
        winner = searched.winner
        scored = fit_estimator(winner.problem, winner.estimator, True, winner.solutions)
    else:
        estimator = searched.winner.estimator if searched else spec.estimators[0]
        scored = _fit(studied, estimator, spec.cross_validates)

    # The scores are of the fit to the split. After --refit, the model is another.
    final_study, final, test_share = studied, scored, held_out_share(spec, prepared)
    if spec.split.refit and "test" in split.sets:
        final_study, test_share = study(task_on_all_rows(spec, prepared, scored.estimator)), 0.0
        final = _fit(final_study, scored.estimator, cross_validate=False)

    design, penalised = final.whole.design, final.estimator.kind.penalised
    collinearity = measure_collinearity(design, final.whole.training, penalised, spec.diagnosis)
    checking = examining(
        prepared.cells,
        prepared.features(design),
        Fit(final, searched),
        HeldOut(scored.whole.design, split),
        collinearity,
    )
    scoring = _scoring(studied, scored, searched, spec.covariance.confidence)
    recording = _recording(spec, prepared, final_study, test_share)
    metrics, provenance, verdict = table.reduce("Scoring", together(scoring, recording, checking))

    model = _model(spec, final, provenance)
    report = fit_report(spec, prepared, model, scored, final, searched, metrics, collinearity)
    verdict += examine(table, Scores(model, metrics))
    return Trained(model, with_verdict(report, verdict), final, searched)


def _fit(studied: Study, estimator: Estimator, cross_validate: bool) -> Fitted:
    task, design = studied.task, studied.design_for(estimator)
    if not studied.has_rows_for(estimator, design):
        raise DataError(
            f"{estimator.kind.title} cannot fit {len(design.contrasts):,} terms to "
            f"{task.split.training().count:,} training rows.",
            "Use --model ridge or --model lasso, or fewer features.",
        )
    problem = pose(studied, design, streamed=task.solver.solver == "sgd")
    return fit_estimator(problem, estimator, cross_validate)


def _scoring(
    studied: Study, fitted: Fitted, searched: Searched | None, confidence: float
) -> Scan[dict[str, Metrics]]:
    """The baseline is on the rows that the model is judged by: test, else held out in folds."""
    split, predictor = studied.task.split, fitted.predictor
    if "test" in split.sets or not fitted.cross_validated:
        baseline = scoring_mean(predictor, split, studied.baseline.whole.training.mean[-1])
    elif searched:
        baseline = ready(searched.baseline)
    else:
        baseline = validating_mean(studied.baseline).then(pooled)

    def as_metrics(found: tuple[Any, Any]) -> dict[str, Metrics]:
        tallies = {**found[0], "cv": fitted.cross_validated, "baseline": found[1]}
        return {name: tally.metrics() for name, tally in tallies.items() if tally}

    sets = scoring_sets(predictor, split, fitted.intervals, confidence)
    return together(sets, baseline).then(as_metrics)


def _recording(
    spec: Spec, prepared: Prepared, studied: Study, test_share: float
) -> Scan[Provenance]:
    table, named, training = prepared.table, prepared.named, studied.task.split.training()
    hashed = (named.target, *sorted(prepared.design.input_named)[:_FEATURES_HASHED])
    group, time = named.special.get("group"), named.special.get("time")
    # Test data is a training file too, once --refit has used it.
    files = [rows for rows in prepared.files if not rows or (rows.mask & training.mask).any()]
    columns, target = [*hashed, *filter(None, [group, time])], studied.baseline.whole.training
    accounted = {*prepared.roles, *(name for f in prepared.set_aside for name in f.columns)}

    def provenance(found: tuple[Any, Any]) -> Provenance:
        return Provenance(
            fingerprints=tuple(found[0]),
            hashed=hashed,
            landmarks=found[1],
            seed=spec.split.seed,
            group=group,
            time=time,
            keys={name: table.profiles[name].reading for name in named.keys},
            missing=prepared.usable.policy,
            na=spec.file.na,
            decimal="," if any(table.profiles[n].reading.decimal == "," for n in hashed) else ".",
            columns=table.source.first.names,
            uses_all_features=accounted.issuperset(table.source.first.names),
            train_rows=target.rows,
            target_mean=float(target.mean[-1]),
            target_never_negative=bool(target.low[-1] >= 0),
        )

    fingerprints = each(fingerprinting(columns, f, prepared.usable.rows, test_share) for f in files)
    return together(fingerprints, landmarks(hashed, training)).then(provenance)


def _model(spec: Spec, fitted: Fitted, provenance: Provenance) -> Model:
    predictor, inference = fitted.predictor, fitted.estimate.inference
    return Model(
        estimator=fitted.estimator,
        design=predictor.design,
        response=predictor.response,
        centre=predictor.solution.centre,
        level=predictor.solution.level,
        slopes=predictor.solution.slopes,
        smearing=float(predictor.smearing),
        sds=fitted.whole.training.sd[:-1],
        intervals=fitted.intervals,
        confidence=spec.covariance.confidence,
        se=inference.se if inference and fitted.estimator.kind.is_ols else None,
        provenance=provenance,
    )
