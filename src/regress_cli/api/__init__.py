"""The commands, for Python. Options have the command line's names, with _ for -."""

import os
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from regress_cli.api.predictions import predictions_frame
from regress_cli.api.result import Result
from regress_cli.commands import predict as predict_command
from regress_cli.errors import UsageError
from regress_cli.model.file import load_model
from regress_cli.model.frames import with_lost_labels
from regress_cli.model.schema import Grouped, Saved
from regress_cli.spec.parsing import parse_spec
from regress_cli.workflow.delivery import Outcome

__all__ = ["Result", "diagnose", "evaluate", "fit", "load", "predict", "tune"]

Data = pd.DataFrame | str | os.PathLike[str]
ModelLike = Result | str | os.PathLike[str]


def fit(data: Data, target: str | None = None, **options: Any) -> Result:
    """Fit one model. It is saved only if `out` is given."""
    return _analyse("fit", [], data, target=target, **options)


def tune(data: Data, target: str | None = None, **options: Any) -> Result:
    """Cross-validate candidates and fit the best. It is saved only if `out` is given."""
    return _analyse("tune", [], data, target=target, **options)


def evaluate(*models_then_data: ModelLike | Data, **options: Any) -> Result:
    """Score models side by side. With none, cross-validate a new fit, or score `equation`."""
    if not models_then_data:
        raise UsageError("evaluate needs data.")
    return _analyse("evaluate", models_then_data[:-1], models_then_data[-1], **options)


def diagnose(*model_then_data: ModelLike | Data, **options: Any) -> Result:
    """Check a model's assumptions, collinearity and influence. With no model, fit one."""
    if len(model_then_data) not in (1, 2):
        raise UsageError("diagnose takes data, or one model and then data.")
    return _analyse("diagnose", model_then_data[:-1], model_then_data[-1], **options)


def predict(model: ModelLike, data: Data | None = None, **options: Any) -> pd.DataFrame:
    """The input's columns, then `prediction` and `prediction_status`, for every row."""
    if refused := [name for name in ("out", "json", "scheduler") if options.get(name)]:
        raise UsageError(
            f"predict returns a DataFrame, so it has no {refused[0]}.", "Use its to_csv."
        )
    ((name, saved),) = _named([model]).items()
    spec = parse_spec("predict", options)
    job = predict_command.run(spec, name, saved.model, _as_trained(data, [saved]))
    with job.watch:
        return predictions_frame(job, data if isinstance(data, pd.DataFrame) else None)


def load(path: str | os.PathLike[str]) -> Result:
    """A saved model, with the report of its fit. No code in the file is ever run."""
    saved = load_model(Path(path))
    return Result(Outcome(saved.report, saved.model))


def _analyse(command: str, models: Sequence[Any], data: Any, /, **options: Any) -> Result:
    if options.get("json"):
        raise UsageError(f"{command} returns a Result, so it has no json.", "Use its to_dict.")
    named = _named(models)
    spec = parse_spec(command, options | {"quiet": True}, has_models=bool(named))
    run = import_module(f"regress_cli.commands.{command}").run
    outcome = run(spec, named, _as_trained(data, named.values()))
    if outcome.failure:
        raise outcome.failure
    return Result(outcome)


def _as_trained(data: Any, models: Iterable[Saved]) -> Any:
    for saved in models if isinstance(data, pd.DataFrame) else ():
        model = saved.model
        designs = [model.grouping.design] if isinstance(model, Grouped) else []
        for design in (*designs, *(each.design for each in model.models)):
            data = with_lost_labels(data, design)
    return data


def _named(models: Sequence[Any]) -> dict[str, Saved]:
    named = {}
    for number, each in enumerate(models, start=1):
        if isinstance(each, Result):
            saved = each._saved()
            named[f"{number}: {saved.model.models[0].estimator.title}"] = saved
        elif isinstance(each, str | os.PathLike):
            named[os.fspath(each)] = load_model(Path(each))
        else:
            raise UsageError(
                f"A model is a result of fit or tune, or a path, not {type(each).__name__}."
            )
    return named
