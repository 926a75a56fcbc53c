"""Whether the model holds up on unseen rows, and does better than the mean."""

from regress_cli.checks.subjects import Scores
from regress_cli.errors import Tip
from regress_cli.estimators.tally import Tally, judged_by
from regress_cli.linalg.inference import f_p_value
from regress_cli.results.findings import Draft, Finding
from regress_cli.spec.metrics import METRICS, in_words
from regress_cli.table.places import lines_of
from regress_cli.table.split import SMALL_FILE
from regress_cli.wording import brief

# For the Gaussian family, these are the MSE and R².
_DEVIANCE, _D2 = METRICS["deviance"], METRICS["d2"]
# Of the baseline's loss. A family's is mostly chance, so with many rows far less will do.
_LEAST_GAIN, _ROWS_WORTH = 0.02, 10


def has_both_sides(scores: Scores) -> bool:
    """New rows do not count: they may be worse for many reasons besides overfitting."""
    return "train" in scores.tallies and not scores.tallies.keys().isdisjoint(["test", "cv"])


def overfitting(scores: Scores) -> Finding | None:
    model, train, held = scores.model, scores.tallies["train"], _held_out(scores)
    # An absorbed effect takes up its rows' noise by design, which leaves each this much less.
    effects = sum(len(labels.levels) for labels in model.design.absorbed)
    allowance = max(1 - effects / train.rows, 0.1) ** -2
    if not all(_is_far_worse(each, train, allowance) for each in (held, held.without_worst())):
        return None
    advice = "Use fewer features."
    if model.provenance.time and not scores.one_at_a_time:
        advice = "Those are the latest rows, so the relation may have drifted."
    tips = [Tip("Try --rule 1se.", {"rule": "1se"})]
    if (degree := model.estimator.degree) > 1:
        tips.append(Tip(f"Try --degree {degree - 1}.", {"degree": degree - 1}))
    if model.estimator.kind.learns_terms:  # whose many terms fit their own rows closely by design
        if (linear := scores.tallies.get("linear")) and _loss(held) <= _loss(linear):
            return None
        tips.append(Tip("Try --model ridge.", {"model": "ridge"}))
    if not model.estimator.kind.penalised and not model.provenance.time:
        tips.append(Tip("A penalty would help: --model ridge.", {"model": "ridge"}))
    how = "left out one at a time" if scores.one_at_a_time else "held out"
    metric = METRICS[_shown(scores)]
    errors = f"{brief(train.score(metric))} on training rows but {brief(held.score(metric))}"
    message = f"{metric.title} is {errors} on rows {how}."
    return Draft("overfitting", "warning", message, advice, tips=tips)


def one_wild_row(scores: Scores) -> Finding | None:
    train, held = scores.tallies["train"], _held_out(scores)
    others, place, name = held.without_worst(), held.worst.place, _shown(scores)
    if not _is_far_worse(held, train) or _is_far_worse(others, train) or scores.one_at_a_time:
        return None
    return Finding(
        "influential_rows",
        "warning",
        f"One held-out row, {scores.places.briefly(place)}, raises the {in_words(name)} from "
        f"{brief(others.score(METRICS[name]))} to {brief(held.score(METRICS[name]))}.",
        "Check it in the file. If it is right, the model fails on rows like it.",
        lines=lines_of([place]),
    )


def _held_out(scores: Scores) -> Tally:
    return scores.tallies.get("test") or scores.tallies["cv"]


def _loss(tally: Tally) -> float:
    return tally.score(_DEVIANCE)


def _shown(scores: Scores) -> str:
    return "rmse" if scores.model.response.scored_as == "gaussian" else "deviance"


def _is_far_worse(held: Tally, train: Tally, allowance: float = 1.0) -> bool:
    ours, theirs = held.score(_DEVIANCE), allowance * train.score(_DEVIANCE)
    null = train.null_deviance / train.weight
    if held.null and held.null_deviance:  # a few more rare events raise any model's deviance
        ours *= min(1, null * held.weight / held.null_deviance)
    if not null or not ours > 1.5 * theirs:
        return False
    if not theirs or train.score(_D2) >= 1:
        return held.score(_D2) <= 0.9
    chance = f_p_value(ours / theirs, held.rows, train.rows) or 0.0
    return ours - theirs >= 0.1 * null and chance <= 0.002


def no_better(scores: Scores) -> Finding | None:
    model, tallies, metric = scores.model, scores.tallies, METRICS[scores.model.estimator.metric]
    if not model.design.inputs or "baseline" not in tallies:
        return None
    scored, train = tallies[judged_by(tallies)], tallies.get("train")
    ours, theirs = scored.score(metric), tallies["baseline"].score(metric)
    least = _LEAST_GAIN if scored.null is None else min(_LEAST_GAIN, _ROWS_WORTH / scored.rows)
    too_few_to_say = scored.rows < SMALL_FILE and train and train.score(_D2) > 0.5
    if not ours >= (1 - least) ** metric.power * theirs or too_few_to_say:
        return None
    constant = "mean" if model.estimator.kind.predicts_mean else "quantile"
    return Finding(
        "no_better_than_baseline",
        "warning",
        f"{metric.title} is {brief(ours)}; always predicting the {constant} gives {brief(theirs)}.",
    )
