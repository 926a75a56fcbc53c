"""Knowing a model's training rows when they come back."""

from collections.abc import Sequence
from functools import partial
from operator import add, or_

import numpy as np

from regress_cli.linalg import Ints, Mask
from regress_cli.linalg.summary import Summary
from regress_cli.model.saved import Fingerprint, Provenance
from regress_cli.results.findings import Finding
from regress_cli.spec.spec import Spec
from regress_cli.table.chunk import Chunk
from regress_cli.table.hashing import Digest, Hashes, row_hashes
from regress_cli.table.table import Table
from regress_cli.workflow.preparing import Prepared

_FEATURES_HASHED, _LANDMARKS = 4, 64


def provenance(
    spec: Spec, prepared: Prepared, training: Mask, share: float, target: Summary
) -> Provenance:
    table, named = prepared.table, prepared.named
    hashed = (named.target, *sorted(prepared.design.input_named)[:_FEATURES_HASHED])
    group, time = named.special.get("group"), named.special.get("time")
    # Test data is a training file too, once --refit has used it.
    files = prepared.files[: 2 if training[prepared.files[0][0].rows :].any() else 1]
    columns = [*hashed, *filter(None, [group, time])]
    marks = [table.profiles[name].reading.decimal for name in hashed]
    return Provenance(
        fingerprints=tuple(
            fingerprint(each, columns, usable.rows, share) for each, usable in files
        ),
        hashed=hashed,
        landmarks=_landmarks(table, hashed, training),
        seed=spec.split.seed,
        group=group,
        time=time,
        keys={name: table.profiles[name].reading for name in named.keys},
        missing=prepared.usable.policy,
        na=spec.file.na,
        decimal="," if "," in marks else ".",
        target_mean=float(target.mean[-1]),
        target_never_negative=bool(target.low[-1] >= 0),
    )


def fingerprint(table: Table, columns: Sequence[str], usable: Mask, share: float) -> Fingerprint:
    """Of the table's first rows, as many as `usable` covers."""
    marks = np.full(table.rows, -1, np.int8)
    marks[: len(usable)] = usable
    digest = table.reduce("Fingerprinting", partial(_digest, list(columns)), add, marks)
    return Fingerprint(digest.rows, f"{digest.value:016x}", share)


def _digest(columns: list[str], chunk: Chunk, marks: Ints) -> Digest:
    return Digest.of((row_hashes(chunk, columns) + (marks > 0))[marks >= 0])


def _landmarks(table: Table, columns: Sequence[str], training: Mask) -> tuple[str, ...]:
    """The smallest hashes are a fair sample. Data so coarse that rows repeat has none."""
    look = partial(_smallest_of, list(columns))
    hashes = table.reduce("Fingerprinting", look, lambda a, b: _smallest(np.r_[a, b]), training)
    distinct = np.unique(hashes).tolist()
    return tuple(f"{each:016x}" for each in distinct if len(distinct) >= 0.95 * len(hashes))


def _smallest_of(columns: list[str], chunk: Chunk, rows: Mask) -> Hashes:
    return _smallest(row_hashes(chunk, columns)[rows])


def _smallest(hashes: Hashes) -> Hashes:
    return (
        np.partition(hashes, _LANDMARKS)[:_LANDMARKS].copy() if len(hashes) > _LANDMARKS else hashes
    )


def training_rows_among(table: Table, origin: Provenance, new: Mask, name: str) -> Finding | None:
    if not origin.landmarks or not new.any():
        return None
    landmarks = np.array([int(each, 16) for each in origin.landmarks], np.uint64)
    found = table.reduce(
        "Fingerprinting", partial(_present, list(origin.hashed), landmarks), or_, new
    )
    if found.sum() < max(3, 0.2 * len(landmarks)):
        return None
    return Finding(
        "duplicate_rows",
        "warning",
        f"About {found.mean():.0%} of the rows that {name} trained on are among those scored "
        "as new, so the scores flatter it.",
        "Use rows that it has not seen, or its training file with no row edited, moved or removed.",
    )


def _present(columns: list[str], landmarks: Hashes, chunk: Chunk, rows: Mask) -> Mask:
    hashes = row_hashes(chunk, columns)[rows]
    return np.isin(landmarks, hashes[hashes <= landmarks.max()])
