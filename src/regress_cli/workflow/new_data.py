"""Reading a file for saved models or rules: the columns they need, and the rows they are for."""

from collections.abc import Mapping, Sequence
from typing import Any

from regress_cli.design.batch import Response
from regress_cli.design.equation import parse_equation
from regress_cli.design.events import with_event
from regress_cli.errors import UsageError
from regress_cli.expressions.deriving import derive
from regress_cli.expressions.lags import lagging, whole_file
from regress_cli.expressions.tree import Call, Column, Node, lags_in, readings_in
from regress_cli.expressions.where import Where
from regress_cli.linalg.families import FAMILIES
from regress_cli.model.schema import Grouped, Model
from regress_cli.read.expected import open_like
from regress_cli.read.names import Names, loose
from regress_cli.read.profile import TypeHints
from regress_cli.read.source import Source, open_source, refuse_ignored
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.table import Table
from regress_cli.wording import listing, quoted


def read_for(spec: Spec, saved: Sequence[Model | Grouped], data: Any, executor: Executor) -> Table:
    models = [model for each in saved for model in each.models]
    targets = {loose(model.response.name): model.response.name for model in models}
    if spec.columns.target:
        targets.setdefault(loose(spec.columns.target), spec.columns.target)
    if len(targets) > 1:
        raise UsageError(f"There can be one target, not {listing(map(quoted, targets.values()))}.")
    saved_where = _saved_where(models) if spec.rows.where is None else None
    needed = {name: reading for each in saved for name, reading in each.by.items()}
    optional = readings_in(saved_where) if saved_where else {}
    for model in models:
        origin = model.provenance
        needed |= model.target_sources | model.exposure
        for name, reading in model.design.sources.items():  # text can still be read as numbers
            if name not in needed or reading.kind == "text":
                needed[name] = reading
        optional |= origin.keys | readings_in(*origin.series)
        optional |= dict.fromkeys(filter(None, [model.response.weights]), origin.weights)
    na = (*spec.file.na, *(text for model in models for text in model.provenance.na))
    options = spec.file.replace(na=tuple(dict.fromkeys(na)))
    source, spelled, hints = open_like(data, optional | needed, options, optional.keys() - needed)
    where = Where.of_model(saved_where, source.names) if saved_where else None
    table = _read(spec, source, hints, executor, where).aliased(spelled)
    table.check_cells(spelled)
    return table


def read_for_rules(spec: Spec, data: Any, executor: Executor) -> tuple[Table, Response]:
    """The table, and its target."""
    if not spec.columns.target:
        raise UsageError("Name the column that the equations predict with --target.")
    source = open_source(data, spec.file, [spec.columns.target])
    target = source.names.one(spec.columns.target, "--target")
    table = _read(spec, source, TypeHints(), executor, None)
    table.check_cells([target])
    response, reading = Response(target), table.profiles[target].remembered
    if FAMILIES[spec.model.family].is_binary and reading.kind == "text":
        response = with_event(response, table, Column(target, reading))
    return table, response


def with_derived(table: Table, trees: Mapping[str, Node], executor: Executor) -> Table:
    if not (lags := lags_in(*trees.values())):
        return derive(table, trees)
    whole = whole_file(table, lags, executor)
    return derive(table, trees, lagging(whole, lags, table.places.where))


def where_notes(spec: Spec, table: Table) -> list[str]:
    if not table.where or spec.rows.where is not None:
        return []
    return [f"Only rows with {table.where.text} count, as in training. For all, add --where true."]


def _saved_where(models: Sequence[Model]) -> Node | None:
    """The rows that all of them are for."""
    trees = tuple(dict.fromkeys(filter(None, (model.provenance.where for model in models))))
    return Call("and", trees) if len(trees) > 1 else next(iter(trees), None)


def _read(
    spec: Spec, source: Source, hints: TypeHints, executor: Executor, saved: Where | None
) -> Table:
    refuse_ignored(source)
    names, text = source.names, spec.rows.where
    series = frozenset(names.several(spec.split.series, "--series"))
    hints = hints.replace(used=_columns_named(spec, names) | series, labelled=series, ids=series)
    table = read_table(
        source, hints, executor, where=saved if text is None else Where.of(text, names)
    )
    table.check_cells(hints.used)
    return table


def _columns_named(spec: Spec, names: Names) -> frozenset[str]:
    """Those of --equation, --weights and --time, beside a saved model's own."""
    trees = (parse_equation(text, names).tree for text in spec.rules.equation)
    options = {"--weights": spec.columns.weights, "--time": spec.split.time}
    named = (names.one(name, option) for option, name in options.items() if name)
    return frozenset([*named, *readings_in(*trees)])
