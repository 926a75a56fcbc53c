"""The Typer application. Each command's options come from records/options.py."""

import inspect
from collections.abc import Callable
from dataclasses import Field, dataclass
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from regress_cli.cli.boundary import run_guarded
from regress_cli.spec.request import GROUPS, flag, options_of
from regress_cli.version import __version__


@dataclass(frozen=True)
class Command:
    summary: str
    arguments: str
    examples: tuple[str, ...]


COMMANDS = {
    "fit": Command(
        "Fit one model, report it and save it.",
        "DATA",
        (
            "regress fit sales.csv --target sales",
            "regress fit sales.csv -t sales -m lasso --require 'r2>=0.8' -o lasso.joblib",
            "regress fit sales.csv --formula 'sales ~ tv * radio + region' --se hc3",
        ),
    ),
    "tune": Command(
        "Cross-validate candidates and save the best.",
        "DATA",
        (
            "regress tune sales.csv --target sales",
            "regress tune sales.csv -t sales -m ridge --alphas 1e-3:1e3:49 --search grid",
            "regress tune sales.csv -t sales --degree 1,2,3 --rule 1se",
        ),
    ),
    "evaluate": Command(
        "Score models side by side, or cross-validate a new one.",
        "[MODEL...] DATA",
        (
            "regress evaluate old.joblib new.joblib latest.csv",
            "regress evaluate sales.csv -t sales --require 'cv.r2>=0.8'",
            "regress evaluate sales.csv -t sales --equation '5 + 0.05*tv'",
        ),
    ),
    "diagnose": Command(
        "Check assumptions, collinearity and influence.",
        "[MODEL] DATA",
        (
            "regress diagnose sales.csv --target sales --report report.html",
            "regress diagnose model.joblib latest.csv --fail-on warning",
        ),
    ),
    "predict": Command(
        "Write one prediction for every input row.",
        "MODEL [DATA]",
        (
            "regress predict model.joblib new.csv --interval 0.9 -o scored.csv",
            "regress predict model.joblib --set tv=150 --set region=north",
        ),
    ),
    "describe": Command(
        "Show how the file and each column were read.",
        "DATA",
        ("regress describe sales.csv --target sales",),
    ),
    "show": Command(
        "Print a saved model again, with every term.", "MODEL", ("regress show model.joblib",)
    ),
    "export": Command(
        "Write the model for use without Python.",
        "MODEL",
        (
            "regress export model.joblib --to sql --table orders",
            "regress export model.joblib --to json -o model.json",
        ),
    ),
}

_DATA = "DATA is a file, - for standard input, or a folder or quoted glob of parts."
_OPENING = (
    "regress fit sales.csv --target sales",
    "regress diagnose model.joblib sales.csv",
    "regress predict model.joblib new.csv",
)


class _Usage(TyperCommand):
    """The paths are parsed as one list, since MODEL is optional and comes first."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [COMMANDS[self.name or ""].arguments, "[OPTIONS]"]


def build_app(only: str | None = None) -> typer.Typer:
    """Building a command takes a few milliseconds, so one that is not being run is left bare."""
    app = typer.Typer(
        help=_help(_OPENING, "A regression workbench: from a CSV to a model worth trusting."),
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="rich",
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def root(
        version: Annotated[
            bool,
            typer.Option(
                "--version", callback=_print_version, is_eager=True, help="Show the version."
            ),
        ] = False,
    ) -> None:
        pass

    for name, command in COMMANDS.items():
        text = command.summary + (f" {_DATA}" if "DATA" in command.arguments else "")
        function = _function(name, command, bare=only in COMMANDS and only != name)
        app.command(
            name, cls=_Usage, help=_help(command.examples, text), short_help=command.summary
        )(function)
    return app


def _help(examples: tuple[str, ...], text: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples) + f"\n\n{text}"


def _print_version(asked: bool) -> None:
    if asked:
        print(f"regress {__version__}")
        raise typer.Exit


def _function(name: str, command: Command, bare: bool) -> Callable[..., None]:
    def run(paths: list[str] | None, **options: Any) -> None:
        raise typer.Exit(run_guarded(name, command.arguments, paths or [], options))

    argument = typer.Argument(None, hidden=True)
    parameters = [_parameter("paths", list[str] | None, argument)]
    parameters += [] if bare else [_option(group, option) for group, option in options_of(name)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _option(group: str, option: Field[Any]) -> inspect.Parameter:
    repeats, about = option.default == (), option.metadata
    declared = typer.Option(
        None if repeats else option.default,
        *filter(None, [flag(option.name), about["short"]]),
        help=about["help"],
        metavar=about["metavar"] or "",
        show_default=bool(option.default),
        rich_help_panel=GROUPS[group].__doc__,
    )
    kind = list[str] | None if repeats else str | None if option.type is Any else option.type
    return _parameter(option.name, kind, declared)


def _parameter(name: str, kind: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
