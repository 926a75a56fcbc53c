"""Several models or rules on equal terms: the same rows, and the same measures."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from regress_cli.errors import DataError
from regress_cli.estimators.tally import judged_by, metrics_of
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
    """By one family's deviance and one quantile's pinball loss; and notes on that."""
    # Rules come last, and have a family only if one was asked for.
    asked = (each for each in applied[::-1] if isinstance(each, Applied) and not each.model)
    families = (each.yardstick.family for each in chain(asked, applied))
    family = next((name for name in families if name != "gaussian"), "gaussian")
    of_family = next(each for each in applied if each.yardstick.family == family)
    of_quantile = next((each for each in applied if each.yardstick.quantile), of_family)
    yardstick = Yardstick(family, of_quantile.yardstick.quantile)
    standard = assessed[(of_quantile if family == "gaussian" else of_family).name].tallies
    with_pinball = assessed[of_quantile.name].tallies["baseline"].losses
    baseline = standard["baseline"].replace(losses={**with_pinball, **standard["baseline"].losses})

    def scored(contender: Contender) -> Scored:
        tallies = assessed[contender.name].tallies
        if contender.yardstick != yardstick:
            tallies = contender.judged_by(yardstick).assess(season).tallies | {"baseline": baseline}
            # What there is to explain depends on the exposure, which only some may have.
            for name in tallies.keys() & {"test", "data"}:
                tallies[name] = tallies[name].replace(null=standard[name].null)
        return Scored(contender.name, metrics_of(tallies), family, yardstick.quantile)

    scores = tuple(map(scored, applied))
    is_mixed = any(each.yardstick != yardstick for each in applied)
    return scores, list(_notes(scores, yardstick, is_mixed))


def _notes(scores: Sequence[Scored], yardstick: Yardstick, is_mixed: bool) -> Iterator[str]:
    if is_mixed and yardstick.quantile:
        yield f"Every pinball loss here is for the {brief(yardstick.quantile)} quantile."
    if yardstick.family == "gaussian":
        return
    if is_mixed:
        yield f"Every deviance here is that of --family {yardstick.family}."
    for each in scores:
        if each.metrics[judged_by(each.metrics)]["deviance"] == np.inf:
            yield f"{each.name} predicts impossible values, so its deviance is infinite."
