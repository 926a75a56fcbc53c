"""Hive's folders, such as region=north/, each of which gives the files in it a column."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from urllib.parse import unquote

import pyarrow as pa

from regress_cli.read.arrow import scalar
from regress_cli.read.names import Header
from regress_cli.read.part import Cells, Dialect, Fetch, Part, Piece
from regress_cli.record import Record

_GAP = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(part: Part) -> Part:
    folders = PurePath(part.name).parts[:-1] if "=" in part.name else ()
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    values = {
        name: "" if value == _GAP else value for name, value in pairs if name not in part.names
    }
    return _Partition(part, values) if values else part


class _Partition(Record, frozen=True):
    part: Part
    values: dict[str, str]

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def header(self) -> Header:
        return self.part.header.replace(names=self.names)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.part.names, *self.values)

    @property
    def dialect(self) -> Dialect:
        return self.part.dialect

    def renamed(self, names: tuple[str, ...]) -> "_Partition":
        own = len(self.part.names)
        values = dict(zip(names[own:], self.values.values(), strict=True))
        return _Partition(self.part.renamed(names[:own]), values)

    def sample(self) -> Cells:
        return self._extended(self.part.sample(), Fetch(self.names))

    def pieces(self) -> Iterator[Piece]:
        return (partial(self._cells, piece) for piece in self.part.pieces())

    def _cells(self, piece: Piece, fetch: Fetch) -> Cells:
        own = [name for name in fetch.columns if name not in self.values] or self.part.names[:1]
        passing = tuple(name for name in fetch.passing if name not in self.values)
        return self._extended(
            piece(fetch.only(own).replace(passing=passing, passing_sep=None)), fetch
        )

    def _extended(self, cells: Cells, fetch: Fetch) -> Cells:
        added = {
            name: pa.repeat(scalar(text), len(cells.lines)) for name, text in self.values.items()
        }
        passing = {
            name: added[name] if name in added else cells.passing[name] for name in fetch.passing
        }
        return cells.replace(columns={**cells.columns, **added}, passing=passing)
