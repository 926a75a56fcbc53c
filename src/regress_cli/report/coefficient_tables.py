"""The coefficients, their tests, and their overlap."""

import math
from collections.abc import Iterator, Sequence

from regress_cli.design.design import INTERCEPT
from regress_cli.expressions.tree import backticked
from regress_cli.report.elements import (
    SEE_ALL,
    Block,
    Grid,
    Heading,
    Paragraph,
    fixed,
    p_value,
    percent,
    rest_of,
)
from regress_cli.results.records import Coefficient, Inference, ModelInfo, Report
from regress_cli.spec.kinds import KINDS
from regress_cli.wording import brief, count, linear_sum, listing, number

_LONGEST_EQUATION = 150
_ERRORS = {
    "cluster": "clustered",
    "hac": "Newey-West",
    **{name: kind.errors for name, kind in KINDS.items()},
}


def coefficients(report: Report, most: int) -> Iterator[Block]:
    absorbed = report.inference.absorbed if report.inference else ()
    if (
        not (model := report.model)
        or report.coefficients is None
        or not (report.coefficients or absorbed)
    ):
        return
    scale = f" for {model.response}" if model.link != "identity" else ""
    yield Heading(f"Coefficients{scale}, from {count(model.rows, 'row')}")
    selects = bool(KINDS[model.kind].l1_ratio)
    removed = [each.term for each in report.coefficients if selects and each.estimate == 0]
    kept = [each for each in report.coefficients if not selects or each.estimate != 0]
    strongest = sorted(
        kept, key=lambda each: (each.term != INTERCEPT, -abs(each.standardized or 0))
    )
    shown = kept if len(kept) <= most else strongest[:most]
    if report.coefficients:
        yield _table(shown, model, report.search.folds if report.search else 0)
    yield from rest_of(len(kept), len(shown), "strongest", SEE_ALL)
    if removed:
        yield Paragraph(
            f"The penalty removed {count(len(removed), 'term')}: {listing(removed, most // 2)}."
        )
    if absorbed:
        columns = (f"{each.name} ({count(each.levels, 'label')})" for each in absorbed)
        yield Paragraph(f"Absorbed: an effect for each {listing(columns, len(absorbed))}.")
    is_tested = any(each.std_error is not None for each in kept)
    yield Paragraph(_statistics(report.inference, model, is_tested), "quiet")
    terms = (each for each in kept[:_LONGEST_EQUATION] if each.estimate)
    equation = linear_sum((each.estimate or 0, each.term.replace(INTERCEPT, "")) for each in terms)
    equation += f" + log({backticked(model.exposure)})" if model.exposure else ""
    # Only one that --equation could read back.
    has_intercept = report.shapes is None or any(each.term == INTERCEPT for each in kept)
    is_whole = len(kept) <= _LONGEST_EQUATION and has_intercept and not (absorbed or model.knots)
    if is_whole and len(equation) <= _LONGEST_EQUATION and model.link != "logit":
        yield Paragraph(f"{model.response} = {equation}", "literal")
    if report.reading:
        yield Paragraph(report.reading)
    if effects := report.effects_at_means:
        yield Heading("Effects with every feature at its mean")
        yield _table(effects[:most], model, 0)
        yield from rest_of(len(effects), most, "first", SEE_ALL)
    terms_tested = report.inference.terms if report.inference else ()
    if tests := [each for each in terms_tested if each.df > 1 and each.f is not None]:
        yield Heading("Features with several terms, each as a whole")
        shown_tests = sorted(tests, key=lambda each: -(each.f or 0))[: most // 2]
        rows = [
            [each.term, str(each.df), number(each.f), p_value(each.p_value)] for each in shown_tests
        ]
        yield Grid(["Feature", "Terms", "F", "p"], rows)
        yield from rest_of(len(tests), len(rows), "strongest", SEE_ALL)


def _table(rows: Sequence[Coefficient], model: ModelInfo, folds: int) -> Grid:
    level, has_ratios = percent(model.confidence), model.family != "gaussian"
    cells = [
        {
            "Term": each.term,
            "Estimate": number(each.estimate) or "redundant",
            **(_as_ratio if has_ratios else _as_difference)(each, level),
            "p": p_value(each.p_value),
            "Folds kept": "" if each.folds_kept is None else f"{each.folds_kept} of {folds}",
        }
        for each in rows
    ]
    headers = list(cells[0]) if cells else ["Term"]
    return Grid(headers, [list(row.values()) for row in cells]).without_empty_columns()


def _as_difference(row: Coefficient, level: str) -> dict[str, str]:
    return {
        "Per SD": number(row.standardized, 3),
        f"{level} low": number(row.ci_low),
        f"{level} high": number(row.ci_high),
        "SE": number(row.std_error, 3),
        "t": fixed(row.statistic, 1),
    }


def _as_ratio(row: Coefficient, level: str) -> dict[str, str]:
    low, high = (
        None if end is None else math.exp(end) if end < 700 else math.inf
        for end in (row.ci_low, row.ci_high)
    )
    # Enough to show how far it is from 1.
    digits = min(9, max(4, 2 - math.floor(math.log10(abs(row.estimate or 1)))))
    return {
        "SE": number(row.std_error, 3),
        "Ratio": number(row.ratio, digits),
        f"{level} low": number(low, digits),
        f"{level} high": number(high, digits),
    }


def _statistics(inference: Inference | None, model: ModelInfo, is_tested: bool) -> str:
    parts = ["Per SD is the effect of one standard deviation of the term."]
    if model.family != "gaussian":
        what = "odds" if model.link == "logit" else "mean"
        parts = [f"Ratio is what a rise of 1 in the term multiplies the {what} by."]
    if model.references:
        parts.append(f"Labels are compared with {listing(model.references)}.")
    if model.knots:
        parts.append("A spline's terms are its slopes, in the ranges shown.")
    if inference is None:
        why = "A penalised fit" if KINDS[model.kind].penalised else "Descent"
        parts.append(f"{why} has no p-values.")
    else:
        if is_tested:
            kind = _ERRORS.get(inference.se or "", inference.se)
            if inference.clustered_by:
                by = (f"{c.name} ({count(c.levels, 'cluster')})" for c in inference.clustered_by)
                kind = f"clustered by {listing(by)}"
            if inference.periods:
                kind = f"Driscoll-Kraay, over {inference.periods:,} periods"
            is_scaled = inference.se == "classical" and model.link == "log" and inference.dispersion
            parts.append(f"Standard errors: {'scaled by the dispersion' if is_scaled else kind}.")
        elif inference.se is None:
            parts.append("Gaps were filled, so there are no p-values.")
        chance = p_value(inference.f_p_value).replace("<", "< ")
        chance = chance if "<" in chance else f"= {chance}"
        figures = {
            "Dispersion": "" if model.link == "logit" else number(inference.dispersion),
            "Deviance": number(inference.deviance),
            "null deviance": number(inference.null_deviance),
            "Adjusted R²": fixed(inference.adj_r2, 4),
            "within R²": fixed(inference.within_r2, 4),
            "F": number(inference.f) and f"{number(inference.f)} (p {chance})",
            "AIC": fixed(inference.aic, 1),
            "BIC": fixed(inference.bic, 1),
        }
        known = ", ".join(f"{name} {value}" for name, value in figures.items() if value)
        parts += [f"{known[0].upper()}{known[1:]}."] if known else []
    if model.smearing is not None and model.quantile is None:
        parts.append(
            f"A prediction is exp(fit) times the smearing factor, {number(model.smearing)}."
        )
    each = f", for each unit of {model.exposure}" if model.exposure else ""
    parts.append(f"Prediction at the feature means: {number(model.intercept_at_means)}{each}.")
    return " ".join(parts)


def descent(report: Report) -> Iterator[Block]:
    if not report.descent or not (model := report.model):
        return
    yield Heading("Gradient descent")
    last = report.descent[-1]
    ending = "converged after" if model.converged else "stopped after"
    text = f"{model.solver} {ending} {count(last.step, 'step')} in {count(last.epoch, 'epoch')}."
    if model.distance_from_exact is not None:
        text += (
            f" Its predictions are {brief(model.distance_from_exact, 2)} standard deviations of "
            "the target from the exact fit's."
        )
    yield Paragraph(text)
    yield from (chart for chart in report.charts if chart.name == "descent")


def vif(report: Report, most: int) -> Iterator[Block]:
    if not report.vif or len(report.vif) < 2:
        return
    yield Heading("Variance inflation")
    ranked = sorted(
        report.vif, key=lambda each: -((each.vif or float("inf")) ** (1 / max(1, each.df)))
    )
    shown = report.vif if len(ranked) <= most // 2 + 2 else ranked[: most // 2]
    rows = [[e.term, fixed(e.vif, 2) or "redundant", str(e.df) if e.df > 1 else ""] for e in shown]
    yield Grid(["Feature", "VIF", "Terms"], rows).without_empty_columns()
    yield from rest_of(len(ranked), len(shown), "highest", SEE_ALL)
    if any(each.df > 1 for each in shown):
        yield Paragraph("With k terms, the VIF is generalised: judge its k-th root.", "quiet")
    if report.condition_number:
        yield Paragraph(
            f"Condition number of the scaled features: {brief(report.condition_number, 3)}.",
            "quiet",
        )
