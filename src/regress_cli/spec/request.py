"""A command's options as one frozen value, and which command takes which."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, cast

from regress_cli.errors import UsageError
from regress_cli.spec import options as groups


@dataclass(frozen=True)
class Request:
    command: str
    columns: groups.ColumnOptions = field(default_factory=groups.ColumnOptions)
    model: groups.ModelOptions = field(default_factory=groups.ModelOptions)
    split: groups.SplitOptions = field(default_factory=groups.SplitOptions)
    search: groups.SearchOptions = field(default_factory=groups.SearchOptions)
    evaluate: groups.EvaluateOptions = field(default_factory=groups.EvaluateOptions)
    diagnose: groups.DiagnoseOptions = field(default_factory=groups.DiagnoseOptions)
    predict: groups.PredictOptions = field(default_factory=groups.PredictOptions)
    export: groups.ExportOptions = field(default_factory=groups.ExportOptions)
    output: groups.OutputOptions = field(default_factory=groups.OutputOptions)
    gates: groups.GateOptions = field(default_factory=groups.GateOptions)
    file: groups.FileOptions = field(default_factory=groups.FileOptions)
    scale: groups.ScaleOptions = field(default_factory=groups.ScaleOptions)

    def changed(self, *group_names: str) -> list[str]:
        """The options in these groups that are not at their defaults."""
        return [
            option.name
            for name in group_names
            for option in fields(GROUPS[name])
            if _differs(getattr(getattr(self, name), option.name), option.default)
        ]


GROUPS: dict[str, Any] = {group.name: group.type for group in fields(Request)[1:]}

_FITTING = ("columns", "model", "split", "search", "output", "gates", "file", "scale")
_SAVING = ("out", "no_save", "refit")
_PAGES = ("no_save", "report", "plots")
_NOT_TARGET = tuple(option.name for option in fields(groups.ColumnOptions)[1:])

# For each command: the groups that it takes, and the options of theirs that it does not.
_COMMANDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "fit": (_FITTING, ()),
    "tune": (_FITTING, ()),
    "evaluate": ((*_FITTING, "evaluate"), _SAVING),
    "diagnose": ((*_FITTING, "diagnose"), (*_SAVING, "scheduler")),
    "predict": (("predict", "output", "file", "scale"), _PAGES),
    "describe": (("columns", "output", "file", "scale"), (*_NOT_TARGET, *_PAGES, "out")),
    "show": (("output",), (*_PAGES, "out", "quiet")),
    "export": (("export", "output"), (*_PAGES, "json", "quiet")),
}


def options_of(command: str) -> list[tuple[str, Field[Any]]]:
    """The (group, option) pairs that a command takes."""
    taken, left_out = _COMMANDS[command]
    return [
        (group, option)
        for group in GROUPS
        if group in taken
        for option in fields(GROUPS[group])
        if option.name not in left_out
    ]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def build_request(command: str, given: Mapping[str, Any]) -> Request:
    known = {option.name: (group, option) for group, option in options_of(command)}
    values: dict[str, dict[str, Any]] = {}
    for name, value in given.items():
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {nearest[0]}?" if nearest else ""
            raise UsageError(f"{command} has no option {name}.", hint)
        group, option = known[name]
        if value is not None:
            values.setdefault(group, {})[name] = _as_typed(option, value)
    return Request(command, **{group: GROUPS[group](**values[group]) for group in values})


def _as_typed(option: Field[Any], value: Any) -> Any:
    """Python's lists, dicts, numbers and paths, in the form that the command line gives."""
    if isinstance(value, Mapping) and option.default == ():
        value = [f"{key}={'' if item is None else item}" for key, item in value.items()]
    several = isinstance(value, Iterable) and not isinstance(value, str)
    if option.default == ():
        return tuple(map(str, value)) if several else (str(value),)
    if several and option.metadata["metavar"] == "COL":
        raise UsageError(f"{option.name} takes a column's name, not a {type(value).__name__}.")
    if option.type in (str, str | None):
        return ",".join(map(str, value)) if several else str(value)
    for kind, abstract, noun in ((int, Integral, "whole number"), (float, Real, "number")):
        if option.type in (kind, kind | None):
            if not isinstance(value, abstract):
                raise UsageError(f"{option.name} must be a {noun}, not {value!r}.")
            return kind(cast(float, value))
    return value


def _differs(value: Any, default: Any) -> bool:
    return value is not None if default is None else bool(value != default)
