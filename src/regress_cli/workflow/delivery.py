"""What comes before and after the work of a command that ends in a report."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from regress_cli.checks.gates import failed_gates, refuse_unchecked
from regress_cli.errors import GateError, UsageError
from regress_cli.model.file import check_replaceable, check_side_outputs, is_model_file, save_model
from regress_cli.model.schema import Grouped, Model, Saved
from regress_cli.outputs import check_outputs, make_folder, write_bytes
from regress_cli.progress import track
from regress_cli.read.containers import input_paths
from regress_cli.record import Record
from regress_cli.report.delimited_writer import check_text_output, text_file
from regress_cli.results.records import Report
from regress_cli.spec.options import OutputSpec
from regress_cli.spec.refusals import idle_options
from regress_cli.spec.spec import Spec


class Outcome(Record, frozen=True):
    report: Report
    model: Model | Grouped | None = None
    # For `diagnose`, made on demand: a column for each statistic, with an item for each row.
    row_stats: Callable[[], dict[str, Any]] | None = None
    # To be raised once the report has been shown.
    failure: GateError | None = None


def check_before_work(
    spec: Spec, models: Mapping[str, Saved], data: Any, checks: Collection[str]
) -> None:
    """That the gates are among these checks, and that no output would destroy anything."""
    refuse_unchecked(spec.gates, spec.command, checks)
    output, row_stats = spec.output, spec.diagnosis.row_stats
    inputs = input_paths(data, spec.split.test_data)
    if inputs and is_model_file(inputs[0]):
        raise UsageError(f"{inputs[0]} is a model, and DATA is missing.", "The data comes last.")
    outputs = [Path(name) for name in (output.out, output.report, row_stats) if name]
    check_outputs(outputs, [*inputs, *map(Path, models)])
    others = (Path(name) for name in (output.report, row_stats) if name)
    check_side_outputs(others, [each.model for each in models.values()])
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


def deliver(spec: Spec, outcome: Outcome) -> Outcome:
    """Write the pages and the rows' statistics and, unless a gate fails, the model."""
    notes = (*outcome.report.notes, *idle_options(spec))
    outcome = outcome.replace(report=outcome.report.replace(notes=notes))
    failures, out = failed_gates(spec.gates, outcome.report), spec.output.out
    if spec.output.draws_images:
        _write_images(outcome.report, spec.output)
    if spec.diagnosis.row_stats and outcome.row_stats:
        from regress_cli.report.row_stats import row_stats_text

        with text_file(Path(spec.diagnosis.row_stats)) as stream:
            for text in row_stats_text(outcome.row_stats()):
                stream.write(text)
    if failures:
        hint = "The model was not saved." if out else ""
        return outcome.replace(failure=GateError(f"A gate failed: {'; '.join(failures)}.", hint))
    if out and outcome.model:
        save_model(Saved(outcome.model, outcome.report), Path(out))
    return outcome


def _write_images(report: Report, output: OutputSpec) -> None:
    from regress_cli.report.images import png
    from regress_cli.report.page import html

    charts = track(report.charts, "Drawing", len(report.charts))
    images = {chart.name: png(chart) for chart in charts}
    if output.plots:
        make_folder(Path(output.plots))
        files = {Path(output.plots) / f"{name}.png": image for name, image in images.items()}
        check_side_outputs(files, [])
        for path, image in files.items():
            write_bytes(path, image)
    if output.report:
        write_bytes(Path(output.report), html(report, images).encode())
