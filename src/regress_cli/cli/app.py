"""The Typer application. Each command's options come from spec/options.py."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from regress_cli.cli.boundary import run_guarded
from regress_cli.spec.spec import Option, options_of
from regress_cli.spec.usage import COMMANDS
from regress_cli.version import __version__

_DATA = "DATA is a file, - for standard input, or a folder or quoted glob of parts."
_OPENING = (
    "regress fit sales.csv --target sales",
    "regress diagnose model.joblib sales.csv",
    "regress predict model.joblib new.csv",
)


class _Command(TyperCommand):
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
        function = _function(name, bare=only in COMMANDS and only != name)
        app.command(
            name, cls=_Command, help=_help(command.examples, text), short_help=command.summary
        )(function)
    return app


def _help(examples: tuple[str, ...], text: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples) + f"\n\n{text}"


def _print_version(asked: bool) -> None:
    if asked:
        print(f"regress {__version__}")
        raise typer.Exit


def _function(name: str, bare: bool) -> Callable[..., None]:
    def run(paths: list[str] | None, **options: Any) -> None:
        raise typer.Exit(run_guarded(name, paths or [], options))

    argument = typer.Argument(None, hidden=True)
    parameters = [_parameter("paths", list[str] | None, argument)]
    parameters += [] if bare else [_option(option) for option in options_of(name)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _option(option: Option) -> inspect.Parameter:
    """Values stay text here, one for each time that they are given, and None unless they are."""
    about = option.about
    declared = typer.Option(
        None,
        *filter(None, [option.flag, about.short]),
        help=about.help,
        metavar=about.metavar,
        rich_help_panel=option.heading,
    )
    kind = list[str] if about.metavar else bool
    return _parameter(option.name, kind | None, declared)


def _parameter(name: str, kind: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
