"""`evaluate`: saved models and hand-written rules side by side, or a new fit cross-validated."""

from collections.abc import Mapping
from typing import Any

from regress_cli.checks.registry import advised, codes_for, with_verdict
from regress_cli.checks.subjects import Screened, Verdict
from regress_cli.commands import fit
from regress_cli.errors import UsageError
from regress_cli.model.schema import Model, Saved
from regress_cli.report.tenths import tenths_of
from regress_cli.results.records import Report, Scored
from regress_cli.spec.advice import ANY_FIT
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.table.loading import Executor
from regress_cli.table.table import Table
from regress_cli.workflow import applying
from regress_cli.workflow.applying_groups import AppliedGroups, GroupedRows, apply_groups
from regress_cli.workflow.charting import with_charts, with_group_chart
from regress_cli.workflow.comparing import Contender, on_common_rows, scored_alike
from regress_cli.workflow.delivery import Outcome, check_before_work, deliver
from regress_cli.workflow.new_data import read_for, read_for_rules, where_notes, with_derived
from regress_cli.workflow.rules import apply_rule


def run(spec: Spec, saved: Mapping[str, Saved], data: Any) -> Outcome:
    if not saved and not spec.rules.equation:
        outcome = fit.run(spec, saved, data)
        assert outcome.model and outcome.report.metrics
        kind, family = outcome.model.models[0].estimator.model, spec.model.family
        scored = Scored(kind, outcome.report.metrics, family, spec.quantile)
        return outcome.replace(report=outcome.report.replace(models=(scored,)), model=None)
    if not saved and (idle := sorted(spec.given & {"confidence", "plots", "season"})):
        raise UsageError(f"--{idle[0]} needs a model: an equation is only scored.")
    check_before_work(spec, saved, data, codes_for(applying.SUBJECTS if saved else [Screened]))
    with open_executor(spec.scale, data) as executor:
        report = _compare(spec, saved, data, executor)
    return deliver(spec, Outcome(report))


def _compare(spec: Spec, saved: Mapping[str, Saved], data: Any, executor: Executor) -> Report:
    models = {name: each.model for name, each in saved.items()}
    # The level, the baseline, the plots and the report's own scores are those of the first.
    first = next((each.models[0] for each in models.values()), None)
    if first:
        table, response = read_for(spec, list(models.values()), data, executor), first.response
    else:
        table, response = read_for_rules(spec, data, executor)
    level = applying.confidence_of(spec, first) if first else 0.0
    applied = [
        _apply(spec, with_derived(table, each.model.derived, executor), name, each, level)
        for name, each in saved.items()
    ]
    rules = dict.fromkeys(spec.rules.equation)
    applied += [apply_rule(spec, table, text, response, first, executor) for text in rules]
    notes = [*where_notes(spec, table), *(note for each in applied for note in each.notes)]
    if len({each.weights for each in applied}) > 1:
        notes.append("The models differ in their weights, so all are scored unweighted.")
        applied = [each.unweighted() for each in applied]
    if len(applied) > 1:
        applied = on_common_rows(applied)

    leader, assessed = applied[0], {each.name: each.assess(spec.split.season) for each in applied}
    scored, comparing = scored_alike(applied, assessed, spec.split.season)
    notes += comparing
    notes += [note for own in assessed.values() for note in own.notes]
    if not leader.split.held_out.count:
        notes.append("The model trained on all these rows, so the scores flatter it.")
    info = saved[leader.name].report.model if first else None
    features = (name for each in applied for name in each.sources)
    by_values, own = leader.knows_rows_by_value, assessed[leader.name]
    report = Report(
        command=spec.command,
        data=applying.applied_data(table, features, response, leader.split, by_values),
        model=info and info.replace(confidence=level),
        metrics=scored[0].metrics,
        forecast=own.forecast,
        tenths=tenths_of(own.tallies),
        by=tuple(models[leader.name].by) if own.groups else None,
        groups=own.groups,
        seen_share=max(each.seen_share for each in applied) or None,
        models=scored,
        notes=tuple(dict.fromkeys(notes)),
    )
    verdicts = {
        name: advised(own.verdict, models[name].models[0].adviser if name in models else ANY_FIT)
        for name, own in assessed.items()
    }
    report = with_verdict(report, _attributed(verdicts), ANY_FIT)
    if isinstance(leader, AppliedGroups):
        report = with_group_chart(report)
    elif leader.model:
        split = leader.split
        rows = split.held_out if split.held_out.count else split.training()
        report = with_charts(spec.output, report, leader.model, leader.table, rows)
    return report


def _apply(spec: Spec, table: Table, name: str, saved: Saved, level: float) -> Contender:
    if isinstance(saved.model, Model):
        return applying.apply_model(table, name, saved.model, level)
    return apply_groups(name, saved, GroupedRows.of(saved.model, table, spec), level)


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
