"""Every check: its code, its title, when it applies, and how it runs."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from regress_cli.checks import (
    absorbed,
    autocorrelation,
    blank_labels,
    collinearity,
    curvature,
    duplicates,
    extrapolation,
    family,
    few_rows,
    influence,
    leaks,
    missing_codes,
    mixed_units,
    naive,
    normality,
    numeric_labels,
    optimum,
    scores,
    separation,
    similar_labels,
    skipped_lines,
    spread,
    unseen_levels,
    wild_rows,
)
from regress_cli.checks.auxiliary import Residuals
from regress_cli.checks.collinearity import Collinearity
from regress_cli.checks.duplicates import Repeats
from regress_cli.checks.influence import Influences
from regress_cli.checks.subjects import (
    ChosenColumns,
    Fit,
    FittedRows,
    HeldOut,
    Naive,
    NewRows,
    Scores,
    Screened,
    Verdict,
)
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.results.findings import Draft, Finding
from regress_cli.results.records import Report
from regress_cli.spec.advice import Adviser
from regress_cli.table.scan import Scan, each, ready
from regress_cli.table.table import Table

Result = Finding | Verdict | None


class When(Record, frozen=True):
    """A check applies to any subject of this kind of which `holds` is true."""

    subject: type
    # The same in words, for a gate that is refused.
    needs: str
    holds: Callable[[Any], object] = lambda subject: True


_SCREENED = When(Screened, "data")
_CHOSEN = When(ChosenColumns, "a new fit")
_FITTED = When(Fit, "a new fit, or regress diagnose")
_SEARCHED = When(Fit, "a search", lambda fit: fit.searched)
_VIFS = When(Collinearity, "a new fit or regress diagnose, and more rows than terms")
_SCORED = When(Scores, "a model")
_TESTED = When(Scores, "training rows, and test rows or --cv", scores.has_both_sides)
_HELD_OUT = When(
    HeldOut, "a model, and test rows or new ones", lambda rows: rows.split.held_out.count
)
_NEW = When(NewRows, "a saved model, and new rows", lambda rows: "data" in rows.split.sets)
_RECOGNISED = When(NewRows, "a saved model")
_REPEATS = When(Repeats, "a model")
_NAIVE = When(Naive, "--time, held-out rows, and --series if times repeat")
_FITTED_ROWS = When(FittedRows, "a new fit, or regress diagnose")
_RESIDUALS = When(Residuals, "regress diagnose, and five or more rows that are not fitted exactly")
_GAUSSIAN = When(Residuals, f"{_RESIDUALS.needs}, and the Gaussian family", normality.applies)
_SPREAD = When(
    Residuals,
    f"{_RESIDUALS.needs}, a target that is not yes or no, and no separation",
    spread.applies,
)
_SQUARES = When(Residuals, f"{_RESIDUALS.needs}, and least squares on the target", family.applies)
_OF_A_FAMILY = When(
    Fit,
    "a new fit with --family, or regress diagnose",
    lambda fit: fit.fitted.estimator.kind.loss == "deviance",
)
_INFLUENCES = When(Influences, "regress diagnose, on the rows that trained an unpenalised fit")


class Check(Record, frozen=True):
    code: str
    title: str
    when: When
    # One that needs the rows returns a scan, and all of those share one pass. None is for what
    # was noticed as the subject was gathered.
    run: Callable[[Any], Result | Scan[Any]] | None
    # Whether what it found when a model was fitted is as true of the saved model.
    lasting: bool = False
    # Whether it sees only the glaring cases of its code, which is too little to pass a gate on.
    partial: bool = False


# In the order of a report.
CHECKS = (
    Check("column_set_aside", "Set aside", _CHOSEN, None),
    Check("rows_dropped", "Rows dropped", _SCREENED, None),
    Check("rows_dropped", "Rows dropped", _FITTED, absorbed.dropped_rows, partial=True),
    Check("rows_skipped", "Skipped", _SCREENED, skipped_lines.check),
    Check("rows_skipped", "Skipped", _SCREENED, skipped_lines.unread_tables),
    Check("gaps_filled", "Gaps filled", _SCREENED, None),
    Check("gaps_filled", "Gaps filled", _FITTED_ROWS, blank_labels.check, partial=True),
    Check("suspected_missing_code", "Code for missing", _SCREENED, missing_codes.check),
    Check("mixed_units", "Units", _CHOSEN, mixed_units.left_as_text),
    Check("mixed_units", "Units", _SCREENED, mixed_units.taken_for_gaps, partial=True),
    Check("similar_labels", "Similar labels", _CHOSEN, similar_labels.check, lasting=True),
    Check("numeric_labels", "Numbers that are labels", _FITTED_ROWS, numeric_labels.check),
    Check("duplicate_rows", "Duplicate rows", _RECOGNISED, duplicates.training_rows),
    Check("duplicate_rows", "Duplicate rows", _REPEATS, duplicates.copies_of_rows),
    Check("target_leak", "Target leak", _FITTED, leaks.check, lasting=True),
    Check("aliased_term", "Redundant term", _FITTED, collinearity.aliased_terms, lasting=True),
    Check("aliased_term", "Redundant term", _FITTED, absorbed.unconnected_sets, lasting=True),
    Check("separation", "Separation", _OF_A_FAMILY, separation.check, lasting=True),
    Check("collinearity", "Collinearity", _VIFS, collinearity.high_vifs),
    Check("wrong_family", "Another family", _SQUARES, family.check),
    Check("nonlinearity", "Curvature", _RESIDUALS, curvature.check),
    Check("heteroscedasticity", "Changing spread", _SPREAD, spread.check),
    Check("non_normal_residuals", "Non-normal errors", _GAUSSIAN, normality.check),
    Check("autocorrelation", "Autocorrelation", _RESIDUALS, autocorrelation.check),
    Check("influential_rows", "Influential rows", _FITTED, wild_rows.huge_target, partial=True),
    Check("influential_rows", "Influential rows", _FITTED, wild_rows.not_smeared, partial=True),
    Check("influential_rows", "Influential rows", _TESTED, scores.one_wild_row, partial=True),
    Check("influential_rows", "Influential rows", _INFLUENCES, influence.check),
    Check("overfitting", "Overfitting", _TESTED, scores.overfitting),
    Check("no_better_than_baseline", "No better than the mean", _SCORED, scores.no_better),
    Check("no_better_than_naive", "No better than the naive forecast", _NAIVE, naive.check),
    Check("too_few_rows", "Few rows", _FITTED, few_rows.check, lasting=True),
    Check("too_few_rows", "Few rows", _FITTED, few_rows.few_units, lasting=True),
    Check("too_few_rows", "Few rows", _FITTED, few_rows.one_cluster_each, lasting=True),
    Check("alpha_at_edge", "Alpha at the edge", _SEARCHED, optimum.alpha_at_edge),
    Check("all_terms_zero", "Nothing kept", _FITTED, optimum.all_terms_zero, lasting=True),
    Check("not_converged", "Not converged", _FITTED, optimum.not_converged, lasting=True),
    Check("unseen_level", "Unseen labels", _HELD_OUT, unseen_levels.check),
    Check("unseen_level", "Unseen labels", _HELD_OUT, absorbed.joined_sets, partial=True),
    Check("extrapolation", "Extrapolation", _NEW, extrapolation.check),
)
TITLES = {check.code: check.title for check in CHECKS}
NEEDS = {check.code: check.when.needs for check in CHECKS if not check.partial}
LASTING = frozenset(check.code for check in CHECKS if check.lasting)


def examining(*subjects: object) -> Scan[Verdict]:
    """Every check that applies to any of these."""
    scans = []
    by_kind = {type(subject): subject for subject in subjects}
    for check in CHECKS:
        if (subject := by_kind.get(check.when.subject)) and check.when.holds(subject):
            result = check.run(subject) if check.run else _noticed(check.code, subject)
            found = result if isinstance(result, Scan) else ready(result)
            scans.append(found.then(partial(_verdict, check)))
    return each(scans).then(lambda verdicts: sum(verdicts, Verdict()))


def examine(table: Table, *subjects: object) -> Verdict:
    return table.reduce("Checking", examining(*subjects))


def lasting(verdict: Verdict, adviser: Adviser) -> tuple[Finding, ...]:
    kept = Verdict(tuple(each for each in verdict.findings if each.code in LASTING))
    return advised(kept, adviser).findings


def advised(verdict: Verdict, adviser: Adviser) -> Verdict:
    """With those tips that would run, as advice."""

    def final(draft: Draft) -> Finding:
        advice = adviser.advice(draft.advice, draft.tips)
        return Finding(
            draft.code, draft.severity, draft.message, advice, draft.columns, draft.lines
        )

    findings = (final(each) if isinstance(each, Draft) else each for each in verdict.findings)
    return verdict.replace(findings=tuple(findings))


def carried_over(model: Model) -> Verdict:
    checked = LASTING - {"separation"} if model.response.is_gaussian else LASTING
    return Verdict(tuple(each for each in model.findings if each.code in LASTING), checked=checked)


def with_verdict(report: Report, verdict: Verdict, adviser: Adviser) -> Report:
    """Each finding once, warnings first."""
    codes = list(TITLES)
    findings = sorted(
        dict.fromkeys(report.findings + advised(verdict, adviser).findings),
        key=lambda finding: (finding.severity != "warning", codes.index(finding.code)),
    )
    checked = verdict.checked.union(report.checked or ())
    return report.replace(findings=tuple(findings), checked=tuple(sorted(checked, key=codes.index)))


def codes_for(kinds: Iterable[type]) -> set[str]:
    return {check.code for check in CHECKS if check.when.subject in kinds and not check.partial}


def _noticed(code: str, subject: Any) -> Verdict:
    return Verdict(tuple(finding for finding in subject.noticed if finding.code == code))


def _verdict(check: Check, result: Result) -> Verdict:
    verdict = result if isinstance(result, Verdict) else Verdict((result,) if result else ())
    return verdict.replace(checked=frozenset([] if check.partial else [check.code]))
