"""Delimited text. Arrow parses regular blocks; `csv` takes the others and knows their lines."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regress_cli.errors import DataError
from regress_cli.linear import Floats, Ints
from regress_cli.records.options import FileOptions
from regress_cli.tables import arrow, spelling
from regress_cli.tables.blocks import BLOCK_BYTES, Block, line_ends, read_blocks, unclosed_quote
from regress_cli.tables.containers import Origin
from regress_cli.tables.footer import without_footer
from regress_cli.tables.layout import Layout, Row, find_layout, quotes_follow_spaces, read_rows
from regress_cli.tables.names import loose
from regress_cli.tables.part import Cells, Dialect, Fetch, Piece, Skipped
from regress_cli.tables.separator import single_spaced
from regress_cli.wording import count

_SEPARATED = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_ENCODINGS = {"utf_8": "UTF-8", "utf_8_sig": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_HEAD_BYTES, _SHORT_TAIL = 2 << 20, 1 << 18


def open_delimited(origin: Origin, options: FileOptions, wanted: Sequence[str]) -> "Delimited":
    blocks = read_blocks(origin, options.encoding, None, _HEAD_BYTES)
    head = next(blocks, Block(b"", 1, None))
    layout = find_layout(head.data, origin.name, options, wanted)
    words = [f"{_SEPARATED.get(layout.sep, repr(layout.sep))}-separated text"]
    words += filter(None, [_ENCODINGS.get(head.encoding or "", head.encoding), origin.container()])
    words += [] if layout.header else ["no header"]
    newline = "\r\n" if b"\r\n" in head.data[: line_ends(head.data)[0]] else "\n"
    dialect = Dialect(", ".join(words), layout.sep, newline, is_text=True, unit="line")
    return Delimited(origin, options, layout, layout.names, dialect)


@dataclass(frozen=True)
class Delimited:
    origin: Origin
    options: FileOptions
    layout: Layout
    names: tuple[str, ...]
    dialect: Dialect
    labelled: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def unnamed(self) -> frozenset[str]:
        return self.layout.unnamed

    def sample(self) -> Cells:
        rows = [row for row in self.layout.sample if len(row.cells) >= len(self.names)]
        rows = [row for row in rows if not self._is_header(row)]
        return self._transposed(rows, Fetch(self.names))

    def pieces(self) -> Iterator[Piece]:
        skipped, held = self.layout.skipped, None
        for block in self._blocks():
            # The footer must be whole in the last block, so a short or blank one joins it.
            if held and (len(block.data) < _SHORT_TAIL or self._is_blank(block.data)):
                block = replace(block, data=held.data + block.data, line=held.line)
            elif held:
                yield partial(self._parse, held, skipped)
                skipped = ()
            held = block
        if held:
            told = self.options.skip_footer
            held, footer = without_footer(held, self.layout, self.name, told, self._add_up)
            yield partial(self._parse, held, (*skipped, *footer))

    def _blocks(self) -> Iterator[Block]:
        layout = self.layout
        size = min(8 * BLOCK_BYTES, max(BLOCK_BYTES, 16_000 * len(self.names)))
        blocks = read_blocks(
            self.origin, self.options.encoding, layout.sep, size, layout.first_line
        )
        for block in blocks:
            yield replace(block, data=single_spaced(block.data)) if layout.sep == " " else block

    def _is_blank(self, data: bytes) -> bool:
        filler = self.layout.sep.encode() + b' "\t\r\n'
        return not data[:100].strip(filler) and not data.strip(filler)

    def _add_up(self, last: Block, columns: Sequence[int]) -> Floats:
        fetch = Fetch(tuple(self.names[column] for column in columns))
        sums, counts = np.zeros((2, 2, len(columns)))
        for block in self._blocks():
            is_last = block.line >= last.line
            cells = self._parse(last if is_last else block, (), fetch)
            for index, name in enumerate(fetch.columns):
                forms = spelling.classify(cells.columns[name], self.options.na)
                for row, mark in enumerate(".,"):
                    values = spelling.to_numbers(cells.columns[name], forms, mark)
                    sums[row, index] += values[np.isfinite(values)].sum()
                    counts[row, index] += np.isfinite(values).sum()
            if is_last:
                break
        return np.array([sums, sums / np.maximum(counts, 1)])

    def _parse(self, block: Block, skipped: tuple[Skipped, ...], fetch: Fetch) -> Cells:
        cells = self._parse_regular(block, fetch) or self._parse_irregular(block, fetch)
        return replace(cells, skipped=skipped + cells.skipped, encoding=block.encoding)

    def _parse_regular(self, block: Block, fetch: Fetch) -> Cells | None:
        """None unless each filled line is one record of the usual length."""
        data, layout = block.data, self.layout
        if not data or quotes_follow_spaces(data, layout.sep):
            return None
        verbatim = fetch.passing == self.names and fetch.passing_sep == layout.sep
        verbatim = verbatim and layout.fields == len(self.names)
        passing = () if verbatim else fetch.passing
        spare = [f"\n{index}" for index in range(len(self.names), layout.fields)]
        types = dict.fromkeys([*fetch.columns, *passing, *spare], pa.string())
        plain = {name: kind for name, kind in fetch.plain.items() if name not in passing}
        columns = self._arrow(data, spare, types | plain, fetch.decimal) if plain else None
        if columns is None:
            if layout.header and layout.header_text in data and self._repeats_header(data):
                return None
            columns = self._arrow(data, spare, types, fetch.decimal)
        if columns is None or any(spelling.matches(columns[n], r"\S").any() for n in spare):
            return None
        ends = line_ends(data)
        lines = np.arange(len(ends))
        parsed = len(next(iter(columns.values())))
        if parsed < len(lines):
            records = pc.ascii_rtrim(arrow.slices(data, ends), "\r\n")
            lines = np.flatnonzero(arrow.to_numpy(pc.binary_length(records)))
        if parsed != len(lines):
            return None
        if len(blank := self._blank_rows(columns, arrow.slices(data, ends), lines)):
            filled = np.delete(np.arange(parsed), blank)
            columns = {name: spelling.pick(array, filled) for name, array in columns.items()}
            lines = lines[filled]
        records = None
        if verbatim:
            records = pc.ascii_rtrim(spelling.pick(arrow.slices(data, ends), lines), "\r\n")
        passed = {name: columns[name] for name in passing}
        return Cells(lines + block.line, columns, (), fetch.decimal, records, passed)

    def _repeats_header(self, data: bytes) -> bool:
        text = self.layout.header_text
        return text + b"\n" in data or text + b"\r" in data

    def _arrow(
        self, data: bytes, spare: list[str], types: dict[str, pa.DataType], decimal: str
    ) -> dict[str, pa.Array] | None:
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=[*self.names, *spare]
                ),
                pyarrow.csv.ParseOptions(delimiter=self.layout.sep),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=types,
                    include_columns=list(types),
                    null_values=[*spelling.NULLS, *self.options.na],
                    decimal_point=decimal,
                ),
            )
            return {
                name: column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
                for name, column in zip(table.column_names, table.columns, strict=True)
            }
        return None

    def _blank_rows(self, columns: dict[str, pa.Array], records: pa.Array, lines: Ints) -> Ints:
        """Rows of bare separators. One column that is never empty rules them out at a glance."""
        first = min(
            columns.values(), key=lambda array: (array.type == pa.string(), array.null_count)
        )
        empty = spelling.matches(first, r"^\s*$") if first.type == pa.string() else None
        if empty is None and not first.null_count:
            return lines[:0]
        rows = np.flatnonzero(arrow.to_numpy(pc.is_null(first)) if empty is None else empty)
        bare = rf'^[\s"\x{{{ord(self.layout.sep):x}}}]*$'
        return rows[spelling.matches(spelling.pick(records, lines[rows]), bare)]

    def _parse_irregular(self, block: Block, fetch: Fetch) -> Cells:
        rows, skipped, width = [], [], len(self.names)
        ends = [0, *line_ends(block.data).tolist()]
        for row in read_rows(block.data, self.layout.sep, block.line):
            if row.last_line > row.line:
                first, last = row.line - block.line, row.last_line - block.line + 1
                self._check_quotes(block.data[ends[first] : ends[last]], row.line)
            extent = row.extent
            if not extent:
                continue
            if self._is_header(row):
                skipped.append(Skipped(row.line, "repeated header"))
            elif len(row.cells) < width and row.cells[0].startswith("#"):
                skipped.append(Skipped(row.line, "comment"))
            elif extent > width or len(row.cells) < width:
                raise self._ragged(row)
            else:
                rows.append(row)
        return replace(self._transposed(rows, fetch), skipped=tuple(skipped))

    def _is_header(self, row: Row) -> bool:
        header = self.layout.header
        if not header or loose(row.cells[0]) != header[0]:
            return False
        return tuple(map(loose, row.cells[: row.extent])) == header

    def _transposed(self, rows: list[Row], fetch: Fetch) -> Cells:
        cells = list(zip(*(row.cells for row in rows), strict=False)) or [()] * len(self.names)
        wanted = {*fetch.columns, *fetch.passing}
        columns = {
            n: arrow.strings(c) for n, c in zip(self.names, cells, strict=False) if n in wanted
        }
        lines = np.array([row.line for row in rows], np.int64)
        return Cells(lines, columns, passing={name: columns[name] for name in fetch.passing})

    def _check_quotes(self, record: bytes, line: int) -> None:
        """A record of several lines is an unclosed quote, unless its quotes pair up strictly."""
        sep = self.layout.sep
        try:
            text = record.decode().rstrip("\r\n")
            next(csv.reader([text], delimiter=sep, skipinitialspace=sep != " ", strict=True))
        except csv.Error:
            raise unclosed_quote(self.name, line) from None

    def _ragged(self, row: Row) -> DataError:
        width = len(self.names)
        values = row.extent if row.extent > width else len(row.cells)
        hint = (
            "Remove the extra value, or put quotes around a cell that holds the separator."
            if values > width
            else "Add separators for the empty cells, or drop last lines with --skip-footer."
        )
        return DataError(
            f"{self.name}, line {row.line}: this row has {count(values, 'value')}, but the table "
            f"has {count(width, 'column')}.",
            hint,
        )
