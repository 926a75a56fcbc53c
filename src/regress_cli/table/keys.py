"""A column as numbers that sort and repeat as its values do."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.totals import ranked
from regress_cli.table.chunk import BLANK, Chunk, Text
from regress_cli.table.scan import Scan, copies, joined, scan


def number_keys(name: str) -> Scan[Floats]:
    numbers = scan(None, lambda chunk: copies(chunk.numbers(name)))
    return numbers.then(lambda pieces: joined(pieces)[0])


def label_keys(name: str, key: Callable[[str], str] = str) -> Scan[Floats]:
    """NaN for a gap. Labels with the same `key` are one."""
    return scan(None, partial(_copy, name)).then(partial(_ranks, key))


def label_codes(name: str, key: Callable[[str], str] = str) -> Scan[Ints]:
    """In no order, and with one for a gap too."""

    def conclude(texts: list[Text]) -> Ints:
        codes: dict[str, int] = {}
        found = {
            own: np.array([codes.setdefault(k, len(codes)) for k in map(key, own.labels)], np.int32)
            for own in dict.fromkeys(text.vocabulary for text in texts)
        }
        return np.concatenate([found[text.vocabulary][text.codes] for text in texts])

    return scan(None, partial(_copy, name)).then(conclude)


def number_codes(name: str) -> Scan[Ints]:
    def conclude(keys: Floats) -> Ints:
        if (are_gaps := ~np.isfinite(keys)).any():
            keys[are_gaps] = keys.max(initial=0, where=~are_gaps) + 1
        return ranked(keys)[1].astype(np.int32)

    return number_keys(name).then(conclude)


def crossed(keys: Sequence[Floats], rows: int) -> Floats:
    """A whole number for each combination of several keys. NaN where any has a gap."""
    combined, has_gap = np.zeros(rows, np.int64), np.zeros(rows, bool)
    for each in keys:
        distinct, ranks = np.unique(each, return_inverse=True)
        combined = combined * len(distinct) + ranks
        if len(keys) > 1:
            combined = np.unique(combined, return_inverse=True)[1]
        has_gap |= ~np.isfinite(each)
    return np.where(has_gap, np.nan, combined)


def _copy(name: str, chunk: Chunk) -> list[Text]:
    text = chunk.text(name)
    return [Text(text.codes.copy(), text.vocabulary)]


def _ranks(key: Callable[[str], str], texts: list[Text]) -> Floats:
    vocabularies = {text.vocabulary for text in texts}
    keys = {each: list(map(key, each.labels)) for each in vocabularies}
    labels = sorted({label for each in keys.values() for label in each})
    rank = {label: np.nan if label == BLANK else index for index, label in enumerate(labels)}
    ranks = {each: np.array([rank[label] for label in own]) for each, own in keys.items()}
    return np.concatenate([ranks[text.vocabulary][text.codes] for text in texts], dtype=float)
