"""The new columns for some typed rows."""

import numpy as np

from regress_cli.design.connected import joins_sets
from regress_cli.design.levels import UNSEEN
from regress_cli.design.unseen import unseen_in
from regress_cli.linalg import Floats, Ints
from regress_cli.model.predictor import Status
from regress_cli.model.schema import Grouped, Model
from regress_cli.record import Record
from regress_cli.spec.options import PredictionSpec
from regress_cli.table.chunk import Chunk


class Computed(Record, frozen=True):
    # A row for each new column of numbers. NaN where there is no prediction.
    numbers: Floats
    statuses: Ints
    # Some (column, label) pairs that training never saw.
    unseen: set[tuple[str, str]]
    # The rows that join unconnected sets of absorbed effects.
    unconnected: int


def compute(model: Model | Grouped, options: PredictionSpec, chunk: Chunk) -> Computed:
    """The chunk has the model's derived columns."""
    features = model.design.features
    if isinstance(model, Model):
        return _of_one(model, options, chunk, features)
    groups = model.grouping.of(chunk)
    numbers = np.full((_width(options, features), len(chunk)), np.nan)
    statuses = np.full(len(chunk), Status.UNSEEN_LEVEL, np.int8)
    unseen = unseen_in(model.grouping.design, chunk.take(groups == UNSEEN))[1]
    order, unconnected = np.argsort(groups, kind="stable"), 0
    present, starts = np.unique(groups[order], return_index=True)
    for group, rows in zip(present.tolist(), np.split(order, starts[1:]), strict=True):
        if group != UNSEEN and (member := model.members[group]):
            own = _of_one(member, options, chunk.at(rows), features)
            numbers[:, rows], statuses[rows] = own.numbers, own.statuses
            unseen, unconnected = unseen | own.unseen, unconnected + own.unconnected
    return Computed(numbers, statuses, unseen, unconnected)


def _width(options: PredictionSpec, features: list[str]) -> int:
    return 1 + (2 if options.interval else 0) + (1 + len(features) if options.explain else 0)


def _of_one(model: Model, options: PredictionSpec, chunk: Chunk, features: list[str]) -> Computed:
    statuses = model.predictor.statuses(chunk)
    known = statuses > Status.MISSING_INPUT
    numbers = np.full((_width(options, features), len(chunk)), np.nan)
    with np.errstate(over="ignore", invalid="ignore"):
        numbers[:, known] = _columns(model, options, chunk.take(known), features)
    statuses[known & ~np.isfinite(numbers[0])] = Status.INVALID_INPUT  # too large to compute
    numbers[~np.isfinite(numbers) | (statuses == Status.INVALID_INPUT)] = np.nan
    if model.intervals and (floor := model.intervals.floor) is not None:
        rounding = 1e-9 * model.provenance.target_mean
        statuses[(statuses == Status.OK) & (numbers[0] < floor - rounding)] = Status.EXTRAPOLATED
    if not len(flagged := chunk.take(statuses == Status.UNSEEN_LEVEL)):
        return Computed(numbers, statuses, set(), 0)
    unconnected = int(joins_sets(model.design, flagged).sum())
    return Computed(numbers, statuses, unseen_in(model.design, flagged)[1], unconnected)


def _columns(model: Model, options: PredictionSpec, chunk: Chunk, features: list[str]) -> Floats:
    predictor, level, values = model.predictor, options.interval, model.design.values(chunk)
    values, linear = values.replace(offset=model.response.offset_of(chunk)), np.empty(len(values))
    for rows, run in values.runs(len(model.design.numbers) + 1):
        linear[rows] = predictor.linear(run)
    columns = [predictor.in_units(linear)]
    if level and model.intervals and model.intervals.serves(level, options.interval_kind):
        kind, weights = options.interval_kind, np.ones(len(chunk))
        if kind != "mean":
            weights = model.response.weights_of(chunk)
            weights = np.where((weights > 0) & (weights < np.inf), weights, np.nan)
        columns += model.intervals.bounds(predictor, values, linear, weights, level, kind)
    elif level:  # a group that is too small for one
        columns += [np.full(len(chunk), np.nan)] * 2
    if options.explain:
        base, *shares = predictor.contributions(values)
        own = dict(zip(model.design.features, shares, strict=True))
        columns += [base, *(own.get(name, np.zeros(len(chunk))) for name in features)]
    return np.array(columns)
