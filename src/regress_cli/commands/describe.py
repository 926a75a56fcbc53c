"""`describe`: how the file and each column were read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from regress_cli.checks.registry import examine, with_verdict
from regress_cli.checks.subjects import ChosenColumns, Screened
from regress_cli.design.default_features import default_features
from regress_cli.design.factors import Labels
from regress_cli.design.number_columns import LARGEST
from regress_cli.expressions.where import Where
from regress_cli.linalg import Floats, finite
from regress_cli.linalg.summary import Summary, merge, summarise
from regress_cli.linalg.vif import correlation_matrix
from regress_cli.model.schema import Saved
from regress_cli.read.dates import NO_ORDER, in_century
from regress_cli.read.evidence import extent_of
from regress_cli.read.labels import merged
from regress_cli.read.missing import check_columns
from regress_cli.read.profile import Profile, TypeHints
from regress_cli.read.source import open_source, refuse_ignored
from regress_cli.read.spelling import NUMBERS, ORDERED, Form
from regress_cli.read.units import is_in_letters
from regress_cli.report.data_info import data_info
from regress_cli.results.records import ColumnInfo, Report
from regress_cli.spec.advice import ANY_FIT
from regress_cli.spec.spec import Spec
from regress_cli.table.chunk import Chunk
from regress_cli.table.executors import open_executor
from regress_cli.table.loading import Executor, propose, read_table
from regress_cli.table.scan import by_name, ready, scan, together
from regress_cli.table.table import Table
from regress_cli.wording import count
from regress_cli.workflow.delivery import Outcome, check_before_work

_LABELS_SHOWN = 10


def run(spec: Spec, models: Mapping[str, Saved], data: Any) -> Outcome:
    check_before_work(spec, models, data, set())
    with open_executor(spec.scale, data) as executor:
        return Outcome(_describe(spec, data, executor))


def _describe(spec: Spec, data: Any, executor: Executor) -> Report:
    """A column that `fit` would refuse is described here, with the reason as a note."""
    asked = spec.columns.target
    source = open_source(data, spec.file, [asked] if asked else [])
    refuse_ignored(source)
    check_columns(spec.file.na, source.names)
    target = source.names.one(asked, "--target") if asked else None
    proposed = propose(source, TypeHints()).readings
    dated = frozenset(name for name, reading in proposed.items() if reading.kind == "date")
    where = None if spec.rows.where is None else Where.of(spec.rows.where, source.names)
    table = read_table(source, TypeHints(used=dated), executor, where=where)
    profiles = table.profiles
    problems = {name: problem for name in profiles if (problem := profiles[name].problem())}
    features, set_aside = default_features(
        table, (n for n in profiles if n != target), source.first.header.labelled
    )
    dates = [name for name in dated - problems.keys() if profiles[name].kind == "date"]
    numbers = [name for name in profiles if profiles[name].kind == "number"]
    others = [name for name in numbers + dates if name != target and target in numbers]
    pairing = scan(None, partial(_pairs, others, target or ""), _merge) if others else ready({})
    pairs, days = table.reduce(
        "Correlating", together(pairing, by_name({n: table.keys(n) for n in dates}))
    )
    related = {name: finite(correlation_matrix(pair)[0, 1]) for name, pair in pairs.items()}
    info = data_info(
        table, dict.fromkeys(features, "feature") | ({target: "target"} if target else {})
    )
    columns = tuple(
        _detailed(table, c, days.get(c.name), related.get(c.name)) for c in info.columns
    )
    faults = (
        table.explain(p.cell.place) or table.places.fault(name, p) for name, p in problems.items()
    )
    notes = tuple(dict.fromkeys(map(str, faults)))
    labels = [_as_labels(profiles[name]) for name in features if profiles[name].kind == "text"]
    candidates = [profiles[name] for name in profiles if name not in source.first.header.labelled]
    chosen = ChosenColumns(labels, candidates, set_aside)
    verdict = examine(table, Screened(table, numbers), chosen)
    return with_verdict(
        Report("describe", info.replace(columns=columns), notes=notes), verdict, ANY_FIT
    )


def _as_labels(profile: Profile) -> Labels:
    """Each in its commonest spelling, commonest first."""
    spellings = profile.evidence.labels or Counter()
    levels = merged(spellings)
    variants = (each for each, _ in spellings.most_common() if each not in levels)
    return Labels(profile.name, levels=tuple(levels), variants=tuple(variants))


def _decisions(profile: Profile) -> Iterator[str]:
    """Whatever could have been read another way."""
    reading, evidence = profile.reading, profile.evidence
    if reading.kind == "number":
        if reading.decimal == "," and evidence.count(Form.COMMA, Form.DOT_OR_COMMA):
            yield "decimal comma"
        if evidence.units.multiplied and not reading.clock:
            yield "K, M and B multiply"
        bare = evidence.count(*NUMBERS) - sum(evidence.units.rows.values())
        if is_in_letters(reading.unit) and not reading.clock and bare:
            yield f"{count(bare, 'bare number')} in {reading.unit}"
        if reading.clock and evidence.count(Form.TWO_PARTS):
            yield f"two parts are {reading.clock}"
        if reading.is_lenient:
            yield f"{count(evidence.odd, 'other cell')} as gaps"
    elif reading.kind == "date":
        if evidence.count(*ORDERED, Form.AS_TOLD) and reading.date_order != NO_ORDER:
            yield reading.date_order
        if reading.century and (years := evidence.years.years(reading.date_order)):
            full = in_century(np.array([*years]), reading.century)
            yield f"two-digit years are {full.min()} to {full.max()}"
        if any(re.search(r":.*(Z|[-+][0-9:]+)$", cell.text) for cell in evidence.first.values()):
            yield "offsets applied"
    elif variants := _as_labels(profile).variants:
        yield f"{count(len(variants), 'other spelling')} merged"


def _detailed(
    table: Table, info: ColumnInfo, days: Floats | None, correlation: float | None
) -> ColumnInfo:
    profile = table.profiles[info.name]
    evidence = profile.evidence
    extent = evidence.extent if days is None else extent_of(days)[0]
    info = info.replace(low=finite(extent.low), high=finite(extent.high), correlation=correlation)
    info = info.replace(decisions=tuple(_decisions(profile)))
    if info.kind != "text" or evidence.labels is None:
        return info
    levels = _as_labels(profile).levels
    return info.replace(distinct=len(levels), labels=levels[:_LABELS_SHOWN])


def _pairs(names: list[str], target: str, chunk: Chunk) -> dict[str, Summary]:
    """Of each column with the target, on the rows that have both values."""
    pairs = {}
    for name in names:
        pair = np.array([chunk.numbers(name), chunk.numbers(target)])
        if not abs(pair).max() < LARGEST:
            pair = pair.compress((abs(pair) < LARGEST).all(axis=0), axis=1)
        if pair.size:
            pairs[name] = summarise(pair.T)
    return pairs


def _merge(left: dict[str, Summary], right: dict[str, Summary]) -> dict[str, Summary]:
    return left | right | {name: merge(left[name], right[name]) for name in left.keys() & right}
