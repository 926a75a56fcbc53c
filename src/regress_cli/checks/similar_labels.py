"""Labels that were typed in several ways: taken for one, or kept apart if they may be codes."""

from collections.abc import Callable, Sequence

from regress_cli.checks.subjects import ChosenColumns, Verdict
from regress_cli.design.factors import Labels
from regress_cli.errors import Tip
from regress_cli.read.labels import label_key, plain
from regress_cli.results.findings import Draft, Finding
from regress_cli.wording import listing, quoted, typed


def check(chosen: ChosenColumns) -> Verdict:
    loose = [each for each in chosen.labels if not each.is_exact]
    findings: list[Finding] = []
    if apart := _alike(loose, lambda each: each.levels, plain):
        message = f"These may be codes, so they are kept apart: {_spelled(apart)}."
        advice = "If they mean the same, spell them alike in the file."
        names = list(apart)
        tip = Tip(
            f"If they differ, say so with --exact-labels {typed(*names)}.", {"exact_labels": names}
        )
        findings.append(
            Draft("similar_labels", "warning", message, advice, tuple(apart), tips=[tip])
        )
    varied = [each for each in loose if each.variants]
    if merged := _alike(varied, lambda each: (*each.levels, *each.variants), label_key):
        message, names = f"Each of these is taken for one label: {_spelled(merged)}.", list(merged)
        tip = Tip(
            f"To keep them apart, add --exact-labels {typed(*names)}.", {"exact_labels": names}
        )
        findings.append(Draft("similar_labels", "note", message, "", tuple(merged), tips=[tip]))
    return Verdict(tuple(findings))


def _alike(
    factors: list[Labels], spellings: Callable[[Labels], Sequence[str]], key: Callable[[str], str]
) -> dict[str, list[list[str]]]:
    """By column, the groups of spellings that have one key."""
    found = {}
    for labels in factors:
        own, groups = spellings(labels), dict[str, list[str]]()
        if len(set(keys := list(map(key, own)))) < len(keys):
            for spelling, shared in zip(own, keys, strict=True):
                groups.setdefault(shared, []).append(spelling)
        if several := [group for group in groups.values() if len(group) > 1]:
            found[labels.column] = several
    return found


def _spelled(found: dict[str, list[list[str]]]) -> str:
    cases = (
        f"{' / '.join(map(quoted, each[:4]))} in {name}" for name in found for each in found[name]
    )
    return listing(cases, most=4)
