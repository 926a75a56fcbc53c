"""`describe`: how the file and each column were read."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from regress_cli.checks.missing_codes import suspected_missing_codes
from regress_cli.checks.similar_labels import similar_labels
from regress_cli.design.default_features import default_features
from regress_cli.design.learning import LARGEST
from regress_cli.linalg import finite
from regress_cli.linalg.summary import Summary, merge, summarise
from regress_cli.linalg.vif import correlation_matrix
from regress_cli.read.evidence import extent_of
from regress_cli.read.profile import TypeHints
from regress_cli.read.source import open_source
from regress_cli.results.findings import in_order
from regress_cli.results.records import ColumnInfo, Report
from regress_cli.spec.spec import Spec
from regress_cli.table.chunk import Chunk
from regress_cli.table.loading import Executor, propose, read_table
from regress_cli.table.table import Table
from regress_cli.workflow.columns import data_info, skipped_lines
from regress_cli.workflow.outcome import Outcome

_LABELS_SHOWN = 10


def describe(spec: Spec, data: Any, executor: Executor) -> Outcome:
    """A column that `fit` would refuse is described here, with the reason as a note."""
    asked = spec.columns.target
    source = open_source(data, spec.file, [asked] if asked else [])
    target = source.names.one(asked, "--target") if asked else None
    proposed = propose(source, TypeHints()).readings
    dated = frozenset(name for name, reading in proposed.items() if reading.kind == "date")
    table = read_table(source, TypeHints(used=dated), executor)
    profiles = table.profiles
    problems = {name: problem for name in profiles if (problem := profiles[name].problem())}
    features, set_aside = default_features(
        table, (n for n in profiles if n != target), source.first.labelled
    )
    dates = [name for name in dated - problems.keys() if profiles[name].kind == "date"]
    numbers = [name for name in profiles if profiles[name].kind == "number"]
    related = _correlations(table, numbers + dates, target) if target in numbers else {}
    info = data_info(
        table, dict.fromkeys(features, "feature") | ({target: "target"} if target else {})
    )
    columns = tuple(
        _detailed(table, each, each.name in dates, related.get(each.name)) for each in info.columns
    )
    findings = [
        *skipped_lines(table),
        *set_aside,
        *suspected_missing_codes(table, numbers),
        similar_labels({name: profiles[name].evidence.labels or () for name in features}),
    ]
    notes = tuple(str(table.places.fault(name, problem)) for name, problem in problems.items())
    return Outcome(
        Report("describe", replace(info, columns=columns), notes=notes, findings=in_order(findings))
    )


def _detailed(
    table: Table, info: ColumnInfo, is_date: bool, correlation: float | None
) -> ColumnInfo:
    evidence = table.profiles[info.name].evidence
    extent = evidence.extent
    if is_date:
        extent = extent_of(table.keys(info.name))[0]
    info = replace(info, low=finite(extent.low), high=finite(extent.high), correlation=correlation)
    if info.kind != "text" or evidence.labels is None:
        return info
    commonest = tuple(label for label, _ in evidence.labels.most_common(_LABELS_SHOWN))
    return replace(info, distinct=len(evidence.labels), labels=commonest)


def _correlations(table: Table, names: list[str], target: str | None) -> dict[str, float | None]:
    """Each on the rows that have both values."""
    names = [name for name in names if name != target]
    pairs = table.reduce(
        "Correlating", partial(_pairs, names, target or ""), lambda a, b: list(map(merge, a, b))
    )
    return {
        n: finite(correlation_matrix(pair)[0, 1])
        for n, pair in zip(names, pairs, strict=True)
        if pair
    }


def _pairs(names: list[str], target: str, chunk: Chunk) -> list[Summary | None]:
    pairs = (np.array([chunk.numbers(name), chunk.numbers(target)]) for name in names)
    known = (
        p if abs(p).max() < LARGEST else p.compress((abs(p) < LARGEST).all(0), 1) for p in pairs
    )
    return [summarise(pair.T) if pair.size else None for pair in known]
