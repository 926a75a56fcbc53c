"""`evaluate`: saved models and hand-written rules side by side, or a new fit cross-validated."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from regress_cli.checks import generalisation
from regress_cli.checks.missing_codes import suspected_missing_codes
from regress_cli.checks.novelty import extrapolation, unseen_levels
from regress_cli.commands.fit import fit
from regress_cli.design.equation import as_blueprint, parse_equation
from regress_cli.design.response import Response
from regress_cli.design.usable import find_usable
from regress_cli.errors import DataError, UsageError
from regress_cli.estimators.scoring import Scorer, score_sets
from regress_cli.estimators.sets import NEW, TRAIN, UNUSED, set_sizes
from regress_cli.linalg import Ints
from regress_cli.model.predictor import Predictor
from regress_cli.model.saved import Model
from regress_cli.read.profile import TypeHints
from regress_cli.read.source import open_source
from regress_cli.results.findings import Finding, in_order
from regress_cli.results.records import Metrics, Report, Scored
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.table import Table
from regress_cli.workflow.applying import (
    Applied,
    apply_model,
    columns_named,
    read_for,
    roles_of,
)
from regress_cli.workflow.columns import check_numbers, data_info, skipped_lines
from regress_cli.workflow.outcome import Outcome, with_charts


def evaluate(spec: Spec, models: Mapping[str, Model], data: Any, executor: Executor) -> Outcome:
    if not models and not spec.rules.equation:
        report = fit(spec, data, executor).report
        assert report.model and report.metrics
        return Outcome(replace(report, models=(Scored(report.model.kind, report.metrics),)))
    table, response = _read(spec, models, data, executor)
    applied = {name: apply_model(table, model, name) for name, model in models.items()}
    table, rules = _rules(spec, table, response)
    scorers = {name: scorer_of(each.model, spec) for name, each in applied.items()}
    sets = {name: each.sets for name, each in applied.items()}
    findings: list[Finding | None] = [
        *skipped_lines(table),
        *(f for each in applied.values() for f in each.findings),
    ]
    notes = [note for each in applied.values() for note in each.notes]
    for text, predictor in rules.items():
        check_numbers(table, response, predictor.blueprint, None)
        usable = find_usable(table, predictor.blueprint, response, (), "drop")
        scorers[text], sets[text] = Scorer(predictor, response), np.where(usable.rows, NEW, UNUSED)
        findings += usable.findings
    if len({scorer.response.weights for scorer in scorers.values()}) > 1:
        notes.append("The models differ in their weights, so all are scored unweighted.")
        scorers = {
            n: Scorer(s.predictor, replace(s.response, weights=None)) for n, s in scorers.items()
        }
    if len(sets) > 1:
        sets = _on_common_rows(sets)
    first, first_sets = next(iter(applied.values()), None), next(iter(sets.values()))
    mean = first.model.provenance.target_mean if first else None
    scored = tuple(Scored(name, score(table, scorers[name], sets[name], mean)) for name in scorers)
    metrics = scored[0].metrics
    if first:
        findings += about_new_rows(table, replace(first, sets=first_sets), metrics)
    if set(metrics) == {"train", "baseline"}:
        notes.append("The model trained on all these rows, so the scores flatter it.")
    roles = {name: "feature" for rule in rules.values() for name in rule.blueprint.input_named}
    roles |= roles_of(table, list(models.values())) if models else {response.target: "target"}
    report = Report(
        command="evaluate",
        data=data_info(table, roles, *set_sizes(first_sets)),
        model=first.model.report.model if first else None,
        metrics=metrics,
        models=scored,
        notes=tuple(dict.fromkeys(notes)),
        findings=in_order(findings),
    )
    if first:
        held_out = first_sets > TRAIN
        rows = held_out if held_out.any() else first_sets == TRAIN
        report = with_charts(spec, report, table, first.model, rows)
    return Outcome(report)


def _read(
    spec: Spec, models: Mapping[str, Model], data: Any, executor: Executor
) -> tuple[Table, Response]:
    if models:
        table = read_for(spec, list(models.values()), data, executor)
        target = next(iter(models.values())).response.target
    elif spec.columns.target:
        source = open_source(data, spec.file, [spec.columns.target])
        target = source.names.one(spec.columns.target, "--target")
        hints = TypeHints(used=columns_named(spec, source.names))
        table = read_table(source, hints, executor).using([target])
    else:
        raise UsageError("Name the column that the equations predict with --target.")
    weights = spec.columns.weights and table.source.names.one(spec.columns.weights, "--weights")
    return table, Response(target, weights=weights)


def _rules(spec: Spec, table: Table, response: Response) -> tuple[Table, dict[str, Predictor]]:
    rules = {}
    for text in spec.rules.equation:
        products = parse_equation(text, table.source.names)
        names = {column for product in products for column, _, _ in product.factors}
        table = table.using([*names, *filter(None, [response.weights])])
        blueprint, level, slopes = as_blueprint(
            products, {n: table.profiles[n].reading for n in names}
        )
        rules[text] = Predictor(blueprint, [0.0] * len(slopes), level, slopes)
    return table, rules


def _on_common_rows(sets: Mapping[str, Ints]) -> dict[str, Ints]:
    """Held out are the rows that all can predict and none trained on."""
    lowest = np.min(list(sets.values()), axis=0)
    if not (lowest > TRAIN).any():
        raise DataError(
            "There is no row that all the models can predict and none of them trained on.",
            "Compare them on a new file, or fit them with the same --seed and --test-size.",
        )
    return {
        name: np.where(lowest > TRAIN, lowest, np.where(own == TRAIN, TRAIN, UNUSED))
        for name, own in sets.items()
    }


def scorer_of(model: Model, spec: Spec) -> Scorer:
    asked = "confidence" in spec.given
    confidence = spec.covariance.confidence if asked else model.confidence
    return Scorer(model.predictor, model.response, model.intervals, confidence)


def score(table: Table, scorer: Scorer, sets: Ints, mean: float | None) -> dict[str, Metrics]:
    """Without a training mean, the baseline is the mean of these very rows."""
    if not (sets != UNUSED).any():
        raise DataError(f"{table.source.name} has no row with a target and all the inputs.")
    if mean is None:
        mean = score_sets(table, scorer, sets)["data"].mean
    return {name: tally.metrics() for name, tally in score_sets(table, scorer, sets, mean).items()}


def about_new_rows(
    table: Table, applied: Applied, metrics: Mapping[str, Metrics]
) -> list[Finding | None]:
    model, blueprint = applied.model, applied.model.predictor.blueprint
    numbers = [model.response.target, *(each.name for each in blueprint.numeric_inputs)]
    aims_at_middle = model.settings.quantile == 0.5 and blueprint.size
    return [
        unseen_levels(table, blueprint, applied.sets > TRAIN),
        extrapolation(table, blueprint, applied.sets == NEW),
        *suspected_missing_codes(table, numbers),
        generalisation.no_better_than_baseline(metrics) if aims_at_middle else None,
        generalisation.overfitting(
            metrics.get("train"),
            metrics.get("test"),
            model.candidate.kind.penalised,
            bool(model.provenance.time),
        ),
    ]
