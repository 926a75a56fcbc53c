"""A table for each group of another's rows."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from regress_cli.linalg import Ints
from regress_cli.table.chunk import Chunk, RawVocabulary, Text, Vocabulary, clock_of
from regress_cli.table.scan import scan
from regress_cli.table.split import Rows
from regress_cli.table.store import Slot
from regress_cli.table.table import Segment, Table
from regress_cli.table.threads import Threads

# Of the budget: a batch is held twice as it is sorted, beside the table itself.
_SHARE, _LEAST_BYTES = 0.25, 16e6


def partition(
    table: Table, groups: Ints, wanted: Sequence[int], columns: Sequence[str], memory: float
) -> Iterator[tuple[int, Table]]:
    """Each of the wanted groups that has rows, in order, with just these columns.

    Small groups are gathered, as many in one pass as the budget allows. A large one is left where
    it is, and its rows are picked out on each pass.
    """
    sizes = np.bincount(groups[groups >= 0], minlength=max(wanted, default=0) + 1)
    most = max(_SHARE * memory, _LEAST_BYTES) / (8 * (len(columns) + 2))
    profiles = {name: table.profiles[name] for name in columns}
    table = table.replace(profiles=profiles, excluded=0, unknown=0)
    for batch in _batches([group for group in wanted if sizes[group]], sizes, most):
        if sizes[batch[0]] > most:
            yield batch[0], table.only(groups == batch[0])
            continue
        chosen = np.isin(groups, batch)
        pieces = table.reduce("Grouping", scan(Rows.where(chosen), partial(_copy, columns)))
        rows = _sorted(pieces, np.argsort(groups[chosen], kind="stable"))
        del pieces
        for group, end in zip(batch, np.cumsum(sizes[batch]).tolist(), strict=True):
            own = _slice(rows, slice(end - sizes[group], end))
            yield group, table.replace(segments=(Segment(Slot(own), len(own)),), runner=Threads(1))


def _batches(groups: list[int], sizes: Ints, most: float) -> Iterator[list[int]]:
    batch: list[int] = []
    rows = 0
    for group in groups:
        if batch and rows + sizes[group] > most:
            yield batch
            batch, rows = [], 0
        batch.append(group)
        rows += sizes[group]
    yield from [batch] if batch else []


def _copy(columns: Sequence[str], chunk: Chunk) -> list[Chunk]:
    clocks = [name for name in map(clock_of, columns) if name in chunk.positions]
    numbers = [*(name for name in columns if name not in chunk.texts), *clocks]
    texts = {name: chunk.text(name) for name in columns if name in chunk.texts}
    texts = {name: Text(text.codes.copy(), text.vocabulary) for name, text in texts.items()}
    positions = {name: index for index, name in enumerate(numbers)}
    return [Chunk(chunk.places.copy(), np.array(chunk.block(numbers)), positions, texts)]


def _sorted(chunks: list[Chunk], order: Ints) -> Chunk:
    # Only some chunks may have dates with offsets. In the others, the clock is the instant.
    names = list(dict.fromkeys(name for chunk in chunks for name in chunk.positions))
    matrix = np.empty((len(names), len(order)))
    for row, name in zip(matrix, names, strict=True):
        own = (c.numbers(name if name in c.positions else name.rpartition("\n")[0]) for c in chunks)
        np.concatenate(list(own)).take(order, out=row, mode="clip")
    texts = {name: _joined([c.texts[name] for c in chunks], order) for name in chunks[0].texts}
    places = np.concatenate([chunk.places for chunk in chunks])[order]
    return Chunk(places, matrix, {name: index for index, name in enumerate(names)}, texts)


def _joined(texts: list[Text], order: Ints) -> Text:
    vocabularies = list(dict.fromkeys(text.vocabulary for text in texts))
    raw = [each for each in vocabularies if isinstance(each, RawVocabulary)]
    is_raw = len(raw) == len(vocabularies)
    sizes = [len(each.cells) for each in raw] if is_raw else [len(v.labels) for v in vocabularies]
    starts = dict(zip(vocabularies, np.cumsum([0, *sizes]).tolist(), strict=False))
    codes = np.concatenate([text.codes + starts[text.vocabulary] for text in texts])[order]
    if is_raw:
        return Text(codes, RawVocabulary(pa.concat_arrays([each.cells for each in raw])))
    return Text(codes, Vocabulary([label for each in vocabularies for label in each.labels]))


def _slice(chunk: Chunk, rows: slice) -> Chunk:
    """With vocabularies of its own, since a look-up costs as much as one is long."""
    texts = {}
    for name, text in chunk.texts.items():
        present, codes = np.unique(text.codes[rows], return_inverse=True)
        texts[name] = Text(codes, text.vocabulary.only(present))
    return Chunk(chunk.places[rows], chunk.matrix[:, rows], chunk.positions, texts)
