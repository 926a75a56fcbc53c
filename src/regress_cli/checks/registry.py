"""Every check: its code, its title, the subject that it applies to, and how it runs."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from regress_cli.checks import (
    autocorrelation,
    collinearity,
    curvature,
    duplicates,
    extrapolation,
    few_rows,
    influence,
    leaks,
    missing_codes,
    normality,
    numeric_labels,
    optimum,
    scores,
    similar_labels,
    skipped_lines,
    spread,
    unseen_levels,
)
from regress_cli.checks.auxiliary import Residuals
from regress_cli.checks.collinearity import Collinearity
from regress_cli.checks.duplicates import UsedRows
from regress_cli.checks.influence import Influences
from regress_cli.checks.subjects import Cells, Features, Fit, HeldOut, NewRows, Scores, Verdict
from regress_cli.record import Record
from regress_cli.results.findings import Finding
from regress_cli.results.records import Report
from regress_cli.table.scan import Scan, each, ready
from regress_cli.table.table import Table

Result = Finding | Verdict | None


class Check(Record, frozen=True):
    code: str
    title: str
    subject: type
    # One that needs the rows returns a scan, and all of those share one pass. None is for what
    # was noticed as the subject was gathered.
    run: Callable[[Any], Result | Scan[Any]] | None
    # Whether what it found when a model was fitted is as true of the saved model.
    lasting: bool = False


# In the order of a report.
CHECKS = (
    Check("column_set_aside", "Set aside", Features, None),
    Check("rows_dropped", "Rows dropped", Cells, None),
    Check("rows_skipped", "Lines skipped", Cells, skipped_lines.check),
    Check("gaps_filled", "Gaps filled", Cells, None),
    Check("suspected_missing_code", "Code for missing", Cells, missing_codes.check),
    Check("similar_labels", "Similar labels", Features, similar_labels.check, lasting=True),
    Check("numeric_labels", "Numbers that are labels", Residuals, numeric_labels.check),
    Check("duplicate_rows", "Duplicate rows", NewRows, duplicates.training_rows),
    Check("duplicate_rows", "Duplicate rows", UsedRows, duplicates.copies_of_rows),
    Check("target_leak", "Target leak", Fit, leaks.check, lasting=True),
    Check("aliased_term", "Redundant term", Fit, collinearity.aliased_terms, lasting=True),
    Check("collinearity", "Collinearity", Collinearity, collinearity.high_vifs),
    Check("nonlinearity", "Curvature", Residuals, curvature.check),
    Check("heteroscedasticity", "Changing spread", Residuals, spread.check),
    Check("non_normal_residuals", "Non-normal errors", Residuals, normality.check),
    Check("autocorrelation", "Autocorrelation", Residuals, autocorrelation.check),
    Check("influential_rows", "Influential rows", Influences, influence.check),
    Check("overfitting", "Overfitting", Scores, scores.overfitting),
    Check("no_better_than_baseline", "No better than the mean", Scores, scores.no_better),
    Check("too_few_rows", "Few rows", Fit, few_rows.check, lasting=True),
    Check("alpha_at_edge", "Alpha at the edge", Fit, optimum.alpha_at_edge),
    Check("all_terms_zero", "Nothing kept", Fit, optimum.all_terms_zero, lasting=True),
    Check("not_converged", "Not converged", Fit, optimum.not_converged, lasting=True),
    Check("unseen_level", "Unseen labels", HeldOut, unseen_levels.check),
    Check("extrapolation", "Extrapolation", NewRows, extrapolation.check),
)
TITLES = {check.code: check.title for check in CHECKS}
LASTING = frozenset(check.code for check in CHECKS if check.lasting)


def examining(*subjects: object) -> Scan[Verdict]:
    """Every check that applies to any of these. None is no subject."""
    scans = []
    for check in CHECKS:
        for own in (one for one in subjects if isinstance(one, check.subject)):
            result = check.run(own) if check.run else _noticed(check.code, own)
            found = result if isinstance(result, Scan) else ready(result)
            scans.append(found.then(partial(_verdict, check.code)))
    return each(scans).then(lambda verdicts: sum(verdicts, Verdict()))


def examine(table: Table, *subjects: object) -> Verdict:
    return table.reduce("Checking", examining(*subjects))


def carried_over(snapshot: Report) -> Verdict:
    return Verdict(tuple(f for f in snapshot.findings if f.code in LASTING), checked=LASTING)


def with_verdict(report: Report, verdict: Verdict) -> Report:
    """Each finding once, warnings first."""
    codes = list(TITLES)
    findings = sorted(
        dict.fromkeys(report.findings + verdict.findings),
        key=lambda finding: (finding.severity != "warning", codes.index(finding.code)),
    )
    checked = verdict.checked.union(report.checked or ())
    return report.replace(findings=tuple(findings), checked=tuple(sorted(checked, key=codes.index)))


def codes_for(kinds: Iterable[type]) -> set[str]:
    return {check.code for check in CHECKS if check.subject in kinds}


def _noticed(code: str, subject: Any) -> Verdict:
    return Verdict(tuple(finding for finding in subject.noticed if finding.code == code))


def _verdict(code: str, result: Result) -> Verdict:
    verdict = result if isinstance(result, Verdict) else Verdict((result,) if result else ())
    return verdict.replace(checked=frozenset([code]))
