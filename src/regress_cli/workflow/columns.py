"""What every command does with a table's columns: find them, check them and list them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.learning import check_magnitude
from regress_cli.errors import DataError
from regress_cli.read.profile import Reading, TypeHints
from regress_cli.read.source import Source, open_source
from regress_cli.read.spelling import Form
from regress_cli.results.records import ColumnInfo, DataInfo
from regress_cli.spec.options import FileSpec
from regress_cli.table.split import Role, Split
from regress_cli.table.table import Table
from regress_cli.wording import quoted

_NEEDED = "which the model needs"


def open_like(
    data: Any,
    readings: Mapping[str, Reading],
    options: FileSpec,
    optional: Iterable[str] = (),
    why: str = _NEEDED,
) -> tuple[Source, dict[str, str], TypeHints]:
    """Data that should have these columns, its spelling of each, and how to read them."""
    return find_like(
        open_source(data, like_options(readings, options), list(readings)), readings, optional, why
    )


def like_options(readings: Mapping[str, Reading], options: FileSpec) -> FileSpec:
    formats = [each.date_order for each in readings.values() if "%" in each.date_order]
    return options.replace(date_format=options.date_format or next(iter(formats), None))


def find_like(
    source: Source,
    readings: Mapping[str, Reading],
    optional: Iterable[str] = (),
    why: str = _NEEDED,
) -> tuple[Source, dict[str, str], TypeHints]:
    absent = {name for name in optional if source.names.get(name) is None}
    spelled = source.names.required((n for n in readings if n not in absent), why)
    return source, spelled, TypeHints(known={own: readings[name] for name, own in spelled.items()})


def check_numbers(table: Table, response: Response, design: Design, time: str | None) -> None:
    roles = {response.target: "the target", response.weights: "--weights", time: "--time"}
    for name, role in roles.items():
        if name is None:
            continue
        profile = table.profiles[name]
        if profile.kind == "empty":
            raise DataError(f"{table.source.name}: {quoted(name)}, {role}, has no values.")
        if profile.kind not in (("number", "date") if name == time else ("number",)):
            cell = profile.evidence.earliest(Form.WORD) or min(
                profile.evidence.first.values(), default=None
            )
            where = table.places.where(cell.place) if cell else table.source.name
            raise DataError(
                f"{where}: {role} must be numbers{' or dates' if name == time else ''}, but "
                f"{quoted(name)} holds {'dates' if profile.kind == 'date' else 'text'}"
                + (f" such as {quoted(cell.text)}." if cell else "."),
                "If they are dates, give their --date-format." if name == time else "",
            )
    for name in (response.target, response.weights, *(each.name for each in design.numeric_inputs)):
        extent = table.profiles[name].evidence.extent if name else None
        if name and extent and (size := max(abs(extent.low), abs(extent.high))):
            check_magnitude(name, math.log10(size))


def data_info(
    table: Table, roles: Mapping[str, str], split: Split | None = None, how: str | None = None
) -> DataInfo:
    columns = tuple(
        ColumnInfo(
            name, table.profiles[name].kind, roles.get(name, "unused"), table.profiles[name].gaps
        )
        for name in table.source.first.names
    )
    used = dropped = train = test = None
    if split:
        used, dropped = split.used.count, table.rows - split.used.count
        if "train" in split.sets or "test" in split.sets:  # the model knows the file
            train, test = split.training().count, split.having(Role.TEST).count
    source = table.source
    return DataInfo(
        source.name, source.description, table.rows, used, dropped, train, test, how, columns
    )
