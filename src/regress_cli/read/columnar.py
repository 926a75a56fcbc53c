"""Tables whose columns already have types: Parquet, DataFrames, what pandas reads, and --set."""

import io
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.errors import DataError
from regress_cli.read.arrow import as_doubles, as_text, from_numpy, strings, to_numpy
from regress_cli.read.containers import Origin
from regress_cli.read.names import Header, read_header
from regress_cli.read.part import Cells, Dialect, Fetch, Piece
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec

if TYPE_CHECKING:
    import pandas as pd

_TICKS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}  # in a second
_OF_A_LAYOUT = ("sep", "encoding", "quote", "skip_rows", "skip_footer", "no_header", "sheet")

# Given a number of rows, the table's columns in runs of that many.
Batches = Callable[[int], Iterator[list[pa.Array]]]


class Columnar(Record, frozen=True):
    name: str
    header: Header
    dialect: Dialect
    batches: Batches

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.names

    def renamed(self, names: tuple[str, ...]) -> "Columnar":
        return self.replace(header=self.header.replace(names=names))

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
            {name: _simplified(named[name]) for name in fetch.columns},
            passing={name: _as_written(named[name]) for name in fetch.passing},
            durations=frozenset(n for n in fetch.columns if pa.types.is_duration(named[n].type)),
        )


def open_parquet(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Columnar:
    with origin.raw() as stream:
        schema = _parquet_file(stream).schema_arrow
    return _columnar(origin.name, "Parquet", schema, partial(_parquet_batches, origin))


def _parquet_file(stream: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    # In nanoseconds, Spark's dates before 1677 and after 2262 would wrap around.
    return ParquetFile(
        stream, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )


def _parquet_batches(origin: Origin, rows: int) -> Iterator[list[pa.Array]]:
    with origin.raw() as stream:
        for batch in _parquet_file(stream).iter_batches(rows):
            yield batch.columns


def open_feather(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Columnar:
    from pyarrow.feather import read_table

    with origin.raw() as stream:
        table = read_table(stream)
    arrays = [column.combine_chunks() for column in table.columns]
    return _in_memory(origin.name, "Feather", table.column_names, arrays)


def open_stata(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Columnar:
    import pandas as pd

    return _by_pandas(origin, "Stata", pd.read_stata)


def open_json_lines(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Columnar:
    import pandas as pd

    read = partial(pd.read_json, lines=True, dtype=False, precise_float=True, encoding="utf-8-sig")
    return _by_pandas(origin, "JSON Lines", read)


def _by_pandas(origin: Origin, kind: str, read: Callable[[Any], Any]) -> Columnar:
    with origin.unpacked() as stream:
        content = io.BytesIO(stream.read())
    try:
        frame = read(content)
    except (ValueError, struct.error, KeyError, IndexError, TypeError) as error:
        reason = " ".join(str(error).split()).partition(". ")[0].rstrip(".")
        raise DataError(f"{origin.name} cannot be read as {kind} ({reason}).") from error
    return open_frame(frame, origin.name, kind)


def with_index(frame: "pd.DataFrame") -> "pd.DataFrame":
    """Each named level of its index is a column too, after the others."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.copy(deep=False) if levels else frame
    for name in levels:
        frame[name] = frame.index.get_level_values(name)  # type: ignore[arg-type]
    return frame


def open_frame(
    frame: "pd.DataFrame", name: str = "the DataFrame", kind: str = "DataFrame"
) -> Columnar:
    frame = with_index(frame)
    arrays = [_as_array(series) for _, series in frame.items()]
    return _in_memory(name, kind, list(map(str, frame.columns)), arrays)


def _as_array(series: "pd.Series[Any]") -> pa.Array:
    import pandas as pd

    if isinstance(series.dtype, pd.CategoricalDtype):
        if series.cat.categories.dtype.kind == "O":  # such as pd.cut's intervals
            series = series.cat.rename_categories(str)
    elif isinstance(series.dtype, pd.IntervalDtype | pd.PeriodDtype):
        series = series.astype(object).map(str, na_action="ignore")
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of mixed types
        array = pa.array(series.astype(object).map(str, na_action="ignore"), from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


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
    header = read_header(schema.names, name)
    types = dict(zip(header.names, schema.types, strict=True))
    labelled = frozenset(column for column in types if pa.types.is_dictionary(types[column]))
    firsts = {}
    if ordered := [column for column in labelled if types[column].ordered]:
        arrays = dict(zip(header.names, next(batches(1), ()), strict=False))
        levels = {column: _as_written(arrays[column].dictionary) for column in ordered if arrays}
        firsts = {column: each[0].as_py() for column, each in levels.items() if len(each)}
    header = header.replace(labelled=labelled, firsts=firsts)
    return Columnar(name, header, Dialect(kind, ignores=_OF_A_LAYOUT), batches)


def _simplified(array: pa.Array) -> pa.Array:
    """Floats, whole numbers or strings."""
    kind = array.type
    if pa.types.is_duration(kind):
        return _seconds(array)
    if pa.types.is_decimal(kind) and not kind.scale:  # a database's whole numbers, and maybe ids
        return _as_written(array)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return as_doubles(array)
    return array if pa.types.is_integer(kind) else _as_written(array)


def _seconds(durations: pa.Array) -> pa.Array:
    ticks = to_numpy(durations.cast(pa.int64()).cast(pa.float64(), safe=False))
    return from_numpy(ticks / _TICKS[durations.type.unit])


def _as_written(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_duration(array.type):
        array = _seconds(array)
    try:
        text = as_text(array)
    except pa.ArrowException:  # lists, structs and bytes
        return strings(["" if cell is None else str(cell) for cell in array.to_pylist()])
    if pa.types.is_timestamp(array.type) or pa.types.is_time(array.type):
        text = pc.replace_substring_regex(text, "[.]0+([^0-9]|$)", r"\1")
        text = pc.replace_substring_regex(text, "([-+][0-9]{2})([0-9]{2})$", r"\1:\2")
    return text
