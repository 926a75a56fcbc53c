"""Something that the analyst should know, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Severity = Literal["note", "warning"]

TITLES = {
    "column_set_aside": "Set aside",
    "rows_dropped": "Rows dropped",
    "rows_skipped": "Lines skipped",
    "gaps_filled": "Gaps filled",
    "suspected_missing_code": "Code for missing",
    "similar_labels": "Similar labels",
    "numeric_labels": "Numbers that are labels",
    "duplicate_rows": "Duplicate rows",
    "target_leak": "Target leak",
    "aliased_term": "Redundant term",
    "collinearity": "Collinearity",
    "nonlinearity": "Curvature",
    "heteroscedasticity": "Changing spread",
    "non_normal_residuals": "Non-normal errors",
    "autocorrelation": "Autocorrelation",
    "influential_rows": "Influential rows",
    "overfitting": "Overfitting",
    "no_better_than_baseline": "No better than the mean",
    "too_few_rows": "Few rows",
    "alpha_at_edge": "Alpha at the edge",
    "all_terms_zero": "Nothing kept",
    "not_converged": "Not converged",
    "unseen_level": "Unseen labels",
    "extrapolation": "Extrapolation",
}

FROM_DIAGNOSE_ONLY = {
    *("nonlinearity", "heteroscedasticity", "non_normal_residuals", "autocorrelation"),
    *("influential_rows", "numeric_labels"),
}

MOST_LINES = 100


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    advice: str = ""
    columns: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()


def severity(matters: bool) -> Severity:
    return "warning" if matters else "note"


def in_order(findings: Iterable[Finding | None]) -> tuple[Finding, ...]:
    """Each once: warnings first, then in the order of TITLES."""
    codes = list(TITLES)
    present = dict.fromkeys(filter(None, findings))
    return tuple(sorted(present, key=lambda f: (f.severity != "warning", codes.index(f.code))))
