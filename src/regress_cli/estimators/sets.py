"""The sets of rows that a fitted model is scored on. A row's set is an index into SETS."""

import numpy as np

from regress_cli.linalg import Ints
from regress_cli.table.split import HELD_OUT, Split

SETS = ("train", "test", "data")
UNUSED, TRAIN, TEST, NEW = -1, 0, 1, 2


def sets_of(split: Split) -> Ints:
    sets = np.full(len(split.roles), UNUSED, np.int8)
    sets[split.roles >= 0], sets[split.roles == HELD_OUT] = TRAIN, TEST
    return sets


def set_sizes(sets: Ints) -> tuple[int, int | None, int | None]:
    """Rows used, and of them training and test rows if the model knows the file."""
    train, test, new = (int(np.count_nonzero(sets == index)) for index in (TRAIN, TEST, NEW))
    return (train + test + new, train, test) if train + test else (new, None, None)
