"""Labels that are probably one label, typed two ways."""

import unicodedata

from regress_cli.checks.subjects import ChosenColumns
from regress_cli.read.names import loose
from regress_cli.results.findings import Finding
from regress_cli.wording import listing, quoted


def check(chosen: ChosenColumns) -> Finding | None:
    pairs: dict[str, list[str]] = {}
    for name, labels in chosen.labels.items():
        spellings: dict[str, list[str]] = {}
        for label in sorted(labels):
            plain = loose(unicodedata.normalize("NFKC", label)).rstrip(".")
            spellings.setdefault(plain or label, []).append(quoted(label))
        if alike := [" / ".join(group) for group in spellings.values() if len(group) > 1]:
            pairs[name] = alike
    if not pairs:
        return None
    cases = listing(
        (f"{pair} in {name}" for name, alike in pairs.items() for pair in alike), most=4
    )
    return Finding(
        "similar_labels",
        "warning",
        f"These are kept apart, though they differ only in case or punctuation: {cases}.",
        "If they mean the same, spell them alike in the file.",
        tuple(pairs),
    )
