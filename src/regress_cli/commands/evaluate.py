"""`evaluate`: saved models and hand-written rules side by side, or a new fit cross-validated."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from regress_cli.checks.registry import advised, codes_for, examine, with_verdict
from regress_cli.checks.subjects import Screened, Verdict
from regress_cli.commands import fit
from regress_cli.design.batch import Response
from regress_cli.design.equation import as_design, parse_equation
from regress_cli.design.number_columns import check_numbers
from regress_cli.design.screening import screening
from regress_cli.errors import DataError, UsageError
from regress_cli.estimators.tally import Tally, metrics_of
from regress_cli.model.predictor import Predictor
from regress_cli.model.schema import Model, Saved
from regress_cli.read.profile import TypeHints
from regress_cli.read.source import open_source, refuse_ignored
from regress_cli.results.findings import Draft
from regress_cli.results.records import Report, Scored
from regress_cli.spec.advice import ANY_FIT
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.split import Role, Rows, Split
from regress_cli.table.table import Table
from regress_cli.wording import listing
from regress_cli.workflow import applying
from regress_cli.workflow.applying import Applied
from regress_cli.workflow.charting import with_charts
from regress_cli.workflow.delivery import Outcome, check_before_work, deliver


def run(spec: Spec, saved: Mapping[str, Saved], data: Any) -> Outcome:
    if not saved and not spec.rules.equation:
        outcome = fit.run(spec, saved, data)
        assert outcome.model and outcome.report.metrics
        scored = Scored(outcome.model.estimator.model, outcome.report.metrics)
        return outcome.replace(report=outcome.report.replace(models=(scored,)), model=None)
    if not saved and (idle := sorted(spec.given & {"confidence", "plots"})):
        raise UsageError(f"--{idle[0]} needs a model: an equation has no intervals or plots.")
    check_before_work(spec, saved, data, codes_for(applying.SUBJECTS if saved else [Screened]))
    with open_executor(spec.scale, data) as executor:
        report = _compare(spec, saved, data, executor)
    return deliver(spec, Outcome(report))


def _compare(spec: Spec, saved: Mapping[str, Saved], data: Any, executor: Executor) -> Report:
    models = {name: each.model for name, each in saved.items()}
    table, target = _read(spec, list(models.values()), data, executor)
    # The level, the baseline, the plots and the report's own scores are those of the first.
    first = next(iter(saved.values()), None)
    level = applying.confidence_of(spec, first.model) if first else 0.0
    applied = [applying.apply_model(table, name, model, level) for name, model in models.items()]
    applied += [
        _apply_rule(spec, table, target, text) for text in dict.fromkeys(spec.rules.equation)
    ]
    notes = [note for each in applied for note in each.notes]
    if len({each.predictor.response.weights for each in applied}) > 1:
        notes.append("The models differ in their weights, so all are scored unweighted.")
        applied = [each.unweighted() for each in applied]
    if len(applied) > 1:
        applied = _on_common_rows(applied)

    split, mean = applied[0].split, first.model.provenance.target_mean if first else None
    tallies = {each.name: applying.score(table, each, mean) for each in applied}
    scored = tuple(Scored(name, metrics_of(own)) for name, own in tallies.items())
    if not split.held_out.count:
        notes.append("The model trained on all these rows, so the scores flatter it.")
    info = first.report.model if first else None
    report = Report(
        command=spec.command,
        data=applying.applied_data(table, applied),
        model=info and info.replace(confidence=level),
        metrics=scored[0].metrics,
        seen_share=max(each.recognised.unknown_share for each in applied) or None,
        models=scored,
        notes=tuple(dict.fromkeys(notes)),
    )
    verdicts = {
        each.name: _examine(table, each, models.get(each.name), tallies[each.name])
        for each in applied
    }
    report = with_verdict(report, _attributed(verdicts), ANY_FIT)
    if first:
        rows = split.held_out if split.held_out.count else split.training()
        report = with_charts(
            spec.output, report, applying.as_applied(first.model, applied[0]), table, rows
        )
    return report


def _examine(
    table: Table, applied: Applied, model: Model | None, tallies: Mapping[str, Tally]
) -> Verdict:
    """Without a model, it is a rule."""
    if model:
        return advised(applying.examine_applied(table, applied, model, tallies), model.adviser)
    noticed = [
        each.replace(tips=()) if isinstance(each, Draft) else each for each in applied.noticed
    ]
    numbers = [each.name for each in applied.predictor.design.numeric_inputs]
    screened = Screened(table, [applied.predictor.response.target, *numbers], noticed=noticed)
    return advised(examine(table, screened), ANY_FIT)


def _read(spec: Spec, models: list[Model], data: Any, executor: Executor) -> tuple[Table, str]:
    """The table, and its target."""
    if models:
        return applying.read_for(spec, models, data, executor), models[0].response.target
    if not spec.columns.target:
        raise UsageError("Name the column that the equations predict with --target.")
    source = open_source(data, spec.file, [spec.columns.target])
    refuse_ignored(source)
    target = source.names.one(spec.columns.target, "--target")
    hints = TypeHints(used=applying.columns_named(spec, source.names))
    table = read_table(source, hints, executor)
    table.check_cells([target, *hints.used])
    return table, target


def _apply_rule(spec: Spec, table: Table, target: str, text: str) -> Applied:
    names, weights = table.source.names, spec.columns.weights
    response = Response(target, weights=weights and names.one(weights, "--weights"))
    readings = {name: profile.reading for name, profile in table.profiles.items()}
    equation = parse_equation(text, names)
    if equation.target not in (None, names.get(target)):
        raise UsageError(f"--equation predicts {equation.target}, but the target is {target}.")
    design, solution = as_design(equation.summands, readings)
    check_numbers(table, response, design, None)
    usable = table.reduce("Screening", screening(table, design, response, (), "drop"))
    response = response.replace(transform="log") if equation.is_log else response
    return Applied(
        text, Predictor(design, response, solution), Split.of_new(usable.rows), usable.findings
    )


def _on_common_rows(applied: list[Applied]) -> list[Applied]:
    """Held out are the rows that all can predict and none trained on."""
    common = np.all([_unseen(each).mask for each in applied], axis=0)
    if not common.any():
        hint = "Compare them on a new file, or fit them with the same --seed and --test-size."
        if whole := [each.name for each in applied if not each.split.held_out.count]:
            hint = (
                f"{listing(whole)} trained on every row, as --refit, --se, --cluster and --hac "
                "make a fit do. Fit with --test-size 0.2 (in Python, test_size=0.2) and without "
                "--refit, or compare on a new file."
            )
        raise DataError(
            "There is no row that all the models can predict and none of them trained on.", hint
        )
    is_test = np.any([each.split.having(Role.TEST).mask for each in applied], axis=0)
    shared = np.where(common, np.where(is_test, Role.TEST, Role.NEW), Role.DROPPED).astype(np.int8)
    splits = (
        Split(np.where(each.split.training().mask, each.split.roles, shared)) for each in applied
    )
    return [each.replace(split=split) for each, split in zip(applied, splits, strict=True)]


def _unseen(applied: Applied) -> Rows:
    repeats, rows = applied.repeats, applied.split.held_out
    return repeats.unseen(rows) if repeats and repeats.flatter_scores else rows


def _attributed(verdicts: Mapping[str, Verdict]) -> Verdict:
    """A finding that holds for only some of the models says which."""
    of_the_file, total = codes_for([Screened]), sum(verdicts.values(), Verdict())
    findings = []
    for finding in total.findings:
        names = [name for name, verdict in verdicts.items() if finding in verdict.findings]
        is_general = finding.code in of_the_file or len(names) == len(verdicts)
        message = finding.message if is_general else f"{', '.join(names)}: {finding.message}"
        findings.append(finding.replace(message=message))
    return total.replace(findings=tuple(findings))
