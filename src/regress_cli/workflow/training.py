"""From a Spec and data to a Model and its report: choose, fit, score once, and check."""

from collections.abc import Sequence

from regress_cli.checks.collinearity import Collinearity, measure_collinearity
from regress_cli.checks.duplicates import Repeats, finding_repeats
from regress_cli.checks.filled_gaps import with_consequence
from regress_cli.checks.registry import examine, examining, lasting
from regress_cli.checks.subjects import (
    ChosenColumns,
    Fit,
    FittedRows,
    HeldOut,
    Naive,
    Scores,
    Screened,
    Verdict,
)
from regress_cli.errors import Tip, TooLittleData
from regress_cli.estimators.fitting import Fitted, fit_estimator
from regress_cli.estimators.folds import Fold, Problem, Study, learn_columns, summarise_folds
from regress_cli.estimators.scoring import (
    scoring,
    scoring_baseline,
    scoring_sets,
    validating_baseline,
)
from regress_cli.estimators.tally import Tally, metrics_of, pooled
from regress_cli.expressions.where import Where
from regress_cli.model.predictor import Predictor
from regress_cli.model.provenance import (
    Fingerprint,
    Provenance,
    fingerprinting,
)
from regress_cli.model.schema import Model
from regress_cli.read.profile import Reading
from regress_cli.record import Record
from regress_cli.report.tenths import tenths_of
from regress_cli.results.records import Report
from regress_cli.search.searching import Searched, search
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.spec import Spec
from regress_cli.table.scan import Scan, combined, each, ready, together
from regress_cli.table.split import Rows, Split
from regress_cli.table.table import Table
from regress_cli.workflow.fit_report import fit_report
from regress_cli.workflow.forecasts import forecasting, steps_ahead
from regress_cli.workflow.preparing import Prepared, prepare
from regress_cli.workflow.reading import Tables
from regress_cli.workflow.splitting import task_on_all_rows, task_on_split
from regress_cli.workflow.unseen_scores import scoring_unseen

# What `train` hands to the checks.
SUBJECTS = (Screened, ChosenColumns, Fit, FittedRows, HeldOut, Collinearity, Repeats, Scores, Naive)

_FEATURES_HASHED = 4


class Trained(Record, frozen=True):
    model: Model
    # Without its findings, which have yet to be given their advice.
    report: Report
    verdict: Verdict
    table: Table
    split: Split
    # The rows that the model was fitted on, as the solver saw them; a GAM's, in the given terms.
    whole: Fold
    searched: Searched | None
    tallies: dict[str, Tally]


def train(spec: Spec, tables: Tables) -> Trained:
    prepared = prepare(spec, tables)
    study = learn_columns(task_on_split(spec, prepared))
    table, split = prepared.table, study.task.split

    searched = search(study, spec.estimators, spec.search, spec.metric) if spec.searches else None
    estimator = searched.winner.estimator if searched else spec.estimators[0]
    if not searched:
        scored = _fit(study, estimator, spec.cross_validates)
    elif not (scored_gam := searched.winner.fitted):
        known = {} if spec.solver.descends else searched.winner.solutions
        scored = fit_estimator(searched.winner.problem, estimator, cross_validate=True, known=known)
    else:
        scored = scored_gam

    final = scored
    if spec.refits and "test" in split.sets:
        final = _fit(learn_columns(task_on_all_rows(spec, prepared, estimator)), estimator, False)

    # The scores, the record of the training file and the checks share the last pass.
    design, penalised = final.whole.design, estimator.kind.penalised
    plain = (final.linear or final).whole
    collinearity = measure_collinearity(plain, penalised, spec.covariance.name, spec.diagnosis)
    screened, training = prepared.screened, final.problem.task.split.training()
    checking = examining(
        screened.replace(noticed=[with_consequence(each, final) for each in screened.noticed]),
        prepared.chosen_columns(design),
        Fit(final, searched),
        FittedRows(table, final.predictor, training, final.estimate.solution.root is not None),
        HeldOut(scored.whole.design, split),
        collinearity,
    )
    is_grouped = "group" in prepared.keys.of_split
    repeating = finding_repeats(design, prepared.response, split, table.places, is_grouped)
    recording = together(_recording(spec, tables, prepared, final.problem.study), repeating)
    judging = together(
        _scoring(scored, searched, spec.covariance.confidence),
        forecasting(prepared.past, _judged(scored), spec.split.season),
    )
    (tallies, forecasts), (provenance, repeats), verdict = table.reduce(
        "Scoring", together(judging, recording, checking)
    )
    if repeats.flatter_scores:
        folds = scored.folds if scored.cross_validated else ()
        tallies |= table.reduce("Scoring", scoring_unseen(scored.predictor, split, folds, repeats))

    model = _model(spec, final, provenance.replace(seen=repeats.seen_rows(training)))
    model = model.replace(findings=lasting(verdict, model.adviser))
    tallies |= forecasts.tallies
    metrics = metrics_of(tallies)
    report = fit_report(spec, prepared, model, scored, final, searched, metrics, collinearity)
    notes = (*report.notes, *steps_ahead(model), *forecasts.notes)
    report = report.replace(forecast=forecasts.record, tenths=tenths_of(tallies), notes=notes)
    scores = Scores(model, tallies, table.places)
    verdict += examine(table, scores, repeats, forecasts.subject(table, model))
    split = final.problem.task.split
    return Trained(model, report, verdict, table, split, plain, searched, tallies)


def _judged(fitted: Fitted) -> Sequence[tuple[Predictor, Rows]]:
    """The rows that its score is from, with what predicts them."""
    if test := fitted.problem.task.split.sets.get("test"):
        return [(fitted.predictor, test)]
    return fitted.folds if fitted.fold_errors else ()


def _fit(study: Study, estimator: Estimator, cross_validate: bool) -> Fitted:
    if estimator.kind.learns_terms:
        from regress_cli.estimators.gam import fit_gam

        return fit_gam(study, estimator, cross_validate=cross_validate)
    return fit_estimator(_problem(study, estimator), estimator, cross_validate=cross_validate)


def _problem(study: Study, estimator: Estimator) -> Problem:
    task, design = study.task, study.design_for(estimator)
    if not study.has_rows_for(estimator, design):
        raise TooLittleData(
            f"{estimator.kind.title} cannot fit {len(design.contrasts):,} terms to "
            f"{task.split.training().count:,} training rows.",
            "Use fewer features.",
            [Tip("Or use --model ridge or --model lasso.", {"model": "ridge"})],
        )
    penalised, streamed = estimator.kind.penalised, task.solver.solver == "sgd"
    return summarise_folds(study, design, penalised=penalised, streamed=streamed)


def _scoring(
    fitted: Fitted, searched: Searched | None, confidence: float
) -> Scan[dict[str, Tally]]:
    """The baseline is on the rows that the model is judged by: test, else held out in folds."""
    study, split, predictor = fitted.problem.study, fitted.problem.task.split, fitted.predictor
    if "test" in split.sets or not fitted.cross_validated:
        baseline = scoring_baseline(predictor, split, study.baselines[None])
    elif searched:
        baseline = ready(searched.baseline)
    else:
        baseline = validating_baseline(study).then(pooled)

    linear: Scan[Tally | None] = ready(None)
    if fitted.linear and fitted.linear.cross_validated and "test" not in split.sets:
        linear = ready(fitted.linear.cross_validated)
    elif fitted.linear:
        linear = scoring(fitted.linear.predictor, [*split.sets.values()][-1])  # type: ignore[assignment]

    def all_sets(sets: dict[str, Tally], mean: Tally, plain: Tally | None) -> dict[str, Tally]:
        tallies = {**sets, "cv": fitted.cross_validated, "baseline": mean, "linear": plain}
        return {name: tally for name, tally in tallies.items() if tally}

    sets = scoring_sets(predictor, split, fitted.intervals, confidence)
    return combined(all_sets, sets, baseline, linear)


def _recording(spec: Spec, tables: Tables, prepared: Prepared, study: Study) -> Scan[Provenance]:
    table, named, training = prepared.table, prepared.named, study.task.split.training()
    response, baseline = prepared.response, study.baselines[None]
    hashed = (response.target, *sorted(prepared.design.input_named)[:_FEATURES_HASHED])
    group, time = named.special.get("group"), named.special.get("time")
    # Test data is a training file too, once --refit has used it.
    by_file = [rows for rows in prepared.files if not rows or (rows.mask & training.mask).any()]
    columns, target = [*hashed, *filter(None, [group, time])], study.targets[None]
    accounted = {*prepared.roles, *(name for f in prepared.set_aside for name in f.columns)}

    def reading(name: str | None) -> Reading:
        return table.profiles[name].remembered if name else Reading("number")

    def provenance(fingerprints: list[Fingerprint]) -> Provenance:
        return Provenance(
            files=tables.files,
            fingerprints=tuple(fingerprints),
            hashed=hashed,
            seen=None,
            seed=spec.split.seed,
            group=group,
            time=time,
            target=reading(response.target),
            weights=reading(response.weights),
            exposure=reading(response.exposure),
            keys={name: reading(name) for name in named.keys},
            clusters=tuple(named.clusters),
            missing=prepared.usable.policy,
            na=spec.file.na,
            decimal=","
            if any(table.profiles[n].reading.decimal == "," for n in prepared.roles)
            else ".",
            columns=table.source.first.names,
            uses_all_features=accounted.issuperset(table.source.first.names),
            train_rows=target.rows,
            target_mean=baseline.mean,
            target_quantile=baseline.quantile,
            target_never_negative=bool(target.low[-1] >= 0),
            where=table.where.tree if isinstance(table.where, Where) else None,
            series=tuple(map(tables.column, named.series)),
            season=spec.split.season,
        )

    usable, share = prepared.usable.rows, study.task.test_share
    return each(fingerprinting(columns, file, usable, share) for file in by_file).then(provenance)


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
        se=inference.se if inference and fitted.estimator.kind.is_classical else None,
        provenance=provenance,
        findings=(),
        given=fitted.given,
    )
