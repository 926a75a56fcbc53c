"""Reading a stream as a whole file would be read.

Most cells can be read only one way, and their rows are predicted at once. The first that could be
read two ways waits for a pass over the whole file, which settles each column's reading.
"""

from collections.abc import Mapping
from functools import reduce

from regress_cli.errors import DataError
from regress_cli.progress import track
from regress_cli.read.deciding import decide
from regress_cli.read.evidence import Evidence, add_evidence
from regress_cli.read.part import Fetch, Piece
from regress_cli.read.profile import MARKS, Reading, TypeHints
from regress_cli.read.source import Source
from regress_cli.read.spelling import ORDERED, Form
from regress_cli.record import Record
from regress_cli.table.conversion import Plan, type_cells
from regress_cli.table.loading import (
    first_rows,
    is_misread,
    parse_piece,
    piece_calls,
    with_both_marks,
)
from regress_cli.table.threads import Runner
from regress_cli.wording import quoted


class Unsettled(Exception):
    """Some rows cannot be read until the rest have been seen."""


class Proposal(Record, frozen=True):
    """The readings that the first rows suggest, with what those rows showed of some columns."""

    readings: Mapping[str, Reading]
    first_rows: Mapping[str, Evidence]

    def check(self, evidence: Mapping[str, Evidence]) -> None:
        if any(self._is_in_doubt(name, own) for name, own in evidence.items()):
            raise Unsettled

    def _is_in_doubt(self, name: str, evidence: Evidence) -> bool:
        reading = self.readings[name]
        if reading.kind != "number":
            return reading.kind == "date" and evidence.count(*ORDERED) > 0
        is_shown = self.first_rows[name].count(Form.DOT, Form.COMMA) > 0
        others = [form for mark, form in MARKS.items() if mark != reading.decimal]
        return evidence.count(*others) > 0 or (
            not is_shown and evidence.count(Form.DOT_OR_COMMA) > 0
        )


class Settler(Record, frozen=True):
    source: Source
    hints: TypeHints
    # As the first rows proposed it, for every column.
    plan: Plan

    def proposal(self) -> Proposal:
        columns = tuple(self.hints.known) or self.plan.fetch.columns[:1]
        blind = Plan(Fetch(columns), {}, self.plan.options)
        return Proposal(self.plan.readings, type_cells(first_rows(self.source), blind, 0)[1])

    def settled(self, runner: Runner, written: Mapping[str, Evidence]) -> Plan:
        """`written` is the evidence of any rows that have been predicted already."""
        source, plan = self.source, self.plan
        # Another column's numbers may show the decimal mark.
        needed = [
            n for n, r in plan.readings.items() if r.kind == "number" or n in self.hints.known
        ]
        looking = plan.replace(fetch=plan.fetch.only(needed), used=frozenset())
        evidence = self._evidence(runner, looking)
        if mixed := with_both_marks(looking, evidence):
            evidence = self._evidence(runner, looking.corrected(plan.readings, mixed))
        readings = decide(evidence, source.first.dialect.sep, source.options, self.hints)
        for name, own in written.items():
            if readings[name].kind == "number" and is_misread(plan, name, readings[name], own):
                raise DataError(
                    f"{source.name}: the first rows of {quoted(name)} were read with one decimal "
                    "mark, but most of its cells have the other.",
                    f"Name the mark: --decimal {readings[name].decimal}",
                )
        wrong = {name for name in readings if readings[name] != plan.readings[name]}
        return plan.corrected({**plan.readings, **readings}, wrong)

    def _evidence(self, runner: Runner, plan: Plan) -> dict[str, Evidence]:
        found = runner.map(_evidence, piece_calls(dict(enumerate(self.source.parts)), plan))
        return reduce(add_evidence, track(found, "Reading"), {})


def _evidence(piece: Piece, plan: Plan, origin: int) -> dict[str, Evidence]:
    return parse_piece(piece, plan, origin).evidence
