"""Rows that fail a condition go before the others are typed, and so leave no trace on them."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol, Self

import numpy as np
import pyarrow.compute as pc

from regress_cli.linalg import Floats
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

    def sift(self, chunk: Chunk, readings: Mapping[str, Reading]) -> tuple[Floats, frozenset[Any]]:
        """For each row 1, 0, or NaN if that is unknown; and anything that it noticed."""

    def checked(self, profiles: Mapping[str, Profile], found: frozenset[Any], kept: int) -> Self:
        """Once every row has been seen. It then knows how its columns are read."""


class Sifted(Record, frozen=True):
    """Of all the rows, kept or not."""

    excluded: int = 0
    # Of those, the rows for which a gap left the condition unknown.
    unknown: int = 0
    evidence: Mapping[str, Evidence] = {}
    found: frozenset[Any] = frozenset()

    def __add__(self, later: "Sifted") -> "Sifted":
        evidence = add_evidence(dict(self.evidence), dict(later.evidence))
        excluded, unknown = self.excluded + later.excluded, self.unknown + later.unknown
        return Sifted(excluded, unknown, evidence, self.found | later.found)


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
        truths, found = self.condition.sift(chunk, self.plan.readings)
        kept, unknown = truths == 1, int(np.isnan(truths).sum())
        if not kept.all():
            chosen = from_numpy(kept.nonzero()[0])
            columns = {
                name: pc.take(column, chosen, boundscheck=False)
                for name, column in cells.columns.items()
            }
            cells = cells.replace(lines=cells.lines[kept], columns=columns)
        return cells, Sifted(len(kept) - len(cells.lines), unknown, evidence, found)
