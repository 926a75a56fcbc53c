"""Tables whose columns already have types: Parquet files, DataFrames and --set."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.errors import DataError
from regress_cli.read.arrow import as_text, from_numpy, strings, to_numpy
from regress_cli.read.containers import Origin
from regress_cli.read.names import header_names
from regress_cli.read.part import Cells, Dialect, Fetch, Piece
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec

if TYPE_CHECKING:
    import pandas as pd

_TICKS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}  # in a second
_OF_A_LAYOUT = ("sep", "encoding", "skip_rows", "skip_footer", "no_header", "sheet")

# Given a number of rows, the table's columns in runs of that many.
Batches = Callable[[int], Iterator[list[pa.Array]]]


class Columnar(Record, frozen=True):
    name: str
    names: tuple[str, ...]
    unnamed: frozenset[str]
    labelled: frozenset[str]
    dialect: Dialect
    batches: Batches

    def renamed(self, names: tuple[str, ...]) -> "Columnar":
        return self.replace(names=names)

    def sample(self, rows: int = 1000) -> Cells:
        first = next(self.batches(rows), [strings([])] * len(self.names))
        return self._cells(first, 1, Fetch(self.names))

    def pieces(self) -> Iterator[Piece]:
        row = 1
        for arrays in self.batches(max(2000, 1_000_000 // len(self.names))):
            yield partial(self._cells, arrays, row)
            row += len(arrays[0])

    def _cells(self, arrays: list[pa.Array], row: int, fetch: Fetch) -> Cells:
        named = dict(zip(self.names, arrays, strict=True))
        return Cells(
            np.arange(row, row + len(arrays[0])),
            {name: _simplified(named[name], name in self.labelled) for name in fetch.columns},
            passing={name: _as_written(named[name]) for name in fetch.passing},
        )


def is_parquet(origin: Origin) -> bool:
    return origin.starts_with(rb"PAR1[\x00-\x1f]")


def open_parquet(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Columnar:
    from pyarrow.parquet import ParquetFile

    with origin.raw() as stream:
        schema = ParquetFile(stream).schema_arrow
    return _columnar(origin.name, "Parquet", schema, partial(_parquet_batches, origin))


def _parquet_batches(origin: Origin, rows: int) -> Iterator[list[pa.Array]]:
    from pyarrow.parquet import ParquetFile

    with origin.raw() as stream:
        for batch in ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False).iter_batches(rows):
            yield batch.columns


def open_frame(frame: "pd.DataFrame") -> Columnar:
    arrays = []
    for _, series in frame.items():
        try:
            array = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # objects of mixed types
            array = pa.array(series.astype(object).map(str, na_action="ignore"), from_pandas=True)
        arrays.append(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
    return _in_memory("the DataFrame", "DataFrame", list(map(str, frame.columns)), arrays)


def open_row(cells: dict[str, str]) -> Columnar:
    return _in_memory("--set", "one row", list(cells), [strings([each]) for each in cells.values()])


def _in_memory(name: str, kind: str, names: list[str], arrays: list[pa.Array]) -> Columnar:
    def batches(rows: int) -> Iterator[list[pa.Array]]:
        for start in range(0, len(arrays[0]), rows):
            yield [array.slice(start, rows) for array in arrays]

    schema = pa.schema([(name, array.type) for name, array in zip(names, arrays, strict=True)])
    return _columnar(name, kind, schema, batches)


def _columnar(name: str, kind: str, schema: pa.Schema, batches: Batches) -> Columnar:
    if not len(schema):
        raise DataError(f"{name} is empty.")
    names, unnamed = header_names(schema.names, name)
    types = zip(names, schema.types, strict=True)
    labelled = frozenset(column for column, each in types if pa.types.is_dictionary(each))
    return Columnar(name, names, unnamed, labelled, Dialect(kind, ignores=_OF_A_LAYOUT), batches)


def _simplified(array: pa.Array, labelled: bool) -> pa.Array:
    """Floats, whole numbers or strings."""
    kind = array.type
    if pa.types.is_duration(kind):
        return from_numpy(
            to_numpy(array.cast(pa.int64()).cast(pa.float64(), safe=False)) / _TICKS[kind.unit]
        )
    if not labelled and (pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        return pc.cast(array, pa.float64(), safe=False)
    return array if pa.types.is_integer(kind) else _as_written(array)


def _as_written(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_timestamp(array.type) and array.type.tz:
        array = pc.local_timestamp(array)
    try:
        return as_text(array)
    except pa.ArrowException:  # lists, structs and bytes
        return strings(["" if cell is None else str(cell) for cell in array.to_pylist()])
