"""`fit` and `tune`: choose a candidate, fit it, score it once, and say what was found."""

from dataclasses import dataclass, replace
from typing import Any

from regress_cli.errors import DataError
from regress_cli.estimators.covariance import Errors
from regress_cli.estimators.fitted import Fitted, Method, cross_validate, fit_candidate
from regress_cli.estimators.scoring import Scorer, score_sets
from regress_cli.estimators.sets import set_sizes, sets_of
from regress_cli.estimators.task import Task
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import Ints
from regress_cli.linalg.solution import scales
from regress_cli.linalg.summary import Summary
from regress_cli.model.saved import Model
from regress_cli.results.records import DataInfo, Metrics, Report
from regress_cli.search.run import run_search
from regress_cli.spec.kinds import Estimator, Settings
from regress_cli.spec.options import SearchSpec
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor
from regress_cli.table.split import Splitter
from regress_cli.table.threads import thread_count
from regress_cli.wording import quoted
from regress_cli.workflow import splitting
from regress_cli.workflow.columns import data_info
from regress_cli.workflow.fit_report import fit_report
from regress_cli.workflow.outcome import Outcome, with_charts
from regress_cli.workflow.preparing import Prepared, prepare
from regress_cli.workflow.provenance import provenance


@dataclass(frozen=True)
class Trained:
    model: Model
    prepared: Prepared
    trainer: Trainer
    fitted: Fitted


def fit(spec: Spec, data: Any, executor: Executor) -> Outcome:
    trained = train(spec, data, executor)
    model, roles = trained.model, trained.trainer.task.split.roles
    report = with_charts(
        spec, model.report, trained.prepared.table, model, roles >= 0, trained.trainer
    )
    return Outcome(report, model)


def train(spec: Spec, data: Any, executor: Executor) -> Trained:
    prepared = prepare(spec, data, executor)
    special, searching = prepared.named.special, spec.searches
    share = splitting.held_out_share(spec, prepared)
    splitter = splitting.splitter_for(
        prepared.table, spec.split.seed, special.get("group"), special.get("time")
    )
    wants_cv = spec.cross_validates
    trainer = _trainer(
        spec, prepared, splitter, *splitting.hold_out(prepared, splitter, share), wants_cv
    )

    families, searched = [each.path for each in spec.estimators], None
    candidate = spec.estimators[0]
    if searching:
        searched = run_search(
            trainer,
            families,
            spec.search.alphas or list(filter(None, [spec.model.alpha])),
            spec.search,
        )
        candidate = searched.winner
    errors = Errors(
        spec.covariance.se, special.get("cluster"), spec.covariance.hac, special.get("time")
    )
    method = Method(spec.solver, errors, spec.split.seed, wants_cv)
    scored = final = trainer, fit_candidate(trainer, candidate, method)
    metrics = _score(*scored, spec.covariance.confidence)
    if spec.split.refit and "test" in metrics:
        final = _refit(spec, prepared, splitter, candidate, method)

    info = _data_info(prepared, trainer, splitting.describe_split(spec, prepared, share))
    report = fit_report(spec, prepared, info, metrics, searched, scored, final[1], errors.name)
    return Trained(
        _model(spec, prepared, *final, share if final is scored else 0.0, report),
        prepared,
        *final,
    )


def _refit(
    spec: Spec, prepared: Prepared, splitter: Splitter, candidate: Estimator, method: Method
) -> tuple[Trainer, Fitted]:
    """On all the rows, with folds only to size the intervals."""
    everything = splitter.hold_out(prepared.usable.rows, 0)
    trainer = _trainer(replace(spec, search=SearchSpec()), prepared, splitter, *everything, False)
    return trainer, fit_candidate(trainer, candidate, replace(method, cross_validate=False))


def _trainer(
    spec: Spec, prepared: Prepared, splitter: Splitter, train: Ints, test: Ints, scored: bool
) -> Trainer:
    if len(train) < 2:
        raise DataError(
            f"{prepared.table.source.name} leaves one row to train on; a fit needs more."
        )
    split, by_leverage = splitting.assign_folds(spec, prepared, splitter, train, test, scored)
    options, response, usable = spec.model, prepared.response, prepared.usable
    shared = Settings(
        prepared.design.intercept, not options.no_scale, response.log, options.quantile
    )
    task = Task(
        prepared.table,
        split,
        prepared.design,
        response,
        shared,
        usable.policy,
        usable.gappy,
        thread_count(spec.scale.jobs),
        by_leverage,
    )
    trainer = Trainer(task)
    if not (target := _target_summary(trainer)).varies[-1]:
        raise DataError(
            f"The target {quoted(response.target)} is constant: it is {target.low[-1]:g} in every "
            "training row, so there is nothing to explain."
        )
    return trainer


def _target_summary(trainer: Trainer) -> Summary:
    return trainer.baseline.summaries(Estimator()).training[None]


def _score(trainer: Trainer, fitted: Fitted, confidence: float) -> dict[str, Metrics]:
    task, mean = trainer.task, float(_target_summary(trainer).mean[-1])
    scorer = Scorer(
        fitted.predictor, task.response, fitted.analytic or fitted.conformal, confidence
    )
    tallies = score_sets(task.table, scorer, sets_of(task.split), mean)
    baseline = tallies.pop("baseline")
    if fitted.held_out:
        tallies["cv"] = fitted.held_out.tally
        if "test" not in tallies:
            baseline = cross_validate(trainer.baseline, Estimator()).tally
    return {name: tally.metrics() for name, tally in (tallies | {"baseline": baseline}).items()}


def _data_info(prepared: Prepared, trainer: Trainer, split: str) -> DataInfo:
    roles = {name: role for role, name in prepared.named.special.items()}
    roles |= dict.fromkeys(prepared.design.input_named, "feature") | {
        prepared.response.target: "target"
    }
    return data_info(prepared.table, roles, *set_sizes(sets_of(trainer.task.split)), split)


def _model(
    spec: Spec,
    prepared: Prepared,
    trainer: Trainer,
    fitted: Fitted,
    share: float,
    report: Report,
) -> Model:
    task = trainer.task
    return Model(
        candidate=fitted.candidate,
        settings=task.settings,
        response=task.response,
        predictor=fitted.predictor,
        scales=scales(fitted.summary, task.settings.scale).tolist(),
        analytic=fitted.analytic,
        conformal=fitted.conformal,
        provenance=provenance(
            spec, prepared, task.split.roles >= 0, share, _target_summary(trainer)
        ),
        report=report,
    )
