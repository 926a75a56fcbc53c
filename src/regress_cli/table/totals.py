"""A totals row that is not under the data, where footer.py would have found it."""

import re
from functools import partial

import numpy as np

from regress_cli.errors import DataError
from regress_cli.read.text.footer import TOTAL_WORDS
from regress_cli.table.chunk import Chunk
from regress_cli.table.table import Table

_TOTAL = re.compile(rf"(grand |overall |sub-?)?({TOTAL_WORDS})\W*", re.I)


def refuse_total_row(table: Table, target: str) -> None:
    """The row with the largest target, if it is called a total and is worth all the others."""
    extent = table.profiles[target].evidence.extent
    if table.rows < 4 or not any(each.kind == "text" for each in table.profiles.values()):
        return
    largest = max(extent.low, extent.high, key=abs)
    found = table.gather("Looking for totals", partial(_look, target, largest))
    places = [place for _, places in found for place in places]
    if places and abs(largest) > 0.4 * abs(sum(total for total, _ in found)):
        raise DataError(
            f"{table.places.where(places[0])}: this row is called a total, and looks like one.",
            "Remove it, skip the last lines with --skip-footer, or keep it with --skip-footer 0.",
        )


def _look(target: str, largest: float, chunk: Chunk) -> tuple[float, list[int]]:
    values = chunk.numbers(target)
    row = chunk.take(np.flatnonzero(values == largest)[:1])
    labels = (row.written(name)[0] for name in chunk.texts if len(row))
    is_total = any(map(_TOTAL.fullmatch, labels))
    return float(np.nansum(values)), row.places.tolist() if is_total else []
