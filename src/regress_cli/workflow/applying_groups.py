"""A model of --by on a file: each group's own model on that group's rows."""

from collections.abc import Callable, Iterator, Mapping
from itertools import starmap

import numpy as np

from regress_cli.checks.subjects import Verdict
from regress_cli.design.levels import UNSEEN
from regress_cli.errors import TooLittleData
from regress_cli.estimators.tally import metrics_of
from regress_cli.linalg import Ints, Mask
from regress_cli.model.schema import Grouped, Saved
from regress_cli.record import Record
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.results.records import Report
from regress_cli.spec.spec import Spec
from regress_cli.table.partition import partition
from regress_cli.table.places import lines_of
from regress_cli.table.scan import copies, joined, scan
from regress_cli.table.split import Role, Rows, Split
from regress_cli.table.table import Table
from regress_cli.wording import count, listing
from regress_cli.workflow.applying import Applied, Assessed, Yardstick, apply_model
from regress_cli.workflow.groups import Examined, Gathered, Group, over_groups

# Of the rows.
_MANY = 0.05


class GroupedRows(Record, frozen=True):
    """A table's rows, by the model's groups."""

    model: Grouped
    # With the columns that the model derives.
    table: Table
    # For each row. UNSEEN where its group has no model.
    groups: Ints
    spec: Spec

    @classmethod
    def of(cls, model: Grouped, table: Table, spec: Spec) -> "GroupedRows":
        groups = table.reduce("Grouping", model.grouping.assigning())
        has_model = np.array([*map(bool, model.members), False])
        if not has_model[groups].any():
            columns = listing(model.grouping.columns)
            raise TooLittleData(f"{table.source.name} has no {columns} that the model knows.")
        return cls(model, table, np.where(has_model[groups], groups, UNSEEN), spec)

    @property
    def rows(self) -> list[Ints]:
        """Of each group."""
        sizes = np.bincount(self.groups + 1, minlength=len(self.model.members) + 1)
        return np.split(np.argsort(self.groups, kind="stable"), np.cumsum(sizes))[1:-1]

    def tables(self) -> Iterator[tuple[int, Table]]:
        wanted, columns = range(len(self.model.members)), list(self.table.profiles)
        return partition(self.table, self.groups, wanted, columns, self.spec.scale.memory)

    def gathered(self, work: Callable[[Group], Examined]) -> Gathered:
        first = self.model.models[0]
        may_take_logs = self.table.profiles[first.response.target].evidence.extent.low > 0
        names, groups = self.model.grouping.names, starmap(Group, self.tables())
        gathered = over_groups(self.spec, names, groups, work, first.adviser, may_take_logs)
        return gathered.replace(verdict=gathered.verdict + self._without_a_model())

    def _without_a_model(self) -> Verdict:
        rows, checked = Rows.where(self.groups == UNSEEN), frozenset(["unseen_level"])
        if not rows.count:
            return Verdict(checked=checked)
        gathering = scan(rows, lambda chunk: copies(chunk.places[:MOST_LINES]))
        (places,) = joined(self.table.reduce("Checking", gathering))
        columns = self.model.grouping.columns
        finding = Finding(
            "unseen_level",
            severity(rows.count > _MANY * self.table.rows),
            f"{count(rows.count, 'row')} with a {listing(columns)} that has no model; the first is "
            f"{self.table.places.briefly(places[0])}.",
            "They are not scored, and get no prediction.",
            tuple(columns),
            lines_of(places[:MOST_LINES]),
        )
        return Verdict((finding,), checked=checked)


class AppliedGroups(Record, frozen=True):
    """It answers as an Applied does, for the whole table."""

    name: str
    saved: Saved
    rows: GroupedRows
    # By group, without their tables, which might not all fit in memory. Or else why there is none.
    parts: Mapping[int, Applied]
    failures: Mapping[int, TooLittleData]
    split: Split
    unseen: Mask
    # Beside other models its R² must be against the same mean as theirs.
    is_compared: bool = False
    notes: tuple[str, ...] = ()

    @property
    def weights(self) -> str | None:
        return next(iter(self.parts.values())).weights

    @property
    def sources(self) -> list[str]:
        return list(self.rows.model.design.sources)

    @property
    def seen_share(self) -> float:
        new = [(each.seen_share, each.split.having(Role.NEW).count) for each in self.parts.values()]
        return sum(share * rows for share, rows in new) / max(1, sum(rows for _, rows in new))

    @property
    def knows_rows_by_value(self) -> bool:
        return any(each.knows_rows_by_value for each in self.parts.values())

    @property
    def yardstick(self) -> Yardstick:
        return next(iter(self.parts.values())).yardstick

    def judged_by(self, yardstick: Yardstick) -> "AppliedGroups":
        return self.replace(parts={g: each.judged_by(yardstick) for g, each in self.parts.items()})

    def unweighted(self) -> "AppliedGroups":
        return self.replace(parts={group: each.unweighted() for group, each in self.parts.items()})

    def on(self, split: Split) -> "AppliedGroups":
        rows = self.rows.rows
        parts = {g: each.on(Split(split.roles[rows[g]])) for g, each in self.parts.items()}
        return self.replace(parts=parts, split=split, is_compared=True)

    def assess(self, season: int | None) -> Assessed:
        stored = self.saved.report.groups or ()

        def work(group: Group) -> Examined:
            if group.number in self.failures:
                raise self.failures[group.number]
            applied = self.parts[group.number].replace(table=group.table)
            own = applied.assess(season)
            report = Report(
                "evaluate",
                applied.data,
                stored[group.number].model,
                metrics=metrics_of(own.tallies),
                forecast=own.forecast,
                notes=(*applied.notes, *own.notes),
            )
            return Examined(report, own.verdict, own.tallies)

        gathered = self.rows.gathered(work)
        tallies = gathered.tallies(within=not self.is_compared)
        return Assessed(
            tallies, gathered.verdict, gathered.forecast, gathered.notes, gathered.reports
        )


def apply_groups(name: str, saved: Saved, rows: GroupedRows, confidence: float) -> AppliedGroups:
    whole, positions = rows.table, rows.rows
    roles, unseen = np.full(whole.rows, Role.DROPPED, np.int8), np.zeros(whole.rows, bool)
    parts, failures = {}, {}
    for group, table in rows.tables():
        model = rows.model.members[group]
        assert model
        try:
            applied = apply_model(table, name, model, confidence)
        except TooLittleData as error:
            failures[group] = error
            continue
        roles[positions[group]], unseen[positions[group]] = applied.split.roles, applied.unseen
        parts[group] = applied.replace(table=whole)
    if not parts:
        raise next(iter(failures.values()))
    return AppliedGroups(name, saved, rows, parts, failures, Split(roles), unseen)
