"""Records as lists of cells, by `csv`: slow, but it takes any shape and knows its lines."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from regress_cli.read.names import PADDING
from regress_cli.read.spelling import is_gap
from regress_cli.spec import limits

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip(PADDING))

    @property
    def extent(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1].strip(PADDING):
            extent -= 1
        return extent

    def at(self, columns: Sequence[int]) -> list[str]:
        """What is written in these columns, gaps aside."""
        cells = (self.cells[column] for column in columns if column < len(self.cells))
        return [cell.strip(PADDING) for cell in cells if not is_gap(cell)]


def read_rows(data: bytes, sep: str, line: int) -> Iterator[Row]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(text, delimiter=sep, skipinitialspace=quotes_follow_spaces(data, sep))
    first = line
    for cells in reader:
        following = line + reader.line_num
        yield Row(first, following - 1, cells)
        first = following


def quotes_follow_spaces(data: bytes, sep: str) -> bool:
    return sep != " " and b'"' in data and f'{sep} "'.encode() in data
