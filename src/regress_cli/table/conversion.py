"""Cells become a typed chunk, and leave evidence of whether the readings were right."""

from collections import Counter
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.linalg import Floats, Ints
from regress_cli.read import dates, spelling
from regress_cli.read.arrow import as_text, from_numpy, scalar, strings, to_numpy
from regress_cli.read.evidence import (
    LABELS_COUNTED,
    Cell,
    Evidence,
    Extent,
    extent_of,
    smallest_distinct,
)
from regress_cli.read.names import ID_NAME
from regress_cli.read.part import Cells, Fetch
from regress_cli.read.profile import Reading
from regress_cli.read.spelling import NUMBERS, Form
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec
from regress_cli.table.chunk import Chunk, RawVocabulary, Text
from regress_cli.table.hashing import number_hashes
from regress_cli.wording import exact

Typed = tuple[Floats | Text, Evidence]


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


def type_cells(cells: Cells, plan: Plan, origin: int) -> tuple[Chunk, dict[str, Evidence]]:
    places = cells.lines + origin
    if not len(places):
        return Chunk.of(places, {}), {}
    codes = missing_codes(plan.options.na)
    parsed, encoded = {}, {}
    for name in plan.fetch.columns:
        array, mark = cells.columns[name], cells.decimal
        is_number = name in plan.readings and plan.readings[name].kind == "number"
        if array.type != pa.string() and name in plan.readings and not is_number:
            array = as_text(array)
        elif array.type == pa.string() and name in plan.fetch.plain and plan.fetch.decimal == ".":
            with suppress(pa.ArrowInvalid):  # some other column spoilt the quick parse
                array, mark = pc.cast(array, plan.fetch.plain[name]), "."
        if array.type == pa.string():
            encoded[name] = pc.dictionary_encode(array)
        else:
            parsed[name] = pc.cast(array, pa.float64(), safe=False), mark
    typed = _from_texts(encoded, places, plan, codes) if encoded else {}
    texts = {name: column for name, (column, _) in typed.items() if isinstance(column, Text)}
    names = [name for name in plan.fetch.columns if name not in texts]
    matrix = np.empty((len(names), len(places)))
    evidence = {name: found for name, (_, found) in typed.items()}
    for name, values in zip(names, matrix, strict=True):
        if name in parsed:
            array, mark = parsed[name]
            evidence[name] = _of_numbers(blank_out(codes, to_numpy(array, values)), places, mark)
        else:
            values[:] = cast(Floats, typed[name][0])
        if ID_NAME.search(name):
            hashes = smallest_distinct(number_hashes(values[np.isfinite(values)]))
            evidence[name] = evidence[name].replace(hashes=hashes)
    chunk = Chunk(places, matrix, {name: index for index, name in enumerate(names)}, texts)
    return chunk, {name: evidence[name] for name in plan.fetch.columns}


def missing_codes(na: tuple[str, ...]) -> Floats:
    """--na -200 also means -200.0 and -200,0."""
    if not na:
        return np.empty(0)
    cells = strings(na)
    values = spelling.to_numbers(cells, spelling.classify(cells), None)
    return values[np.isfinite(values)]


def blank_out(codes: Floats, values: Floats) -> Floats:
    """In place."""
    if len(codes):
        values[np.isin(values, codes)] = np.nan
    return values


def _of_numbers(values: Floats, places: Ints, mark: str | None) -> Evidence:
    extent, finite = extent_of(values)
    forms, first = np.zeros(len(Form), np.int64), {}
    form = Form.WHOLE if extent.whole or not mark else Form.DOT if mark == "." else Form.COMMA
    forms[form] = finite
    if form != Form.WHOLE:
        row = 0 if values[0] > np.floor(values[0]) else int(np.argmax(values > np.floor(values)))
        first[int(form)] = Cell(int(places[row]), exact(values[row]).replace(".", mark or "."))
    if finite < len(values):
        infinite = np.flatnonzero(np.isinf(values))
        forms[Form.WORD], forms[Form.BLANK] = len(infinite), len(values) - finite - len(infinite)
        if len(infinite):
            first[Form.WORD] = Cell(int(places[infinite[0]]), exact(values[infinite[0]]))
    return Evidence(forms, first, extent)


def _from_texts(
    texts: Mapping[str, pa.DictionaryArray], places: Ints, plan: Plan, codes: Floats
) -> dict[str, Typed]:
    """All columns' distinct cells go through each pattern together: compiling one is not free."""
    cells = pa.concat_arrays([array.dictionary for array in texts.values()])
    forms = spelling.classify(cells, plan.options.na)
    ends = np.cumsum([len(array.dictionary) for array in texts.values()]).tolist()
    spans = dict(zip(texts, map(slice, [0, *ends], ends), strict=False))
    readings = {name: plan.readings.get(name, Reading("text")) for name in texts}
    numeric = {name: readings[name].decimal for name in texts if readings[name].kind == "number"}
    values = np.full(len(cells), np.nan)
    for mark in set(numeric.values()):
        rows = np.r_[tuple(spans[name] for name in numeric if numeric[name] == mark)]
        values[rows] = spelling.to_numbers(spelling.pick(cells, rows), forms[rows], mark)
    forms[np.isin(values, codes)] = Form.BLANK
    blank_out(codes, values)
    typed: dict[str, Typed] = {}
    for name, array in texts.items():
        own, indices = forms[spans[name]], to_numpy(array.indices)
        if name in numeric:
            numbers = values[spans[name]]
            readable = (Form.WHOLE, Form.DOT if numeric[name] != "," else Form.COMMA)
            own[np.isinf(numbers) & np.isin(own, readable)] = Form.WORD  # such as 1e999
            column = numbers[indices]
            evidence = _evidence(array, own, places, name in plan.labelled)
            typed[name] = column, evidence.replace(extent=extent_of(column)[0])
        else:
            typed[name] = _as_labels(array, own, places, plan, name)
    return typed


def _as_labels(
    array: pa.DictionaryArray, forms: Ints, places: Ints, plan: Plan, name: str
) -> Typed:
    cells, indices = array.dictionary, to_numpy(array.indices)
    if plan.options.date_format and name not in plan.labelled:
        forms[np.isfinite(dates.as_told(cells, plan.options.date_format))] = Form.AS_TOLD
    reading = plan.readings.get(name)
    if has_gaps := reading and reading.has_gaps:
        forms[forms == Form.GAP] = Form.BLANK
    evidence = _evidence(array, forms, places, name in plan.labelled)
    if plan.options.na or has_gaps:
        cells = pc.if_else(from_numpy(forms == Form.BLANK), scalar(""), cells)
    if reading and reading.kind == "date" and name in plan.used:
        return dates.to_days(cells, reading.date_order)[indices], evidence
    vocabulary = RawVocabulary(cells)
    if reading and len(cells) <= LABELS_COUNTED:
        labels: Counter[str] = Counter()
        for label, times in zip(vocabulary.labels, np.bincount(indices).tolist(), strict=True):
            labels[label] += times
        evidence = evidence.replace(labels=labels)
    return Text(indices, vocabulary), evidence


def _evidence(array: pa.DictionaryArray, forms: Ints, places: Ints, labelled: bool) -> Evidence:
    cells, indices = array.dictionary, to_numpy(array.indices)
    by_row = forms[indices]
    counts = np.bincount(by_row, minlength=len(Form))
    first = {}
    for form in np.flatnonzero(counts).tolist():
        if form > Form.WHOLE:
            row = int(np.argmax(by_row == form))
            first[form] = Cell(int(places[row]), cells[int(indices[row])].as_py().strip())
    has_codes = labelled and bool(
        (spelling.matches(cells, "^ *(?:0[0-9]|[0-9]{16})") & np.isin(forms, NUMBERS)).any()
    )
    return Evidence(counts, first, Extent(), has_codes=has_codes)
