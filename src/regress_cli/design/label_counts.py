"""A column's labels with their rows in each block, counted chunk by chunk, and then its levels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regress_cli.design.factors import PARTS, Labels
from regress_cli.errors import DataError, Tip
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.totals import ranked
from regress_cli.read.labels import label_key
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.table.chunk import BLANK, Chunk, Vocabulary, labels_of
from regress_cli.wording import quoted, typed

# Runs are added up once they have this many keys more than twice those of the first.
_SLACK = 200_000


class _Run(NamedTuple):
    # A vocabulary's codes, or else numbers.
    keys: Floats
    # For each key, its rows in each block.
    rows: Ints


class LabelCounts(Record, frozen=True):
    labels: Labels
    most: int
    runs: dict[Vocabulary | None, list[_Run]]

    @classmethod
    def of(cls, labels: Labels, most: int, chunk: Chunk, of: Ints, blocks: int) -> "LabelCounts":
        """`of` is each row's block."""
        text = labels.text(chunk) if labels.part or labels.column in chunk.texts else None
        keys, ranks = ranked(text.codes if text else chunk.numbers(labels.column))
        rows = np.bincount(ranks * blocks + of, minlength=len(keys) * blocks).reshape(-1, blocks)
        return cls(labels, most, {text.vocabulary if text else None: [_Run(keys, rows)]})

    def __add__(self, later: "LabelCounts") -> "LabelCounts":
        runs = dict(self.runs)
        for vocabulary, more in later.runs.items():
            own = [*runs.get(vocabulary, ()), *more]
            if sum(len(run.keys) for run in own) > 2 * len(own[0].keys) + _SLACK:
                own = [_added(own)]
                check_labels(self.labels, len(own[0].keys), self.most)
            runs[vocabulary] = own
        return self.replace(runs=runs)

    def levels(self) -> tuple[Labels, Ints]:
        """In order, each in its commonest spelling, and with its rows in each block."""
        runs = {vocabulary: _added(own) for vocabulary, own in self.runs.items()}
        check_labels(self.labels, max(len(run.keys) for run in runs.values()), self.most)
        if numbers := runs.get(None):
            return self.labels.replace(levels=tuple(labels_of(numbers.keys))), numbers.rows
        written = [label for own, run in runs.items() if own for label in own.of(run.keys)]
        order = np.array(sorted(range(len(written)), key=self._ranks(written).__getitem__))
        ordered = np.array(written, object)[order]
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        check_labels(self.labels, len(starts), self.most)
        rows = np.concatenate([run.rows for run in runs.values()])
        spellings, rows = ordered[starts].tolist(), np.add.reduceat(rows[order], starts)
        if self.labels.is_exact:
            return self.labels.replace(levels=tuple(spellings)), rows
        kept, rows = _by_key(_commonest(spellings, rows.sum(axis=1)), rows)
        levels, variants = ordered[starts[kept]], ordered[np.delete(starts, kept)]
        return self.labels.replace(levels=tuple(levels), variants=tuple(variants)), rows

    def _ranks(self, labels: list[str]) -> list[Any]:
        """What they are sorted by."""
        part = self.labels.part
        return list(map([*PARTS[part].values(), BLANK].index, labels)) if part else labels


def _commonest(spellings: list[str], rows: Ints) -> Ints:
    """For each spelling, the position of its label's commonest one."""
    keys, commonest = list(map(label_key, spellings)), np.arange(len(spellings))
    if len(set(keys)) < len(keys):
        first: dict[str, int] = {}
        for at in np.argsort(-rows, kind="stable").tolist():
            commonest[at] = first.setdefault(keys[at], at)
    return commonest


def _added(runs: Sequence[_Run]) -> _Run:
    return runs[0] if len(runs) == 1 else _by_key(*map(np.concatenate, zip(*runs, strict=True)))


def _by_key(keys: Floats, rows: Ints) -> _Run:
    distinct, ranks = ranked(keys)
    return _Run(distinct, np.array([np.bincount(ranks, each) for each in rows.T], np.int64).T)


def check_labels(labels: Labels, distinct: int, most: int) -> None:
    if distinct <= most:
        return
    name, tips = typed(labels.column), []
    if most < limits.MANY_LABELS and distinct <= limits.MANY_LABELS:
        tips = [
            Tip(f"Or fit its effects unprinted, with --absorb {name}.", {"absorb": labels.column}),
            Tip(f"--model ridge takes {limits.MANY_LABELS:,}.", {"model": "ridge"}),
        ]
    raise DataError(
        f"Column {quoted(labels.column)} has over {most:,} labels, the limit.",
        f"Leave it out with --drop {name}.",
        tips,
    )
