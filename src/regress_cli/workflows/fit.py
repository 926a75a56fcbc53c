"""`fit` and `tune`: choose a candidate, fit it, score it once, and say what was found."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regress_cli.errors import DataError
from regress_cli.fitting.covariance import Errors
from regress_cli.fitting.fitted import Fitted, Method, cross_validate, fit_candidate
from regress_cli.fitting.scoring import Scorer, score_sets
from regress_cli.fitting.task import Task
from regress_cli.fitting.trainer import Trainer
from regress_cli.linear import Ints
from regress_cli.linear.solution import scales
from regress_cli.model.saved import Model, Provenance
from regress_cli.records.kinds import Candidate, Settings
from regress_cli.records.request import Request
from regress_cli.records.results import Metrics
from regress_cli.search.run import run_search
from regress_cli.tables.reading import Machine
from regress_cli.tables.split import TEST, Splitter
from regress_cli.wording import quoted
from regress_cli.workflows import settings, splitting
from regress_cli.workflows.columns import data_info
from regress_cli.workflows.fit_report import fit_report
from regress_cli.workflows.gates import parse_gates
from regress_cli.workflows.machine import jobs
from regress_cli.workflows.outcome import Outcome, with_charts
from regress_cli.workflows.preparing import Prepared, prepare

# Features hashed beside the target: enough to know a file again.
_FEATURES_HASHED = 2


@dataclass(frozen=True)
class Trained:
    model: Model
    prepared: Prepared
    trainer: Trainer
    fitted: Fitted


def fit(request: Request, data: Any, machine: Machine) -> Outcome:
    trained = train(request, data, machine)
    model, roles = trained.model, trained.trainer.task.split.roles
    report = with_charts(
        request, model.report, trained.prepared.table, model, roles >= 0, trained.trainer
    )
    return Outcome(report, model)


def train(request: Request, data: Any, machine: Machine) -> Trained:
    prepared = prepare(request, data, machine)
    special, searching = prepared.named.special, settings.needs_search(request)
    share = splitting.held_out_share(request, prepared)
    splitter = splitting.splitter_for(
        prepared.table, request.split.seed, special.get("group"), special.get("time")
    )
    train_rows, test_rows = splitting.hold_out(prepared, splitter, share)
    wants_cv = request.command == "evaluate" or request.search.cv is not None or searching
    wants_cv = wants_cv or any(gate.set == "cv" for gate in parse_gates(request.gates))
    trainer = _trainer(request, prepared, splitter, train_rows, test_rows, wants_cv)
    mean = _training_mean(trainer)

    families, searched = settings.families(request), None
    candidate = replace(families[0], alpha=request.model.alpha)
    if searching:
        searched = run_search(trainer, families, settings.alphas(request), request.search)
        candidate = searched.winner
    errors = Errors(
        request.model.se, special.get("cluster"), request.model.hac, special.get("time")
    )
    method = Method(request.model, errors, request.split.seed, wants_cv)
    fitted = fit_candidate(trainer, candidate, method)
    metrics = _score(trainer, fitted, mean, request.model.confidence)
    roles = dict.fromkeys(prepared.design.input_named, "feature") | {
        prepared.response.target: "target"
    }
    info = data_info(
        prepared.table,
        {name: role for role, name in special.items()} | roles,
        len(train_rows) + len(test_rows),
        len(train_rows),
        len(test_rows),
        splitting.describe_split(request, prepared, share),
    )
    scored, refit = (trainer, fitted), request.split.refit and bool(len(test_rows))
    if refit:
        share, everything = 0.0, splitter.hold_out(prepared.usable.rows, 0)
        trainer = _trainer(
            replace(request, search=type(request.search)()), prepared, splitter, *everything, False
        )
        fitted = fit_candidate(trainer, candidate, replace(method, cross_validate=False))
        mean = _training_mean(trainer)
    report = fit_report(request, prepared, info, metrics, searched, scored, fitted, errors.name)
    model = Model(
        candidate,
        trainer.task.settings,
        prepared.response,
        fitted.predictor,
        scales(fitted.summary, trainer.task.settings.scale).tolist(),
        fitted.analytic,
        fitted.conformal,
        _provenance(request, prepared, share, refit, mean),
        report,
    )
    return Trained(model, prepared, trainer, fitted)


def _trainer(
    request: Request, prepared: Prepared, splitter: Splitter, train: Ints, test: Ints, scored: bool
) -> Trainer:
    if len(train) < 2:
        raise DataError(
            f"{prepared.table.source.name} leaves one row to train on; a fit needs more."
        )
    split, by_leverage = splitting.assign_folds(request, prepared, splitter, train, test, scored)
    options, response, usable = request.model, prepared.response, prepared.usable
    shared = Settings(
        prepared.design.intercept, not options.no_scale, response.log, options.quantile or 0.5
    )
    task = Task(
        prepared.table,
        split,
        prepared.design,
        response,
        shared,
        usable.policy,
        usable.gappy,
        jobs(request.scale),
        by_leverage,
    )
    return Trainer(task)


def _training_mean(trainer: Trainer) -> float:
    summary = trainer.baseline.summaries(Candidate()).training[None]
    if not summary.varies[-1]:
        raise DataError(
            f"The target {quoted(trainer.task.response.target)} is constant: it is "
            f"{summary.low[-1]:g} in every training row, so there is nothing to explain."
        )
    return float(summary.mean[-1])


def _score(trainer: Trainer, fitted: Fitted, mean: float, confidence: float) -> dict[str, Metrics]:
    task, roles = trainer.task, trainer.task.split.roles
    sets = np.select([roles >= 0, roles == TEST], [np.int8(0), np.int8(1)], np.int8(-1))
    names = ["train", "test"] if task.split.test_rows else ["train"]
    scorer = Scorer(
        fitted.predictor, task.response, fitted.analytic or fitted.conformal, confidence
    )
    tallies = score_sets(task.table, scorer, sets, names, mean)
    baseline = tallies.pop("baseline")
    if fitted.held_out:
        tallies["cv"] = fitted.held_out.tally
        if "test" not in tallies and (by_mean := cross_validate(trainer.baseline, Candidate())[0]):
            baseline = by_mean.tally
    return {name: tally.metrics() for name, tally in (tallies | {"baseline": baseline}).items()}


def _provenance(
    request: Request, prepared: Prepared, share: float, refit: bool, mean: float
) -> Provenance:
    table, named = prepared.table, prepared.named
    features = sorted(prepared.design.input_named)[:_FEATURES_HASHED]
    hashed = (named.target, *features, *named.keys)
    fingerprints = tuple(
        splitting.fingerprint(each, hashed, usable.rows, share)
        for each, usable in prepared.files[: 2 if refit else 1]
    )
    marks = [table.profiles[name].reading.decimal for name in (named.target, *features)]
    return Provenance(
        fingerprints=fingerprints,
        hashed=hashed,
        seed=request.split.seed,
        group=named.special.get("group"),
        time=named.special.get("time"),
        keys={name: table.profiles[name].reading for name in named.keys},
        missing=prepared.usable.policy,
        na=request.file.na,
        decimal="," if "," in marks else ".",
        target_mean=mean,
    )
