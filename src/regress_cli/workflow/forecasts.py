"""Under --time, the naive forecast: the same as some steps earlier."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from regress_cli.checks.subjects import Naive
from regress_cli.design.batch import Response
from regress_cli.estimators.scoring import scoring
from regress_cli.estimators.tally import ERRORS, Losses, Tally, pooled
from regress_cli.expressions.lags import ordering
from regress_cli.expressions.tree import Timeline, lags_in
from regress_cli.linalg import Floats
from regress_cli.model.predictor import Predictor
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.results.records import Forecast
from regress_cli.spec.metrics import METRICS
from regress_cli.table.chunk import Chunk
from regress_cli.table.keys import number_keys
from regress_cli.table.scan import Scan, combined, each, ready, scan
from regress_cli.table.split import Rows
from regress_cli.table.table import Table
from regress_cli.table.timeline import Order, Steps, taken
from regress_cli.wording import count, listing


class Past(Record, frozen=True):
    """Every row's place in time, and its target."""

    timeline: Timeline
    order: Order
    actual: Floats


class Comparison(Record, frozen=True):
    """On the held-out rows that have a row `season` steps before them."""

    timeline: Timeline
    season: int
    ours: Tally
    theirs: Tally


class Forecasts(Record, frozen=True):
    comparison: Comparison | None = None
    # Why there is none.
    notes: tuple[str, ...] = ()

    @property
    def tallies(self) -> dict[str, Tally]:
        return {"naive": self.comparison.theirs} if self.comparison else {}

    @property
    def record(self) -> Forecast | None:
        own = self.comparison
        return Forecast(own.season, own.ours.score(METRICS["rmse"])) if own else None

    def subject(self, table: Table, model: Model) -> Naive | None:
        own = self.comparison
        return Naive(table, model, own.timeline, own.season, own.ours, own.theirs) if own else None


def gathering_past(timeline: Timeline | None, target: str) -> Scan[Past | None]:
    if not timeline:
        return ready(None)
    return combined(partial(Past, timeline), ordering(timeline), number_keys(target))


def forecasting(
    past: Past | None, held_out: Sequence[tuple[Predictor, Rows]], season: int | None
) -> Scan[Forecasts]:
    """`held_out` are the rows that the model is judged by, with what predicts them."""
    if season and not held_out:
        return _without("--season has no effect, since no rows are held out.")
    if not past or not held_out:
        return ready(Forecasts())
    timeline, steps = past.timeline, Steps(past.order, None)
    if steps.repeat:
        columns = listing(each.name for each in (timeline.time, *timeline.series))
        return _without(
            f"Rows share their {columns}, so there is no naive forecast to compare with. For one, "
            "fit with the columns that tell series apart in --series."
        )
    judged = np.any([rows.mask for _, rows in held_out], axis=0)
    for back in [season] if season else [past.order.season, 1]:  # a file may be under a season long
        earlier = taken(past.actual, steps.earlier(back))
        if (known := judged & np.isfinite(earlier)).any():
            break
    else:
        return _without(f"No held-out row has one {count(back, 'step')} before it to compare with.")
    ours = each(scoring(fit, Rows.where(rows.mask & known)) for fit, rows in held_out).then(pooled)
    theirs = scan(Rows.where(known), partial(_tally, held_out[0][0].response), by_row=[earlier])
    return combined(partial(Comparison, timeline, back), ours, theirs).then(Forecasts)


def steps_ahead(model: Model) -> tuple[str, ...]:
    """A note on what its scores mean, if it has lags."""
    if not (lags := lags_in(*model.derived.values())):
        return ()
    nearest, timeline = min(lag.steps for lag in lags), lags[0].timeline
    ahead = "one step ahead" + (f", and hold up to {nearest:,} steps" if nearest > 1 else "")
    note = f"Scores are {ahead}: each row's lags are actual values, and not forecasts."
    if timeline and not timeline.spacing:
        note += f" The steps are the distinct values of {timeline.time.name}, which are uneven."
    return (note,)


def _without(note: str) -> Scan[Forecasts]:
    return ready(Forecasts(None, (note,)))


def _tally(response: Response, chunk: Chunk, predicted: Floats) -> Tally:
    """It has no deviance in a family: after a zero, any other count would be infinitely far."""
    losses = Losses(ERRORS, response.scored_as, None, len(chunk))
    return Tally.of(losses, chunk.numbers(response.target), predicted, response.weights_of(chunk))
