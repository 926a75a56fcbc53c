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
from regress_cli.spec.parsing import parse_spec
from regress_cli.spec.spec import Spec
from regress_cli.spec.usage import COMMANDS
from regress_cli.wording import printable

_ROWS_SHOWN = 20


def run(command: str, paths: list[str], options: dict[str, Any]) -> None:
    fewest, most = COMMANDS[command].paths
    if not fewest <= len(paths) <= most:
        hint = "To read several files as one, put the glob in quotes. " if paths else ""
        raise UsageError(
            f"Usage: regress {command} {COMMANDS[command].arguments} [options]",
            f"{hint}See regress {command} --help.",
        )
    spec = parse_spec(command, options, has_models=len(paths) > 1)
    if spec.output.out == "-" and command in ("predict", "export"):
        spec = replace(spec, output=replace(spec.output, out=None))
    {"predict": _predict, "show": _show, "export": _export}.get(command, _analyse)(spec, paths)


def _analyse(spec: Spec, paths: list[str]) -> None:
    from regress_cli.commands.analysing import analyse

    output = spec.output
    if spec.command in ("fit", "tune") and output.out is None and not output.no_save:
        spec = replace(spec, output=replace(output, out=DEFAULT_NAME))
    models = {name: load_model(Path(name)) for name in paths[:-1]}
    with progress_bar(not output.quiet):
        finished = analyse(spec, models, paths[-1])
    _print_report(spec, finished.outcome.report, _ROWS_SHOWN)
    written = [name for name in (output.report, output.plots, spec.diagnosis.row_stats) if name]
    notes = [f"Wrote {name}" for name in written]
    notes += [f"Saved {finished.saved}"] if finished.saved else []
    if finished.saved and not output.json:
        model, data = quote(str(finished.saved)), "DATA" if paths[-1] == "-" else quote(paths[-1])
        notes += [
            f"Next: regress diagnose {model} {data}",
            f"      regress predict {model} NEW_DATA",
        ]
    _note(spec, [""] * bool(notes and not output.json) + notes)
    if finished.failure:
        raise finished.failure


def _show(spec: Spec, paths: list[str]) -> None:
    from regress_cli.report.model_charts import model_charts

    model = load_model(Path(paths[0]))
    charts = tuple(model_charts(model.report, model.predictor.blueprint))
    _print_report(spec, replace(model.report, command="show", charts=charts), sys.maxsize)


def _predict(spec: Spec, paths: list[str]) -> None:
    from regress_cli.commands.predict import start_predicting

    job = start_predicting(
        spec, paths[0], load_model(Path(paths[0])), paths[1] if paths[1:] else None
    )
    shares_screen = not spec.output.out and sys.stdout.isatty()
    with progress_bar(not spec.output.quiet and not shares_screen):
        notes = job.to_out() if spec.output.out else job.to_stream(_write)
    _note(spec, notes)


def _export(spec: Spec, paths: list[str]) -> None:
    from regress_cli.commands.export import export

    text = export(spec, paths[0], load_model(Path(paths[0])))
    if not spec.output.out:
        _write(text)


def _print_report(spec: Spec, report: Report, most: int) -> None:
    if spec.output.json:
        from regress_cli.report.as_json import as_json

        _write(as_json(report))
    elif not spec.output.quiet:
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


def _note(spec: Spec, notes: Iterable[str]) -> None:
    if not spec.output.quiet:
        for note in notes:
            print(printable(note), file=sys.stderr)
