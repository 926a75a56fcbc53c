"""Whether the model holds up on unseen rows, and does better than the mean."""

from regress_cli.checks.subjects import Scores
from regress_cli.linalg.inference import f_p_value
from regress_cli.results.findings import Finding
from regress_cli.table.split import SMALL_FILE
from regress_cli.wording import brief


def has_both_sides(scores: Scores) -> bool:
    """New rows do not count: they may be worse for many reasons besides overfitting."""
    return "train" in scores.metrics and not scores.metrics.keys().isdisjoint(["test", "cv"])


def overfitting(scores: Scores) -> Finding | None:
    model, metrics = scores.model, scores.metrics
    train, held = metrics["train"], metrics.get("test") or metrics["cv"]
    if train["r2"] is None or held["mse"] <= 1.5 * train["mse"]:
        return None
    if train["mse"] and train["r2"] < 1:
        variance = train["mse"] / (1 - train["r2"])
        chance = f_p_value(held["mse"] / train["mse"], held["rows"], train["rows"]) or 0.0
        if held["mse"] - train["mse"] < 0.1 * variance or chance > 0.002:
            return None
    elif held["r2"] is None or held["r2"] > 0.9:
        return None
    advice = "Use fewer features or a lower --degree, or let `regress tune` choose a penalty."
    if model.estimator.kind.penalised:
        advice = "Try --rule 1se, a larger --alpha or fewer features."
    if model.provenance.time and not scores.one_at_a_time:
        advice = f"Those are the latest rows, so the relation may have drifted. {advice}"
    how = "left out one at a time" if scores.one_at_a_time else "held out"
    errors = f"{brief(train['rmse'])} on training rows but {brief(held['rmse'])}"
    return Finding("overfitting", "warning", f"RMSE is {errors} on rows {how}.", advice)


def no_better(scores: Scores) -> Finding | None:
    model, metrics = scores.model, scores.metrics
    if model.estimator.quantile != 0.5 or not model.design.terms or "baseline" not in metrics:
        return None  # it does not aim to beat the mean
    scored = next(metrics[name] for name in ("data", "test", "cv", "train") if name in metrics)
    baseline, train_r2 = metrics["baseline"], metrics.get("train", {}).get("r2") or 0
    too_few_to_say = scored["rows"] < SMALL_FILE and train_r2 > 0.5
    if scored["mse"] < 0.98 * baseline["mse"] or too_few_to_say:
        return None
    ours, theirs = brief(scored["rmse"]), brief(baseline["rmse"])
    return Finding(
        "no_better_than_baseline",
        "warning",
        f"RMSE is {ours}; always predicting the mean gives {theirs}.",
        "Add features that bear on the target, or look for a curve with --degree 2.",
    )
