"""Whether the model holds up on unseen rows, and does better than the mean."""

from regress_cli.checks.subjects import Scores
from regress_cli.errors import Tip
from regress_cli.estimators.tally import Tally
from regress_cli.linalg.inference import f_p_value
from regress_cli.results.findings import Draft, Finding
from regress_cli.spec.metrics import METRICS
from regress_cli.table.places import lines_of
from regress_cli.table.split import SMALL_FILE
from regress_cli.wording import brief

_MSE, _RMSE, _R2 = METRICS["mse"], METRICS["rmse"], METRICS["r2"]


def has_both_sides(scores: Scores) -> bool:
    """New rows do not count: they may be worse for many reasons besides overfitting."""
    return "train" in scores.tallies and not scores.tallies.keys().isdisjoint(["test", "cv"])


def overfitting(scores: Scores) -> Finding | None:
    model, train, held = scores.model, scores.tallies["train"], _held_out(scores)
    if not _is_far_worse(held, train) or not _is_far_worse(held.without_worst(), train):
        return None
    advice = "Use fewer features."
    if model.provenance.time and not scores.one_at_a_time:
        advice = "Those are the latest rows, so the relation may have drifted."
    tips = [Tip("Try --rule 1se.", {"rule": "1se"})]
    if (degree := model.estimator.degree) > 1:
        tips.append(Tip(f"Try --degree {degree - 1}.", {"degree": degree - 1}))
    if not model.estimator.kind.penalised and not model.provenance.time:
        tips.append(Tip("A penalty would help: --model ridge.", {"model": "ridge"}))
    how = "left out one at a time" if scores.one_at_a_time else "held out"
    errors = f"{brief(train.score(_RMSE))} on training rows but {brief(held.score(_RMSE))}"
    return Draft("overfitting", "warning", f"RMSE is {errors} on rows {how}.", advice, tips=tips)


def one_wild_row(scores: Scores) -> Finding | None:
    train, held = scores.tallies["train"], _held_out(scores)
    others, place = held.without_worst(), held.worst.place
    if not _is_far_worse(held, train) or _is_far_worse(others, train) or scores.one_at_a_time:
        return None
    return Finding(
        "influential_rows",
        "warning",
        f"One held-out row, {scores.places.briefly(place)}, raises the RMSE from "
        f"{brief(others.score(_RMSE))} to {brief(held.score(_RMSE))}.",
        "Check it in the file. If it is right, the model fails on rows like it.",
        lines=lines_of([place]),
    )


def _held_out(scores: Scores) -> Tally:
    return scores.tallies.get("test") or scores.tallies["cv"]


def _is_far_worse(held: Tally, train: Tally) -> bool:
    ours, theirs = held.score(_MSE), train.score(_MSE)
    if not train.spread or not ours > 1.5 * theirs:
        return False
    if not theirs or train.score(_R2) >= 1:
        return held.score(_R2) <= 0.9
    chance = f_p_value(ours / theirs, held.rows, train.rows) or 0.0
    return ours - theirs >= 0.1 * train.spread / train.weight and chance <= 0.002


def no_better(scores: Scores) -> Finding | None:
    model, tallies = scores.model, scores.tallies
    if model.estimator.quantile != 0.5 or not model.design.terms or "baseline" not in tallies:
        return None  # it does not aim to beat the mean
    scored = next(tallies[name] for name in ("data", "test", "cv", "train") if name in tallies)
    baseline, train = tallies["baseline"], tallies.get("train")
    too_few_to_say = scored.rows < SMALL_FILE and train and train.score(_R2) > 0.5
    if scored.score(_MSE) < 0.98 * baseline.score(_MSE) or too_few_to_say:
        return None
    ours, theirs = brief(scored.score(_RMSE)), brief(baseline.score(_RMSE))
    return Finding(
        "no_better_than_baseline",
        "warning",
        f"RMSE is {ours}; always predicting the mean gives {theirs}.",
    )
