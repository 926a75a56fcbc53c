"""`predict`: settle how the rows will be read, and what will be added to them."""

from pathlib import Path
from typing import Any

from regress_cli.errors import DataError, UsageError
from regress_cli.model.intervals import Analytic
from regress_cli.model.schema import Model
from regress_cli.predicting.destinations import Predicting
from regress_cli.predicting.streaming import Predictions
from regress_cli.read.columnar import open_row
from regress_cli.read.containers import input_paths
from regress_cli.read.expected import find_like, like_options, open_like
from regress_cli.read.names import Names, free_name
from regress_cli.read.profile import Reading
from regress_cli.read.source import Source, source_of
from regress_cli.read.watch import Watch
from regress_cli.spec.options import PredictionSpec
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import propose
from regress_cli.table.places import Places


def run(spec: Spec, name: str, model: Model, data: Any) -> Predicting:
    if spec.scale.scheduler and (not spec.output.file or data is None):
        raise UsageError(
            "With --scheduler, predict needs files, and an --out folder for the parts."
        )
    paths = input_paths(data)
    watch, (source, predictions) = Watch(paths), _open(spec, model, data)
    return Predicting(spec, source, predictions, [Path(name), *paths], data, watch)


def _open(spec: Spec, model: Model, data: Any) -> tuple[Source, Predictions]:
    options = spec.prediction
    if (data is None) == (not options.set):
        raise UsageError("Give the rows to predict: a file, or --set COL=VALUE, but not both.")
    _check_interval(model, options)
    readings = {each.name: each.reading for each in model.design.inputs}
    weights = (
        model.response.weights if options.interval and options.interval_kind != "mean" else None
    )
    readings |= {weights: Reading("number")} if weights else {}
    why = "which the model needs" + (
        f" (--interval needs the weights, {weights})" if weights else ""
    )
    file = spec.file.replace(na=(*spec.file.na, *model.provenance.na))
    if options.set:
        names = Names(model.provenance.columns, "the model")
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
        plan=plan.replace(fetch=plan.fetch.replace(columns=columns, plain=plain, passing=passing)),
        spellings=spelled,
        places=Places.of(source),
        added=_new_names(model, options, set(passing)),
        decimal="," if marks == {","} else "." if marks else model.provenance.decimal,
    )


def _check_interval(model: Model, options: PredictionSpec) -> None:
    if options.interval is None:
        return
    if options.interval_kind == "mean" and not isinstance(model.intervals, Analytic):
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
        features = [f"contribution_{name}" for name in model.design.input_named]
        names += [free_name("contribution_base", set(features)), *features]
    names.append("prediction_status")
    suffixes = ("" if number == 1 else f"_{number}" for number in range(1, len(taken) + 2))
    suffix = next(each for each in suffixes if taken.isdisjoint(name + each for name in names))
    return tuple(name + suffix for name in names)
