"""Cells become a typed chunk, and leave evidence of whether the readings were right."""

from collections import Counter
from collections.abc import Container, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.linalg import Floats, Ints
from regress_cli.read import dates, spelling
from regress_cli.read.arrow import (
    as_text,
    end_to_end,
    from_numpy,
    lengths,
    may_be_hex,
    scalar,
    to_numpy,
)
from regress_cli.read.evidence import (
    FEW_CELLS,
    LABELS_COUNTED,
    Cell,
    Evidence,
    Extent,
    extent_of,
    smallest_distinct,
)
from regress_cli.read.missing import blank_out, gaps_in, missing_codes
from regress_cli.read.names import ID_NAME
from regress_cli.read.numbers import are_fractions, held_to
from regress_cli.read.part import Cells, Fetch
from regress_cli.read.profile import Reading
from regress_cli.read.short_years import ShortYears, short_years
from regress_cli.read.spelling import NUMBERS, ORDERED, Form
from regress_cli.read.units import PERCENT, Quantities, UnitCounts, quantities
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec
from regress_cli.table.chunk import Chunk, RawVocabulary, Text, clock_of
from regress_cli.table.hashing import number_hashes
from regress_cli.wording import exact

_FLOAT_DIGITS = 15


class Plan(Record, frozen=True):
    """How to read every piece. A column without a reading is kept as text."""

    fetch: Fetch
    readings: Mapping[str, Reading]
    options: FileSpec
    labelled: frozenset[str] = frozenset()
    # The columns that are sure to be used. Only their dates are converted.
    used: frozenset[str] = frozenset()

    def corrected(self, readings: Mapping[str, Reading], wrong: Container[str]) -> "Plan":
        plain = {name: kind for name, kind in self.fetch.plain.items() if name not in wrong}
        return self.replace(fetch=self.fetch.replace(plain=plain), readings=readings)


class _Typed(Record, frozen=True):
    column: Floats | Text
    evidence: Evidence
    # Of dates with offsets, as they were written.
    clock: Floats | None = None


def type_cells(cells: Cells, plan: Plan, origin: int) -> tuple[Chunk, dict[str, Evidence]]:
    places = cells.lines + origin
    if not len(places):
        return Chunk.of(places, {}), {}
    parsed, encoded = {}, {}
    for name in plan.fetch.columns:
        array, mark = _as_planned(cells, plan, name)
        if array.type == pa.string():
            encoded[name] = pc.dictionary_encode(array)
        else:
            parsed[name] = pc.cast(array, pa.float64(), safe=False), mark
    ids = {n: _as_ids(n, own, places, plan) for n, own in encoded.items() if _are_ids(n, own, plan)}
    others = {name: own for name, own in encoded.items() if name not in ids}
    typed = ids | (_from_texts(others, places, plan) if others else {})
    texts = {name: own.column for name, own in typed.items() if isinstance(own.column, Text)}
    numbers = {name: own.column for name, own in typed.items() if not isinstance(own.column, Text)}
    clocks = {clock_of(name): own.clock for name, own in typed.items() if own.clock is not None}
    names = [*(name for name in plan.fetch.columns if name not in texts), *clocks]
    matrix = np.empty((len(names), len(places)))
    evidence = {name: own.evidence for name, own in typed.items()}
    for name, values in zip(names, matrix, strict=True):
        if name in parsed:
            array, mark = parsed[name]
            blank_out(gaps_in(name, plan.options.na), to_numpy(array, values))
            form = Form.SPAN if name in cells.durations else None
            evidence[name] = _of_numbers(values, places, mark, plan.readings.get(name), form)
        else:
            values[:] = clocks[name] if name in clocks else numbers[name]
        if name in evidence and ID_NAME.search(name):
            hashes = smallest_distinct(number_hashes(values[np.isfinite(values)]))
            evidence[name] = evidence[name].replace(hashes=hashes)
    chunk = Chunk(places, matrix, {name: index for index, name in enumerate(names)}, texts)
    return chunk, {name: evidence[name] for name in plan.fetch.columns}


def _as_planned(cells: Cells, plan: Plan, name: str) -> tuple[pa.Array, str | None]:
    """Strings, or numbers that need no interpreting, with the decimal mark that they had."""
    array, reading = cells.columns[name], plan.readings.get(name)
    if array.type != pa.string():
        # As floats, long ids would merge.
        is_id = name in plan.labelled and pa.types.is_integer(array.type) and _has_long(array)
        is_text = is_id or (reading and reading.kind != "number")
        return as_text(array) if is_text else array, cells.decimal
    if name in plan.fetch.plain and plan.fetch.decimal == "." and not may_be_hex(end_to_end(array)):
        with suppress(pa.ArrowInvalid):  # some other column spoilt the quick parse
            return pc.cast(array, plan.fetch.plain[name]), "."
    if name in plan.labelled and reading and reading.kind == "number" and not _has_codes(array):
        with suppress(pa.ArrowInvalid):
            return pc.cast(array, pa.int64()), "."
    return array, None


def _has_long(integers: pa.Array) -> bool:
    return any(abs(end.as_py() or 0) >= 10**_FLOAT_DIGITS for end in pc.min_max(integers).values())


def _has_codes(cells: pa.Array) -> bool:
    """Whether any has a leading zero, or more digits than a float can hold."""
    sizes = lengths(cells)
    has_zero = to_numpy(pc.starts_with(cells, "0")) & (sizes > 1)
    return bool(sizes.max() > _FLOAT_DIGITS or has_zero.any())


def _of_numbers(
    values: Floats, places: Ints, mark: str | None, reading: Reading | None, form: Form | None
) -> Evidence:
    """Any that the reading cannot take are changed in place."""
    extent, finite = extent_of(values)
    forms, first = np.zeros(len(Form), np.int64), {}
    if form is None:
        form = Form.WHOLE if extent.whole or not mark else Form.DOT if mark == "." else Form.COMMA
    forms[form] = finite
    if form in (Form.DOT, Form.COMMA):
        row = 0 if values[0] > np.floor(values[0]) else int(np.argmax(values > np.floor(values)))
        first[int(form)] = Cell(int(places[row]), exact(values[row]).replace(".", mark or "."))
    evidence = Evidence(forms, first, extent)
    is_percent = reading and reading.unit == PERCENT
    if finite == len(values) and not is_percent:
        return evidence
    forms[Form.WORD] = np.count_nonzero(np.isinf(values))
    forms[Form.BLANK] = len(values) - finite - forms[Form.WORD]
    odd = np.flatnonzero(
        np.isinf(values) | are_fractions(values) if is_percent else np.isinf(values)
    )
    if not len(odd):
        return evidence
    cell = Cell(int(places[odd[0]]), exact(values[odd[0]]))
    values[odd] = np.nan if reading and reading.is_lenient else np.inf
    return evidence.replace(odd=len(odd), first_odd=cell)


class _Column(Record, frozen=True):
    """One column's distinct cells, and which of them each row has."""

    name: str
    written: pa.Array
    cells: Quantities
    by_row: Ints
    places: Ints

    def cell(self, row: int) -> Cell:
        return Cell(int(self.places[row]), self.written[int(self.by_row[row])].as_py().strip())


def _from_texts(
    texts: Mapping[str, pa.DictionaryArray], places: Ints, plan: Plan
) -> dict[str, _Typed]:
    """All columns' distinct cells go through each pattern together: compiling one is not free."""
    cells = quantities(pa.concat_arrays([array.dictionary for array in texts.values()]))
    ends = np.cumsum([len(array.dictionary) for array in texts.values()]).tolist()
    spans = dict(zip(texts, map(slice, [0, *ends], ends), strict=False))
    numeric = {
        n: plan.readings[n]
        for n in texts
        if n in plan.readings and plan.readings[n].kind == "number"
    }
    values, powers = np.full(len(cells.forms), np.nan), cells.powers.copy()
    for name, reading in numeric.items():
        if reading.percent:
            powers[spans[name]] += reading.percent * cells.are_percents[spans[name]]
    for mark in {reading.decimal for reading in numeric.values()}:
        rows = np.r_[tuple(spans[name] for name in numeric if numeric[name].decimal == mark)]
        some = spelling.pick(cells.cells, rows)
        values[rows] = spelling.to_numbers(some, cells.forms[rows], mark, powers[rows])
    typed = {}
    for name, array in texts.items():
        own, numbers = cells.within(spans[name]), values[spans[name]]
        column = _Column(name, array.dictionary, own, to_numpy(array.indices), places)
        if na := gaps_in(name, plan.options.na):
            is_gap = spelling.is_named(column.written, na) | np.isin(numbers, missing_codes(na))
            own.forms[is_gap] = Form.BLANK
        if name in numeric:
            typed[name] = _as_numbers(column, numbers, plan)
        else:
            typed[name] = _as_labels_or_dates(column, plan)
    return typed


def _are_ids(name: str, array: pa.DictionaryArray, plan: Plan) -> bool:
    """Very many labels, which are sure to stay text whatever they look like."""
    is_text = name in plan.readings and plan.readings[name].kind == "text"
    is_plain = is_text and name in plan.labelled and not gaps_in(name, plan.options.na)
    return is_plain and len(array.dictionary) > LABELS_COUNTED


def _as_ids(name: str, array: pa.DictionaryArray, places: Ints, plan: Plan) -> _Typed:
    cells = Quantities.of_words(array.dictionary)
    column = _Column(name, array.dictionary, cells, to_numpy(array.indices), places)
    return _as_labels_or_dates(column, plan)


def _as_numbers(column: _Column, values: Floats, plan: Plan) -> _Typed:
    reading, evidence = plan.readings[column.name], _evidence(column, plan)
    numbers = held_to(reading, column.written, column.cells, values)[column.by_row]
    if len(odd := np.flatnonzero(np.isinf(numbers))):
        evidence = evidence.replace(odd=len(odd), first_odd=column.cell(odd[0]))
        numbers[odd] = np.nan if reading.is_lenient else np.inf
    return _Typed(numbers, evidence.replace(extent=extent_of(numbers)[0]))


def _as_labels_or_dates(column: _Column, plan: Plan) -> _Typed:
    cells, forms, by_row = column.written, column.cells.forms, column.by_row
    reading, told, years = plan.readings.get(column.name), plan.options.date_format, None
    if told and column.name not in plan.labelled:
        clock = dates.as_told(cells, told)
        if (fits := np.isfinite(clock) & (forms > Form.GAP)).any() and "%y" in told:
            years = ShortYears(frozenset((dates.years_as_told(clock) % 100).tolist()))
        forms[fits] = Form.AS_TOLD
    if has_gaps := reading and reading.has_gaps:
        forms[forms == Form.GAP] = Form.BLANK
    evidence = _evidence(column, plan)
    if years or evidence.count(Form.DATE, *ORDERED):
        evidence = evidence.replace(years=years or short_years(cells, forms, by_row))
    if reading and reading.kind == "date" and column.name in plan.used:
        moments = dates.to_moments(cells, forms, reading.date_order, reading.century)
        has_offsets = moments.offsets.any() and not reading.ignores_offsets
        days = (moments.days if has_offsets else moments.clock_days)[by_row]
        evidence = evidence.replace(extent=extent_of(days)[0])
        return _Typed(days, evidence, moments.clock_days[by_row] if has_offsets else None)
    if plan.options.na or has_gaps:
        cells = pc.if_else(from_numpy(forms == Form.BLANK), scalar(""), cells)
    vocabulary = RawVocabulary(cells)
    sizes = np.bincount(by_row)
    evidence = evidence.replace(first_labels=(len(by_row) - int(sizes.max()), len(sizes) - 1))
    if reading and len(cells) <= LABELS_COUNTED:
        labels: Counter[str] = Counter()
        for label, times in zip(vocabulary.labels, sizes.tolist(), strict=True):
            labels[label] += times
        evidence = evidence.replace(labels=labels)
    return _Typed(Text(by_row, vocabulary), evidence)


def _evidence(column: _Column, plan: Plan) -> Evidence:
    cells, written = column.cells, column.written
    by_row = cells.forms[column.by_row]
    counts = np.bincount(by_row, minlength=len(Form))
    present = (form for form in np.flatnonzero(counts).tolist() if form > Form.WHOLE)
    first = {form: column.cell(int(np.argmax(by_row == form))) for form in present}
    evidence = Evidence(counts, first, Extent())
    if column.name in plan.labelled:
        are_codes = spelling.matches(written, "^ *(?:0[0-9]|-?[0-9]{16})") & np.isin(
            cells.forms, NUMBERS
        )
        evidence = evidence.replace(has_codes=bool(are_codes.any()))
    if cells.unit.any() or cells.has_letters.any():
        evidence = evidence.replace(units=UnitCounts.of(cells, np.bincount(column.by_row)))
    if len(written) <= 2 * FEW_CELLS:
        filled = zip(written.to_pylist(), cells.forms.tolist(), strict=True)
        few = frozenset(cell.strip() for cell, form in filled if form > Form.GAP)
        evidence = evidence.replace(few=few if len(few) <= FEW_CELLS else None)
    return evidence
