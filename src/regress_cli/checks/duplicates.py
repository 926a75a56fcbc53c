"""Rows that repeat in every feature and in the target."""

from functools import partial

import numpy as np

from regress_cli.linalg import Mask
from regress_cli.model.saved import Model
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.chunk import Chunk
from regress_cli.table.hashing import row_hashes
from regress_cli.table.places import lines_of
from regress_cli.table.table import Table
from regress_cli.wording import count

_MANY = 0.02


def duplicate_rows(table: Table, model: Model, rows: Mask) -> Finding | None:
    look = partial(_hashes, list(model.predictor.blueprint.input_named), model.response.target)
    places, features, whole = table.collect("Looking for duplicates", look, rows)
    ordered = np.sort(features)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(repeated):
        return None
    firsts = np.unique(whole, return_index=True)[1]
    # Coarse features repeat by chance, but then with differing targets. Copies do not.
    disagreements = len(firsts) - np.count_nonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    copies = np.delete(places, firsts)
    by_chance = disagreements > 0.25 * len(repeated)
    if not len(copies) or (by_chance and len(repeated) > 10):
        return None
    share, sure = len(copies) / len(places), not by_chance and len(copies) > 2
    return Finding(
        "duplicate_rows",
        severity(sure and share >= _MANY and not model.provenance.group),
        f"{count(len(copies), 'row')} ({share:.1%}) with the same features and target as an "
        f"earlier row; the first is {table.places.briefly(copies[0])}.",
        "Copies on both sides of a split flatter the scores. Remove them, or use --group COL.",
        lines=lines_of(copies[:MOST_LINES]),
    )


def _hashes(features: list[str], target: str, chunk: Chunk, rows: Mask) -> list[np.ndarray]:
    chunk = chunk.take(rows)
    hashes = row_hashes(chunk, features)
    return [chunk.places, hashes, hashes + row_hashes(chunk, [target])]
