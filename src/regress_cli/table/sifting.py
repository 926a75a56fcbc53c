"""Rows that fail a condition go before the others are typed, and so leave no trace on them."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol, Self

import pyarrow.compute as pc

from regress_cli.linalg import Mask
from regress_cli.read.arrow import from_numpy
from regress_cli.read.evidence import Evidence, add_evidence
from regress_cli.read.part import Cells
from regress_cli.read.profile import Profile, Reading
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk
from regress_cli.table.conversion import Plan, type_cells


class Condition(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def columns(self) -> Collection[str]: ...

    @property
    def ids(self) -> Collection[str]:
        """Those of its columns that must be read as labels."""

    def sift(self, chunk: Chunk, readings: Mapping[str, Reading]) -> tuple[Mask, frozenset[Any]]:
        """The rows to keep, and anything that it noticed in them all."""

    def checked(self, profiles: Mapping[str, Profile], found: frozenset[Any], kept: int) -> Self:
        """Once every row has been seen. It then knows how its columns are read."""


class Sifted(Record, frozen=True):
    """Of all the rows, kept or not."""

    excluded: int = 0
    evidence: Mapping[str, Evidence] = {}
    found: frozenset[Any] = frozenset()

    def __add__(self, later: "Sifted") -> "Sifted":
        evidence = add_evidence(dict(self.evidence), dict(later.evidence))
        return Sifted(self.excluded + later.excluded, evidence, self.found | later.found)


class Sieve(Record, frozen=True):
    condition: Condition
    # For the condition's columns, whose readings rest on all the rows.
    plan: Plan

    @classmethod
    def of(cls, condition: Condition, plan: Plan) -> "Sieve":
        columns = list(condition.columns)
        return cls(
            condition,
            plan.replace(
                fetch=plan.fetch.only(columns),
                readings={name: plan.readings[name] for name in columns},
                used=frozenset(columns),
            ),
        )

    def sift(self, cells: Cells, origin: int) -> tuple[Cells, Sifted]:
        if not len(cells.lines):
            return cells, Sifted()
        chunk, evidence = type_cells(cells, self.plan, origin)
        kept, found = self.condition.sift(chunk, self.plan.readings)
        if not kept.all():
            chosen = from_numpy(kept.nonzero()[0])
            columns = {
                name: pc.take(column, chosen, boundscheck=False)
                for name, column in cells.columns.items()
            }
            cells = cells.replace(lines=cells.lines[kept], columns=columns)
        return cells, Sifted(len(kept) - len(cells.lines), evidence, found)
