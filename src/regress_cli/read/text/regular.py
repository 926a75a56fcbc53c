"""A block of well-formed records of the usual length, parsed by Arrow."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regress_cli.linalg import Ints
from regress_cli.read import arrow, spelling
from regress_cli.read.part import Cells, Fetch
from regress_cli.read.text.blocks import Block, line_ends
from regress_cli.read.text.layout import Layout
from regress_cli.read.text.lines import quotes_follow_spaces

_EMPTY_LINE = re.compile(rb"\A[\r\n]|\n[\r\n]|\r\r")


def parse_regular(layout: Layout, block: Block, fetch: Fetch) -> Cells | None:
    """None for any other block."""
    if not block.data or quotes_follow_spaces(block.data, layout.sep):
        return None
    verbatim = fetch.passing == layout.names and fetch.passing_sep == layout.sep
    verbatim = verbatim and layout.fields == len(layout.names)
    passing = () if verbatim else fetch.passing
    if (columns := _columns(layout, block.data, fetch, passing)) is None:
        return None
    parsed = len(next(iter(columns.values())))
    suspects = _maybe_blank(columns)
    if parsed == block.lines and not len(suspects) and not fetch.passing:
        return Cells(np.arange(parsed) + block.line, columns, (), fetch.decimal)
    if (found := _records(layout, block.data, parsed)) is None:
        return None
    records, lines = found
    # In a lone column, "" is how a gap is told from a blank line.
    bare = rf'^[\s"{_escaped(layout.sep)}]*$' if len(layout.names) > 1 else r"^\s*$"
    blank = suspects[spelling.matches(spelling.pick(records, suspects), bare)]
    if fetch.keeps_blanks and parsed < block.lines and _EMPTY_LINE.search(block.data):
        return None  # Arrow has left it out
    if len(blank) and not fetch.keeps_blanks:
        filled = np.delete(np.arange(parsed), blank)
        columns = {name: spelling.pick(array, filled) for name, array in columns.items()}
        records, lines = spelling.pick(records, filled), lines[filled]
    passed = {name: columns[name] for name in passing}
    whole = _without_ends(records) if verbatim else None
    kept = tuple(blank.tolist()) if fetch.keeps_blanks else ()
    return Cells(lines + block.line, columns, (), fetch.decimal, whole, passed, kept)


def _records(layout: Layout, data: bytes, parsed: int) -> tuple[pa.Array, Ints] | None:
    """Each record's text and first line, if they are the ones that Arrow found."""
    ends = line_ends(data)
    if parsed == len(ends):
        return arrow.slices(data, ends), np.arange(parsed)
    # Outside a quoted cell, an even number of quotes has gone by.
    quotes = np.flatnonzero(np.frombuffer(data, np.uint8) == ord('"'))
    last = np.flatnonzero(np.searchsorted(quotes, ends) % 2 == 0)
    first, records = np.r_[0, last + 1][:-1], arrow.slices(data, ends[last])
    filled = np.flatnonzero(arrow.lengths(_without_ends(records)))
    several, sep = spelling.pick(records, np.flatnonzero(last > first)), _escaped(layout.sep)
    cell = rf'(?:"(?:[^"{sep}]|"")(?:[^"]|"")*"|""|[^"{sep}\r\n]*)'
    if (
        len(filled) != parsed
        or _may_swallow(layout, several)
        or not spelling.matches(several, rf"^{cell}(?:{sep}{cell})*[\r\n]*$").all()
    ):
        return None
    return spelling.pick(records, filled), first[filled]


def _may_swallow(layout: Layout, records: pa.Array) -> bool:
    """Whether any has two lines running with separators enough to be records themselves."""
    sep, times = _escaped(layout.sep), min(layout.fields - 1, 50)
    line = rf"(?:[^{sep}\r\n]*{sep}){{{times}}}"
    return layout.fields > 1 and bool(
        spelling.matches(records, f"{line}[^\\r\\n]*[\\r\\n]+{line}").any()
    )


def _escaped(sep: str) -> str:
    return rf"\x{{{ord(sep):x}}}"


def _without_ends(records: pa.Array) -> pa.Array:
    return pc.ascii_rtrim(records, "\r\n")


def _columns(
    layout: Layout, data: bytes, fetch: Fetch, passing: tuple[str, ...]
) -> dict[str, pa.Array] | None:
    """With the plain columns as numbers if they all are, and else all as text."""
    spare = [f"\n{index}" for index in range(len(layout.names), layout.fields)]
    texts = dict.fromkeys([*fetch.columns, *passing, *spare], pa.string())
    plain = {name: kind for name, kind in fetch.plain.items() if name not in passing}
    if pa.int64() in plain.values() and arrow.may_be_hex(data):
        plain = {name: kind for name, kind in plain.items() if kind != pa.int64()}
    columns = _arrow(layout, data, spare, texts | plain, fetch.decimal) if plain else None
    if columns is None:
        columns = _arrow(layout, data, spare, texts, fetch.decimal)
        if columns is None or _may_repeat_header(layout, columns):
            return None
    return None if any(spelling.matches(columns[n], r"\S").any() for n in spare) else columns


def _may_repeat_header(layout: Layout, columns: dict[str, pa.Array]) -> bool:
    named = [
        name
        for name in layout.names
        if name in columns and name not in (*layout.header.unnamed, *layout.header.copies)
    ]
    if not layout.written or not named:
        return False
    name, cells = named[-1].lower(), pc.utf8_lower(spelling.trimmed(columns[named[-1]]))
    return bool(spelling.is_in(cells, [name, f'"{name}"']).any())


def _arrow(
    layout: Layout, data: bytes, spare: list[str], types: dict[str, pa.DataType], decimal: str
) -> dict[str, pa.Array] | None:
    # Arrow is quickest on pieces that fit the cache, but would cut one at a quoted line break.
    at_once = len(data) + 1 if b'"' in data else max(1 << 20, 25_000 * layout.fields)
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=at_once, column_names=[*layout.names, *spare]
            ),
            pyarrow.csv.ParseOptions(delimiter=layout.sep),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                include_columns=list(types),
                null_values=[*spelling.NULLS, *layout.na],
                decimal_point=decimal,
            ),
        )
        return {  # numbers stay in pieces, since they will be copied into a chunk's matrix
            name: column.combine_chunks() if column.type == pa.string() else column
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
    return None


def _maybe_blank(columns: dict[str, pa.Array]) -> Ints:
    """Rows that could be bare separators. One column that is never empty rules them out."""
    fullest = min(columns.values(), key=lambda array: (array.type == pa.string(), array.null_count))
    if fullest.type == pa.string():
        return np.flatnonzero(spelling.matches(fullest, r"^\s*$"))
    return np.flatnonzero(arrow.to_numpy(pc.is_null(fullest)) if fullest.null_count else [])
