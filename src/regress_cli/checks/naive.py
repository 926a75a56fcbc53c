"""Whether a forecast beats "the same as some steps earlier", and which lags would help it."""

from collections.abc import Iterator

import numpy as np

from regress_cli.checks.remedies import Remedies
from regress_cli.checks.subjects import Naive
from regress_cli.design.building import coded
from regress_cli.design.design import Design
from regress_cli.design.factors import Input, Number
from regress_cli.design.screening import screening
from regress_cli.design.terms import Product
from regress_cli.errors import Tip
from regress_cli.expressions.deriving import derive
from regress_cli.expressions.lags import gathering_history
from regress_cli.expressions.tree import Column, Lag, lags_in, written
from regress_cli.read.profile import Reading
from regress_cli.results.findings import Draft
from regress_cli.spec.metrics import METRICS
from regress_cli.table.split import Rows, Splitter
from regress_cli.wording import brief, count

_RMSE = METRICS["rmse"]
# The latest rows, on which lags are tried.
_ROWS_TRIED = 50_000


def check(naive: Naive) -> Draft | None:
    ours, theirs = naive.ours.score(_RMSE), naive.theirs.score(_RMSE)
    # A quantile that is not the median does not aim to be near.
    if ours < theirs or not ours or naive.model.estimator.quantile != 0.5:
        return None
    return Draft(
        "no_better_than_naive",
        "warning",
        f"RMSE is {brief(ours)}; the same as {count(naive.season, 'step')} earlier gives "
        f"{brief(theirs)}.",
        tips=_helpful_lags(naive),
    )


def _helpful_lags(naive: Naive) -> Iterator[Tip]:
    """Of the last step, of a season ago, or of both."""
    table, model, response = naive.table, naive.model, naive.model.response
    if response.event:
        return
    target = response.expression or Column(response.target, Reading("number"))
    # Lags come before --where, and the rows that it left out may repeat these rows' times.
    if lags_in(target) or (table.where and not naive.timeline.series and not model.design.lags):
        return
    wanted = (Lag(target, steps, naive.timeline) for steps in dict.fromkeys([1, naive.season]))
    lags = {written(lag): lag for lag in wanted if written(lag) not in model.design.input_named}
    if not lags:
        return
    history = table.reduce("Lagging", gathering_history(list(lags.values())))
    table = derive(table, lags, history.lagged(None, table.places.where))
    if response.is_transformed and table.profiles[response.target].evidence.extent.low <= 0:
        return
    choices = [[name] for name in lags] + ([list(lags)] if len(lags) > 1 else [])
    designs = [
        _with_lags(model.design, {n: lags[n] for n in c}, response.transform) for c in choices
    ]
    keys, missing = [naive.timeline.time.name], model.provenance.missing
    usable = table.reduce("Screening", screening(table, designs[-1], response, keys, missing)).rows
    times = history.order.times
    if np.count_nonzero(usable) > _ROWS_TRIED:
        usable = usable & (times >= np.sort(times[usable])[-_ROWS_TRIED])
    yield from Remedies(table, model, Rows.where(usable), Splitter(0, times=times)).best_of(designs)


def _with_lags(design: Design, lags: dict[str, Lag], transform: str) -> Design:
    inputs = (Input(name, Reading("number"), expression=lag) for name, lag in lags.items())
    function = None if transform == "identity" else transform
    effects = [*design.effects, *(Product((Number(name, function),)) for name in lags)]
    return Design((*design.inputs, *inputs), coded(effects, design.intercept), design.intercept)
