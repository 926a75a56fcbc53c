"""How a column is read, and why it cannot be used if it cannot."""

import re
from collections.abc import Mapping
from shlex import quote
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from regress_cli.errors import Tip
from regress_cli.read import dates
from regress_cli.read.dates import NO_ORDER
from regress_cli.read.evidence import Cell, Evidence
from regress_cli.read.spelling import ORDERED, Form, is_number
from regress_cli.read.units import PERCENT
from regress_cli.record import Record, Stored
from regress_cli.wording import quoted, typed

Kind = Literal["number", "text", "date", "empty"]

MARKS = {".": Form.DOT, ",": Form.COMMA}
# Bare numbers within this of zero could be shares or percents, so 43% is neither 0.43 nor 43.
_SHARES_REACH = 2


class Reading(Stored, frozen=True):
    """A model keeps one for each column, and holds new cells to it."""

    kind: Kind
    # Of numbers. None while nothing has shown which mark it is.
    decimal: str | None = None
    # Empty where only bare numbers will do. With None, any currency will too.
    unit: str | None = None
    # The power of ten that a percent sign stands for, or None if it is refused.
    percent: Annotated[int, Meta(ge=-2, le=0)] | None = 0
    # For durations, what a cell of two parts means.
    clock: str | None = None
    # Whether it has only 0 and 1, for which yes and no may stand.
    is_flag: bool = False
    # Whether a cell that cannot be read is a gap, as --numeric asks.
    is_lenient: bool = False
    # Of dates.
    date_order: str = NO_ORDER
    # The first of the hundred years that two digits can mean.
    century: Annotated[int, Meta(ge=1, le=9900)] | None = None
    ignores_offsets: bool = False
    # Of text: whether NA and the like are gaps, as they are among ids, and not labels.
    has_gaps: bool = False


class TypeHints(Record, frozen=True):
    """What the caller already knows about some columns."""

    # Columns in use as labels: words in them are no fault.
    labelled: frozenset[str] = frozenset()
    # Readings that a model was trained with. Kind and unit are kept; the spelling may differ.
    known: Mapping[str, Reading] = {}
    # Other columns that are sure to be used. Dates in the rest are not worth converting.
    used: frozenset[str] = frozenset()
    # Columns that name clusters.
    ids: frozenset[str] = frozenset()
    # Columns of which a label was named, so that 12 kg or 4:30 there is a label.
    referenced: frozenset[str] = frozenset()
    # Whether every column of dates is to be used.
    uses_dates: bool = False


class CellFault(Record, frozen=True):
    cell: Cell
    complaint: str
    hint: str
    tips: tuple[Tip, ...] = ()


class Profile(Record, frozen=True):
    name: str
    reading: Reading
    evidence: Evidence

    @property
    def kind(self) -> str:
        return self.reading.kind

    @property
    def rows(self) -> int:
        return int(self.evidence.forms.sum())

    @property
    def gaps(self) -> int:
        if self.kind == "text":
            return self.evidence.count(Form.BLANK)
        return (
            self.evidence.count(Form.BLANK, Form.GAP) + self.evidence.odd * self.reading.is_lenient
        )

    @property
    def remembered(self) -> Reading:
        """With what its values say about cells that it has yet to meet."""
        reading, extent = self.reading, self.evidence.extent
        if self.kind == "date" and not reading.century and extent.low <= extent.high:
            middle = dates.years(np.array([extent.low, extent.high])).mean()
            return reading.replace(century=int(middle) - 50)
        if self.kind != "number" or reading.unit:
            return reading
        may_be_shares = max(-extent.low, extent.high) <= _SHARES_REACH
        is_flag = extent.whole and (extent.low, extent.high) == (0, 1)
        return reading.replace(percent=None if may_be_shares else 0, is_flag=is_flag)

    def problem(self) -> CellFault | None:
        """Why the column cannot be used as it is read."""
        if self.kind != "number" or self.reading.is_lenient:
            return self.ambiguity()
        faults = filter(None, [self._other_mark(), self._odd_cell()])
        return self.ambiguity() or min(faults, key=lambda fault: fault.cell, default=None)

    def ambiguity(self) -> CellFault | None:
        first, reading = self.evidence.first, self.reading
        if self.kind == "number" and reading.decimal is None and Form.DOT_OR_COMMA in first:
            cell = first[Form.DOT_OR_COMMA]
            return CellFault(
                cell,
                f"has {quoted(cell.text)}, whose mark could be for decimals or for thousands",
                "Name the decimal mark: --decimal . or --decimal ,",
            )
        unsure = self.evidence.earliest(*ORDERED)
        if self.kind != "date" or reading.date_order != NO_ORDER or not unsure:
            return None
        year = "%Y" if re.match("[^:]*[0-9]{4}", unsure.text) else "%y"
        orders = {"day": ("%d", "%m", year), "month": ("%m", "%d", year)}
        if self.evidence.count(Form.DAY_FIRST):
            del orders["month"]
        if self.evidence.years.come_first(NO_ORDER) is not False or len(orders) == 1:
            orders["year"] = ("%y", "%m", "%d")
        mark = next(character for character in unsure.text if not character.isdigit())
        return CellFault(
            unsure,
            f"has {quoted(unsure.text)}, and nothing shows whether {' or '.join(orders)} comes "
            "first",
            "Say which: "
            + " or ".join(f"--date-format {mark.join(each)}" for each in orders.values()),
        )

    def _other_mark(self) -> CellFault | None:
        decimal = self.reading.decimal
        others = [form for mark, form in MARKS.items() if decimal and mark != decimal]
        if not (cell := self.evidence.earliest(*others)):
            return None
        return CellFault(
            cell,
            f'has "{decimal}" as its decimal mark, but this cell is {quoted(cell.text)}'
            + _how_many(self.evidence.count(*others)),
            "Fix the cell, or name the mark with --decimal.",
        )

    def _odd_cell(self) -> CellFault | None:
        cell, unit, name = self.evidence.first_odd, self.reading.unit, typed(self.name)
        if not cell:
            return None
        others = _how_many(self.evidence.odd)
        if unit == PERCENT and is_number(cell.text):
            complaint = f"is in %, so {quoted(cell.text)} could be a share or a percent{others}"
            return CellFault(cell, complaint, "Write it with a % sign.")
        holds = f"is in {unit}" if unit and not self.reading.clock else "holds numbers"
        if self.reading.percent is None and PERCENT in cell.text:
            holds = "was trained on bare numbers near 0"
        hint = f"Read all such cells as missing with --numeric {name}."
        if self.evidence.odd == self.rows - self.gaps:
            hint = f"Convert it to {unit}." if unit else "Give it as bare numbers."
        elif self.evidence.odd == 1 and len(cell.text) <= 60:
            code = quote(f"{self.name}={cell.text}")
            hint = f"Fix the cell, or read it as missing with --na {code}."
        tips: tuple[Tip, ...] = (Tip(f"Or leave it out with --drop {name}.", {}),)
        if self.evidence.few:  # many labels would be no help
            tips = (Tip(f"Or treat the column as labels with --categorical {name}.", {}), *tips)
        return CellFault(cell, f"{holds}, but this cell is {quoted(cell.text)}{others}", hint, tips)


def _how_many(cells: int) -> str:
    return f" (the first of {cells:,} such cells)" if cells > 1 else ""
