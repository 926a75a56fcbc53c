"""Profiles from typed rows, for columns that no file has, and for some of a file's rows."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

from regress_cli.linalg import Ints
from regress_cli.read.evidence import (
    LABELS_COUNTED,
    Evidence,
    Extent,
    add_evidence,
    extent_of,
    smallest_distinct,
)
from regress_cli.read.profile import Profile, Reading
from regress_cli.read.spelling import Form
from regress_cli.table.chunk import Chunk
from regress_cli.table.hashing import number_hashes
from regress_cli.table.scan import Scan, scan


def number_profile(name: str) -> Profile:
    """Before any row has been seen."""
    return Profile(name, Reading("number"), Evidence(np.zeros(len(Form), np.int64), {}, Extent()))


def profiling(profiles: Mapping[str, Profile]) -> Scan[dict[str, Profile]]:
    """Each column is still read as it was. Its gaps, range and labels are counted afresh."""

    def conclude(counted: dict[str, Evidence]) -> dict[str, Profile]:
        return {name: _recounted(profiles[name], own) for name, own in counted.items()}

    has_hashes = {name: each.evidence.hashes is not None for name, each in profiles.items()}
    return scan(None, partial(_count, has_hashes), add_evidence).then(conclude)


def _recounted(profile: Profile, counted: Evidence) -> Profile:
    """What only the cells' text could show stays as the whole file showed it."""
    evidence = profile.evidence
    if profile.problem() or (profile.kind == "text" and evidence.units.rows):
        return profile
    reading = profile.reading if counted.filled else Reading("empty")
    return Profile(profile.name, reading, counted.replace(first=evidence.first, few=evidence.few))


def _count(has_hashes: Mapping[str, bool], chunk: Chunk) -> dict[str, Evidence]:
    return {
        name: _of_labels(chunk, name) if name in chunk.texts else _of_numbers(chunk, name, hashed)
        for name, hashed in has_hashes.items()
    }


def _of_numbers(chunk: Chunk, name: str, hashed: bool) -> Evidence:
    values = chunk.numbers(name)
    extent, finite = extent_of(values)
    gaps = np.count_nonzero(np.isnan(values)) if finite < len(values) else 0
    hashes = smallest_distinct(number_hashes(values[np.isfinite(values)])) if hashed else None
    return Evidence(_forms(len(chunk), gaps), {}, extent, hashes=hashes)


def _of_labels(chunk: Chunk, name: str) -> Evidence:
    text, labels = chunk.text(name), None
    codes, sizes = np.unique(text.codes, return_counts=True)
    if len(codes) <= LABELS_COUNTED:
        labels = Counter[str]()
        for label, size in zip(text.vocabulary.of(codes), sizes.tolist(), strict=True):
            labels[label] += size
    return Evidence(_forms(len(chunk), np.count_nonzero(chunk.gaps(name))), {}, Extent(), labels)


def _forms(rows: int, gaps: int | np.integer) -> Ints:
    forms = np.zeros(len(Form), np.int64)
    forms[Form.BLANK], forms[Form.WHOLE] = gaps, rows - gaps
    return forms
