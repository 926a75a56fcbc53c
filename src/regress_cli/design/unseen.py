"""Finding and naming the labels that a design does not know."""

from collections.abc import Iterable
from itertools import chain, groupby, zip_longest
from operator import itemgetter

import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.levels import UNSEEN
from regress_cli.linalg import Ints
from regress_cli.read.labels import plain
from regress_cli.table.chunk import Chunk
from regress_cli.wording import listing, quoted


def unseen_in(design: Design, chunk: Chunk) -> tuple[Ints, set[tuple[str, str]]]:
    """The places of the rows that have any, and some of the (column, label) pairs."""
    affected, pairs = np.zeros(len(chunk), bool), set()
    for labels in design.labels:
        if (unseen := labels.codes(chunk) == UNSEEN).any():
            text = labels.text(chunk)
            some = text.vocabulary.of(np.unique(text.codes[unseen])[:100])
            pairs |= {(labels.column, label) for label in some}
            affected |= unseen
    return chunk.places[affected], pairs


def spell_unseen(design: Design, pairs: Iterable[tuple[str, str]]) -> str:
    """Each (column, label), with the known label that it may be a slip for."""
    columns = [list(own) for _, own in groupby(sorted(pairs), itemgetter(0))]
    pairs, examples = list(filter(None, chain(*zip_longest(*columns)))), []  # each column in turn
    wanted = {plain(label) for _, label in pairs}
    alike = ((each.column, label) for each in design.labels for label in each.levels)
    known = {(name, plain(label)): label for name, label in alike if plain(label) in wanted}
    for name, label in pairs:
        meant = known.get((name, plain(label)))
        hint = f" (training has {quoted(meant)})" if meant else ""
        examples.append(f"{name} {quoted(label)}{hint}")
    return listing(examples, most=4)
