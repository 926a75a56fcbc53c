"""Whether the model holds up on unseen rows, and had enough rows to learn from."""

from collections.abc import Mapping

import numpy as np

from regress_cli.estimators.fitted import Fitted
from regress_cli.linalg.inference import f_p_value
from regress_cli.results.findings import Finding, severity
from regress_cli.results.records import Metrics
from regress_cli.wording import brief, count, listing, typed

SMALL_FILE = 20


def held_out(metrics: Mapping[str, Metrics]) -> Metrics | None:
    return metrics.get("data") or metrics.get("test") or metrics.get("cv")


def overfitting(
    train: Metrics | None,
    held: Metrics | None,
    penalised: bool,
    later: bool = False,
    how: str = "held out",
) -> Finding | None:
    """`later` says that the held-out rows come from after the training rows."""
    if not train or not held or train.r2 is None or held.mse <= 1.5 * train.mse:
        return None
    if train.mse and train.r2 < 1:
        variance = train.mse / (1 - train.r2)
        chance = f_p_value(held.mse / train.mse, held.rows, train.rows) or 0.0
        if held.mse - train.mse < 0.1 * variance or chance > 0.002:
            return None
    elif held.r2 is None or held.r2 > 0.9:
        return None
    advice = "Use fewer features or a lower --degree, or let `regress tune` choose a penalty."
    advice = "Try --rule 1se, a larger --alpha or fewer features." if penalised else advice
    return Finding(
        "overfitting",
        "warning",
        f"RMSE is {brief(train.rmse)} on training rows but {brief(held.rmse)} on rows {how}.",
        "Those are the latest rows, so the relation may have drifted. " * later + advice,
    )


def no_better_than_baseline(metrics: Mapping[str, Metrics]) -> Finding | None:
    train, baseline = metrics.get("train"), metrics.get("baseline")
    scored = held_out(metrics) or train
    if not scored or not baseline or scored.mse < 0.98 * baseline.mse:
        return None
    if scored.rows < SMALL_FILE and train and (train.r2 or 0) > 0.5:  # too few rows to say
        return None
    return Finding(
        "no_better_than_baseline",
        "warning",
        f"RMSE is {brief(scored.rmse)}; always predicting the mean gives {brief(baseline.rmse)}.",
        "Add features that bear on the target, or look for a curve with --degree 2.",
    )


def too_few_rows(fitted: Fitted) -> Finding | None:
    rows, blueprint = fitted.summary.rows, fitted.blueprint
    parameters = len(blueprint.contrasts) + blueprint.intercept
    thin = not fitted.candidate.kind.penalised and rows < 3 * parameters
    if not thin and rows >= SMALL_FILE:
        return None
    return Finding(
        "too_few_rows",
        severity(thin),
        f"{count(rows, 'training row')} for {count(parameters, 'coefficient')} is thin.",
        "Get more rows"
        + (", use fewer features, or use --model ridge." if thin else " if you can."),
    )


def rare_references(fitted: Fitted) -> Finding | None:
    labelled = [each for each in fitted.blueprint.variables if each.is_labels]
    rare = [v for v in labelled if v.counts[v.reference_level] < min(10, 0.02 * sum(v.counts))]
    if fitted.candidate.kind.penalised or not rare:
        return None
    rare.sort(key=lambda each: each.counts[each.reference_level])
    names = (
        f"{v.name}[{v.levels[v.reference_level]}] ({count(v.counts[v.reference_level], 'row')})"
        for v in rare
    )
    usual = f"{rare[0].column}={rare[0].levels[int(rare[0].shares.argmax())]}"
    return Finding(
        "too_few_rows",
        "note",
        f"Next to a rare reference, every label can look strong: {listing(names, most=4)}.",
        f"Choose a common one, as with --reference {typed(usual)}.",
        tuple(each.column for each in rare),
    )


def all_terms_zero(fitted: Fitted) -> Finding | None:
    if not fitted.candidate.lasso_share or np.any(fitted.solution.slopes):
        return None
    return Finding(
        "all_terms_zero",
        "warning",
        "The penalty removed every term, so the model predicts a constant.",
        "Lower --alpha, or leave it out. If cross-validation chose it, there is no linear signal.",
    )


def not_converged(fitted: Fitted) -> Finding | None:
    if fitted.solution.converged:
        return None
    advice = "Raise --epochs, or use --solver exact." if fitted.steps else "Try fewer features."
    return Finding("not_converged", "warning", "The fit stopped short of its optimum.", advice)
