"""`predict`: one pass, and one output row for every input row."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from regress_cli.checks.novelty import spell_unseen, unseen_in
from regress_cli.errors import DataError, UsageError
from regress_cli.linalg import Floats, Ints
from regress_cli.model.predictor import Status
from regress_cli.model.saved import Model
from regress_cli.progress import track
from regress_cli.read.columnar import open_row
from regress_cli.read.dates import DAY_FIRST, MONTH_FIRST
from regress_cli.read.names import Names, free_name
from regress_cli.read.part import Cells, Part, Piece, Skipped
from regress_cli.read.profile import Profile, Reading
from regress_cli.read.source import Source, source_of
from regress_cli.spec.options import PredictionSpec
from regress_cli.spec.spec import Spec
from regress_cli.table.chunk import Chunk
from regress_cli.table.conversion import Plan
from regress_cli.table.loading import parse_piece, piece_calls, propose
from regress_cli.table.places import Places
from regress_cli.table.threads import Runner
from regress_cli.wording import count, listing
from regress_cli.workflow.columns import find_like, like_options, open_like

T = TypeVar("T")


@dataclass(frozen=True)
class Batch:
    cells: Cells
    # By output column; NaN where the row has no prediction.
    numbers: dict[str, Floats]
    statuses: Ints


@dataclass(frozen=True)
class Counts:
    """How many rows have each status, and the first that has it."""

    rows: tuple[int, ...] = (0,) * len(Status)
    first: tuple[int | None, ...] = (None,) * len(Status)
    skipped: tuple[Skipped, ...] = ()
    negative: int = 0
    # Some (column, label) pairs that training never saw.
    unseen: tuple[tuple[str, str], ...] = ()

    def __add__(self, later: "Counts") -> "Counts":
        return Counts(
            tuple(a + b for a, b in zip(self.rows, later.rows, strict=True)),
            tuple(b if a is None else a for a, b in zip(self.first, later.first, strict=True)),
            self.skipped + later.skipped,
            self.negative + later.negative,
            tuple(sorted({*self.unseen, *later.unseen}))[:100],
        )


@dataclass(frozen=True)
class Predictions:
    """Everything that is settled before the first row is predicted."""

    model: Model
    options: PredictionSpec
    plan: Plan
    # The file's spelling of each column that the model needs.
    spellings: Mapping[str, str]
    places: Places
    # The new columns: those of numbers, then the status.
    added: tuple[str, ...]
    decimal: str

    def notes(self, counts: Counts) -> Iterator[str]:
        blueprint, target = self.model.predictor.blueprint, self.model.response.target
        if counts.unseen:
            yield f"Labels that training never saw: {spell_unseen(blueprint, counts.unseen)}."
        if counts.negative and self.model.provenance.target_never_negative:
            some = count(counts.negative, "prediction")
            yield f"{some} below zero, which {target} never was in training."
        if counts.skipped:
            lines = (
                f"{self.places.briefly(place)} ({why})" for place, why in sorted(counts.skipped)
            )
            yield f"Skipped as not data: {listing(lines)}."
        for name, source in blueprint.input_named.items():
            order = self.plan.readings[self.spellings[name]].date_order
            trained = source.reading.date_order
            if {order, trained} == {DAY_FIRST, MONTH_FIRST}:
                yield f"Dates in {name} are read {order}, though in training they were {trained}."

    @property
    def passing(self) -> tuple[str, ...]:
        return self.plan.fetch.passing

    def stream(
        self,
        parts: Mapping[int, Part],
        runner: Runner,
        render: Callable[[Batch], T],
        sep: str | None,
    ) -> Iterator[tuple[T, Counts]]:
        """With `sep`, cells may come as whole records that already have that separator."""
        plan = replace(self.plan, fetch=replace(self.plan.fetch, passing_sep=sep))
        calls = ((*call, render) for call in piece_calls(parts, plan))
        return track(runner.map(self._piece, calls), "Predicting")

    def _piece(
        self, piece: Piece, plan: Plan, origin: int, render: Callable[[Batch], T]
    ) -> tuple[T, Counts]:
        parsed = parse_piece(piece, plan, origin)
        for name, evidence in parsed.evidence.items():
            if problem := Profile(name, plan.readings[name], evidence).ambiguity():
                raise self.places.fault(name, problem)
        numbers, statuses = np.empty((len(self.added) - 1, 0)), np.empty(0, np.int8)
        unseen: set[tuple[str, str]] = set()
        if len(parsed.chunk):
            numbers, statuses = self._predict(chunk := parsed.chunk.aliased(self.spellings))
            unseen = unseen_in(
                self.model.predictor.blueprint, chunk, statuses == Status.UNSEEN_LEVEL
            )[1]
        rows = np.bincount(statuses, minlength=len(Status)).tolist()
        first = (
            int(parsed.chunk.places[np.argmax(statuses == s)]) if rows[s] else None for s in Status
        )
        batch = Batch(parsed.cells, dict(zip(self.added, numbers, strict=False)), statuses)
        return render(batch), Counts(
            tuple(rows),
            tuple(first),
            tuple(parsed.skipped),
            int((numbers[0] < 0).sum()),
            tuple(unseen),
        )

    def _predict(self, chunk: Chunk) -> tuple[Floats, Ints]:
        statuses = self.model.predictor.statuses(chunk)
        known = statuses > Status.MISSING_INPUT
        numbers = np.full((len(self.added) - 1, len(chunk)), np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            numbers[:, known] = self._columns(chunk.take(known))
        statuses[known & ~np.isfinite(numbers[0])] = Status.INVALID_INPUT  # too large to compute
        numbers[~np.isfinite(numbers) | (statuses == Status.INVALID_INPUT)] = np.nan
        return numbers, statuses

    def _columns(self, chunk: Chunk) -> Floats:
        predictor = self.model.predictor
        level = self.options.interval
        of_mean = self.options.interval_kind == "mean"
        linear = predictor.linear(chunk)
        columns = [predictor.in_units(linear)]
        if level and self.model.intervals:
            weights = None if of_mean else self.model.response.weights_of(chunk)
            weights = (
                None
                if weights is None
                else np.where((weights > 0) & (weights < np.inf), weights, np.nan)
            )
            margins = self.model.intervals.margins(predictor, chunk, weights, level, of_mean)
            # Smearing corrects a mean. The ends of a prediction interval are quantiles.
            ends = predictor if of_mean else replace(predictor, smearing=1.0)
            columns += [ends.in_units(linear - margins), ends.in_units(linear + margins)]
        if self.options.explain:
            columns.append(
                np.full(len(chunk), predictor.in_units(np.array(predictor.linear_at_means())))
            )
            batches = predictor.blueprint.batches(max(1, len(chunk)))
            columns += list(
                np.vstack([predictor.contributions(chunk.take(rows)) for rows in batches]).T
            )
        return np.array(columns)


def open_predictions(spec: Spec, model: Model, data: Any) -> tuple[Source, Predictions]:
    options = spec.prediction
    if (data is None) == (not options.set):
        raise UsageError("Give the rows to predict: a file, or --set COL=VALUE, but not both.")
    _check_interval(model, options)
    readings = {each.name: each.reading for each in model.predictor.blueprint.inputs}
    weights = (
        model.response.weights if options.interval and options.interval_kind != "mean" else None
    )
    readings |= {weights: Reading("number")} if weights else {}
    why = "which the model needs" + (
        f" (--interval needs the weights, {weights})" if weights else ""
    )
    file = replace(spec.file, na=(*spec.file.na, *model.provenance.na))
    if options.set:
        names = Names((each.name for each in model.report.data.columns), "the model")
        row = open_row(dict(names.assignment(text, "--set") for text in options.set))
        source, spelled, hints = find_like(
            source_of(row, like_options(readings, file)), readings, why=why
        )
    else:
        source, spelled, hints = open_like(data, readings, file, why=why)
    plan = propose(source, hints)
    passing = (
        tuple(source.names.several(options.keep, "--keep")) if options.keep else source.first.names
    )
    columns = tuple(dict.fromkeys(spelled.values())) or source.first.names[:1]
    plain = {name: kind for name, kind in plan.fetch.plain.items() if name in columns}
    marks = {plan.readings[name].decimal for name in columns} - {None}
    marks = marks or {reading.decimal for reading in plan.readings.values()} - {None}
    return source, Predictions(
        model=model,
        options=options,
        plan=replace(
            plan, fetch=replace(plan.fetch, columns=columns, plain=plain, passing=passing)
        ),
        spellings=spelled,
        places=Places.of(source),
        added=_new_names(model, options, set(passing)),
        decimal="," if marks == {","} else "." if marks else model.provenance.decimal,
    )


def _check_interval(model: Model, options: PredictionSpec) -> None:
    if options.interval is None:
        return
    if options.interval_kind == "mean" and not model.analytic:
        raise UsageError("--interval-kind mean is for OLS with the exact solver only.")
    if not model.intervals or not model.intervals.reaches(options.interval):
        raise DataError(
            f"The model has too few training rows for an interval at {options.interval:g}.",
            "Ask for a lower --interval, or fit on more rows.",
        )


def _new_names(model: Model, options: PredictionSpec, taken: set[str]) -> tuple[str, ...]:
    """If any name is taken, all get the same suffix."""
    names = ["prediction", *(["prediction_low", "prediction_high"] if options.interval else [])]
    if options.explain:
        features = [f"contribution_{name}" for name in model.predictor.blueprint.input_named]
        names += [free_name("contribution_base", set(features)), *features]
    names.append("prediction_status")
    suffixes = ("" if number == 1 else f"_{number}" for number in range(1, len(taken) + 2))
    suffix = next(each for each in suffixes if taken.isdisjoint(name + each for name in names))
    return tuple(name + suffix for name in names)
