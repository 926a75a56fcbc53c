"""From a column's evidence, how it is read: one decision for the whole file."""

import re
from collections.abc import Mapping
from shlex import quote
from typing import Literal

from regress_cli.errors import Tip
from regress_cli.read.dates import DAY_FIRST, MONTH_FIRST, NO_ORDER
from regress_cli.read.evidence import Cell, Evidence
from regress_cli.read.spelling import DATES, NUMBERS, Form
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec
from regress_cli.wording import quoted, typed

Kind = Literal["number", "text", "date", "empty"]

MARKS = {".": Form.DOT, ",": Form.COMMA}


class Reading(Record, frozen=True):
    kind: Kind
    # None while nothing has shown which mark it is.
    decimal: str | None = None
    date_order: str = NO_ORDER
    # For text: whether NA and the like are gaps, as they are among ids, and not labels.
    has_gaps: bool = False


class TypeHints(Record, frozen=True):
    """What the caller already knows about some columns."""

    # Columns in use as labels: words in them are no fault.
    labelled: frozenset[str] = frozenset()
    # Readings that a model was trained with. The kind is kept; the spelling may differ.
    known: Mapping[str, Reading] = {}
    # Other columns that are sure to be used. Dates in the rest are not worth converting.
    used: frozenset[str] = frozenset()
    # Columns that name clusters.
    ids: frozenset[str] = frozenset()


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
        return self.evidence.count(Form.BLANK, Form.GAP)

    def problem(self) -> CellFault | None:
        """Why the column cannot be used as it is read."""
        return self.ambiguity() or self._stray_cell()

    def ambiguity(self) -> CellFault | None:
        first, reading = self.evidence.first, self.reading
        if self.kind == "number" and reading.decimal is None and Form.DOT_OR_COMMA in first:
            cell = first[Form.DOT_OR_COMMA]
            return CellFault(
                cell,
                f"has {quoted(cell.text)}, whose mark could be for decimals or for thousands",
                "Name the decimal mark: --decimal . or --decimal ,",
            )
        unsure = first.get(Form.DAY_OR_MONTH)
        if self.kind == "date" and reading.date_order == NO_ORDER and unsure:
            mark = next(character for character in unsure.text if not character.isdigit())
            year = "%Y" if re.search("[0-9]{4}", unsure.text) else "%y"
            return CellFault(
                unsure,
                f"has {quoted(unsure.text)}, and nothing shows whether day or month comes first",
                f"Say which: --date-format %d{mark}%m{mark}{year} "
                f"or --date-format %m{mark}%d{mark}{year}",
            )
        return None

    def _stray_cell(self) -> CellFault | None:
        evidence, name = self.evidence, typed(self.name)
        if self.kind == "number" and (cell := evidence.earliest(Form.WORD, *DATES)):
            return CellFault(
                cell,
                f"holds numbers, but this cell is {quoted(cell.text)}",
                f"Fix the cell, or read it as missing with --na {quote(cell.text[:60])}.",
                (
                    Tip(f"Or treat the column as labels with --categorical {name}.", {}),
                    Tip(f"Or leave it out with --drop {name}.", {}),
                ),
            )
        decimal = self.reading.decimal
        others = [form for mark, form in MARKS.items() if decimal and mark != decimal]
        if self.kind == "number" and (cell := evidence.earliest(*others)):
            return CellFault(
                cell,
                f'has "{decimal}" as its decimal mark, but this cell is {quoted(cell.text)}',
                "Fix the cell, or name the mark with --decimal.",
            )
        return None


def decide(
    evidence: Mapping[str, Evidence], sep: str, options: FileSpec, hints: TypeHints
) -> dict[str, Reading]:
    kinds = {name: _kind(name, each, hints) for name, each in evidence.items()}
    own = {name: _own_mark(evidence[name], sep) for name in evidence if kinds[name] == "number"}
    shown = set(own.values()) - {None}
    shared = shown.pop() if len(shown) == 1 else None
    readings = {}
    for name, kind in kinds.items():
        if kind == "number":
            mark = options.decimal or own[name] or _presumed_mark(evidence[name], sep, shared)
            readings[name] = Reading(kind, mark)
        elif kind == "date":
            order = _date_order(evidence[name], options, hints.known.get(name))
            readings[name] = Reading(kind, date_order=order)
        else:
            is_id = hints.known[name].has_gaps if name in hints.known else name in hints.ids
            readings[name] = Reading(kind, has_gaps=is_id)
    return readings


def _kind(name: str, evidence: Evidence, hints: TypeHints) -> Kind:
    if name in hints.known:
        return hints.known[name].kind
    numbers, dates = evidence.count(*NUMBERS), evidence.count(*DATES)
    filled = numbers + dates + evidence.count(Form.WORD)
    if not filled:
        return "empty"
    if name in hints.labelled:
        return "number" if numbers == filled and not evidence.has_codes else "text"
    return "date" if 2 * dates > filled else "number" if 2 * numbers > filled else "text"


def _own_mark(evidence: Evidence, sep: str) -> str | None:
    dots, commas = evidence.count(Form.DOT), evidence.count(Form.COMMA)
    if not dots + commas:
        return None
    # Between commas a dot is the custom, so one slip such as 12,50 cannot overturn many a 1,200.
    return "." if dots + (sep == ",") * evidence.count(Form.DOT_OR_COMMA) >= commas else ","


def _presumed_mark(evidence: Evidence, sep: str, shared: str | None) -> str | None:
    """For a column that does not show its own. `shared` is the mark of the file's other columns."""
    unsure = evidence.first.get(Form.DOT_OR_COMMA)
    if sep == ",":
        return None if shared == "," else "."
    # Between semicolons, 1.234 may well be a whole number.
    return shared or ("." if sep != ";" and unsure and "." in unsure.text else None)


def _date_order(evidence: Evidence, options: FileSpec, trained: Reading | None) -> str:
    if options.date_format and evidence.count(Form.AS_TOLD):
        return options.date_format
    day, month = evidence.count(Form.DAY_FIRST), evidence.count(Form.MONTH_FIRST)
    if trained and trained.date_order != NO_ORDER and not day + month:
        by_format = trained.date_order not in (DAY_FIRST, MONTH_FIRST)
        return NO_ORDER if by_format and evidence.count(Form.DATE) else trained.date_order
    return NO_ORDER if not day + month else DAY_FIRST if day >= month else MONTH_FIRST
