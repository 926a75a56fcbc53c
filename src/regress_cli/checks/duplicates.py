"""Rows that repeat: each other, or the rows that a saved model trained on."""

from functools import partial
from operator import or_

import numpy as np

from regress_cli.checks.subjects import NewRows
from regress_cli.linalg import Ints, Mask
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.chunk import Chunk
from regress_cli.table.hashing import row_hashes
from regress_cli.table.places import Places, lines_of
from regress_cli.table.scan import Scan, copies, joined, scan
from regress_cli.table.split import Role, Rows
from regress_cli.wording import count

_MANY = 0.02


class UsedRows(Record, frozen=True):
    """Checking them costs three numbers a row, so only `diagnose` does."""

    model: Model
    rows: Rows
    places: Places


def copies_of_rows(used: UsedRows) -> Scan[Finding | None]:
    """In every feature and in the target."""
    names, target = list(used.model.design.input_named), used.model.response.target

    def per_chunk(chunk: Chunk) -> list[list[Ints]]:
        hashes = row_hashes(chunk, names)
        return copies(chunk.places, hashes, hashes + row_hashes(chunk, [target]))

    return scan(used.rows, per_chunk).then(joined).then(partial(_judge, used))


def _judge(used: UsedRows, hashed: list[Ints]) -> Finding | None:
    places, features, whole = hashed
    ordered = np.sort(features)
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(repeated):
        return None
    firsts = np.unique(whole, return_index=True)[1]
    # Coarse features repeat by chance, but then with differing targets. Copies do not.
    disagreements = len(firsts) - np.count_nonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    later = np.delete(places, firsts)
    by_chance = disagreements > 0.25 * len(repeated)
    if not len(later) or (by_chance and len(repeated) > 10):
        return None
    share, sure = len(later) / len(places), not by_chance and len(later) > 2
    return Finding(
        "duplicate_rows",
        severity(sure and share >= _MANY and not used.model.provenance.group),
        f"{count(len(later), 'row')} ({share:.1%}) with the same features and target as an "
        f"earlier row; the first is {used.places.briefly(later[0])}.",
        "Copies on both sides of a split flatter the scores. Remove them, or use --group COL.",
        lines=lines_of(later[:MOST_LINES]),
    )


def training_rows(new: NewRows) -> Scan[Finding | None] | None:
    origin, rows, name = new.model.provenance, new.split.having(Role.NEW), new.name
    if not origin.landmarks:
        return None
    landmarks = np.array([int(each, 16) for each in origin.landmarks], np.uint64)

    def per_chunk(chunk: Chunk) -> Mask:
        hashes = row_hashes(chunk, origin.hashed)
        return np.isin(landmarks, hashes[hashes <= landmarks.max()])

    def conclude(found: Mask) -> Finding | None:
        if found.sum() < max(3, 0.2 * len(landmarks)):
            return None
        return Finding(
            "duplicate_rows",
            "warning",
            f"About {found.mean():.0%} of the rows that {name} trained on are among those scored "
            "as new, so the scores flatter it.",
            "Use rows that it has not seen, or its training file with no row edited, moved or "
            "removed.",
        )

    return scan(rows, per_chunk, or_).then(conclude)
