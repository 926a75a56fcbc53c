"""--by: the same work for each group, gathered into one report."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import Context
from functools import partial
from typing import Any, NamedTuple

from regress_cli.checks.registry import advised
from regress_cli.checks.subjects import Verdict
from regress_cli.errors import RegressError, Tip, TooLittleData
from regress_cli.estimators.tally import Tally, judged_by, metrics_of, pooled
from regress_cli.model.schema import Model
from regress_cli.progress import track
from regress_cli.record import Record
from regress_cli.report.data_info import data_info
from regress_cli.report.tenths import tenths_of
from regress_cli.results.findings import MOST_LINES, Draft, Finding
from regress_cli.results.records import DataInfo, Forecast, Report
from regress_cli.spec.advice import Adviser
from regress_cli.spec.metrics import SETS
from regress_cli.spec.spec import Spec
from regress_cli.table.forks import map_in_forks
from regress_cli.table.table import Table
from regress_cli.table.threads import thread_count
from regress_cli.wording import count, listing, quoted

_GROUPS_TRIED = 5
_UNSOUGHT = (Tip("", {}),)


class Examined(Record, frozen=True):
    """Of one group. Its findings are in the verdict, and not yet in the report."""

    report: Report
    verdict: Verdict = Verdict()
    tallies: Mapping[str, Tally] = {}
    model: Model | None = None
    # From `diagnose`: a column for each statistic, with an item for each row.
    row_stats: Mapping[str, Any] = {}


class Gathered(Record, frozen=True):
    # By group. One with too little data has only a report, whose note says why.
    results: Mapping[int, Examined]
    verdict: Verdict

    @property
    def fitted(self) -> list[Examined]:
        return [each for each in self.results.values() if each.tallies]

    @property
    def reports(self) -> tuple[Report, ...]:
        return tuple(each.report for each in self.results.values())

    @property
    def notes(self) -> tuple[str, ...]:
        """Those that hold for most groups. Each group's report has its own."""
        notes = Counter(note for each in self.fitted for note in each.report.notes)
        return tuple(note for note, groups in notes.items() if 2 * groups > len(self.fitted))

    @property
    def forecast(self) -> Forecast | None:
        pairs = [(e.report.forecast, e.tallies["naive"]) for e in self.fitted if e.report.forecast]
        if not pairs:
            return None
        squares = sum(naive.weight * (own.rmse or 0) ** 2 for own, naive in pairs)
        season = Counter(own.season for own, _ in pairs).most_common(1)[0][0]
        return Forecast(season, (squares / sum(naive.weight for _, naive in pairs)) ** 0.5)

    def tallies(self, within: bool = True) -> dict[str, Tally]:
        """`within` takes each row's distance from its own group's mean as what is to explain."""
        groups = [each.tallies for each in self.fitted]
        by_set = {name: [own[name] for own in groups if name in own] for name in SETS}
        for name in ("test", "cv"):  # in a group without copies, every row is unseen
            if by_set[unseen := f"{name}_unseen"]:
                by_set[unseen] = [own.get(unseen, own[name]) for own in groups if name in own]
        judged = judged_by([name for name in SETS if by_set[name]])
        by_set["baseline"] = [own["baseline"] for own in groups if judged_by(own) == judged]
        return {name: _pooled(some, within) for name, some in by_set.items() if some}

    def data(self, table: Table, roles: Mapping[str, str]) -> DataInfo:
        """Of the whole table. `roles` need not have the features."""
        groups = [each.report.data for each in self.fitted]
        features = {c.name: c.role for own in groups for c in own.columns if c.role == "feature"}
        used = sum(own.rows_used or 0 for own in groups)
        is_split = any(own.train_rows is not None for own in groups)
        how = max(groups, key=lambda own: own.rows_read).split
        return data_info(table, {**roles, **features}).replace(
            rows_used=used,
            rows_dropped=table.rows - used,
            train_rows=sum(own.train_rows or 0 for own in groups) if is_split else None,
            test_rows=sum(own.test_rows or 0 for own in groups) if is_split else None,
            split=how and f"in each group, {how}",
        )

    def summary(self, report: Report, by: Sequence[str]) -> Report:
        tallies = self.tallies()
        return report.replace(
            by=tuple(by),
            groups=self.reports,
            metrics=metrics_of(tallies),
            tenths=tenths_of(tallies),
            forecast=self.forecast,
            notes=(*report.notes, *self.notes),
        )


class Group(NamedTuple):
    number: int
    table: Table
    test: Table | None = None


def over_groups(
    spec: Spec,
    names: Sequence[str],
    groups: Iterable[Group],
    work: Callable[[Group], Examined],
    adviser: Adviser,
    may_take_logs: bool,
) -> Gathered:
    """`may_take_logs` is false if some group's target is not above zero."""
    results, findings = {}, _Findings(adviser, may_take_logs)
    attempt = partial(_attempt, spec.command, names, work)
    jobs = 1 if spec.scale.scheduler else thread_count(spec.scale.jobs)
    done = (
        pair
        for some in _rounds(groups, spec.scale.memory)
        for pair in zip(some, map_in_forks(attempt, some, jobs), strict=True)
    )
    for group, result in track(done, "Groups", len(names)):
        verdict = result.verdict
        if findings.seeks_advice(verdict):  # which did not travel, and so takes the work again
            verdict = Context().run(work, group).verdict
        own = Context().run(findings.add, names[group.number], verdict)
        report = result.report.replace(findings=own)
        results[group.number] = result.replace(report=report, verdict=Verdict())
    failed = [each.report for each in results.values() if not each.tallies]
    if len(failed) == len(results):
        why = f" In the first: {failed[0].notes[0]}" if failed else ""
        raise TooLittleData(f"No group has enough data.{why}")
    verdict = findings.gathered(len(results) - len(failed))
    return Gathered(results, verdict + Verdict(tuple(_too_small(failed))))


def _rounds(groups: Iterable[Group], memory: float) -> Iterator[list[Group]]:
    """As many as can be held at once."""
    some: list[Group] = []
    cells = 0
    for group in groups:
        some.append(group)
        cells += group.table.rows * len(group.table.profiles)
        if 8 * cells > memory / 4:
            yield some
            some, cells = [], 0
    yield some


def _attempt(
    command: str, names: Sequence[str], work: Callable[[Group], Examined], group: Group
) -> Examined:
    """With only what is kept of it, and nothing that holds on to its rows."""
    name = names[group.number]
    try:
        result = Context().run(work, group)  # where nothing listens to its progress
    except TooLittleData as error:
        result = Examined(Report(command, data_info(group.table, {}), notes=(error.message,)))
    except RegressError as error:
        error.message = f"In group {quoted(name)}: {error.message}"
        error.args = (error.message, error.hint)
        raise
    findings = (
        each.replace(tips=_UNSOUGHT) if isinstance(each, Draft) and each.is_lazy else each
        for each in result.verdict.findings
    )
    report = result.report.replace(name=name, search=None, correlations=None, descent=None)
    return result.replace(report=report, verdict=result.verdict.replace(findings=tuple(findings)))


class _Findings:
    """Each kind of finding once, as one of the groups that have it drew it."""

    def __init__(self, adviser: Adviser, may_take_logs: bool) -> None:
        self.adviser, self.may_take_logs = adviser, may_take_logs
        self.checked: frozenset[str] = frozenset()
        self.found: dict[tuple[str, str, int], dict[str, Finding]] = {}

    def seeks_advice(self, verdict: Verdict) -> bool:
        return any(
            isinstance(each, Draft) and each.tips == _UNSOUGHT and _lacks_advice(alike)
            for each, alike in self._kinds(verdict)
        )

    def _kinds(self, verdict: Verdict) -> Iterator[tuple[Finding, dict[str, Finding]]]:
        """Each finding, and those of its kind so far, by group."""
        earlier = Counter[tuple[str, str]]()
        for each in verdict.findings:
            kind = each.code, each.severity
            yield each, self.found.setdefault((*kind, earlier[kind]), {})
            earlier[kind] += 1

    def add(self, group: str, verdict: Verdict) -> tuple[Finding, ...]:
        """The group's own. Advice may cost fits, so it is sought only until some is found."""
        own = []
        for each, alike in self._kinds(verdict):
            if isinstance(each, Draft):
                tips = (t for t in each.tips if self.may_take_logs or "log_target" not in t.options)
                each = each.replace(tips=tips if _lacks_advice(alike) else ())
            (alike[group],) = advised(Verdict((each,)), self.adviser).findings
            own.append(alike[group])
        self.checked |= verdict.checked
        return tuple(own)

    def gathered(self, groups: int) -> Verdict:
        findings = (_as_one(alike, groups) for alike in self.found.values())
        return Verdict(tuple(findings), checked=self.checked)


def _lacks_advice(alike: Mapping[str, Finding]) -> bool:
    return len(alike) < _GROUPS_TRIED and not any(each.advice for each in alike.values())


def _as_one(alike: Mapping[str, Finding], groups: int) -> Finding:
    (name, first), *others = sorted(alike.items(), key=lambda each: not each[1].advice)
    where = f"all {groups:,} groups"
    if len(alike) < groups:
        where = f"{len(alike):,} of {groups:,} groups ({listing(map(quoted, alike), most=4)})"
    message = f"In group {quoted(name)}, {_uncapitalised(first)}"
    if others and all(each.message == first.message for _, each in others):
        message = f"In each of {where.removeprefix('all ')}, {_uncapitalised(first)}"
    elif others:
        message = f"In {where}. {message}"
    return first.replace(
        message=message,
        columns=tuple(dict.fromkeys(column for f in alike.values() for column in f.columns)),
        lines=tuple(sorted(line for each in alike.values() for line in each.lines)[:MOST_LINES]),
    )


def _uncapitalised(finding: Finding) -> str:
    """Only our own words lose their capital."""
    word, space, rest = finding.message.partition(" ")
    is_ours = word.istitle() and not any(word in column for column in finding.columns)
    return (word.lower() if is_ours else word) + space + rest


def _too_small(failed: Sequence[Report]) -> Iterator[Finding]:
    if failed:
        sizes = (f"{quoted(x.name or '')} ({count(x.data.rows_read, 'row')})" for x in failed)
        yield Finding(
            "too_few_rows",
            "warning",
            f"Too little data in {count(len(failed), 'group')}: {listing(sizes, most=4)}. "
            f"In the first: {failed[0].notes[0]}",
            "Such groups have no scores, and any that has no model gets no predictions.",
        )


def _pooled(tallies: Sequence[Tally], within: bool) -> Tally:
    total = pooled(tallies)
    counted = [each for each in tallies if each.covered is not None]
    if 0 < len(counted) < len(tallies):  # some groups are too small for intervals
        share = sum(each.covered or 0 for each in counted) / sum(each.rows for each in counted)
        total = total.replace(covered=round(share * total.rows))
    if not within:
        return total
    null = total.null and total.null.replace(deviance=sum(each.null_deviance for each in tallies))
    return total.replace(spread=sum(each.spread for each in tallies), null=null)
