"""Predicting as a file is parsed: one pass, and one output row for every input row."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

import numpy as np

from regress_cli.design.unseen import spell_unseen
from regress_cli.errors import DataError
from regress_cli.expressions.evaluation import with_derived
from regress_cli.expressions.lags import Lagged
from regress_cli.linalg import Floats, Ints
from regress_cli.model.predictor import Status
from regress_cli.model.schema import Grouped, Model
from regress_cli.predicting.computing import Computed, compute
from regress_cli.predicting.settling import Proposal
from regress_cli.progress import track
from regress_cli.read.dates import DAY_FIRST, MONTH_FIRST
from regress_cli.read.evidence import Evidence, add_evidence
from regress_cli.read.part import Cells, Part, Piece, Skipped
from regress_cli.read.profile import Profile
from regress_cli.read.units import PERCENT
from regress_cli.record import Record
from regress_cli.spec.options import PredictionSpec
from regress_cli.table.conversion import Plan
from regress_cli.table.loading import parse_piece, piece_calls
from regress_cli.table.places import Places
from regress_cli.table.threads import Runner
from regress_cli.wording import count, listing, quoted

T = TypeVar("T")


class Predicted(Record, frozen=True):
    cells: Cells
    # By output column; NaN where the row has no prediction.
    numbers: dict[str, Floats]
    statuses: Ints


class Counts(Record, frozen=True):
    """How many rows have each status, and the first that has it."""

    rows: tuple[int, ...] = (0,) * len(Status)
    first: tuple[int | None, ...] = (None,) * len(Status)
    skipped: tuple[Skipped, ...] = ()
    negative: int = 0
    # Some (column, label) pairs that training never saw.
    unseen: tuple[tuple[str, str], ...] = ()
    evidence: Mapping[str, Evidence] = {}
    without_a_model: int = 0
    unconnected: int = 0

    def __add__(self, later: "Counts") -> "Counts":
        return Counts(
            tuple(a + b for a, b in zip(self.rows, later.rows, strict=True)),
            tuple(b if a is None else a for a, b in zip(self.first, later.first, strict=True)),
            self.skipped + later.skipped,
            self.negative + later.negative,
            tuple(sorted({*self.unseen, *later.unseen}))[:100],
            add_evidence(dict(self.evidence), dict(later.evidence)),
            self.without_a_model + later.without_a_model,
            self.unconnected + later.unconnected,
        )


class Predictions(Record, frozen=True):
    """All that it takes to predict a piece of the input."""

    model: Model | Grouped
    options: PredictionSpec
    # For every column, and what it rests on unless the whole file has settled it.
    plan: Plan
    proposal: Proposal | None
    # The input's columns that go into the output.
    passing: tuple[str, ...]
    # The file's spelling of each column that the model needs.
    spellings: Mapping[str, str]
    places: Places
    # The new columns: those of numbers, then the status.
    added: tuple[str, ...]
    hides_percents: bool
    lagged: Lagged | None

    @property
    def decimal(self) -> str:
        """For the new columns: the input's, so far as it has shown one."""
        readings = self.plan.readings
        marks = {readings[name].decimal for name in self.spellings.values()} - {None}
        marks = marks or {reading.decimal for reading in readings.values()} - {None}
        return "," if marks == {","} else "." if marks else self.model.models[0].provenance.decimal

    def notes(self, counts: Counts) -> Iterator[str]:
        design, models = self.model.design, self.model.models
        target = models[0].response.target
        needed = self.spellings.values()
        if self.options.set and (idle := [n for n in self.plan.readings if n not in needed]):
            yield f"--set: the model does not use {listing(idle)}."
        if counts.unseen:
            known = self.model.grouping.design if isinstance(self.model, Grouped) else design
            yield f"Labels that training never saw: {spell_unseen(known, counts.unseen)}."
        if counts.unconnected:
            yield (
                f"{count(counts.unconnected, 'row')} with absorbed labels that no chain of "
                "training rows links: the sum of their effects is arbitrary."
            )
        if self.model.by and counts.without_a_model:
            yield f"{count(counts.without_a_model, 'row')} in a group with no model: no prediction."
        for name, evidence in counts.evidence.items():
            if (cell := evidence.first_odd) and (unit := self.plan.readings[name].unit):
                yield f"{name} is in {unit}, which {quoted(cell.text)} is not known to be."
        if counts.negative and all(each.provenance.target_never_negative for each in models):
            some = count(counts.negative, "prediction")
            yield f"{some} below zero, which {target} never was in training."
        if (timeline := design.lags and design.lags[0].timeline) and not timeline.spacing:
            yield (
                f"Training's {timeline.time.name} was unevenly spaced, so a lag steps back through "
                "this file's own times, however far apart they are."
            )
        if counts.skipped:
            lines = (
                f"{self.places.briefly(place)} ({why})" for place, why in sorted(counts.skipped)
            )
            yield f"Skipped as not data: {listing(lines)}."
        for name, reading in design.sources.items():
            order = self.plan.readings[self.spellings[name]].date_order
            trained = reading.date_order
            if {order, trained} == {DAY_FIRST, MONTH_FIRST}:
                yield f"Dates in {name} are read {order}, though in training they were {trained}."

    def stream(
        self,
        parts: Mapping[int, Part],
        runner: Runner,
        render: Callable[[Predicted], T],
        sep: str | None,
        skip: int = 0,
    ) -> Iterator[tuple[T, Counts]]:
        """A result for each piece after the first `skip`.

        With `sep`, cells may come as whole records that already have that separator.
        """
        columns = list(dict.fromkeys(self.spellings.values())) or self.plan.fetch.columns[:1]
        fetch = self.plan.fetch.only(columns).replace(
            passing=self.passing, passing_sep=sep, keeps_blanks=True
        )
        pieces = islice(piece_calls(parts, self.plan.replace(fetch=fetch)), skip, None)
        return track(runner.map(self._piece, ((*call, render) for call in pieces)), "Predicting")

    def _piece(
        self, piece: Piece, plan: Plan, origin: int, render: Callable[[Predicted], T]
    ) -> tuple[T, Counts]:
        parsed = parse_piece(piece, plan, origin)
        if self.proposal:
            self.proposal.check(parsed.evidence)
        for name, evidence in parsed.evidence.items():
            if problem := Profile(name, plan.readings[name], evidence).ambiguity():
                raise self.places.fault(name, problem)
            if self.hides_percents and plan.readings[name].unit == PERCENT and evidence.first_odd:
                raise DataError(
                    f"{self.places.where(evidence.first_odd.place)}: the model has {quoted(name)} "
                    "in %, and this kind of workbook does not say which cells are percents.",
                    "Save it as xlsx or CSV.",
                )
        computed = Computed(np.empty((len(self.added) - 1, 0)), np.empty(0, np.int8), set(), 0)
        if len(parsed.chunk):
            chunk = parsed.chunk.aliased(self.spellings)
            chunk = chunk.with_numbers(self.lagged.at(chunk.places) if self.lagged else {})
            chunk = with_derived(chunk, self.model.design.derived)
            computed, blanks = compute(self.model, self.options, chunk), list(parsed.cells.blanks)
            computed.numbers[:, blanks], computed.statuses[blanks] = np.nan, Status.MISSING_INPUT
        numbers, statuses = computed.numbers, computed.statuses
        rows = np.bincount(statuses, minlength=len(Status)).tolist()
        first = (
            int(parsed.chunk.places[np.argmax(statuses == s)]) if rows[s] else None for s in Status
        )
        batch = Predicted(parsed.cells, dict(zip(self.added, numbers, strict=False)), statuses)
        return render(batch), Counts(
            tuple(rows),
            tuple(first),
            tuple(parsed.skipped),
            int((numbers[0] < 0).sum()),
            tuple(computed.unseen),
            parsed.evidence,
            int(np.count_nonzero(np.isnan(numbers[0]) & (statuses == Status.UNSEEN_LEVEL))),
            computed.unconnected,
        )
