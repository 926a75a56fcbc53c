"""What is written beside a number: a currency, a percent sign, a unit, or K, M or B."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.linalg import Ints, Mask
from regress_cli.read.arrow import from_numpy, lengths, scalar, to_numpy
from regress_cli.read.spelling import (
    CURRENCY,
    NUMBERS,
    SPACES,
    Form,
    classify,
    fields,
    matches,
    pick,
    trimmed,
    words_and_gaps,
)
from regress_cli.record import Record

PERCENT = "%"

_SYMBOL = f"{CURRENCY}|%"
_LETTER = r"[A-Za-z\x{b0}\x{b2}\x{b3}\x{b5}\x{c0}-\x{1fff}\x{2100}-\x{214f}\x{3040}-\x{9fff}]"
_WORD = rf"(?:{_LETTER}|/(?:100 ?)?{_LETTER})(?:{_LETTER}|[.$€£]|/(?:100 ?)?)*[23]?"
_SUFFIXED = (
    rf"^(?P<number>[-+−]?(?:{CURRENCY} ?)?[-+−]?[0-9.](?:[0-9.,'’{SPACES}]*[0-9])?)"
    rf"(?P<gap>[{SPACES}]*)(?P<suffix>{_WORD}(?: (?:{_WORD}|{CURRENCY}))?)$"
)
_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9}
_POWER_WORDS = {"thousand": 3, "lakh": 5, "lac": 5, "million": 6, "crore": 7, "billion": 9}
# Elsewhere m is metres.
_POWERS_OF_MONEY = _POWERS | {"m": 6, "mn": 6, "cr": 7, "Cr": 7, "b": 9, "bn": 9}
_SYNONYMS = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}
_UNITS_COUNTED = 20


class Quantities(Record, frozen=True):
    """Some cells, each number apart from what is written beside it."""

    # Without any letters after the number, and the forms that they then have.
    cells: pa.Array
    forms: Ints
    # Each cell's unit, as a position in `units`. The first is no unit.
    unit: Ints
    units: list[str]
    # Of ten.
    powers: Ints
    # Whether letters follow the number, and whether they touch it as in a code such as 4WD.
    has_letters: Mask
    is_tight: Mask

    @classmethod
    def of_words(cls, cells: pa.Array) -> "Quantities":
        """Where no cell is to be taken for a number or a date."""
        forms, never = words_and_gaps(pc.utf8_lower(trimmed(cells))), np.zeros(len(cells), bool)
        return cls(cells, forms, never.astype(np.int32), [""], never.astype(np.int8), never, never)

    def within(self, span: slice) -> "Quantities":
        arrays = self.cells[span], self.forms[span], self.unit[span]
        flags = self.powers[span], self.has_letters[span], self.is_tight[span]
        return Quantities(*arrays, self.units, *flags)

    def are_in(self, unit: str | None) -> Mask:
        """A bare number is in any unit. With none known, any currency or percent will do."""
        present = np.flatnonzero(np.bincount(self.unit, minlength=len(self.units)))
        fits = np.zeros(len(self.units), bool)
        for index in present.tolist():
            own = self.units[index]
            is_same = is_symbol(own) if unit is None else unit_key(own) == unit_key(unit)
            fits[index] = not own or is_same
        # Beside 3A or 43 m, the letter of 3B or 43 M is no multiplier.
        return fits[self.unit] & ~(self.are_only_multiplied & is_in_letters(unit))

    @property
    def are_only_multiplied(self) -> Mask:
        return (self.powers > 0) & (self.unit == 0)

    @property
    def are_percents(self) -> Mask:
        return self.unit == (self.units.index(PERCENT) if PERCENT in self.units else -1)


def quantities(cells: pa.Array) -> Quantities:
    forms, size = classify(cells), len(cells)
    unit, powers = np.zeros(size, np.int32), np.zeros(size, np.int8)
    has_letters, is_tight, units = np.zeros(size, bool), np.zeros(size, bool), {"": 0}
    rows = np.flatnonzero(np.isin(forms, (*NUMBERS, Form.WORD)))
    rows = rows[
        matches(
            pick(cells, rows), r"^[^0-9a-z]*[0-9].*[^0-9\s]|[^-+0-9.,\s].*[-0-9]|^\s*[-(]?[$€£¥]"
        )
    ]
    if not len(rows):
        return Quantities(cells, forms, unit, [""], powers, has_letters, is_tight)

    words = rows[forms[rows] == Form.WORD]
    found, parts = fields(trimmed(pick(cells, words)), _SUFFIXED)
    own = classify(parts["number"])
    good = np.flatnonzero(np.isin(own, NUMBERS))
    lettered = words[found[good]]
    forms[lettered], has_letters[lettered] = own[good], True
    is_tight[lettered] = lengths(pick(parts["gap"], good)) == 0
    numbers = pc.replace_with_mask(cells, from_numpy(has_letters), pick(parts["number"], good))
    blanks = pa.repeat(scalar(""), size)
    suffixes = pc.replace_with_mask(blanks, from_numpy(has_letters), pick(parts["suffix"], good))

    rows = rows[np.isin(forms[rows], NUMBERS)]
    symbols = pc.replace_substring_regex(pick(numbers, rows), f"^.*?({_SYMBOL}).*$|^.*$", r"\1")
    beside = pc.binary_join_element_wise(symbols, pick(suffixes, rows), scalar("\n"))
    kinds = pc.dictionary_encode(beside)
    meanings = [_meaning(*each.split("\n")) for each in kinds.dictionary.to_pylist()]
    kind = to_numpy(kinds.indices)
    unit[rows] = np.array([units.setdefault(name, len(units)) for name, _ in meanings], int)[kind]
    powers[rows] = np.array([power for _, power in meanings], int)[kind]
    is_tight[rows] &= lengths(symbols) == 0
    return Quantities(numbers, forms, unit, list(units), powers, has_letters, is_tight)


def _meaning(symbol: str, suffix: str) -> tuple[str, int]:
    """The unit, and the power of ten."""
    first, _, rest = suffix.partition(" ")
    powers = _POWERS_OF_MONEY if symbol or is_symbol(rest) else _POWERS
    if first in powers:
        return symbol + rest, powers[first]
    if power := _POWER_WORDS.get(first.lower().removesuffix("s")):
        return symbol + rest, power
    return symbol + suffix, 0


def is_symbol(unit: str) -> bool:
    return bool(re.fullmatch(_SYMBOL, unit))


def is_in_letters(unit: str | None) -> bool:
    return bool(unit) and not is_symbol(unit or "")


def unit_key(unit: str) -> str:
    """The same for `CC` and `cc`, or `day` and `days`, but not for `mW` and `MW`."""
    unit = _SYNONYMS.get(unit, unit)
    if re.fullmatch("[mMkKG](Wh?|Pa|Hz|J|V|[Bb](ps|/s)?)", unit):
        return unit.replace("K", "k")
    unit = unit.casefold().replace(".", "").replace(" ", "")
    return unit.removesuffix("s") if len(unit) > 2 else unit


class UnitCounts(Record, frozen=True):
    """Of a column's numbers, how many rows have each unit, and what else is written by them."""

    rows: Counter[str]
    lettered: int = 0
    tight: int = 0
    multiplied: int = 0
    # Those with a multiplier and no unit, and those whose multiplier is K.
    only_multiplied: int = 0
    thousands: int = 0

    @classmethod
    def of(cls, cells: Quantities, repeats: Ints) -> "UnitCounts":
        repeats = repeats * (cells.forms > Form.GAP)
        totals = np.bincount(cells.unit, repeats)
        rows = Counter({cells.units[at]: int(totals[at]) for at in np.flatnonzero(totals) if at})
        flags = [cells.has_letters, cells.is_tight, cells.powers > 0]
        flags += [cells.are_only_multiplied, cells.powers == 3]
        return cls(_commonest(rows), *(int(repeats[each].sum()) for each in flags))

    def __add__(self, other: "UnitCounts") -> "UnitCounts":
        if not other.rows and not other.lettered:
            return self
        return UnitCounts(
            _commonest(self.rows + other.rows),
            self.lettered + other.lettered,
            self.tight + other.tight,
            self.multiplied + other.multiplied,
            self.only_multiplied + other.only_multiplied,
            self.thousands + other.thousands,
        )

    @property
    def are_several(self) -> bool:
        """Beside a unit in letters, a lone K, M or B is another."""
        units = [unit for unit, _ in self.distinct]
        return len(units) + any(self.only_multiplied and is_in_letters(u) for u in units) > 1

    @property
    def distinct(self) -> list[tuple[str, int]]:
        """Each unit in its commonest spelling, with its rows, commonest first."""
        spellings: dict[str, str] = {}
        totals: Counter[str] = Counter()
        for unit, rows in _by_count(self.rows.items()):
            totals[spellings.setdefault(unit_key(unit), unit)] += rows
        return _by_count(totals.items())


NO_UNITS = UnitCounts(Counter())


def _by_count(counts: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    return sorted(counts, key=lambda each: (-each[1], each[0]))


def _commonest(rows: Counter[str]) -> Counter[str]:
    return Counter(dict(_by_count(rows.items())[:_UNITS_COUNTED]))
