"""Which rows are dropped, which are held out, and which block each training row is in."""

import math
from collections.abc import Mapping
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from regress_cli.errors import TooLittleData
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.record import Record
from regress_cli.wording import count

# Under this many rows, none is held out unless that is asked for.
SMALL_FILE = 20


class Role(IntEnum):
    """What a row is to a model. A training row has TRAIN plus the number of its block."""

    DROPPED = -3
    NEW = -2
    TEST = -1
    TRAIN = 0


class Rows(Record, frozen=True):
    """The rows whose role is from `first` to `last`, other than `but`."""

    roles: Ints
    first: int
    last: int
    but: int | None = None

    @classmethod
    def where(cls, mask: Mask) -> "Rows":
        return cls(mask.view(np.int8), 1, 1)

    @property
    def mask(self) -> Mask:
        mask = (self.roles >= int(self.first)) & (self.roles <= int(self.last))
        return mask if self.but is None else mask & (self.roles != self.but)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.mask))

    def sample(self, most: int) -> "Rows":
        """All of them, or about `most`, which follow no rhythm of the rows."""
        if self.count <= most:
            return self
        mask = np.zeros(len(self.roles), bool)
        mask[np.random.default_rng(0).choice(len(mask), most * len(mask) // self.count, False)] = (
            True
        )
        return Rows.where(mask & self.mask)


class Split(Record, frozen=True):
    """A fold holds out one block. It trains on the others or, going `forward`, the earlier ones."""

    roles: Ints
    blocks: int = 1
    forward: bool = False

    @classmethod
    def of_new(cls, usable: Mask) -> "Split":
        return cls(np.where(usable, np.int8(Role.NEW), np.int8(Role.DROPPED)))

    @property
    def folds(self) -> range:
        """The blocks that are held out in turn."""
        return range(self.forward, self.blocks) if self.blocks > 1 else range(0)

    def training(self, fold: int | None = None) -> Rows:
        """With None, all the training rows."""
        if fold is not None and self.forward:
            return Rows(self.roles, Role.TRAIN, fold - 1)
        return Rows(self.roles, Role.TRAIN, self.blocks - 1, but=fold)

    def training_blocks(self, fold: int | None) -> Mask:
        return Split(np.arange(self.blocks), self.blocks, self.forward).training(fold).mask

    def having(self, role: int) -> Rows:
        """The rows of one role or block."""
        return Rows(self.roles, role, role)

    @property
    def held_out(self) -> Rows:
        return Rows(self.roles, Role.NEW, Role.TEST)

    @property
    def used(self) -> Rows:
        return Rows(self.roles, Role.NEW, self.blocks - 1)

    @cached_property
    def sets(self) -> dict[str, Rows]:
        """Those that have rows, by their names in a report."""
        sets = {
            "train": self.training(),
            "test": self.having(Role.TEST),
            "data": self.having(Role.NEW),
        }
        return {name: rows for name, rows in sets.items() if rows.count}


class Splitter(Record, frozen=True):
    """Rows are shuffled by `seed`, unless there are `groups` or `times`: one key for every row."""

    seed: int
    groups: Floats | None = None
    times: Floats | None = None

    @classmethod
    def of(cls, seed: int, keys: Mapping[str, Floats]) -> "Splitter":
        """`keys` are by option."""
        return cls(seed, keys.get("group"), keys.get("time"))

    def hold_out(self, usable: Mask, share: float, has_folds: bool = True) -> tuple[Ints, Ints]:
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
            rows = rows[self._shuffled(len(rows))] if share or has_folds else rows
            cut = math.ceil(share * len(rows))
            train, test = rows[cut:], rows[:cut]
        if not len(train) or (share and not len(test)):
            raise TooLittleData(
                f"Cannot hold out {share:.0%} of {self._units(rows)[1]} and train on the rest.",
                "Use --test-size 0.",
            )
        return train, test

    def most_folds(self, train: Ints) -> int:
        return self._units(train)[0] - (self.times is not None)

    def assign(self, size: int, train: Ints, test: Ints, folds: int) -> Split:
        """With no folds, every training row is in block 0."""
        if folds and not 2 <= folds <= self.most_folds(train):
            raise TooLittleData(
                f"Too few rows or groups for {count(max(folds, 2), 'fold')}: training has "
                f"{self._units(train)[1]}.",
                "Lower --cv, or use --test-size 0.",
            )
        roles = np.full(size, Role.DROPPED, np.int8 if folds < 127 else np.int16)
        roles[test] = Role.TEST
        roles[train] = self._blocks(train, folds) if folds else Role.TRAIN
        forward = bool(folds) and self.times is not None
        return Split(roles, max(folds, 1) + forward, forward)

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
