"""A model as one SELECT."""

from regress_cli.design.sql_cells import ALIAS, SqlCells, identifier, literal
from regress_cli.model.schema import Model

_PARTS_A_SUM = 50


def to_sql(model: Model, table: str) -> str:
    cells, parts = SqlCells(model.design.input_named, model.provenance.na), [literal(model.level)]
    for term, span in model.design.spans.items():
        parts += term.sql(cells, model.centre[span], model.slopes[span])
    total = model.predictor.link.sql.format(_balanced_sum(parts))
    if model.smearing != 1:
        total = f"{literal(model.smearing)} * {total}"
    return f"SELECT\n  *,\n  {total} AS prediction\nFROM {identifier(table)} AS {ALIAS};\n"


def _balanced_sum(parts: list[str]) -> str:
    """Nested, since engines limit how deep an expression may be."""
    if len(parts) <= _PARTS_A_SUM:
        return "(" + "\n    + ".join(parts) + ")"
    starts = range(0, len(parts), _PARTS_A_SUM)
    return _balanced_sum([_balanced_sum(parts[start : start + _PARTS_A_SUM]) for start in starts])
