"""Which columns are features by default, and why the others are set aside."""

from collections.abc import Iterable

from regress_cli.read.profile import Profile
from regress_cli.results.findings import Finding
from regress_cli.table.table import Table
from regress_cli.wording import listing, typed

MOST_LABELS = 100

_COUNTER = "counts the rows"
_TOO_VARIED = (f"has more than {MOST_LABELS} labels", "has a different label in most rows")


def default_features(
    table: Table, candidates: Iterable[str], labelled: frozenset[str]
) -> tuple[list[str], list[Finding]]:
    reasons = {name: _reason(table, table.profiles[name], name in labelled) for name in candidates}
    counters = [name for name, reason in reasons.items() if reason == _COUNTER]
    if len(counters) == 1 and all(reasons.values()):
        reasons[counters[0]] = ""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    features = by_reason.pop("", [])
    return features, [_set_aside(names, reason) for reason, names in by_reason.items()]


def _reason(table: Table, profile: Profile, labelled: bool) -> str:
    extent, labels = profile.evidence.extent, profile.evidence.labels
    if profile.kind == "empty":
        return "is empty"
    if labelled:
        return ""
    if profile.name in table.source.first.unnamed:
        return "has no name, as row names do"
    if profile.kind == "date":
        return "holds dates"
    if profile.kind == "text":
        if labels is None or len(labels) > MOST_LABELS:
            return _TOO_VARIED[0]
        if 2 * sum(times == 1 for times in labels.values()) > profile.rows:
            return _TOO_VARIED[1]
        return "is constant" if len(labels) == 1 else ""
    if 2 * profile.gaps > profile.rows:
        return "is more than half gaps"
    if extent.low == extent.high and not profile.problem():
        return "is constant"
    if extent.counts_up and extent.low in (0, 1):
        return _COUNTER
    if extent.whole and profile.evidence.distinct >= 0.9 * (profile.rows - profile.gaps):
        return "is an id"
    return ""


def _set_aside(names: list[str], reason: str) -> Finding:
    first = names[0]
    if reason in _TOO_VARIED:
        advice = f"To use it, add --categorical {typed(first)}."
    elif reason == "holds dates":
        advice = f"Split by it with --time {typed(first)}, or name it in --features or --formula."
    else:
        advice = "" if reason == "is empty" else "To use it, list it with the others in --features."
    subject = listing(names, most=8) + (": each" if len(names) > 1 else "")
    return Finding("column_set_aside", "note", f"{subject} {reason}.", advice, tuple(names))
