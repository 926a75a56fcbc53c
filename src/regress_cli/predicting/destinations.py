"""Predictions into a stream, a file, a folder of parts, or a caller's own hands."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from regress_cli.errors import DataError, GateError
from regress_cli.model.file import check_side_outputs
from regress_cli.model.predictor import Status
from regress_cli.outputs import check_outputs, make_folder
from regress_cli.predicting.rendering import (
    STATUS_NAMES,
    DelimitedRows,
    JsonRows,
    Renderer,
    Written,
)
from regress_cli.predicting.settling import Settler, Unsettled
from regress_cli.predicting.streaming import Counts, Predictions
from regress_cli.progress import track
from regress_cli.read.part import Part
from regress_cli.read.watch import Watch
from regress_cli.report.delimited_writer import Transcoder, check_text_output, text_file
from regress_cli.spec.refusals import idle_options
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.table.threads import Runner, Threads, thread_count
from regress_cli.wording import count, listing

T = TypeVar("T")

Write = Callable[[bytes | memoryview], object]


class Predicting:
    def __init__(
        self,
        spec: Spec,
        settler: Settler,
        predictions: Predictions,
        inputs: list[Path],
        data: Any,
        watch: Watch,
    ) -> None:
        self.spec, self.settler, self.source = spec, settler, settler.source
        self.predictions, self.inputs, self.data, self.watch = predictions, inputs, data, watch
        self.parts = dict(enumerate(self.source.parts))
        self.threads = Threads(thread_count(spec.scale.jobs))

    def stream(
        self, renderer: Callable[[Predictions], Renderer[T]]
    ) -> Iterator[tuple[Renderer[T], T, Counts]]:
        """Each piece as rendered, with the counts so far. It goes on once a doubt is settled."""
        counts, done, render = Counts(), 0, None
        while True:
            render = render if render and done else renderer(self.predictions)
            try:
                self._check_first_rows()
                pieces = self.predictions.stream(self.parts, self.threads, render, render.sep, done)
                for rendered, more in pieces:
                    counts, done = counts + more, done + 1
                    yield render, rendered, counts
            except Unsettled:
                self._settle(self.threads, counts)
            else:
                return

    def _check_first_rows(self) -> None:
        if proposal := self.predictions.proposal:
            proposal.check(proposal.first_rows)

    def _settle(self, runner: Runner, written: Counts) -> None:
        plan = self.settler.settled(runner, written.evidence)
        self.predictions = self.predictions.replace(plan=plan, proposal=None)

    def to_stream(self, write: Write) -> list[str]:
        """In UTF-8. Like each of the others, it returns notes for the user."""
        return self.judge(_write(self._as_text(), write, Transcoder(keeps=False)))

    def _as_text(self) -> Iterator[tuple[Renderer[Written], Written, Counts]]:
        return self.stream(partial(_renderer, self.spec.output.json, self.source.first))

    def to_out(self) -> list[str]:
        out = Path(self.spec.output.file or "")
        if self.spec.scale.scheduler:
            return self._to_folder(out)
        check_text_output(out)
        self._check_outputs([out])
        with text_file(out) as stream:
            transcode = _transcoder(self.predictions, self.source.parts)
            return self.judge(_write(self._as_text(), stream.write, transcode))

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
                try:
                    self._check_first_rows()
                    counts = self._on_workers(cluster, [drafts / name for name in names])
                except Unsettled:
                    self._settle(cluster, Counts())
                    counts = self._on_workers(cluster, [drafts / name for name in names])
                notes = self.judge(counts)
                for name in names:
                    (drafts / name).replace(folder / name)
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
        return notes

    def _on_workers(self, cluster: Runner, paths: list[Path]) -> Counts:
        write = partial(_write_part, self.predictions, self.spec.output.json)
        calls = [(paths[number], number, part) for number, part in self.parts.items()]
        # Every part is finished with, so that none is still being written in a second round.
        results = list(track(cluster.map(write, calls), "Predicting", len(calls)))
        if None in results:
            raise Unsettled
        return sum(filter(None, results), Counts())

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
        return [*notes, *self.predictions.notes(counts), *idle_options(self.spec)]


def _renderer(json: bool, first: Part, predictions: Predictions) -> JsonRows | DelimitedRows:
    if json:
        return JsonRows((*predictions.passing, *predictions.added))
    return DelimitedRows.of(predictions, first)


def _transcoder(predictions: Predictions, parts: Sequence[Part]) -> Transcoder:
    """The input's encoding is kept where it is sure to have every character."""
    encodings = {part.dialect.encoding for part in parts}
    encoding = parts[0].dialect.encoding
    names = "".join(predictions.added)
    has_names = names.encode(encoding or "ascii", "ignore").decode(encoding or "ascii") == names
    is_shared = len(parts) == 1 or (len(encodings) == 1 and encoding is not None)
    return Transcoder(keeps=has_names and is_shared)


def _write(
    pieces: Iterable[tuple[Any, Written, Counts]], write: Write, transcode: Transcoder
) -> Counts:
    counts = None
    for render, (text, encoding), so_far in pieces:
        if counts is None:
            write(transcode(render.header, encoding))
        write(transcode(text, encoding))
        counts = so_far
    return counts or Counts()


def _write_part(
    predictions: Predictions, json: bool, path: Path, number: int, part: Part
) -> Counts | None:
    """None if its cells are in doubt."""
    render, counts = _renderer(json, part, predictions), Counts()
    results = predictions.stream({number: part}, Threads(1), render, render.sep)
    pieces = ((render, text, counts := counts + more) for text, more in results)
    with suppress(Unsettled), text_file(path) as stream:
        return _write(pieces, stream.write, _transcoder(predictions, [part]))
    return None


def _part_name(part: Part, json: bool) -> str:
    path = Path(part.name)
    if json:
        return path.name + ".jsonl"
    return (
        path.name if part.dialect.is_text and path.suffix.lower() != ".zip" else path.stem + ".csv"
    )
