"""Parse a source once: the first rows propose each column's reading, and every row checks it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol

import numpy as np
import pyarrow as pa

from regress_cli.errors import DataError
from regress_cli.progress import track
from regress_cli.read import spelling
from regress_cli.read.dates import USUAL_CENTURY, in_century
from regress_cli.read.deciding import decide
from regress_cli.read.evidence import Evidence, add_evidence
from regress_cli.read.part import Cells, Fetch, Part, Piece, Skipped
from regress_cli.read.profile import Profile, Reading, TypeHints
from regress_cli.read.source import Source
from regress_cli.read.spelling import Form
from regress_cli.read.text.small_parts import pieces_of
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk
from regress_cli.table.codebook import Codebook
from regress_cli.table.conversion import Plan, type_cells
from regress_cli.table.places import Places, first_place
from regress_cli.table.sifting import Condition, Sieve, Sifted
from regress_cli.table.store import Store
from regress_cli.table.table import Segment, Table
from regress_cli.table.threads import Runner, Threads


class Parsed(Record, frozen=True):
    cells: Cells
    chunk: Chunk
    evidence: dict[str, Evidence]
    skipped: list[Skipped]
    sifted: Sifted


class Loaded(Record, frozen=True):
    segments: list[Segment]
    evidence: dict[str, Evidence]
    skipped: list[Skipped]
    sifted: Sifted = Sifted()

    def __add__(self, later: "Loaded") -> "Loaded":
        return Loaded(
            self.segments + later.segments,
            add_evidence(self.evidence, later.evidence),
            self.skipped + later.skipped,
            self.sifted + later.sifted,
        )


class Executor(Runner, Protocol):
    """Whoever parses the parts and keeps their chunks."""

    def load(self, parts: Mapping[int, Part], plan: Plan, sieve: Sieve | None) -> Loaded: ...


class LocalExecutor(Threads, frozen=True):
    memory: float

    def load(self, parts: Mapping[int, Part], plan: Plan, sieve: Sieve | None) -> Loaded:
        store, codebook, loaded = Store(self.memory), Codebook(plan.used), Loaded([], {}, [])
        parse = partial(parse_piece, sieve=sieve)
        for parsed in track(self.map(parse, piece_calls(parts, plan)), "Reading"):
            chunk = codebook.recoded(parsed.chunk, parsed.evidence)
            segments = [Segment(store.keep(chunk), len(chunk))] if len(chunk) else []
            loaded += Loaded(segments, parsed.evidence, parsed.skipped, parsed.sifted)
        pa.default_memory_pool().release_unused()  # the parser's buffers, which NumPy cannot reuse
        return loaded


def piece_calls(parts: Mapping[int, Part], plan: Plan) -> Iterator[tuple[Piece, Plan, int]]:
    pieces = pieces_of([(first_place(number), part) for number, part in parts.items()])
    return ((piece, plan, origin) for piece, origin in pieces)


def parse_piece(piece: Piece, plan: Plan, origin: int, sieve: Sieve | None = None) -> Parsed:
    cells = piece(plan.fetch)
    skipped = [Skipped(origin + line, what) for line, what in cells.skipped]
    cells, sifted = sieve.sift(cells, origin) if sieve else (cells, Sifted())
    return Parsed(cells, *type_cells(cells, plan, origin), skipped, sifted)


def read_table(
    source: Source,
    hints: TypeHints,
    executor: Executor,
    after: Places | None = None,
    where: Condition | None = None,
    only: Sequence[str] | None = None,
) -> Table:
    """With `after`, the parts are numbered on from another table's, so the two can be joined.

    `where` picks the rows, and `only` the columns.
    """
    earlier = after.parts if after else ()
    parts = dict(enumerate(source.parts, start=len(earlier)))
    labelled = hints.labelled.union(source.first.header.labelled, where.ids if where else ())
    hints = hints.replace(labelled=labelled)
    plan = propose(source, hints)
    plan = plan if only is None else plan.replace(fetch=plan.fetch.only(only))
    loader = _Loader(source, parts, executor, plan, where)
    table = Table(source, Places(earlier + Places.of(source).parts), {}, (), (), executor)
    if where:
        profiles = loader.settle_sieve(hints.replace(used=hints.used.union(where.columns)))
        table.replace(profiles=profiles).check_cells(profiles)
        found, kept = loader.loaded.sifted.found, len(loader.loaded.segments)
        table = table.replace(where=where.checked(profiles, found, kept))
    return table.replace(
        profiles=loader.settle(hints),
        segments=tuple(loader.loaded.segments),
        skipped=tuple(sorted(loader.loaded.skipped)),
        excluded=loader.loaded.sifted.excluded,
        unknown=loader.loaded.sifted.unknown,
    )


class _Loader:
    """Parses a source, and again whenever the rows overturn how they were read."""

    def __init__(
        self,
        source: Source,
        parts: Mapping[int, Part],
        executor: Executor,
        plan: Plan,
        where: Condition | None,
    ) -> None:
        self.source, self.parts, self.executor, self.plan = source, parts, executor, plan
        self.sieve = Sieve.of(where, plan) if where else None
        self.loaded = executor.load(parts, plan, self.sieve)
        if not self.loaded.segments and not self.loaded.sifted.excluded:
            raise no_rows(source)

    def settle_sieve(self, hints: TypeHints) -> dict[str, Profile]:
        """The condition's columns, by all the rows."""
        assert self.sieve
        if mixed := with_both_marks(self.sieve.plan, self.loaded.sifted.evidence):
            self._reload(self.plan.corrected(self.plan.readings, mixed), for_sieve=True)
        evidence = self.loaded.sifted.evidence
        readings = self._decide({**self.loaded.evidence, **evidence}, hints)
        readings = {name: readings[name] for name in evidence}
        if wrong := _misread(self.sieve.plan, readings, evidence):
            self._reload(self.plan.corrected({**self.plan.readings, **readings}, wrong), True)
        return _profiles(readings, self.loaded.sifted.evidence)

    def settle(self, hints: TypeHints) -> dict[str, Profile]:
        if mixed := with_both_marks(self.plan, self.loaded.evidence):
            self._reload(self.plan.corrected(self.plan.readings, mixed))
        readings = self._decide(self.loaded.evidence, hints)
        for name, profile in _profiles(readings, self.loaded.evidence).items():
            # Rows that were left out may have shown an order or a mark that the others do not.
            proposed = profile.replace(reading=self.plan.readings[name])
            is_shown = proposed.kind == profile.kind and not proposed.ambiguity()
            if self.sieve and profile.ambiguity() and is_shown:
                readings[name] = proposed.reading
        if wrong := _misread(self.plan, readings, self.loaded.evidence):
            self._reload(self.plan.corrected(readings, wrong))
        return _profiles(readings, self.loaded.evidence)

    def _decide(self, evidence: Mapping[str, Evidence], hints: TypeHints) -> dict[str, Reading]:
        return decide(evidence, self.source.first.dialect.sep, self.source.options, hints)

    def _reload(self, plan: Plan, for_sieve: bool = False) -> None:
        del self.loaded  # before its memory is needed again
        if self.sieve and for_sieve:
            self.sieve = Sieve.of(self.sieve.condition, plan)
        self.plan, self.loaded = plan, self.executor.load(self.parts, plan, self.sieve)


def _misread(
    plan: Plan, readings: Mapping[str, Reading], evidence: Mapping[str, Evidence]
) -> set[str]:
    return {name for name in readings if is_misread(plan, name, readings[name], evidence[name])}


def _profiles(
    readings: Mapping[str, Reading], evidence: Mapping[str, Evidence]
) -> dict[str, Profile]:
    return {name: Profile(name, reading, evidence[name]) for name, reading in readings.items()}


def with_both_marks(plan: Plan, evidence: Mapping[str, Evidence]) -> list[str]:
    """These need parsing again: the quick parse took 1.234 for proof of a dot."""
    plain = {name: evidence[name] for name in plan.fetch.plain if name in evidence}
    return [name for name, own in plain.items() if own.count(Form.DOT) and own.count(Form.COMMA)]


def no_rows(source: Source) -> DataError:
    return DataError(f"{source.name} has a header but no rows.")


def first_rows(source: Source) -> Cells:
    samples = (part.sample() for part in source.parts)
    sample = next((each for each in samples if len(each.lines)), None)
    if sample is None:
        for piece in source.first.pieces():  # rows that are all ragged get their own message
            piece(Fetch(source.first.names))
        raise no_rows(source)
    return sample


def propose(source: Source, hints: TypeHints) -> Plan:
    """A plan from the first rows."""
    sample = first_rows(source)
    source.names.several(source.options.numeric, "--numeric")
    blind = Plan(Fetch(source.first.names), {}, source.options, hints.labelled)
    _, evidence = type_cells(sample, blind, 0)
    readings = decide(evidence, source.first.dialect.sep, source.options, hints)
    numbers = {name: each.decimal for name, each in readings.items() if each.kind == "number"}
    marks = list(numbers.values())
    decimal = "," if marks.count(",") > marks.count(".") else "."
    plain = {
        # While the mark is unknown, a cell with either one must stop the quick parse.
        name: pa.int64() if numbers[name] is None else pa.float64()
        for name in _plain(sample, [n for n in numbers if n not in hints.labelled], decimal)
        if numbers[name] == decimal or (numbers[name] is None and not _has_marks(evidence[name]))
    }
    fetch, used = Fetch(source.first.names, plain, decimal), hints.used | hints.labelled
    dates = (name for name, each in readings.items() if hints.uses_dates and each.kind == "date")
    return blind.replace(fetch=fetch, readings=readings, used=used.union(hints.known, dates))


def _plain(sample: Cells, names: list[str], decimal: str) -> Iterable[str]:
    """The columns in which no number has a currency sign, a thousands mark or the like."""
    names = [name for name in names if sample.columns[name].type == pa.string()]
    if not names:
        return []
    cells = pa.concat_arrays([sample.columns[name] for name in names])
    pattern = f"^ *[-+]?[0-9]*[{decimal}]?[0-9]*(?:[eE][-+]?[0-9]+)? *$"
    plain = spelling.matches(cells, pattern) | spelling.is_in(cells, spelling.NULLS)
    by_column = plain.reshape(len(names), -1)
    # A stray cell, such as a totals row's label, slows only its own block.
    return [name for name, row in zip(names, by_column, strict=True) if (~row).sum() <= 1]


def _has_marks(evidence: Evidence) -> bool:
    return evidence.count(Form.DOT, Form.COMMA, Form.DOT_OR_COMMA) > 0


def _full_years(reading: Reading, evidence: Evidence) -> set[int]:
    short = np.array([*evidence.years.years(reading.date_order)])
    return set(in_century(short, reading.century or USUAL_CENTURY).tolist())


def is_misread(plan: Plan, name: str, decided: Reading, evidence: Evidence) -> bool:
    proposed = plan.readings[name]
    if name in plan.used and "date" in (proposed.kind, decided.kind):
        is_alike = proposed.replace(century=decided.century) == decided
        return not is_alike or _full_years(proposed, evidence) != _full_years(decided, evidence)
    if (proposed.kind == "number") != (decided.kind == "number"):
        return True
    if (proposed.unit, proposed.clock) != (decided.unit, decided.clock):
        return True
    if proposed.has_gaps != decided.has_gaps:
        return True
    if proposed.decimal is None:  # clear cells were read rightly whichever mark they had
        return decided.decimal is not None and evidence.count(Form.DOT_OR_COMMA) > 0
    return proposed.decimal != decided.decimal and _has_marks(evidence)
