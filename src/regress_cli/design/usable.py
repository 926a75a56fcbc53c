"""Which rows can be used: those with a target, and without gaps that --missing will not fill."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.design.variables import FUNCTIONS
from regress_cli.errors import DataError
from regress_cli.linalg import Ints, Mask
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import Places, lines_of
from regress_cli.table.table import Table
from regress_cli.wording import count, exact, listing, quoted, typed

DROP_AT_MOST = 0.05


@dataclass(frozen=True)
class Gaps:
    """The rows with a gap in any of some columns, and how many each column has."""

    rows: Mask
    by_column: dict[str, int]
    places: Ints  # of the first few

    @property
    def total(self) -> int:
        return int(np.count_nonzero(self.rows))

    @property
    def blame(self) -> str:
        worst = sorted(self.by_column.items(), key=lambda each: -each[1])
        return listing(f"{name} ({gaps:,})" if worst[1:] else name for name, gaps in worst)

    def finding(self, code: str, matters: bool, message: str, advice: str) -> Finding:
        lines = lines_of(self.places)
        return Finding(code, severity(matters), message, advice, tuple(self.by_column), lines)


@dataclass(frozen=True)
class Usable:
    rows: Mask
    # What was done about gaps in the features: drop, mean or median.
    policy: str
    gappy: frozenset[str]
    findings: tuple[Finding, ...]


def find_usable(
    table: Table, design: Blueprint, response: Response, keys: Sequence[str], missing: str
) -> Usable:
    """`keys` are other columns that a row needs, such as the time."""
    needed = [response.target, *filter(None, [response.weights]), *keys]
    lacking = _find_gaps(table, needed, np.ones(table.rows, bool), response.weights)
    rows = ~lacking.rows
    gaps = _find_gaps(table, [each.name for each in design.numeric_inputs], rows)
    share = gaps.total / max(1, int(np.count_nonzero(rows)))
    policy = {"auto": "drop" if share <= DROP_AT_MOST else "mean"}.get(missing, missing)
    findings = []
    if lacking.total:
        zero = " (or a weight of zero)" if response.weights in lacking.by_column else ""
        message = f"{count(lacking.total, 'row')} with no {lacking.blame}{zero}."
        findings.append(lacking.finding("rows_dropped", False, message, ""))
    if gaps.total and policy == "error":
        raise DataError(
            f"{table.places.where(gaps.places[0])} is the first of {count(gaps.total, 'row')} "
            f"with a gap, in {gaps.blame}.",
            "Fill them in, or choose --missing drop, mean or median.",
        )
    if gaps.total:
        findings.append(_about_gaps(gaps, policy, share))
    if policy in ("drop", "error"):
        rows, policy = rows & ~gaps.rows, "drop"
    _check_values(table, design, response, keys, rows)
    return Usable(rows, policy, frozenset(gaps.by_column), tuple(findings))


def _about_gaps(gaps: Gaps, policy: str, share: float) -> Finding:
    rows = f"{count(gaps.total, 'row')} ({share:.1%}) with a gap in {gaps.blame}"
    if policy == "drop":
        advice = "To keep them, fit with --missing mean or --missing median."
        return gaps.finding("rows_dropped", share > 0.2, f"{rows}.", advice)
    worst = max(gaps.by_column, key=lambda name: gaps.by_column[name])
    advice = (
        f"Filling understates standard errors. See also --missing drop, or --drop {typed(worst)}."
    )
    return gaps.finding("gaps_filled", False, f"{rows} took the training {policy}.", advice)


def _find_gaps(table: Table, names: list[str], among: Mask, weights: str | None = None) -> Gaps:
    names = [n for n in dict.fromkeys(names) if table.profiles[n].gaps or n == weights]
    if not names:
        return Gaps(np.zeros(table.rows, bool), {}, np.empty(0, np.int64))
    look = partial(_gaps_in, names, weights)
    rows, counts, places = table.collect("Finding gaps", look, among)
    by_column = dict(zip(names, counts.sum(axis=0).tolist(), strict=True))
    return Gaps(rows, {n: gaps for n, gaps in by_column.items() if gaps}, places[:MOST_LINES])


def _gaps_in(
    names: list[str], weights: str | None, chunk: Chunk, among: Mask
) -> tuple[Mask, Ints, Ints]:
    gaps = np.empty((len(names), len(chunk)), bool)
    for row, name in zip(gaps, names, strict=True):
        row[:] = chunk.gaps(name) | (name == weights and chunk.numbers(name) == 0)
    gaps &= among
    rows = np.asarray(gaps.any(axis=0))
    return rows, gaps.sum(axis=1)[None, :], chunk.places[rows][:MOST_LINES]


def _check_values(
    table: Table, design: Blueprint, response: Response, keys: Sequence[str], rows: Mask
) -> None:
    """Refuse the first value that a logarithm, a root, a weight or a date cannot be."""
    rules = [
        (each.column, function.least, f"{each.transform}() needs values {function.needs}")
        for each in design.variables
        if (function := FUNCTIONS.get(each.transform))
    ]
    if response.log:
        rules.append((response.target, FUNCTIONS["log"].least, "a log target must be above 0"))
    if response.weights:
        rules.append((response.weights, 0.0, "a weight cannot be negative"))
    rules = [
        rule
        for rule in rules
        if not rule[1] <= table.profiles[rule[0]].evidence.extent.low < np.inf
    ]
    dates = [n for n in (*design.input_named, *keys) if table.profiles[n].kind == "date"]
    rules += [(name, -np.inf, "") for name in dates]
    if rules:
        table.gather("Checking values", partial(_check_chunk, rules, table.places), rows)


def _check_chunk(
    rules: list[tuple[str, float, str]], places: Places, chunk: Chunk, rows: Mask
) -> None:
    for name, least, why in rules:
        values = chunk.numbers(name)
        if (wrong := np.flatnonzero(rows & ((values < least) | np.isinf(values)))).size:
            where = f"{places.where(chunk.places[wrong[0]])}: column {quoted(name)}"
            if np.isinf(values[wrong[0]]):
                raise DataError(
                    f"{where} holds dates, but this cell is not a real one in the same format.",
                    "Fix the cell, or give the --date-format.",
                )
            raise DataError(f"{where} is {exact(values[wrong[0]])}, but {why}.")
