"""What is done to a segment's stored chunks each time that they are loaded."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, pairwise

from regress_cli.linalg import Floats, Mask
from regress_cli.table.chunk import Chunk

View = Callable[[list[Chunk]], list[Chunk]]


def each_changed(change: Callable[[Chunk], Chunk], chunks: list[Chunk]) -> list[Chunk]:
    return list(map(change, chunks))


def only_rows(chosen: Mask, chunks: list[Chunk]) -> list[Chunk]:
    return [chunk.take(chosen[rows]) for chunk, rows in with_rows(chunks) if chosen[rows].any()]


def with_columns(columns: Mapping[str, Floats], chunks: list[Chunk]) -> list[Chunk]:
    return [
        chunk.with_numbers({name: column[rows] for name, column in columns.items()})
        for chunk, rows in with_rows(chunks)
    ]


def with_rows(chunks: list[Chunk]) -> Iterator[tuple[Chunk, slice]]:
    """Each chunk, and its rows among those of them all."""
    bounds = pairwise(accumulate(map(len, chunks), initial=0))
    return zip(chunks, (slice(*ends) for ends in bounds), strict=True)
