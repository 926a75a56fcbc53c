"""Predictions into a stream, a file, a folder of parts, or a caller's own hands."""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from regress_cli.errors import DataError, GateError
from regress_cli.model.file import check_side_outputs
from regress_cli.model.predictor import Status
from regress_cli.outputs import check_outputs, make_folder
from regress_cli.predicting.rendering import STATUS_NAMES, DelimitedRows, JsonRows
from regress_cli.predicting.streaming import Counts, Predictions
from regress_cli.progress import track
from regress_cli.read.part import Part
from regress_cli.read.source import Source
from regress_cli.read.watch import Watch
from regress_cli.record import Record
from regress_cli.report.delimited_writer import Transcoder, check_text_output, text_file
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.table.threads import Runner, Threads, thread_count
from regress_cli.wording import count, listing

Write = Callable[[bytes | memoryview], object]


class Predicting(Record, frozen=True):
    spec: Spec
    source: Source
    predictions: Predictions
    inputs: list[Path]
    data: Any
    watch: Watch

    @property
    def parts(self) -> dict[int, Part]:
        return dict(enumerate(self.source.parts))

    @property
    def threads(self) -> Threads:
        return Threads(thread_count(self.spec.scale.jobs))

    def to_stream(self, write: Write) -> list[str]:
        """In UTF-8. Like each of the others, it returns notes for the user."""
        return self.judge(
            _write(self.predictions, self.spec.output.json, self.parts, self.threads, write)
        )

    def to_out(self) -> list[str]:
        out = Path(self.spec.output.file or "")
        if self.spec.scale.scheduler:
            return self._to_folder(out)
        check_text_output(out)
        self._check_outputs([out])
        with text_file(out) as stream:
            json = self.spec.output.json
            return self.judge(
                _write(self.predictions, json, self.parts, self.threads, stream.write, Transcoder())
            )

    def _to_folder(self, folder: Path) -> list[str]:
        """Workers write into a hidden folder, whose parts are moved up once all are good."""
        json = self.spec.output.json
        names = [_part_name(part, json) for part in self.source.parts]
        with open_executor(self.spec.scale, self.data) as cluster:
            make_folder(folder)
            self._check_outputs([folder / name for name in names])
            drafts = Path(tempfile.mkdtemp(prefix=".regress-", dir=folder)).absolute()
            try:
                shutil.copymode(folder, drafts)
                write = partial(_write_part, self.predictions, json)
                calls = [
                    (drafts / names[number], number, part) for number, part in self.parts.items()
                ]
                notes = self.judge(
                    sum(track(cluster.map(write, calls), "Predicting", len(calls)), Counts())
                )
                for name in names:
                    (drafts / name).replace(folder / name)
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
        return notes

    def _check_outputs(self, paths: list[Path]) -> None:
        check_outputs(paths, self.inputs)
        check_side_outputs(paths, [self.predictions.model])

    def judge(self, counts: Counts) -> list[str]:
        self.watch.check()
        places, total = self.predictions.places, sum(counts.rows)
        said = {
            status: f"{rows:,} {STATUS_NAMES[status]} (first on {places.briefly(first)})"
            for status, rows, first in zip(Status, counts.rows, counts.first, strict=True)
            if first is not None and status != Status.OK
        }
        if total == counts.rows[Status.INVALID_INPUT] + counts.rows[Status.MISSING_INPUT]:
            why = listing(said.values()) or "it has no rows"
            raise DataError(f"No row of {self.source.name} can be predicted: {why}.")
        faults = [text for status, text in said.items() if status <= Status.IMPUTED]
        if self.spec.prediction.strict and faults:
            raise GateError(f"--strict: {self.source.name} has {listing(faults)}.")
        notes = [f"Of {count(total, 'row')}: {listing(said.values())}."] if said else []
        if unread := self.source.unread:
            notes.append(f"Not read: {listing(each.name for each in unread)}.")
        return [*notes, *self.predictions.notes(counts)]


def _write(
    predictions: Predictions,
    json: bool,
    parts: Mapping[int, Part],
    runner: Runner,
    write: Write,
    transcode: Transcoder | None = None,
) -> Counts:
    names, first = (*predictions.passing, *predictions.added), next(iter(parts.values()))
    render = JsonRows(names) if json else DelimitedRows.of(predictions, first)
    counts, header = Counts(), render.header
    for (text, encoding), more in predictions.stream(parts, runner, render, render.sep):
        for each in (header, text):
            write(transcode(each, encoding) if transcode else each)
        counts, header = counts + more, b""
    return counts


def _write_part(
    predictions: Predictions, json: bool, path: Path, number: int, part: Part
) -> Counts:
    with text_file(path) as stream:
        return _write(predictions, json, {number: part}, Threads(1), stream.write, Transcoder())


def _part_name(part: Part, json: bool) -> str:
    path = Path(part.name)
    if json:
        return path.name + ".jsonl"
    return (
        path.name if part.dialect.is_text and path.suffix.lower() != ".zip" else path.stem + ".csv"
    )
