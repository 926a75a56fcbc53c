"""--by: the combinations of labels that each get a model, and which of them a row has."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.factors import Input, Labels
from regress_cli.design.learning import learning
from regress_cli.design.levels import UNSEEN
from regress_cli.design.terms import Product
from regress_cli.errors import DataError
from regress_cli.expressions.tree import Column
from regress_cli.linalg import Ints
from regress_cli.record import Stored
from regress_cli.spec import limits
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import Scan, copies, joined, scan
from regress_cli.table.split import Split
from regress_cli.table.table import Table
from regress_cli.wording import listing


class Grouping(Stored, frozen=True):
    # It has a term for each column, and only that column's labels.
    design: Design
    # Each group's level in each column, in order.
    keys: tuple[tuple[int, ...], ...]

    @property
    def columns(self) -> list[str]:
        return list(self.design.input_named)

    @cached_property
    def labels(self) -> list[tuple[str, ...]]:
        """Of each group."""
        factors = self.design.labels
        return [
            tuple(f.levels[at] for f, at in zip(factors, key, strict=True)) for key in self.keys
        ]

    @property
    def names(self) -> list[str]:
        return [", ".join(labels) for labels in self.labels]

    @property
    def is_sound(self) -> bool:
        sizes = [len(each.levels) for each in self.design.labels]
        in_range = all(
            len(key) == len(sizes) and all(0 <= at < size for at, size in zip(key, sizes))  # noqa: B905
            for key in self.keys
        )
        return in_range and bool(sizes and self.keys) and sorted({*self.keys}) == [*self.keys]

    def of(self, chunk: Chunk) -> Ints:
        """Each row's group, or UNSEEN."""
        found = np.zeros(len(chunk), np.int64)
        for labels, known in zip(self.design.labels, self._prefixes, strict=True):
            codes = labels.codes(chunk)
            pairs = found * len(labels.levels) + codes
            at = np.searchsorted(known, pairs).clip(max=len(known) - 1)
            is_known = (known[at] == pairs) & (found != UNSEEN) & (codes != UNSEEN)
            found = np.where(is_known, at, UNSEEN)
        return found

    def assigning(self) -> Scan[Ints]:
        """The same for every row of a table."""
        groups = scan(None, lambda chunk: copies(self.of(chunk).astype(np.int16)))
        return groups.then(lambda pieces: joined(pieces)[0])

    @cached_property
    def _prefixes(self) -> list[Ints]:
        """Column by column, the pairs of (group so far, level) that occur, each as one number."""
        prefixes, found = [], np.zeros(len(self.keys), np.int64)
        for labels, levels in zip(self.design.labels, np.array(self.keys).T, strict=True):
            known, found = np.unique(found * len(labels.levels) + levels, return_inverse=True)
            prefixes.append(known)
        return prefixes


def learn_grouping(table: Table, columns: Sequence[Column]) -> Grouping:
    inputs = tuple(Input(each.name, each.reading) for each in columns)
    terms = tuple(Product((Labels(each.name, is_exact=each.is_exact),)) for each in columns)
    design, split = Design(inputs, terms), Split(np.zeros(table.rows, np.int8))
    too_many = DataError(
        f"--by {listing(design.input_named)} makes over {limits.GROUPS:,} groups, the limit."
    )
    try:
        learned = table.reduce("Grouping", learning(table, split, design, "drop", frozenset()))
    except DataError:  # one column alone has too many labels
        raise too_many from None
    design = learned.for_fold(design, None)

    def combinations(chunk: Chunk) -> set[tuple[int, ...]]:
        keys = np.unique([labels.codes(chunk) for labels in design.labels], axis=1)
        return set(map(tuple, keys.T[: limits.GROUPS + 1].tolist()))

    def merge(earlier: set[tuple[int, ...]], later: set[tuple[int, ...]]) -> set[tuple[int, ...]]:
        return earlier if len(earlier) > limits.GROUPS else earlier | later

    if len(columns) == 1:
        return Grouping(design, tuple((level,) for level in range(design.width)))
    if len(keys := table.reduce("Grouping", scan(None, combinations, merge))) > limits.GROUPS:
        raise too_many
    return Grouping(design, tuple(sorted(keys)))
