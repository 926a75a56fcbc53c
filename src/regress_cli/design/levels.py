"""Finding a label among a column's levels, however it is spelled."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.read.labels import answers, as_number, label_key, moment_of, plain
from regress_cli.table.chunk import BLANK

UNSEEN = -1
# Numbers with more digits than this are told apart as text.
_LARGEST = 1e15
# Whole numbers are looked up in a table, if it has no more slots than this for each.
_SLOTS_A_LEVEL, _FEW_SLOTS = 8, 100_000


class LevelIndex:
    def __init__(self, levels: tuple[str, ...], is_exact: bool) -> None:
        self.levels, self.is_exact = levels, is_exact

    def of(self, label: str) -> int:
        """A label that is a number also matches as one: spreadsheets turn 020 into 20."""
        if (level := self._by_label.get(label)) is not None:
            return level
        if isinstance(number := as_number(label), float) and number in self._by_number:
            return self._by_number[number]
        if moment := moment_of(label):
            return self._by_moment.get(moment, UNSEEN)
        if self.is_exact:
            return UNSEEN
        return self._by_key.get(label_key(label), self._by_answer.get(plain(label), UNSEEN))

    def __contains__(self, label: str) -> bool:
        """In just that spelling."""
        return label in self._by_label

    def grouped(self, spellings: Iterable[str]) -> dict[int, list[str]]:
        by_level: dict[int, list[str]] = {}
        for spelling in spellings:
            by_level.setdefault(self.of(spelling), []).append(spelling)
        return by_level

    @cached_property
    def numbers(self) -> Floats | None:
        """The levels but for any last blank, if they are numbers that rise."""
        try:
            numbers = np.array(self.levels[: len(self.levels) - self._ends_blank], float)
        except ValueError:
            return None
        are_sound = len(numbers) and abs(numbers).max() < _LARGEST and (np.diff(numbers) > 0).all()
        return numbers if are_sound else None

    def of_numbers(self, values: Floats) -> Ints:
        """For levels that have `numbers`."""
        numbers = self.numbers
        assert numbers is not None
        if self._table is None:
            levels = np.searchsorted(numbers[:-1], values)
        else:
            with np.errstate(invalid="ignore"):  # whichever slot a gap gets, it is not equal
                levels = self._table.take((values - numbers[0]).astype(np.intp), mode="clip")
        levels[numbers.take(levels) != values] = UNSEEN
        if self._ends_blank:
            levels[np.isnan(values)] = len(numbers)
        return levels

    @property
    def _ends_blank(self) -> bool:
        return self.levels[-1:] == (BLANK,)

    @cached_property
    def _table(self) -> Ints | None:
        numbers = self.numbers
        assert numbers is not None
        slots = numbers - numbers[0]
        if slots[-1] > max(_SLOTS_A_LEVEL * len(slots), _FEW_SLOTS) or (numbers % 1).any():
            return None
        table = np.zeros(int(slots[-1]) + 1, np.intp)
        table[slots.astype(np.intp)] = np.arange(len(slots))
        return table

    @cached_property
    def _by_label(self) -> dict[str, int]:
        return dict(zip(self.levels, range(len(self.levels)), strict=True))

    @cached_property
    def _by_number(self) -> dict[str | float, int]:
        return {as_number(label): level for level, label in enumerate(self.levels)}

    @cached_property
    def _by_moment(self) -> dict[datetime | None, int]:
        return {moment_of(label): level for level, label in enumerate(self.levels)}

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {label_key(label): level for level, label in enumerate(self.levels)}

    @cached_property
    def _by_answer(self) -> dict[str, int]:
        return {answer: self._by_label[label] for answer, label in answers(self.levels).items()}


_IN_USE: WeakValueDictionary[tuple[tuple[str, ...], bool], LevelIndex] = WeakValueDictionary()


def index_of(levels: tuple[str, ...], is_exact: bool) -> LevelIndex:
    """The folds have the same levels, so they share one index and all that it has looked up."""
    return _IN_USE.setdefault((levels, is_exact), LevelIndex(levels, is_exact))
