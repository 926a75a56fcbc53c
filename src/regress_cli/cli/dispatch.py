"""Parse the options, run the command, and print what it returns."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np

from regress_cli.cli.progress_bar import progress_bar
from regress_cli.errors import UsageError
from regress_cli.model.file import DEFAULT_NAME, backup_of, is_model_file, load_model
from regress_cli.results.records import Report
from regress_cli.spec.parsing import parse_spec
from regress_cli.spec.spec import Spec, options_of
from regress_cli.spec.usage import COMMANDS
from regress_cli.wording import count, printable


def run(command: str, paths: list[str], options: dict[str, Any]) -> None:
    # SciPy copies NumPy's names as it loads, and would spend 60 ms importing a Fortran tool.
    vars(np).setdefault("f2py", None)
    fewest, most = COMMANDS[command].paths
    if not fewest <= len(paths) <= most:
        hint = "To read several files as one, put the glob in quotes. " if paths else ""
        raise UsageError(
            f"Usage: regress {command} {COMMANDS[command].arguments} [options]",
            f"{hint}See regress {command} --help.",
        )
    single = [each for each in options_of(command) if each.about.metavar and not each.about.repeats]
    repeated = [each.flag for each in single if len(set(options[each.name] or ())) > 1]
    options |= {each.name: (options[each.name] or [None])[-1] for each in single}
    if "no_save" in options and not options["no_save"] and options["out"] is None:
        options["out"] = DEFAULT_NAME  # unlike in Python, a model is saved by default
    spec = parse_spec(command, options, has_models=len(paths) > 1)
    _note(spec, (f"{flag} is given more than once; only the last counts." for flag in repeated))
    {"predict": _predict, "show": _show, "export": _export}.get(command, _analyse)(spec, paths)


def _analyse(spec: Spec, paths: list[str]) -> None:
    """Any command that takes models and data, and ends in a report."""
    output, models = spec.output, {name: load_model(Path(name)) for name in paths[:-1]}
    replaces = bool(output.out) and is_model_file(Path(output.out or ""))
    with progress_bar(not output.quiet):
        outcome = _command(spec).run(spec, models, paths[-1])
    saved = None if outcome.failure else output.out and Path(output.out)
    _print_report(spec, outcome.report)
    written = [name for name in (output.report, output.plots, spec.diagnosis.row_stats) if name]
    notes = [f"Wrote {name}" for name in written]
    if saved:
        rows = sum(each.provenance.train_rows for each in outcome.model.models)
        notes.append(_saved_line(saved, rows, replaces))
    if saved and not output.json:
        model, data = quote(str(saved)), "DATA" if paths[-1] == "-" else quote(paths[-1])
        notes += [
            f"Next: regress diagnose {model} {data}",
            f"      regress predict {model} NEW_DATA",
        ]
    _note(spec, ["", *notes] if notes and not output.json else notes)
    if outcome.failure:
        raise outcome.failure


def _saved_line(path: Path, rows: int, replaces: bool) -> str:
    text = f"Saved {path}, fitted on {count(rows, 'row')}"
    if not replaces:
        return text
    backup = backup_of(path)
    return f"{text}, in place of an earlier model" + (f" (now {backup})" if backup else "")


def _show(spec: Spec, paths: list[str]) -> None:
    _print_report(spec, _command(spec).run(load_model(Path(paths[0]))), whole=True)


def _predict(spec: Spec, paths: list[str]) -> None:
    name, data = paths[0], paths[1] if len(paths) > 1 else None
    job = _command(spec).run(spec, name, load_model(Path(name)).model, data)
    shares_screen = not spec.output.file and sys.stdout.isatty()
    with job.watch, progress_bar(not spec.output.quiet and not shares_screen):
        notes = job.to_out() if spec.output.file else job.to_stream(_write)
    _note(spec, notes)


def _export(spec: Spec, paths: list[str]) -> None:
    text = _command(spec).run(spec, paths[0], load_model(Path(paths[0])))
    if not spec.output.file:
        _write(text)


def _command(spec: Spec) -> Any:
    """Its file in commands/, which has a `run`. The others are not imported."""
    return import_module(f"regress_cli.commands.{spec.command}")


def _print_report(spec: Spec, report: Report, whole: bool = False) -> None:
    if spec.output.json:
        from regress_cli.report.as_json import as_json

        _write(as_json(report))
    elif not spec.output.quiet:
        from regress_cli.report.document import document, title
        from regress_cli.report.terminal import render

        blocks = document(report, sys.maxsize) if whole else document(report)
        sys.stdout.write(render(title(report), blocks, sys.stdout))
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
