"""Every row's statistics, in file order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from regress_cli.checks.case import RowFits
from regress_cli.checks.influence import RowInfluence, id_column
from regress_cli.linalg import Ints, Mask
from regress_cli.model.saved import Model
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import first_place
from regress_cli.table.table import Table


def row_stats(
    table: Table, model: Model, by_set: Mapping[str, RowFits], influence: RowInfluence | None
) -> dict[str, Any]:
    """The first of `by_set` is the one that `influence` is of."""

    def joined(field: str) -> Any:
        return np.concatenate([getattr(fits, field) for fits in by_set.values()])

    order = np.argsort(joined("places"))
    places = joined("places")[order]
    part, line = np.divmod(places, first_place(1))
    stats: dict[str, Any] = {"line": line}
    if table.places.parts[1:]:
        stats["file"] = np.array([name for name, _ in table.places.parts], object)[part]
    if name := id_column(table, {model.response.target, *model.predictor.blueprint.input_named}):
        stats["id"] = _ids(table, name, places)
    names = np.repeat(list(by_set), [len(fits.places) for fits in by_set.values()])
    stats |= {
        "set": names.astype(object)[order],
        "actual": joined("actual")[order],
        "fitted": joined("fitted")[order],
    }
    stats["residual"] = stats["actual"] - stats["fitted"]
    if influence:
        others = np.full(len(order) - len(influence.leverage), np.nan)
        columns = {
            "leverage": influence.leverage,
            "studentized_residual": influence.studentized,
            "cooks_distance": influence.cooks,
        }
        stats |= {name: np.r_[values, others][order] for name, values in columns.items()}
    return stats


def _ids(table: Table, name: str, places: Ints) -> Any:
    def written(chunk: Chunk) -> list[Any]:
        rows: Mask = np.isin(
            chunk.places, places[np.searchsorted(places, chunk.places[0]) :][: len(chunk)]
        )
        known = (
            chunk.take(rows).written(name)
            if name in {**chunk.positions, **chunk.texts}
            else [""] * int(rows.sum())
        )
        return [np.array(known, object)]

    return table.collect("Reading ids", written)[0]
