"""Which rows can be used: those with a target, and without gaps that --missing will not fill."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.errors import DataError, Tip
from regress_cli.expressions.functions import FUNCTIONS
from regress_cli.expressions.labels import comparisons
from regress_cli.expressions.tree import backticked, written
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.families import FAMILIES
from regress_cli.read.profile import Profile
from regress_cli.record import Record
from regress_cli.results.findings import MOST_LINES, Draft, Finding, severity
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import lines_of
from regress_cli.table.scan import Scan, combined, copies, joined, ready, scan
from regress_cli.table.table import Table
from regress_cli.wording import count, exact, listing, quoted, typed

# Of the rows.
_HEAVY_LOSS = 0.2


class Usable(Record, frozen=True):
    rows: Mask
    # What was done about gaps in the features: drop, mean or median.
    policy: Literal["drop", "mean", "median"]
    gappy: frozenset[str]
    findings: tuple[Finding, ...]

    @property
    def losses(self) -> str:
        return " ".join(finding.message for finding in self.findings)


class _Gaps(Record, frozen=True):
    """The rows with a gap in any of some columns, and how many each column has."""

    rows: Mask
    by_column: dict[str, int]
    first_places: Ints
    # For each column, gappiest first: the rows that would keep a gap if it and those before went.
    remaining: dict[str, int]

    @property
    def total(self) -> int:
        return int(np.count_nonzero(self.rows))

    @property
    def blame(self) -> str:
        worst = sorted(self.by_column.items(), key=lambda each: -each[1])
        return listing(f"{name} ({gaps:,})" if len(worst) > 1 else name for name, gaps in worst)

    def finding(self, code: str, matters: bool, message: str, tips: Sequence[Tip] = ()) -> Draft:
        lines = lines_of(self.first_places)
        return Draft(code, severity(matters), message, "", tuple(self.by_column), lines, tips)

    def to_drop(self, rows: int) -> list[str]:
        """The gappiest columns, as many as it takes for the others to cost few of the rows."""
        enough = next(
            i for i, left in enumerate(self.remaining.values()) if left <= _HEAVY_LOSS * rows
        )
        return list(self.remaining)[: enough + 1]


class _Rule(NamedTuple):
    column: str
    takes: Callable[[Floats], Mask]
    why: str

    def takes_all(self, profile: Profile) -> bool:
        """Every rule is a range, or is of whole numbers in one."""
        extent = profile.evidence.extent
        if not extent.low <= extent.high:
            return False
        between = extent.low if extent.whole else (extent.low + extent.high) / 2
        return bool(self.takes(np.array([extent.low, between, extent.high])).all())


class _Fault(NamedTuple):
    """A value that cannot be used. It does no harm in a row that is dropped for a gap."""

    place: int
    has_gap: bool
    column: str
    value: float
    rule: str


def screening(
    table: Table,
    design: Design,
    response: Response,
    keys: Sequence[str],
    missing: str,
    droppable: float = 0.0,
) -> Scan[Usable]:
    """`keys` are other columns that a row needs, such as the time.

    `droppable` is the share of the rows that --missing auto drops, before it fills instead.
    """
    amounts, profiles = response.amounts, table.profiles
    lagged = [each.name for each in design.inputs if each.is_lagged]
    needed = dict.fromkeys([*response.columns, *keys, *lagged])
    required = [name for name in needed if profiles[name].gaps or name in amounts]
    numbers = (each.name for each in design.numeric_inputs if not each.is_lagged)
    features = [name for name in numbers if profiles[name].gaps]
    features.sort(key=lambda name: -profiles[name].gaps)
    rules = _rules(table, design, response, keys)

    def conclude(lacking: _Gaps, gaps: _Gaps, faults: list[_Fault], odd: list[Finding]) -> Usable:
        candidates = max(1, table.rows - lacking.total)
        by_default = "drop" if gaps.total <= droppable * candidates else "mean"
        policy: Any = by_default if missing == "auto" else missing
        findings: list[Finding] = []
        if lacking.total:
            kinds = {response.weights: "a weight", response.exposure: "an exposure"}
            zeros = [kind for name, kind in kinds.items() if name in lacking.by_column]
            zero = f" (or {listing(zeros, last='or')} of zero)" if zeros else ""
            blame = lacking.blame.replace(response.target, response.name)
            message = f"{count(lacking.total, 'row')} with no {blame}{zero}."
            findings += [lacking.finding("rows_dropped", False, message), *odd]
        if gaps.total:
            findings.append(_about_gaps(table, design, gaps, policy, candidates))
        fills = policy in ("mean", "median")
        if harmful := [fault for fault in faults if fills or not fault.has_gap]:
            raise _refusal(table, response, min(harmful))
        rows = ~lacking.rows if fills else ~(lacking.rows | gaps.rows)
        return Usable(rows, policy if fills else "drop", frozenset(gaps.by_column), tuple(findings))

    first_faults = partial(_first_faults, rules, required, features, amounts)
    return combined(
        conclude,
        _gaps(table, required, [], amounts),
        _gaps(table, features, required, amounts),
        scan(None, first_faults) if rules else ready([]),
        _events_without_exposure(table, response),
    )


def _events_without_exposure(table: Table, response: Response) -> Scan[list[Finding]]:
    target, exposure = response.target, response.exposure
    if not exposure or table.profiles[exposure].evidence.extent.low > 0:
        return ready([])

    def per_chunk(chunk: Chunk) -> list[list[Ints]]:
        return copies(chunk.places[(chunk.numbers(exposure) == 0) & (chunk.numbers(target) > 0)])

    def conclude(pieces: list[list[Ints]]) -> list[Finding]:
        (places,) = joined(pieces)
        message = f"In {count(len(places), 'row')}, {exposure} is 0 but {target} is above 0."
        advice, lines = "No rate can give that. Check them.", lines_of(places[:MOST_LINES])
        finding = Finding("rows_dropped", "note", message, advice, (exposure, target), lines)
        return [finding] if len(places) else []

    return scan(None, per_chunk).then(conclude)


def _gap_masks(chunk: Chunk, names: list[str], amounts: Sequence[str] = ()) -> Mask:
    """A row for each column. A weight or an exposure of zero is as good as none."""
    masks = np.empty((len(names), len(chunk)), bool)
    for mask, name in zip(masks, names, strict=True):
        mask[:] = chunk.gaps(name) | (name in amounts and chunk.numbers(name) == 0)
    return masks


def _gaps(table: Table, names: list[str], earlier: list[str], amounts: list[str]) -> Scan[_Gaps]:
    """Among the rows that have none in the `earlier` columns."""

    def per_chunk(chunk: Chunk) -> list[list[Ints]]:
        gaps = _gap_masks(chunk, names, amounts) & ~_gap_masks(chunk, earlier, amounts).any(axis=0)
        rows = np.asarray(gaps.any(axis=0))
        last = np.bincount(gaps[::-1, rows].argmax(axis=0), minlength=len(names))[::-1]
        counts = np.array([gaps.sum(axis=1), rows.sum() - last.cumsum()])
        return copies(rows, counts[None], chunk.places[rows][:MOST_LINES])

    def conclude(pieces: list[list[Ints]]) -> _Gaps:
        rows, counts, places = joined(pieces)
        own, remaining = (
            dict(zip(names, each, strict=True)) for each in counts.sum(axis=0).tolist()
        )
        by_column = {name: gaps for name, gaps in own.items() if gaps}
        return _Gaps(rows, by_column, places[:MOST_LINES], {n: remaining[n] for n in by_column})

    if not names:
        return ready(_Gaps(np.zeros(table.rows, bool), {}, np.empty(0, np.int64), {}))
    return scan(None, per_chunk).then(conclude)


def _about_gaps(table: Table, design: Design, gaps: _Gaps, policy: str, rows: int) -> Finding:
    if policy == "error":
        raise DataError(
            f"{table.places.where(gaps.first_places[0])} is the first of "
            f"{count(gaps.total, 'row')} with a gap, in {gaps.blame}.",
            "Fill them in, or choose --missing drop, mean or median.",
        )
    some = f"{count(gaps.total, 'row')} ({gaps.total / rows:.1%}) with a gap in {gaps.blame}"
    is_heavy, worst, tips = gaps.total > _HEAVY_LOSS * rows, gaps.to_drop(rows), []
    if is_heavy and len(worst) < len(design.inputs):
        complete = rows - gaps.remaining[worst[-1]]
        text = f"With --drop {typed(*worst)}, {complete:,} of the {rows:,} rows are complete."
        tips.append(Tip(text, {"drop": worst}))
    if blanks := _testing_labels(design, gaps.by_column):
        text = (
            f"An empty cell is neither equal to a label nor unequal. If it means no, use {blanks}."
        )
        tips.insert(0, Tip(text, {}))
    if policy != "drop":
        message = f"{some} took the training {policy}."
        return gaps.finding("gaps_filled", bool(blanks) and is_heavy, message, tips)
    text = "To keep such rows, at the cost of biased standard errors, use --missing mean."
    return gaps.finding(
        "rows_dropped", is_heavy, f"{some}.", [*tips, Tip(text, {"missing": "mean"})]
    )


def _testing_labels(design: Design, gappy: Iterable[str]) -> str:
    """How to write the first test of a label among these, so that an empty cell fails it."""
    trees = (design.derived[name] for name in gappy if name in design.derived)
    for column, labels in (test for tree in trees for test in comparisons(tree)):
        return f"I({written(column)}[{labels[0].text}])"
    return ""


def _rules(table: Table, design: Design, response: Response, keys: Sequence[str]) -> list[_Rule]:
    """But for those that a column's profile already clears."""

    def within(name: str, function: str, why: str) -> _Rule:
        own = FUNCTIONS[function]
        return _Rule(name, partial(np.less_equal, own.least), why.format(function, own.needs))

    rules = [
        within(each.column, each.function, "{}() needs values {}")
        for each in design.numbers
        if each.function
    ]
    if response.is_transformed:
        rules.append(within(response.target, response.transform, "a {} target must be {}"))
    if not response.is_gaussian:
        family = FAMILIES[response.family]
        why = f"a {response.family} target must be {family.needs}"
        rules.append(_Rule(response.target, family.takes, why))
    for name, what in ((response.weights, "a weight"), (response.exposure, "an exposure")):
        if name:
            rules.append(_Rule(name, partial(np.less_equal, 0), f"{what} cannot be negative"))
    rules = [rule for rule in rules if not rule.takes_all(table.profiles[rule.column])]
    dates = [name for name in (*design.sources, *keys) if table.profiles[name].kind == "date"]
    derived = [*design.derived, *response.derived]
    return rules + [_Rule(name, np.isfinite, "") for name in (*dates, *derived)]


def _first_faults(
    rules: list[_Rule],
    required: list[str],
    features: list[str],
    amounts: list[str],
    chunk: Chunk,
) -> list[_Fault]:
    kept = ~_gap_masks(chunk, required, amounts).any(axis=0)
    has_gap = np.asarray(_gap_masks(chunk, features).any(axis=0))
    faults = []
    for name, takes, why in rules:
        values = chunk.numbers(name)
        wrong = kept & (~(takes(values) | np.isnan(values)) | np.isinf(values))
        for gap in (False, True):
            for row in np.flatnonzero(wrong & (has_gap == gap))[:1]:
                faults.append(_Fault(int(chunk.places[row]), gap, name, values[row], why))
    return faults


def _refusal(table: Table, response: Response, fault: _Fault) -> DataError:
    if response.event and fault.column == response.target:
        return DataError(
            f"{table.places.where(fault.place)}: {quoted(response.name)} has neither of the two "
            "labels that the model was fitted on."
        )
    where = f"{table.places.where(fault.place)}: column {quoted(fault.column)}"
    if np.isinf(fault.value) and table.profiles[fault.column].kind != "date":
        return DataError(
            f"{table.places.where(fault.place)}: {fault.column} has no value here, as with a "
            "division by zero, the log of zero, or a date that cannot be read.",
            "Leave such rows out with --where, or change the expression.",
        )
    if np.isinf(fault.value):
        return DataError(
            f"{where} holds dates, but this cell is not a real one in the same format.",
            "Fix the cell, or give the --date-format.",
        )
    hint = ""
    if FAMILIES[response.family].is_binary and fault.column == response.target:
        test = f"I({backticked(fault.column)} == {exact(fault.value)})"
        hint = f"If that is the event, write {test} on the left of a --formula."
    return DataError(f"{where} is {exact(fault.value)}, but {fault.rule}.", hint)
