"""The commands that end in a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regress_cli.errors import GateError, UsageError
from regress_cli.model.file import check_replaceable, is_model_file, save_model
from regress_cli.model.saved import Model
from regress_cli.outputs import check_outputs, make_folder, write_bytes
from regress_cli.progress import track
from regress_cli.read.containers import input_paths
from regress_cli.report.delimited_writer import check_text_output, text_file
from regress_cli.results.records import Report
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.table.loading import Executor
from regress_cli.workflow.gates import check_gates, failed_gates
from regress_cli.workflow.outcome import Outcome


@dataclass(frozen=True)
class Finished:
    outcome: Outcome
    # To be raised once the report has been shown.
    failure: GateError | None
    saved: Path | None


def analyse(spec: Spec, models: Mapping[str, Model], data: Any) -> Finished:
    """`models` are by name; a name that is a file counts as an input."""
    check_gates(spec.gates, spec.command)
    output, test_data = spec.output, spec.split.test_data
    _check_files(spec, input_paths(data, test_data), [Path(name) for name in models])
    with open_executor(spec.scale, data, test_data) as executor:
        outcome = _run(spec, models, data, executor)
    failures = failed_gates(spec.gates, outcome.report)
    write_pages(outcome.report, output.report, output.plots)
    if spec.diagnosis.row_stats and outcome.row_stats:
        from regress_cli.workflow.rendering import row_stats_text

        with text_file(Path(spec.diagnosis.row_stats)) as stream:
            for text in row_stats_text(outcome.row_stats()):
                stream.write(text)
    out = Path(output.out) if output.out and outcome.model else None
    if failures:
        hint = "The model was not saved." if out else ""
        return Finished(outcome, GateError(f"A gate failed: {'; '.join(failures)}.", hint), None)
    if out and outcome.model:
        save_model(outcome.model, out)
    return Finished(outcome, None, out)


def _run(spec: Spec, models: Mapping[str, Model], data: Any, executor: Executor) -> Outcome:
    match spec.command:
        case "evaluate":
            from regress_cli.commands.evaluate import evaluate

            return evaluate(spec, models, data, executor)
        case "diagnose":
            from regress_cli.commands.diagnose import diagnose

            return diagnose(spec, models, data, executor)
        case "describe":
            from regress_cli.commands.describe import describe

            return describe(spec, data, executor)
    from regress_cli.commands.fit import fit

    return fit(spec, data, executor)


def _check_files(spec: Spec, data: list[Path], models: list[Path]) -> None:
    output, row_stats = spec.output, spec.diagnosis.row_stats
    if data and is_model_file(data[0]):
        raise UsageError(f"{data[0]} is a model, and DATA is missing.", "The data comes last.")
    check_outputs(
        [Path(name) for name in (output.out, output.report, row_stats) if name], data + models
    )
    if output.out == "-":
        raise UsageError(
            "A model is saved to a file, not to standard output.", "See regress export."
        )
    if output.out:
        check_replaceable(Path(output.out))
    if row_stats:
        check_text_output(Path(row_stats))
    if output.plots and Path(output.plots).is_file():
        raise UsageError(f"--plots takes a folder, and {output.plots} is a file.")


def write_pages(report: Report, page: str | None, folder: str | None) -> None:
    if not page and not folder:
        return
    from regress_cli.report.images import png
    from regress_cli.report.page import html

    images = {
        chart.name: png(chart) for chart in track(report.charts, "Drawing", len(report.charts))
    }
    if folder:
        make_folder(Path(folder))
        for name, image in images.items():
            write_bytes(Path(folder) / f"{name}.png", image)
    if page:
        write_bytes(Path(page), html(report, images).encode())
