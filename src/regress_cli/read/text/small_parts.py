"""Many small files of one shape, parsed as one block.

Finding a file's header and footer takes milliseconds, which is most of the work for a small one. So
files that start as the first does are checked together, and those with plain rows share its layout.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from regress_cli.linalg import Floats, Mask
from regress_cli.read.arrow import to_numpy
from regress_cli.read.containers import Origin
from regress_cli.read.part import Cells, Fetch, Part, Piece
from regress_cli.read.spelling import is_number
from regress_cli.read.text.blocks import BLOCK_BYTES, Block
from regress_cli.read.text.delimited import Delimited
from regress_cli.read.text.footer import FOOTER_WORDS
from regress_cli.read.text.regular import parse_regular

_SMALL_BYTES, _FILES_A_CHECK = 1 << 17, 250


def plain_siblings(first: Part, others: Sequence[Origin]) -> dict[str, Part]:
    """By name, those that are the first's header and then rows, and nothing else."""
    if not others or not isinstance(first, Delimited) or not _is_simple(first):
        return {}
    with first.origin.raw() as stream:
        header = stream.readline(_SMALL_BYTES)
    plain: dict[str, Part] = {}
    for start in range(0, len(others), _FILES_A_CHECK):
        read = ((each, _rows(each, header)) for each in others[start : start + _FILES_A_CHECK])
        bodies = [(origin, rows) for origin, rows in read if rows]
        for (origin, _), is_plain in zip(
            bodies, _are_plain(first, [b for _, b in bodies]), strict=True
        ):
            if is_plain:
                layout = first.layout.replace(source=origin.name)
                plain[origin.name] = first.replace(
                    origin=origin, layout=layout, plain_header=header
                )
    return plain


def _is_simple(part: Delimited) -> bool:
    layout, options = part.layout, part.options
    is_told = options.skip_footer is not None or options.encoding or options.quote
    starts_at_once = bool(layout.written) and layout.first_line == 2 and layout.sep != " "
    is_utf8 = part.dialect.is_text and part.dialect.encoding in (None, "utf_8", "utf_8_sig")
    return starts_at_once and is_utf8 and not is_told and not part.origin.container()


def _rows(origin: Origin, header: bytes) -> bytes | None:
    """What follows the header, if the file is small and is UTF-8."""
    with origin.raw() as stream:
        data = stream.read(_SMALL_BYTES)
    rows = data[len(header) :]
    if len(data) == _SMALL_BYTES or not data.startswith(header) or not rows:
        return None
    if not rows.isascii() and rows.decode(errors="ignore").encode() != rows:
        return None
    return rows if rows.endswith(b"\n") else rows + b"\n"


def _are_plain(first: Delimited, bodies: list[bytes]) -> Mask:
    """Every line is a record with numbers where they belong, and no last one may be a footer."""
    layout, none = first.layout, np.zeros(len(bodies), bool)
    row = layout.sample[0] if layout.sample else None
    numbers = [layout.names[at] for at in layout.typed if row and any(map(is_number, row.at([at])))]
    if not bodies or not numbers:
        return none
    sizes = np.array([body.count(b"\n") for body in bodies])
    block = Block(b"".join(bodies), 1, None)
    for decimal in ".,":
        fetch = Fetch(tuple(numbers), dict.fromkeys(numbers, pa.float64()), decimal)
        cells = parse_regular(layout, block, fetch)
        if (
            cells
            and len(cells.lines) == sizes.sum() == block.lines
            and cells.columns[numbers[0]].type != pa.string()
        ):
            values = np.array([to_numpy(cells.columns[name]) for name in numbers])
            lasts = (body[body.rfind(b"\n", 0, -1) + 1 :].decode() for body in bodies)
            has_words = np.array([bool(re.search(FOOTER_WORDS, last)) for last in lasts])
            return ~has_words & ~_may_end_in_a_footer(values, sizes)
    return none


def _may_end_in_a_footer(values: Floats, sizes: Floats) -> Mask:
    """Its last row has no number, or has the sum of a column."""
    ends = np.cumsum(sizes)
    last, totals = values[:, ends - 1], np.add.reduceat(np.nan_to_num(values), ends - sizes, axis=1)
    with np.errstate(invalid="ignore"):
        is_sum = np.isclose(2 * last, totals, rtol=1e-4, atol=0) & (last != 0)
    return np.isnan(last).all(axis=0) | is_sum.any(axis=0)


def pieces_of(parts: Sequence[tuple[int, Part]]) -> Iterator[tuple[Piece, int]]:
    """Given each part's first place: each piece, with the place that its lines count from."""
    for is_plain, run in groupby(parts, lambda each: getattr(each[1], "plain_header", None)):
        members = list(run)
        if not is_plain:
            yield from ((piece, place) for place, part in members for piece in part.pieces())
            continue
        bodies: dict[int, bytes] = {}
        size = 0
        for place, part in members:
            assert isinstance(part, Delimited)
            bodies[place] = _rows(part.origin, is_plain) or b""
            size += len(bodies[place])
            if size >= BLOCK_BYTES or place == members[-1][0]:
                yield partial(_joined, part, bodies), 0
                bodies, size = {}, 0


def _joined(like: Delimited, bodies: dict[int, bytes], fetch: Fetch) -> Cells:
    places = np.concatenate(
        [place + 2 + np.arange(body.count(b"\n")) for place, body in bodies.items()]
    )
    cells = like.parse(Block(b"".join(bodies.values()), 0, like.dialect.encoding), (), fetch)
    return cells.replace(lines=places[cells.lines])
