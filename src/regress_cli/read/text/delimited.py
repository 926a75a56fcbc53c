"""Delimited text, as pieces to parse."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from regress_cli.errors import DataError
from regress_cli.linalg import Floats
from regress_cli.read import spelling
from regress_cli.read.containers import Origin
from regress_cli.read.names import Header
from regress_cli.read.part import Cells, Dialect, Fetch, Piece, Skipped
from regress_cli.read.text.blocks import BLOCK_BYTES, Block, line_ends, read_blocks
from regress_cli.read.text.footer import without_footer
from regress_cli.read.text.irregular import RaggedRow, is_header, parse_irregular, transposed
from regress_cli.read.text.layout import Layout, find_layout
from regress_cli.read.text.regular import parse_regular
from regress_cli.read.text.second_table import second_table
from regress_cli.read.text.separator import quotes_as_text, single_spaced
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec

_SEPARATED = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_ENCODINGS = {"utf_8": "UTF-8", "utf_8_sig": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_HEAD_BYTES, _SHORT_TAIL = 2 << 20, 1 << 18


def open_delimited(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> "Delimited":
    blocks = read_blocks(origin, options.encoding, None, _HEAD_BYTES)
    head = next(blocks, Block(b"", 1, None))
    last_line = None
    if options.skip_footer:
        lines = sum(block.lines for block in read_blocks(origin, options.encoding, None))
        last_line = lines - options.skip_footer
    layout = find_layout(head.up_to(last_line).data, origin.name, options, wanted)
    words = [f"{_SEPARATED.get(layout.sep, repr(layout.sep))}-separated text"]
    words += filter(None, [_ENCODINGS.get(head.encoding or "", head.encoding), origin.container()])
    words += [] if layout.written else ["no header"]
    newline = "\r\n" if b"\r\n" in head.data[: line_ends(head.data)[0]] else "\n"
    dialect = Dialect(
        ", ".join(words),
        layout.sep,
        newline,
        is_text=True,
        unit="line",
        encoding=head.encoding,
        ignores=("sheet",),
    )
    return Delimited(origin, options, layout, dialect, last_line)


class Delimited(Record, frozen=True):
    origin: Origin
    options: FileSpec
    layout: Layout
    dialect: Dialect
    # As --skip-footer has it.
    last_line: int | None = None
    # The line that it starts with, if it is known to be just that and plain rows.
    plain_header: bytes | None = None

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def names(self) -> tuple[str, ...]:
        return self.layout.names

    def renamed(self, names: tuple[str, ...]) -> "Delimited":
        return self.replace(layout=self.layout.replace(header=self.header.replace(names=names)))

    @property
    def header(self) -> Header:
        return self.layout.header

    def explain(self, line: int) -> DataError | None:
        """A better account of a fault in this line, if there is one."""
        if self.options.skip_footer is not None:
            return None
        return second_table(self.origin, self.layout, self.options.encoding, line)

    def sample(self) -> Cells:
        rows = [row for row in self.layout.sample if len(row.cells) >= len(self.names)]
        rows = [row for row in rows if not is_header(self.layout, row)]
        return transposed(self.layout, rows, Fetch(self.names))

    def pieces(self) -> Iterator[Piece]:
        skipped, held = self.layout.skipped, None
        for block in self._blocks():
            # The footer must be whole in the last block, so a short or blank one joins it.
            if held and (len(block.data) < _SHORT_TAIL or self._is_blank(block.data)):
                block = block.replace(data=held.data + block.data, line=held.line)
            elif held:
                yield partial(self.parse, held, skipped)
                skipped = ()
            held = block
        if held:
            footer: list[Skipped] = []
            if self.options.skip_footer is None:
                held, footer = without_footer(held, self.layout, self.name, self._add_up)
            yield partial(self.parse, self._trimmed(held), (*skipped, *footer))

    def _trimmed(self, block: Block) -> Block:
        """Without blank rows at its end. In a lone column, "" is a gap and not a blank row."""
        filler = b" \t\r\n" + (f'{self.layout.sep}"'.encode() if len(self.names) > 1 else b"")
        end = len(block.data.rstrip(filler))
        if len(ends := line_ends(block.data[end:])) <= bool(end):
            return block
        return block.replace(data=block.data[: end + ends[0]] if end else b"")

    def _blocks(self) -> Iterator[Block]:
        layout = self.layout
        size = min(8 * BLOCK_BYTES, max(BLOCK_BYTES, 16_000 * len(self.names)))
        sep = None if self.options.quote else layout.sep
        encoding, start = self.options.encoding, layout.first_line
        for block in read_blocks(self.origin, encoding, sep, size, start, self.last_line):
            data = quotes_as_text(block.data, layout.sep) if self.options.quote else block.data
            data = single_spaced(data) if layout.sep == " " else data
            yield block if data is block.data else block.replace(data=data)

    def _is_blank(self, data: bytes) -> bool:
        filler = self.layout.sep.encode() + b' "\t\r\n'
        return not data[:100].strip(filler) and not data.strip(filler)

    def _add_up(self, last: Block, columns: Sequence[int]) -> Floats:
        fetch = Fetch(tuple(self.names[column] for column in columns))
        sums, counts = np.zeros((2, 2, len(columns)))
        for block in self._blocks():
            is_last = block.line >= last.line
            cells = self.parse(last if is_last else block, (), fetch)
            for index, name in enumerate(fetch.columns):
                forms = spelling.classify(cells.columns[name], self.options.na)
                for row, mark in enumerate(".,"):
                    values = spelling.to_numbers(cells.columns[name], forms, mark)
                    sums[row, index] += values[np.isfinite(values)].sum()
                    counts[row, index] += np.isfinite(values).sum()
            if is_last:
                break
        return np.array([sums, sums / np.maximum(counts, 1)])

    def parse(self, block: Block, skipped: tuple[Skipped, ...], fetch: Fetch) -> Cells:
        if self.layout.is_double_spaced:
            fetch = fetch.replace(keeps_blanks=False)
        cells = parse_regular(self.layout, block, fetch)
        try:
            cells = cells or parse_irregular(self.layout, block, fetch)
        except RaggedRow as fault:
            raise self.explain(fault.line) or DataError(fault.message, fault.hint) from None
        return cells.replace(skipped=skipped + cells.skipped, encoding=block.encoding)
