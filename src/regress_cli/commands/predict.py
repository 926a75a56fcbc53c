"""`predict`: settle how the rows will be read, and what will be added to them."""

from pathlib import Path
from typing import Any

from regress_cli.errors import DataError, UsageError
from regress_cli.expressions.lags import Lagged, lagging, read_history
from regress_cli.expressions.tree import Lag, readings_in, written
from regress_cli.linalg.families import FAMILIES
from regress_cli.model.schema import Grouped, Model
from regress_cli.predicting.destinations import Predicting
from regress_cli.predicting.settling import Settler
from regress_cli.predicting.streaming import Predictions
from regress_cli.read.arrow import strings
from regress_cli.read.columnar import Columnar, open_row
from regress_cli.read.containers import input_paths
from regress_cli.read.expected import find_like, like_options, open_like
from regress_cli.read.names import Names, free_name
from regress_cli.read.source import Source, refuse_ignored, source_of
from regress_cli.read.spelling import Form
from regress_cli.read.units import quantities
from regress_cli.read.watch import Watch
from regress_cli.spec.options import PredictionSpec
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.table.loading import propose
from regress_cli.table.places import Places
from regress_cli.wording import quoted


def run(spec: Spec, name: str, model: Model | Grouped, data: Any) -> Predicting:
    if spec.scale.scheduler and (not spec.output.file or data is None):
        raise UsageError(
            "With --scheduler, predict needs files, and an --out folder for the parts."
        )
    paths = input_paths(data)
    watch, (settler, predictions) = Watch(paths), _open(spec, model, data)
    return Predicting(spec, settler, predictions, [Path(name), *paths], data, watch)


def _open(spec: Spec, model: Model | Grouped, data: Any) -> tuple[Settler, Predictions]:
    options, response, origin = (
        spec.prediction,
        model.models[0].response,
        model.models[0].provenance,
    )
    if (data is None) == (not options.set):
        raise UsageError("Give the rows to predict: a file, or --set COL=VALUE, but not both.")
    _check_interval(model, options)
    if options.set and (lags := model.design.lags):
        raise UsageError(
            f"--set gives one row, and {written(lags[0])} needs an earlier one.",
            "Give a file of the earlier rows, followed by those to predict.",
        )
    weights = response.weights if options.interval and options.interval_kind != "mean" else None
    readings = model.design.sources | model.by | model.models[0].exposure
    readings |= {weights: origin.weights} if weights else {}
    why = "which the model needs" + (
        f" (--interval needs the weights, {weights})" if weights else ""
    )
    file = spec.file.replace(na=(*spec.file.na, *origin.na))
    if options.set:
        mark = file.decimal or origin.decimal
        row = source_of(
            _row(model, options, mark), like_options(readings, file.replace(decimal=mark))
        )
        source, spelled, hints = find_like(row, readings, why=why)
    else:
        source, spelled, hints = open_like(data, readings, file, why=why)
    refuse_ignored(source)
    plan = propose(source, hints)
    passing = (
        tuple(source.names.several(options.keep, "--keep")) if options.keep else source.first.names
    )
    settler = Settler(source, hints, plan)
    return settler, Predictions(
        model=model,
        options=options,
        plan=plan,
        proposal=settler.proposal(),
        passing=passing,
        spellings=spelled,
        places=Places.of(source),
        added=_new_names(model, options, set(passing)),
        hides_percents=any(part.dialect.hides_percents for part in source.parts),
        lagged=_lagged(spec, model.design.lags, source, data) if model.design.lags else None,
    )


def _lagged(spec: Spec, lags: list[Lag], source: Source, data: Any) -> Lagged:
    """In a pass of their own, since an earlier row may be anywhere in the file."""
    with open_executor(spec.scale, data) as executor:
        history = read_history(source, lags, executor)
        for name in readings_in(*lags):
            if problem := history.profiles[name].ambiguity():
                raise history.places.fault(name, problem)
        return lagging(history, lags, history.places.where)


def _row(model: Model | Grouped, options: PredictionSpec, mark: str) -> Columnar:
    """One value cannot show its decimal mark, so it has training's. A clear dot will do too."""
    names, cells = Names(model.models[0].provenance.columns, "the model"), {}
    numbers = {name for name, reading in model.design.sources.items() if reading.kind == "number"}
    for name, value in (names.assignment(text, "--set") for text in options.set):
        if name in cells:
            raise UsageError(f"--set gives {quoted(name)} twice, and predicts one row.")
        form = quantities(strings([value])).forms[0] if name in numbers else None
        if form == Form.COMMA and mark == ".":
            raise UsageError(
                f"--set: {quoted(value)} is not one number, since the decimal mark is a dot.",
                "For several rows, give a file. For a decimal comma, add --decimal ,",
            )
        is_plain = form == Form.DOT and mark == "," and "," not in value
        cells[name] = value.replace(".", ",") if is_plain else value
    return open_row(cells)


def _check_interval(model: Model | Grouped, options: PredictionSpec) -> None:
    """Of groups, one will do. The others' rows get none."""
    level, kind = options.interval, options.interval_kind
    if not level or any(m.intervals and m.intervals.serves(level, kind) for m in model.models):
        return
    response = model.models[0].response
    analytic = [m.intervals.analytic for m in model.models if m.intervals and m.intervals.analytic]
    if kind != "prediction" and not all(each.is_exact for each in analytic):
        raise UsageError(
            f"--interval-kind {kind} needs each label's standard error, which this model has not.",
            "Fit one column of labels with --categorical, and without --hac or a second cluster.",
        )
    if FAMILIES[response.family].is_binary and kind != "mean":
        raise UsageError(
            "The prediction is a chance, and the outcome only 0 or 1, so it has no such interval.",
            "For the doubt in the chance itself, add --interval-kind mean.",
        )
    if not response.is_gaussian and kind != "prediction":
        needs = "OLS" if kind == "classical" else "a fit with standard errors, and so no penalty"
        raise UsageError(f"--interval-kind {kind} is for {needs}.")
    if kind != "prediction":
        raise UsageError(
            f"--interval-kind {options.interval_kind} is for OLS with standard errors: by the "
            "exact solver, and without gaps filled by default."
        )
    raise DataError(
        f"The model has too few training rows for an interval at {level:g}.",
        "Ask for a lower --interval, or fit on more rows.",
    )


def _new_names(model: Model | Grouped, options: PredictionSpec, taken: set[str]) -> tuple[str, ...]:
    """If any name is taken, all get the same suffix."""
    names = ["prediction", *(["prediction_low", "prediction_high"] if options.interval else [])]
    if options.explain:
        features = [f"contribution_{name}" for name in model.design.features]
        names += [free_name("contribution_base", set(features)), *features]
    names.append("prediction_status")
    suffixes = ("" if number == 1 else f"_{number}" for number in range(1, len(taken) + 2))
    suffix = next(each for each in suffixes if taken.isdisjoint(name + each for name in names))
    return tuple(name + suffix for name in names)
