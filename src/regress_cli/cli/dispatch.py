"""What each command does with its job's result."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import Any

from regress_cli.cli.progress_bar import progress_bar
from regress_cli.errors import UsageError
from regress_cli.model.file import DEFAULT_NAME, load_model
from regress_cli.results.records import Report
from regress_cli.spec.request import Request, build_request
from regress_cli.wording import printable

_ROWS_SHOWN = 20
# The fewest and the most paths that each command takes.
_PATHS = {"evaluate": (1, 1000), "diagnose": (1, 2), "predict": (1, 2)}


def run(command: str, arguments: str, paths: list[str], options: dict[str, Any]) -> None:
    fewest, most = _PATHS.get(command, (1, 1))
    if not fewest <= len(paths) <= most:
        hint = "To read several files as one, put the glob in quotes. " if paths else ""
        raise UsageError(
            f"Usage: regress {command} {arguments} [options]",
            f"{hint}See regress {command} --help.",
        )
    request = build_request(command, options)
    if request.output.out == "-" and command in ("predict", "export"):
        request = replace(request, output=replace(request.output, out=None))
    {"predict": _predict, "show": _show, "export": _export}.get(command, _analyse)(request, paths)


def _analyse(request: Request, paths: list[str]) -> None:
    from regress_cli.commands.analysing import analyse

    output = request.output
    if request.command in ("fit", "tune") and output.out is None and not output.no_save:
        request = replace(request, output=replace(output, out=DEFAULT_NAME))
    models = {name: load_model(Path(name)) for name in paths[:-1]}
    with progress_bar(not output.quiet):
        finished = analyse(request, models, paths[-1])
    _print_report(request, finished.outcome.report, _ROWS_SHOWN)
    written = [name for name in (output.report, output.plots, request.diagnose.row_stats) if name]
    notes = [f"Wrote {name}" for name in written]
    notes += [f"Saved {finished.saved}"] if finished.saved else []
    if finished.saved and not output.json:
        model, data = quote(str(finished.saved)), "DATA" if paths[-1] == "-" else quote(paths[-1])
        notes += [
            f"Next: regress diagnose {model} {data}",
            f"      regress predict {model} NEW_DATA",
        ]
    _note(request, [""] * bool(notes and not output.json) + notes)
    if finished.failure:
        raise finished.failure


def _show(request: Request, paths: list[str]) -> None:
    from regress_cli.report.model_charts import model_charts

    model = load_model(Path(paths[0]))
    charts = tuple(model_charts(model.report, model.predictor.blueprint))
    _print_report(request, replace(model.report, command="show", charts=charts), sys.maxsize)


def _predict(request: Request, paths: list[str]) -> None:
    from regress_cli.commands.predict import start_predicting

    job = start_predicting(
        request, paths[0], load_model(Path(paths[0])), paths[1] if paths[1:] else None
    )
    shares_screen = not request.output.out and sys.stdout.isatty()
    with progress_bar(not request.output.quiet and not shares_screen):
        notes = job.to_out() if request.output.out else job.to_stream(_write)
    _note(request, notes)


def _export(request: Request, paths: list[str]) -> None:
    from regress_cli.commands.export import export

    text = export(request, paths[0], load_model(Path(paths[0])))
    if not request.output.out:
        _write(text)


def _print_report(request: Request, report: Report, most: int) -> None:
    if request.output.json:
        from regress_cli.report.as_json import as_json

        _write(as_json(report))
    elif not request.output.quiet:
        from regress_cli.report.document import document, title
        from regress_cli.report.terminal import render

        sys.stdout.write(render(title(report), document(report, most), sys.stdout))
        sys.stdout.flush()


def _write(text: bytes | memoryview) -> None:
    """Data goes to a file or a pipe as it is. A screen gets no control codes."""
    if sys.stdout.isatty():
        lines = str(text, "utf-8").replace("\r\n", "\n").split("\n")
        sys.stdout.write("\n".join("\t".join(map(printable, line.split("\t"))) for line in lines))
    else:
        view = memoryview(text)
        while view:  # an unbuffered stream may take only some
            view = view[sys.stdout.buffer.write(view) :]
    sys.stdout.flush()


def _note(request: Request, notes: Iterable[str]) -> None:
    if not request.output.quiet:
        for note in notes:
            print(printable(note), file=sys.stderr)
