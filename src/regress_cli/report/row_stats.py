"""Every row's statistics, in file order."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from regress_cli.checks.influence import Influences, id_column
from regress_cli.checks.residuals import RowFits
from regress_cli.read.arrow import from_numpy, strings
from regress_cli.report.delimited_writer import Writer
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import first_place
from regress_cli.table.scan import each, scan

_ROWS_AT_ONCE = 100_000


def row_stats(by_set: Mapping[str, RowFits], influence: Influences | None) -> dict[str, Any]:
    """A column for each statistic. The first of `by_set` is the one that `influence` is of."""
    first, *_ = by_set.values()
    table = first.table

    def of_all_sets(field: str) -> Any:
        return np.concatenate([getattr(fits, field) for fits in by_set.values()])

    order = np.argsort(of_all_sets("places"))
    places = of_all_sets("places")[order]
    part, line = np.divmod(places, first_place(1))
    stats: dict[str, Any] = {"line": line}
    if len(table.places.parts) > 1:
        stats["file"] = np.array([name for name, _ in table.places.parts], object)[part]
    if name := id_column(first):
        scans = (scan(fits.rows, partial(_ids, name)) for fits in by_set.values())
        ids = table.reduce("Reading ids", each(scans))
        stats["id"] = np.array([one for some in ids for one in some], object)[order]
    names = np.repeat(list(by_set), [len(fits.places) for fits in by_set.values()])
    stats |= {
        "set": names.astype(object)[order],
        "actual": of_all_sets("actual")[order],
        "fitted": of_all_sets("fitted")[order],
    }
    if not (is_gaussian := first.model.response.is_gaussian):
        stats["fitted"] = first.model.predictor.in_units(stats["fitted"])
    stats["residual"] = stats["actual"] - stats["fitted"]
    if not is_gaussian:
        stats["pearson_residual"] = of_all_sets("residuals")[order]
        stats["deviance_residual"] = of_all_sets("deviance_residuals")[order]
    if influence:
        others = np.full(len(order) - len(influence.leverage), np.nan)
        columns = {
            "leverage": influence.leverage,
            "studentized_residual": influence.studentized,
            "cooks_distance": influence.cooks,
        }
        stats |= {name: np.r_[values, others][order] for name, values in columns.items()}
    return stats


def of_groups(by_group: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The groups' statistics together, with a column that names the group."""
    groups = [{"group": np.full(len(own["line"]), n, object), **own} for n, own in by_group.items()]
    examples = {name: column for own in groups for name, column in own.items()}

    def joined(name: str) -> Any:
        absent = "" if examples[name].dtype == object else np.nan
        lacking = (
            np.full(len(own["line"]), absent, object if absent == "" else float) for own in groups
        )
        return np.concatenate(
            [own.get(name, none) for own, none in zip(groups, lacking, strict=True)]
        )

    order = np.lexsort([joined(name) for name in ("line", "file") if name in examples])
    return {name: joined(name)[order] for name in dict.fromkeys(["line", *examples])}


def _ids(name: str, chunk: Chunk) -> list[str]:
    """--test-data need not have the column."""
    has_it = name in chunk.positions or name in chunk.texts
    return chunk.written(name) if has_it else [""] * len(chunk)


def row_stats_text(stats: Mapping[str, Any]) -> Iterator[bytes | memoryview]:
    writer = Writer()

    def written(values: Any) -> pa.Array:
        if values.dtype == object:
            return writer.our_text(strings(values.tolist()))
        return (
            from_numpy(values).cast(pa.string())
            if values.dtype.kind == "i"
            else writer.numbers(values)
        )

    yield writer.header(list(stats))
    for start in range(0, len(stats["line"]), _ROWS_AT_ONCE):
        yield writer.rows(
            [written(values[start : start + _ROWS_AT_ONCE]) for values in stats.values()]
        )
