"""A model as one SELECT."""

from regress_cli.design.sql_cells import ALIAS, SqlCells, balanced_sum, identifier, literal
from regress_cli.design.sql_expressions import SqlExpressions
from regress_cli.design.sql_factors import SqlFactors
from regress_cli.expressions.tree import Column, walk
from regress_cli.model.schema import Grouped, Model


def to_sql(model: Model | Grouped, table: str) -> str:
    cells, source = SqlCells(model.models[0].provenance.na), f"{identifier(table)} AS {ALIAS}"
    timeline = model.design.lags[0].timeline if model.design.lags else None
    columns = "*"
    if timeline and not timeline.spacing:
        source += SqlExpressions(cells).joining_steps(timeline, source)
        columns = f"{ALIAS}.*"
    joins: list[str] = []
    total = (
        _prediction(model, cells, joins) if isinstance(model, Model) else _by_group(model, cells)
    )
    if dates := _dates(model):  # any other text would be read as some date
        total = f"CASE WHEN {' AND '.join(map(cells.is_iso_or_gap, dates))}\n  THEN {total} END"
    if joins:
        columns, source = f"{ALIAS}.*", source + "".join(joins)
    return f"SELECT\n  {columns},\n  {total} AS prediction\nFROM {source};\n"


def _dates(model: Model | Grouped) -> list[Column]:
    inputs = (each for member in model.models for each in member.design.inputs)
    nodes = (n for each in inputs for n in walk(each.expression or Column(each.name, each.reading)))
    return [
        *{n.name: n for n in nodes if isinstance(n, Column) and n.reading.kind == "date"}.values()
    ]


def _by_group(model: Grouped, cells: SqlCells) -> str:
    design, branches = model.grouping.design, []
    factors = SqlFactors(design.input_named, cells)
    for labels, member in zip(model.grouping.labels, model.members, strict=True):
        if member:
            test = " AND ".join(map(factors.test, design.labels, labels))
            branches.append(f"\n  WHEN {test} THEN {_prediction(member, cells)}")
    return f"CASE{''.join(branches)}\n  END"


def _prediction(model: Model, cells: SqlCells, joins: list[str] | None = None) -> str:
    factors, parts = SqlFactors(model.design.input_named, cells, joins), [literal(model.level)]
    for term, span in model.design.spans.items():
        parts += term.sql(factors, model.centre[span], model.slopes[span])
    total = model.predictor.link.sql.format(balanced_sum(parts))
    for name, reading in model.exposure.items():
        exposure = cells.number(Column(name, reading))
        total = f"CASE WHEN {exposure} >= 0 THEN {exposure} END * {total}"
    return total if model.smearing == 1 else f"{literal(model.smearing)} * {total}"
