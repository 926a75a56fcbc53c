"""Rows as delimited text, joined in Arrow."""

import codecs
import gzip
import lzma
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.errors import UsageError
from regress_cli.linalg import Floats
from regress_cli.outputs import replacing
from regress_cli.read.arrow import end_to_end, from_numpy, scalar, strings
from regress_cli.read.spelling import matches
from regress_cli.record import Record

_COMPRESSORS: dict[str, Any] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".xz": lambda stream: lzma.open(stream, "wb"),  # noqa: SIM115
    ".bz2": lambda stream: pa.CompressedOutputStream(stream, "bz2"),
    ".zst": lambda stream: pa.CompressedOutputStream(stream, "zstd"),
}
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".parquet", ".zip", ".joblib")


class Writer(Record, frozen=True):
    sep: str = ","
    decimal: str = "."
    newline: str = "\n"

    def numbers(self, values: Floats) -> pa.Array:
        """Full precision; empty for NaN."""
        cells = pc.coalesce(pc.cast(from_numpy(values, nulls=True), pa.string()), scalar(""))
        if self.decimal != ".":
            cells = pc.replace_substring(cells, ".", self.decimal)
        return self.cells(cells) if self.sep in (self.decimal, " ") else cells

    def cells(self, cells: pa.Array) -> pa.Array:
        """Quoted where they must be, and otherwise as they are."""
        special = rf'["\r\n\x{{{ord(self.sep):x}}}]' + (r"|\t|^$" if self.sep == " " else "")
        data = bytes(end_to_end(cells))
        if self.sep != " " and not any(mark.encode() in data for mark in f'"\r\n{self.sep}'):
            return cells
        quote, doubled = scalar('"'), pc.replace_substring(cells, '"', '""')
        quoted = pc.binary_join_element_wise(quote, doubled, quote, scalar(""))
        return pc.if_else(from_numpy(matches(cells, special)), quoted, cells)

    def our_text(self, cells: pa.Array) -> pa.Array:
        """An apostrophe keeps a spreadsheet from running text that starts like a formula."""
        risky = matches(cells, r"^\s*[-=+@]|^[\t\r]")
        if risky.any():
            risky = risky & ~matches(cells, r"^[-+]?[0-9]*[.,]?[0-9]*(?:[eE][-+]?[0-9]+)?$")
            marked = pc.binary_join_element_wise(scalar("'"), cells, scalar(""))
            cells = pc.if_else(from_numpy(risky), marked, cells)
        return self.cells(cells)

    def header(self, names: Sequence[str], theirs: int = 0) -> bytes:
        """The first `theirs` names come from a text file, and stay as they were."""
        cells = [self.cells(strings(names[:theirs])), self.our_text(strings(names[theirs:]))]
        return (self.sep.join(pa.concat_arrays(cells).to_pylist()) + self.newline).encode()

    def rows(self, columns: Sequence[pa.Array]) -> memoryview:
        last = pc.binary_join_element_wise(columns[-1], scalar(self.newline), scalar(""))
        return end_to_end(pc.binary_join_element_wise(*columns[:-1], last, scalar(self.sep)))


def check_text_output(path: Path) -> None:
    if path.suffix.lower() in _NOT_TEXT:
        raise UsageError(
            f"{path}: rows are written as text, not as {path.suffix}.",
            f"Name a file such as {path.stem}.csv or {path.stem}.csv.gz.",
        )


@contextmanager
def text_file(path: Path) -> Iterator[Any]:
    """Compressed if its name says so."""
    with replacing(path) as stream:
        if compressor := _COMPRESSORS.get(path.suffix.lower()):
            with compressor(stream) as compressed:
                yield compressed
        else:
            yield stream


class Transcoder:
    """UTF-8 back to the encoding that the input had, if it `keeps` that."""

    def __init__(self, keeps: bool) -> None:
        self.keeps = keeps
        self.encoder: codecs.IncrementalEncoder | None = None

    def __call__(self, data: bytes | memoryview, encoding: str | None) -> bytes | memoryview:
        if self.keeps and encoding and not self.encoder and codecs.lookup(encoding).name != "utf-8":
            self.encoder = codecs.getincrementalencoder(encoding)()
        return self.encoder.encode(str(data, "utf-8")) if self.encoder else data
