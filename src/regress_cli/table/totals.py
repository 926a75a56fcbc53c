"""A totals row that is not under the data, where the text reader would have found it."""

import re

import numpy as np

from regress_cli.errors import DataError
from regress_cli.read.text.footer import TOTAL_WORDS
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import Scan, ready, scan
from regress_cli.table.table import Table

_TOTAL = re.compile(rf"(grand |overall |sub-?)?({TOTAL_WORDS})\W*", re.I)


def refusing_a_total(table: Table, target: str) -> Scan[None]:
    """The row with the largest target, if it is called a total and is worth all the others."""
    if table.rows < 4 or not any(each.kind == "text" for each in table.profiles.values()):
        return ready(None)
    extent = table.profiles[target].evidence.extent
    largest = max(extent.low, extent.high, key=abs)

    def per_chunk(chunk: Chunk) -> list[tuple[float, list[int]]]:
        values = chunk.numbers(target)
        first = int(np.argmax(values == largest))
        row = chunk.take((values == largest) & (chunk.places == chunk.places[first]))
        is_total = len(row) and any(_TOTAL.fullmatch(row.written(name)[0]) for name in chunk.texts)
        return [(float(np.nansum(values)), row.places.tolist() if is_total else [])]

    def refuse(found: list[tuple[float, list[int]]]) -> None:
        places = [place for _, places in found for place in places]
        if places and abs(largest) > 0.4 * abs(sum(total for total, _ in found)):
            raise DataError(
                f"{table.places.where(places[0])}: this row is called a total, and looks like one.",
                "Remove it, skip the last lines with --skip-footer, or keep it with "
                "--skip-footer 0.",
            )

    return scan(None, per_chunk).then(refuse)
