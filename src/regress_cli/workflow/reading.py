"""From a Spec and its data to tables that have every column in use, the derived ones included."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from regress_cli.design.batch import Response
from regress_cli.design.events import with_event
from regress_cli.design.formula import parse_formula
from regress_cli.expressions.binding import Binder
from regress_cli.expressions.deriving import derive
from regress_cli.expressions.labels import with_labels_found
from regress_cli.expressions.lags import History, gathering_history, spaced, whole_file
from regress_cli.expressions.tree import Column, Node, Timeline, lags_in, readings_in
from regress_cli.expressions.where import Where
from regress_cli.linalg.families import FAMILIES
from regress_cli.model.provenance import TrainingFile, training_files
from regress_cli.read.containers import input_paths
from regress_cli.read.expected import open_like
from regress_cli.read.missing import check_columns
from regress_cli.read.source import open_source, refuse_ignored
from regress_cli.record import Record
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.table import Table
from regress_cli.workflow.naming import Named, name_columns


class Tables(Record, frozen=True):
    named: Named
    response: Response
    files: tuple[TrainingFile, ...]
    table: Table
    test: Table | None = None
    # The formula's own columns, bound to the file's.
    derived: Mapping[str, Node] = {}

    def timeline(self, series: list[str]) -> Timeline | None:
        if not (time := self.named.special.get("time")):
            return None
        return Timeline(self.column(time), tuple(map(self.column, series)))

    def column(self, name: str) -> Column:
        return Column(name, self.table.profiles[name].remembered, name in self.named.unmerged)


def read_tables(spec: Spec, data: Any, executor: Executor) -> Tables:
    options = spec.columns
    formula = None if options.formula is None else parse_formula(options.formula)
    targets = formula.sources(formula.target.column) if formula else [options.target or ""]
    source = open_source(data, spec.file, [*targets, *options.features])
    named = name_columns(spec, formula, source)
    check_columns(spec.file.na, source.names)
    if spec.split.test_data is None:
        refuse_ignored(source)
    hints, is_binary = named.hints, FAMILIES[spec.model.family].is_binary
    hints = hints.replace(uses_dates=spec.learns_terms and not named.lists_features)
    if is_binary:  # where NA is no third label
        hints = hints.replace(
            labelled=hints.labelled | {named.target}, ids=hints.ids | {named.target}
        )
    table = read_table(source, hints, executor, where=named.where)
    table.check_cells([*named.series, *named.by])
    test = None if spec.split.test_data is None else _read_test(spec, named, table, executor)
    files = training_files(input_paths(data, spec.split.test_data))
    tables = Tables(named, _response(spec, named), files, table, test)
    if named.formula and named.formula.derived:
        tables = _with_derived(tables, executor)
    if is_binary and tables.table.profiles[named.target].kind == "text":
        return _with_event(tables)
    return tables.replace(
        response=tables.response.replace(expression=tables.derived.get(named.target))
    )


def _response(spec: Spec, named: Named) -> Response:
    is_log = spec.model.log_target or bool(named.formula and named.formula.target.function)
    return Response(
        named.target,
        "log" if is_log else "identity",
        named.special.get("weights"),
        family=spec.model.family,
        exposure=named.special.get("exposure"),
    )


def _with_event(tables: Tables) -> Tables:
    response = with_event(tables.response, tables.table, tables.column(tables.named.target))
    own = response.derived
    table, test = derive(tables.table, own), tables.test and derive(tables.test, own)
    return tables.replace(
        response=response, table=table, test=test, derived={**tables.derived, **own}
    )


def _read_test(spec: Spec, named: Named, own: Table, executor: Executor) -> Table:
    """Which columns it needs is known only once the features are."""
    readings = {name: profile.remembered for name, profile in own.profiles.items()}
    in_where = named.where.columns if named.where else []
    wanted = {*named.in_use, *in_where} if named.lists_features else readings.keys() - named.dropped
    readings = {name: readings[name] for name in readings if name in {*wanted, *named.roles}}
    optional = readings.keys() - named.roles.keys()
    source, spelled, hints = open_like(spec.split.test_data, readings, spec.file, optional)
    refuse_ignored(own.source, source)
    where = None
    if named.where and isinstance(own.where, Where):
        where = named.where.for_another_file(source.names, own.where.tree)
    return read_table(source, hints, executor, own.places, where).aliased(spelled)


def _with_derived(tables: Tables, executor: Executor) -> Tables:
    named, table, test = tables.named, tables.table, tables.test
    assert named.formula
    readings = {name: profile.remembered for name, profile in table.profiles.items()}
    timeline = tables.timeline(list(dict.fromkeys([*named.by, *named.series])))
    binder = Binder(named.formula.typed, readings, named.unmerged, timeline)
    trees = {name: binder.bound(tree) for name, tree in named.formula.derived.items()}
    for each in filter(None, [table, test]):
        each.source.names.required(sources := readings_in(*trees.values()), "which --formula needs")
        each.check_cells(sources)
    trees = {name: with_labels_found(tree, table, binder.typed) for name, tree in trees.items()}
    if not (lags := lags_in(*trees.values())):
        test = test and derive(test, trees)
        return tables.replace(table=derive(table, trees), test=test, derived=trees)

    whole = whole_file(table, lags, executor)
    history = whole.reduce("Lagging", gathering_history(lags))
    spacing = history.order.spacing
    table = derive(table, trees, history.lagged(spacing, table.places.where))
    if test:
        both = whole.followed_by(whole_file(test, lags, executor, after=table.places))
        history = _leading_up(both.reduce("Lagging", gathering_history(lags)), whole.rows)
        test = derive(test, trees, history.lagged(spacing, test.places.where))
    trees = {name: spaced(tree, spacing) for name, tree in trees.items()}
    return tables.replace(table=table, test=test, derived=trees)


def _leading_up(history: History, own_rows: int) -> History:
    """The test data's rows, and those of the training file that came before them all."""
    times, is_test = history.order.times, np.arange(len(history.places)) >= own_rows
    return history.only(np.flatnonzero(is_test | (times < np.fmin.reduce(times[is_test]))))
