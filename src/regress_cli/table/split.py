"""Which rows are dropped, which are held out, and which block each training row is in."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from regress_cli.errors import DataError
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.wording import count

DROPPED, HELD_OUT = -2, -1


@dataclass(frozen=True)
class Folds:
    """Fold k validates on one block. It trains on the others or, going `forward`, earlier ones."""

    blocks: int = 1
    forward: bool = False

    @property
    def validated(self) -> range:
        return range(self.forward, self.blocks) if self.blocks > 1 else range(0)

    def training(self, roles: Ints, block: int | None) -> Mask:
        """The rows that train when `block` is held out; with None, all training rows."""
        if block is None:
            return roles >= 0
        return (roles >= 0) & (roles < block if self.forward else roles != block)


@dataclass(frozen=True)
class Split:
    roles: Ints
    folds: Folds

    @property
    def train_rows(self) -> int:
        return int(np.count_nonzero(self.roles >= 0))


@dataclass(frozen=True)
class Splitter:
    """Rows are shuffled by `seed`, unless there are `groups` or `times`: one key for every row."""

    seed: int
    groups: Floats | None = None
    times: Floats | None = None

    def hold_out(self, usable: Mask, share: float) -> tuple[Ints, Ints]:
        """Training rows in fold order, and test rows, as train_test_split gives them."""
        rows = np.flatnonzero(usable)
        if self.times is not None:
            rows = rows[np.argsort(self.times[rows], kind="stable")]
            times = self.times[rows]
            cut = len(rows) - math.ceil(share * len(rows))
            if share:
                cut = _run_start(times, cut) or int(np.searchsorted(times, times[0], "right"))
            train, test = rows[:cut], rows[cut:]
        elif self.groups is not None:
            names, member = np.unique(self.groups[rows], return_inverse=True)
            held = np.isin(member, self._shuffled(len(names))[: math.ceil(share * len(names))])
            train, test = rows[~held], rows[held]
        else:
            rows, cut = rows[self._shuffled(len(rows))], math.ceil(share * len(rows))
            train, test = rows[cut:], rows[:cut]
        if not len(train) or (share and not len(test)):
            raise DataError(
                f"Cannot hold out {share:.0%} of {self._units(rows)[1]} and train on the rest.",
                "Use --test-size 0.",
            )
        return train, test

    def most_folds(self, train: Ints) -> int:
        return self._units(train)[0] - (self.times is not None)

    def assign(self, size: int, train: Ints, test: Ints, folds: int) -> Split:
        """With no folds, every training row is in block 0."""
        if folds and not 2 <= folds <= self.most_folds(train):
            raise DataError(
                f"Too few rows or groups for {count(max(folds, 2), 'fold')}: training has "
                f"{self._units(train)[1]}.",
                "Lower --cv, or use --test-size 0.",
            )
        roles = np.full(size, DROPPED, np.int8 if folds < 127 else np.int16)
        roles[test] = HELD_OUT
        roles[train] = self._blocks(train, folds) if folds else 0
        forward = bool(folds) and self.times is not None
        return Split(roles, Folds(max(folds, 1) + forward, forward))

    def _blocks(self, train: Ints, folds: int) -> Ints:
        rows = len(train)
        if self.times is not None:  # TimeSeriesSplit, with equal times kept together
            times = self.times[train]
            cuts = [
                _run_start(times, rows - k * (rows // (folds + 1))) for k in range(folds, 0, -1)
            ]
            if len({0, *cuts}) <= folds:  # so many ties that we count times, not rows
                starts = np.unique(times, return_index=True)[1]
                cuts = [run[0] for run in np.array_split(starts, folds + 1)[1:]]
            return np.searchsorted(cuts, np.arange(rows), "right")
        if self.groups is not None:
            from sklearn.model_selection import GroupKFold

            blocks = np.empty(rows, np.int16)
            for block, (_, held) in enumerate(
                GroupKFold(folds).split(train, None, self.groups[train])
            ):
                blocks[held] = block
            return blocks
        sizes = rows // folds + (np.arange(folds) < rows % folds)  # KFold
        return np.repeat(np.arange(folds, dtype=np.int16), sizes)

    def _shuffled(self, size: int) -> Ints:
        return np.random.RandomState(self.seed).permutation(size)

    def _units(self, rows: Ints) -> tuple[int, str]:
        keys: Any = self.times if self.times is not None else self.groups
        if keys is None:
            return len(rows), count(len(rows), "row")
        distinct = len(np.unique(keys[rows]))
        return distinct, count(distinct, "group" if self.times is None else "distinct time")


def _run_start(ordered: Floats, index: int) -> int:
    return int(np.searchsorted(ordered, ordered[index]))
