"""`fit`: train one model, report it and save it."""

from collections.abc import Mapping
from typing import Any

from regress_cli.checks.registry import codes_for, with_verdict
from regress_cli.model.schema import Saved
from regress_cli.spec.advice import Adviser
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.workflow.charting import with_charts, with_group_chart
from regress_cli.workflow.delivery import Outcome, check_before_work, deliver
from regress_cli.workflow.reading import Tables, read_tables
from regress_cli.workflow.training import SUBJECTS, train
from regress_cli.workflow.training_groups import train_groups


def run(spec: Spec, models: Mapping[str, Saved], data: Any) -> Outcome:
    """Every command that reports takes `models`. Here there are none."""
    check_before_work(spec, models, data, codes_for(SUBJECTS))
    adviser = Adviser.of(spec)
    with open_executor(spec.scale, data, spec.split.test_data) as executor, adviser.on_errors():
        tables = read_tables(spec, data, executor)
        outcome = _by_group(spec, tables) if spec.rows.by else _as_one(spec, tables)
    return deliver(spec, outcome)


def _as_one(spec: Spec, tables: Tables) -> Outcome:
    trained = train(spec, tables)
    model, rows = trained.model, trained.split.training()
    report = with_verdict(trained.report, trained.verdict, Adviser.of(spec))
    report = with_charts(spec.output, report, model, trained.table, rows, trained.searched)
    return Outcome(report, model)


def _by_group(spec: Spec, tables: Tables) -> Outcome:
    model, report, _ = train_groups(spec, tables)
    return Outcome(with_group_chart(report), model)
