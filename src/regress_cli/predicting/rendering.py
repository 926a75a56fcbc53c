"""Predictions as delimited text or lines of JSON."""

from typing import Protocol, TypeVar

import msgspec

from regress_cli.model.predictor import Status
from regress_cli.predicting.streaming import Predicted, Predictions
from regress_cli.read.arrow import from_numpy, strings
from regress_cli.read.part import Part
from regress_cli.record import Record
from regress_cli.report.delimited_writer import Writer

T = TypeVar("T", covariant=True)

STATUS_NAMES = [status.name.lower() for status in Status]

# Some rows' text, and the encoding that their input had.
Written = tuple[bytes | memoryview, str | None]


class Renderer(Protocol[T]):
    @property
    def sep(self) -> str | None:
        """With one, it can take the input's cells as whole records that have this separator."""

    def __call__(self, batch: Predicted) -> T: ...


class DelimitedRows(Record, frozen=True):
    """In the input's own dialect."""

    writer: Writer
    from_text: bool
    header: bytes

    @classmethod
    def of(cls, predictions: Predictions, part: Part) -> "DelimitedRows":
        dialect = part.dialect
        writer = Writer(
            dialect.sep, predictions.decimal if dialect.is_text else ".", dialect.newline
        )
        made_up = (name for name in part.header.unnamed if not name.startswith(("Unnamed", "__")))
        as_written = dict.fromkeys(made_up, "") | dict(part.header.copies)
        names = [as_written.get(name, name) for name in predictions.passing]
        header = writer.header([*names, *predictions.added], len(names) * dialect.is_text)
        return cls(writer, dialect.is_text, header)

    @property
    def sep(self) -> str | None:
        return self.writer.sep

    def __call__(self, batch: Predicted) -> Written:
        cells, writer = batch.cells, self.writer
        quote = writer.cells if self.from_text else writer.our_text
        passed = [*map(quote, cells.passing.values())] if cells.records is None else [cells.records]
        statuses = strings(STATUS_NAMES).take(from_numpy(batch.statuses))
        return writer.rows(
            [*passed, *map(writer.numbers, batch.numbers.values()), statuses]
        ), cells.encoding


class JsonRows(Record, frozen=True):
    """One object a line. The input's cells stay text, as they were written."""

    names: tuple[str, ...]
    header: bytes = b""
    sep: str | None = None

    def __call__(self, batch: Predicted) -> Written:
        columns = [each.to_pylist() for each in batch.cells.passing.values()]
        columns += [each.tolist() for each in batch.numbers.values()]
        columns.append([STATUS_NAMES[status] for status in batch.statuses.tolist()])
        rows = (dict(zip(self.names, row, strict=True)) for row in zip(*columns, strict=True))
        return msgspec.json.Encoder().encode_lines(rows), None
