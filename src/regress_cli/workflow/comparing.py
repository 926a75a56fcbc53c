"""Several models or rules on equal terms: the same rows, and the same measures."""

from collections.abc import Mapping

import numpy as np

from regress_cli.errors import DataError
from regress_cli.estimators.tally import metrics_of
from regress_cli.results.records import Scored
from regress_cli.table.split import Role, Split
from regress_cli.wording import brief, listing
from regress_cli.workflow.applying import Applied, Assessed, Yardstick
from regress_cli.workflow.applying_groups import AppliedGroups

Contender = Applied | AppliedGroups


def on_common_rows(applied: list[Contender]) -> list[Contender]:
    """Held out are the rows that all can predict and none trained on."""
    common = np.all([each.unseen for each in applied], axis=0)
    if not common.any():
        hint = "Compare them on a new file, or fit them with the same --seed and --test-size."
        if whole := [each.name for each in applied if not each.split.held_out.count]:
            hint = (
                f"{listing(whole)} trained on every row, as --refit, --se, --cluster and --hac "
                "make a fit do. Fit with --test-size 0.2 (in Python, test_size=0.2) and without "
                "--refit, or compare on a new file."
            )
        raise DataError(
            "There is no row that all the models can predict and none of them trained on.", hint
        )
    is_test = np.any([each.split.having(Role.TEST).mask for each in applied], axis=0)
    shared = np.where(common, np.where(is_test, Role.TEST, Role.NEW), Role.DROPPED).astype(np.int8)
    splits = (
        Split(np.where(each.split.training().mask, each.split.roles, shared)) for each in applied
    )
    return [each.on(split) for each, split in zip(applied, splits, strict=True)]


def scored_alike(
    applied: list[Contender], assessed: Mapping[str, Assessed], season: int | None
) -> tuple[tuple[Scored, ...], list[str]]:
    """By the loss of the first that has one of its own; and a note, if they differ."""
    judge = next((each for each in applied if each.yardstick != Yardstick()), applied[0])
    yardstick, standard = judge.yardstick, assessed[judge.name].tallies
    scored = []
    for each in applied:
        tallies = assessed[each.name].tallies
        if each.yardstick != yardstick:
            tallies = each.judged_by(yardstick).assess(season).tallies
            tallies |= {"baseline": standard["baseline"]}
            # What there is to explain depends on the exposure, which only the judge may have.
            for name in tallies.keys() & {"test", "data"}:
                tallies[name] = tallies[name].replace(null=standard[name].null)
        scored.append(Scored(each.name, metrics_of(tallies), yardstick.family, yardstick.quantile))
    if all(each.yardstick == yardstick for each in applied):
        return tuple(scored), []
    loss = f"the {yardstick.family} deviance"
    if yardstick.quantile:
        loss = f"the pinball loss at {brief(yardstick.quantile)}"
    return tuple(scored), [f"All are scored by {loss}, as {judge.name} is, beside its baseline."]
