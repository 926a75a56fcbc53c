"""From a Spec and data to a Model and its report: choose, fit, score once, and check."""

from typing import Any

from regress_cli.checks.collinearity import Collinearity, measure_collinearity
from regress_cli.checks.registry import examine, examining, with_verdict
from regress_cli.checks.subjects import Cells, Features, Fit, HeldOut, Scores
from regress_cli.errors import DataError
from regress_cli.estimators.fitting import Fitted, fit_estimator
from regress_cli.estimators.folds import Problem, Study, pose, study
from regress_cli.estimators.scoring import scoring_mean, scoring_sets, validating_mean
from regress_cli.estimators.tally import Tally, pooled
from regress_cli.model.provenance import Fingerprint, Provenance, fingerprinting, landmarks
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.results.records import Metrics, Report
from regress_cli.search.searching import Searched, search
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor
from regress_cli.table.scan import Scan, combined, each, ready, together
from regress_cli.workflow.fit_report import fit_report
from regress_cli.workflow.preparing import Prepared, prepare
from regress_cli.workflow.splitting import task_on_all_rows, task_on_split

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
    estimator = searched.winner.estimator if searched else spec.estimators[0]
    problem = searched.winner.problem if searched else _pose(studied, estimator)
    known = searched.winner.solutions if searched and not spec.solver.descends else {}
    scored = fit_estimator(problem, estimator, cross_validate=spec.cross_validates, known=known)

    final = scored
    if spec.split.refit and "test" in split.sets:
        everything = _pose(study(task_on_all_rows(spec, prepared, estimator)), estimator)
        final = fit_estimator(everything, estimator, cross_validate=False)

    # The scores, the record of the training file and the checks share the last pass.
    design, penalised = final.whole.design, estimator.kind.penalised
    collinearity = measure_collinearity(design, final.whole.training, penalised, spec.diagnosis)
    checking = examining(
        prepared.cells,
        prepared.features(design),
        Fit(final, searched),
        HeldOut(scored.whole.design, split),
        collinearity,
    )
    scoring = _scoring(scored, searched, spec.covariance.confidence)
    recording = _recording(spec, prepared, final.problem.study)
    metrics, provenance, verdict = table.reduce("Scoring", together(scoring, recording, checking))

    model = _model(spec, final, provenance)
    report = fit_report(spec, prepared, model, scored, final, searched, metrics, collinearity)
    verdict += examine(table, Scores(model, metrics))
    return Trained(model, with_verdict(report, verdict), final, searched)


def _pose(studied: Study, estimator: Estimator) -> Problem:
    task, design = studied.task, studied.design_for(estimator)
    if not studied.has_rows_for(estimator, design):
        raise DataError(
            f"{estimator.kind.title} cannot fit {len(design.contrasts):,} terms to "
            f"{task.split.training().count:,} training rows.",
            "Use --model ridge or --model lasso, or fewer features.",
        )
    return pose(studied, design, streamed=task.solver.solver == "sgd")


def _scoring(
    fitted: Fitted, searched: Searched | None, confidence: float
) -> Scan[dict[str, Metrics]]:
    """The baseline is on the rows that the model is judged by: test, else held out in folds."""
    studied, split, predictor = fitted.problem.study, fitted.problem.task.split, fitted.predictor
    if "test" in split.sets or not fitted.cross_validated:
        baseline = scoring_mean(predictor, split, studied.targets[None].mean[0])
    elif searched:
        baseline = ready(searched.baseline)
    else:
        baseline = validating_mean(studied).then(pooled)

    def as_metrics(sets: dict[str, Tally], mean: Tally) -> dict[str, Metrics]:
        tallies = {**sets, "cv": fitted.cross_validated, "baseline": mean}
        return {name: tally.metrics() for name, tally in tallies.items() if tally}

    sets = scoring_sets(predictor, split, fitted.intervals, confidence)
    return combined(as_metrics, sets, baseline)


def _recording(spec: Spec, prepared: Prepared, studied: Study) -> Scan[Provenance]:
    table, named, training = prepared.table, prepared.named, studied.task.split.training()
    hashed = (named.target, *sorted(prepared.design.input_named)[:_FEATURES_HASHED])
    group, time = named.special.get("group"), named.special.get("time")
    # Test data is a training file too, once --refit has used it.
    files = [rows for rows in prepared.files if not rows or (rows.mask & training.mask).any()]
    columns, target = [*hashed, *filter(None, [group, time])], studied.targets[None]
    accounted = {*prepared.roles, *(name for f in prepared.set_aside for name in f.columns)}

    def provenance(fingerprints: list[Fingerprint], hashes: tuple[str, ...]) -> Provenance:
        return Provenance(
            fingerprints=tuple(fingerprints),
            hashed=hashed,
            landmarks=hashes,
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

    usable, share = prepared.usable.rows, studied.task.test_share
    of_files = each(fingerprinting(columns, file, usable, share) for file in files)
    return combined(provenance, of_files, landmarks(hashed, training))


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
