"""Absorbed effects that fall into unconnected sets.

If no worker has been at both of two groups of firms, a constant can move between the workers and
the firms of one group. No training row's fit changes, but that of a row which joins the two does.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Labels
from regress_cli.design.levels import UNSEEN
from regress_cli.linalg import Ints, Mask
from regress_cli.table.chunk import Chunk

_FEW_STEPS, _NO_SET = 6, -1


def with_sets(design: Design, pairs: Mapping[tuple[int, int], Any]) -> Design:
    """`pairs` are those of its SparseSummary."""
    sets: dict[Factor, list[tuple[str, tuple[int, ...]]]] = {}
    for (later, earlier), table in pairs.items() if design.absorbed else ():
        if (found := _sets_of(table)) is not None:
            rows, columns = design.absorbed[later], design.absorbed[earlier]
            sets.setdefault(rows, []).append((columns.column, tuple(found[0].tolist())))
            sets.setdefault(columns, []).append((rows.column, tuple(found[1].tolist())))
    if not sets:
        return design
    return design.with_factors(lambda f: f.replace(sets=tuple(sets[f])) if f in sets else f)


def _sets_of(table: Any) -> list[Ints] | None:
    """Of its rows and of its columns. None if all are in one. A label with no pair is in none."""
    rows, columns = table.shape
    occurs = np.append(table.sum(axis=1), table.sum(axis=0)) > 0
    reached = np.arange(columns) == occurs[rows:].argmax()
    for _ in range(_FEW_STEPS):  # these reach all of most panels, before SciPy's could be imported
        if ((reached := (table @ reached > 0) @ table > 0) == occurs[rows:]).all():
            return None
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    table = csr_array(table)
    starts = np.pad(table.indptr, (0, columns), "edge")
    graph = csr_array((table.data, table.indices + rows, starts), (rows + columns,) * 2)
    sets = connected_components(graph, directed=False)[1]
    return np.split(np.where(occurs, sets, _NO_SET), [rows]) if np.ptp(sets[occurs]) else None


def unconnected(design: Design) -> Iterator[tuple[Labels, Labels]]:
    return ((a, b) for a, b in combinations(design.absorbed, 2) if b.column in a.set_with)


def count_sets(a: Labels, b: Labels) -> int:
    return len(set(a.set_with[b.column].tolist()) - {_NO_SET})


def joins_sets(design: Design, chunk: Chunk) -> Mask:
    """The rows whose labels are all known, and are from different sets."""
    joins = np.zeros(len(chunk), bool)
    for a, b in unconnected(design):
        ours, theirs = a.codes(chunk), b.codes(chunk)
        sets = a.set_with[b.column][ours], b.set_with[a.column][theirs]
        differ = (sets[0] != sets[1]) & (np.minimum(*sets) != _NO_SET)
        joins |= differ & (ours != UNSEEN) & (theirs != UNSEEN)
    return joins
