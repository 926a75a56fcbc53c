"""Which columns are features by default, and why the others are set aside."""

from collections.abc import Iterable

from regress_cli.errors import Tip
from regress_cli.read.deciding import looks_like_quantities
from regress_cli.read.labels import merged
from regress_cli.read.profile import Profile
from regress_cli.results.findings import Draft, Finding
from regress_cli.table.table import Table
from regress_cli.wording import listing, typed

MOST_LABELS = 100

_COUNTER, _DATES = "counts the rows", "holds dates"
_TOO_MANY = f"has more than {MOST_LABELS} labels"
# Such text is often people's names, which a model would then keep.
_ONE_EACH, _FEW_EACH = "has a different label in most rows", "has under 3 rows for each label"
_FEW_LABELS, _ROWS_A_LABEL = 20, 3


def default_features(
    table: Table,
    candidates: Iterable[str],
    labelled: frozenset[str],
    penalised: bool = False,
    learns_terms: bool = False,
) -> tuple[list[str], list[Finding]]:
    reasons = {name: _reason(table, table.profiles[name], name in labelled) for name in candidates}
    if learns_terms:
        reasons |= {n: "" for n, why in reasons.items() if _suits_a_gam(table.profiles[n], why)}
    counters = [name for name, reason in reasons.items() if reason == _COUNTER]
    if len(counters) == 1 and all(reasons.values()):
        reasons[counters[0]] = ""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    features = by_reason.pop("", [])
    return features, [_set_aside(table, *each, penalised) for each in by_reason.items()]


def _reason(table: Table, profile: Profile, labelled: bool) -> str:
    extent, labels = profile.evidence.extent, profile.evidence.labels
    if profile.kind == "empty":
        return "is empty"
    if labelled:
        return ""
    if profile.name in table.source.first.header.unnamed:
        return "has no name, as row names do"
    if profile.kind == "date":
        return _DATES
    if profile.kind == "text":
        if labels is None:
            return _TOO_MANY
        labels = merged(labels)
        if 2 * sum(times == 1 for times in labels.values()) > profile.rows:
            return _ONE_EACH
        if len(labels) > max(_FEW_LABELS, (profile.rows - profile.gaps) / _ROWS_A_LABEL):
            return _FEW_EACH
        return _TOO_MANY if len(labels) > MOST_LABELS else "is constant" if len(labels) == 1 else ""
    if 2 * profile.gaps > profile.rows:
        return "is more than half gaps"
    if extent.low == extent.high and not profile.problem():
        return "is constant"
    if extent.counts_up and extent.low in (0, 1):
        return _COUNTER
    if extent.whole and profile.evidence.distinct >= 0.9 * (profile.rows - profile.gaps):
        return "is an id"
    return ""


def _set_aside(table: Table, reason: str, names: list[str], penalised: bool) -> Finding:
    """With a way to bring it back only where that could help."""
    first, tips = names[0], []
    evidence = table.profiles[first].evidence
    if reason == _TOO_MANY:
        repeated = [name for name in names if _labels_repeat(table.profiles[name])]
        tips = _ways_to_use(table.profiles[repeated[0]], penalised) if repeated else []
    elif reason == _DATES:
        tips = [Tip(f"To hold out the latest rows, add --time {typed(first)}.", {"time": first})]
    elif reason == "is constant" and len(evidence.labels or ()) > 1:
        text = f"To keep its spellings apart, add --exact-labels {typed(first)}."
        tips = [Tip(text, {"exact_labels": first})]
    if reason in (_DATES, "is more than half gaps"):
        tips.append(Tip("To use it, list it with the others in --features.", {"features": first}))
    subject = listing(names, most=8) + (": each" if len(names) > 1 else "")
    return Draft(
        "column_set_aside", "note", f"{subject} {reason}.", columns=tuple(names), tips=tips
    )


def _suits_a_gam(profile: Profile, reason: str) -> bool:
    if reason == _DATES:
        extent = profile.evidence.extent
        return (
            extent.low < extent.high and 2 * profile.gaps <= profile.rows and not profile.problem()
        )
    return reason == _TOO_MANY and _labels_repeat(profile)


def _labels_repeat(profile: Profile) -> bool:
    evidence = profile.evidence
    has_few = evidence.labels or evidence.has_labels_within(evidence.filled / _ROWS_A_LABEL)
    return bool(has_few) and not looks_like_quantities(evidence)


def _ways_to_use(profile: Profile, penalised: bool) -> list[Tip]:
    name, labelled = typed(profile.name), {"categorical": profile.name}
    if penalised:
        return [Tip(f"To use it, add --categorical {name}.", labelled)]
    absorbed = Tip(f"To allow for it, add --absorb {name}.", {"absorb": profile.name})
    if profile.evidence.labels:
        return [absorbed, Tip(f"For a coefficient each, add --categorical {name}.", labelled)]
    text = f"To predict from it, add --model ridge --categorical {name}."
    return [absorbed, Tip(text, labelled | {"model": "ridge"})]
