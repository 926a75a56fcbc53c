"""A Summary of rows whose last terms are sparse: each has one entry that is not zero in a row.

Such a term's own cross-product is diagonal. So it takes a few sums for each of its columns, and
for two such terms a sum for each pair of columns that occurs.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate, pairwise, takewhile
from operator import add
from typing import Any, NamedTuple

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.summary import Form, Summary, merge, summarise
from regress_cli.linalg.totals import PairTotals, Totals
from regress_cli.record import Record

# Of a column's sum of squares. With less of it about its mean, it is constant.
_ROUNDING = 1e-12
_NARROW = 24


class Entries(NamedTuple):
    """A sparse term in some rows."""

    columns: Ints
    # None where all are 1.
    values: Floats | None = None

    @classmethod
    def of(cls, codes: Sequence[Ints], sizes: Sequence[int], values: Floats | None) -> "Entries":
        """From each factor's codes. A row with a negative one gets a zero."""
        if min(each.min() for each in codes) < 0:
            is_known = np.min(codes, axis=0) >= 0
            codes = [each.clip(0) for each in codes]
            values = is_known * (1.0 if values is None else values)
        return cls(
            codes[0] if len(codes) == 1 else np.ravel_multi_index(tuple(codes), sizes), values
        )

    def times(self, other: Floats) -> Floats:
        """`other` has an item for each row along its last axis."""
        return other if self.values is None else other * self.values


class Shape(NamedTuple):
    width: int
    # Whether its entries are all 1, and whether it is one column's labels alone.
    is_indicator: bool = True
    is_main: bool = True


class Layout(Record, frozen=True):
    """The dense columns come first, and then the sparse terms, with the widest last."""

    dense: int
    terms: tuple[Shape, ...]

    @cached_property
    def spans(self) -> list[slice]:
        """Of each term, among the sparse columns."""
        ends = accumulate((term.width for term in self.terms), initial=0)
        return [slice(*each) for each in pairwise(ends)]

    @property
    def sparse(self) -> int:
        return self.spans[-1].stop

    @cached_property
    def narrow(self) -> int:
        """How many of the first terms have so few columns that their pairs are held dense."""
        widths = (term.width for term in self.terms[:-1])
        return len(list(takewhile(lambda width: width <= _NARROW, widths)))

    def matrix(self, rows: Sequence[Entries], multipliers: Floats, divisors: Floats) -> Any:
        """The sparse columns as SciPy holds them, with each row and each column scaled."""
        from scipy.sparse import csr_array

        starts = (span.start for span in self.spans)
        columns = np.column_stack([own.columns + at for own, at in zip(rows, starts, strict=True)])
        values = np.column_stack([own.times(multipliers) for own in rows]) / divisors[columns]
        ends = np.arange(0, columns.size + 1, len(rows), dtype=np.int32)
        arrays = values.ravel(), columns.ravel().astype(np.int32), ends
        return csr_array(arrays, (len(multipliers), self.sparse))

    def look_up(self, rows: Sequence[Entries], slopes: Floats) -> Floats:
        """The sparse columns times their `slopes`, which may have a column for each of many."""
        found = (
            own.times(slopes[span].take(own.columns, axis=0).T).T
            for own, span in zip(rows, self.spans, strict=True)
        )
        return reduce(np.ndarray.__iadd__, found)


class SparseSummary(Summary, frozen=True, kw_only=True):
    """Its own `factor` has only the columns' lengths. A sparse column's range is from 0 to 1."""

    layout: Layout
    # Of the dense columns and the target.
    of_dense: Summary
    # Weighted sums, not centred, for each sparse column z: of z; of z squared; and of z times
    # each dense column and the target, in a row.
    totals: Floats
    diagonal: Floats
    sums: Floats
    # By (later term, earlier term): their cross-product. It is sparse, unless one is narrow.
    pairs: Mapping[tuple[int, int], Any]

    @classmethod
    def of(cls, layout: Layout, dense: Summary, *sums: Any) -> "SparseSummary":
        totals, diagonal, products, pairs = sums
        means = totals / dense.weight
        squares = diagonal - totals * means
        varies = squares > _ROUNDING * diagonal

        def around(own: Floats, sparse: Floats) -> Floats:
            return np.concatenate([own[:-1], sparse, own[-1:]])

        none, lengths = np.zeros(len(means)), dense.sd * np.sqrt(dense.weight)
        return cls(
            *(dense.rows, dense.weight, dense.log_weight),
            origin=around(dense.origin, none),
            offset=around(dense.offset, means),
            low=around(dense.low, none),
            high=around(dense.high, varies),
            factor=around(lengths, np.sqrt(np.where(varies, squares, 0)))[None, :],
            spread_only=True,
            layout=layout,
            of_dense=dense,
            totals=totals,
            diagonal=diagonal,
            sums=products,
            pairs=pairs,
        )

    @property
    def dense(self) -> Summary:
        return self.of_dense

    def products(self, coefficients: Floats) -> Floats:
        is_sparse = slice(self.layout.dense, -1)
        own, dense = coefficients[is_sparse], np.delete(coefficients, is_sparse, axis=0)
        means, spans = self.dense.mean, self.layout.spans
        along = self.totals @ own
        of_dense = self.dense.products(dense) + self.sums.T @ own - np.multiply.outer(means, along)
        of_sparse = self.sums @ dense + (own.T * self.diagonal).T
        of_sparse -= np.multiply.outer(self.totals, means @ dense + along / self.weight)
        for (later, earlier), pairs in self.pairs.items():
            of_sparse[spans[later]] += pairs @ own[spans[earlier]]
            of_sparse[spans[earlier]] += pairs.T @ own[spans[later]]
        return np.concatenate([of_dense[:-1], of_sparse, of_dense[-1:]])

    def joined(self, *others: Any) -> "SparseSummary":
        if not others:
            return self
        parts = [self, *others]
        totals, diagonal, sums = (
            reduce(add, (getattr(part, name) for part in parts))
            for name in ("totals", "diagonal", "sums")
        )
        pairs = {key: reduce(add, (part.pairs[key] for part in parts)) for key in self.pairs}
        dense = merge(*(part.dense for part in parts))
        return SparseSummary.of(self.layout, dense, totals, diagonal, sums, pairs)


class SparseSums(Record, frozen=True):
    """A SparseSummary while its rows are still coming."""

    layout: Layout
    dense: Summary
    terms: Sequence[Totals]
    # Of the squares, for the terms that are not indicators.
    squares: Mapping[int, Totals]
    pairs: Mapping[tuple[int, int], Any]

    @classmethod
    def of(
        cls,
        layout: Layout,
        matrix: Floats,
        rows: Sequence[Entries],
        weights: Floats | None,
        form: Form = "factor",
    ) -> "SparseSums":
        """`matrix` has the dense columns and the target, and is overwritten."""
        columns, ones = np.empty((len(matrix), matrix.shape[1] + 1)), np.ones((len(matrix), 1))
        columns[:, :1], columns[:, 1:] = ones, matrix
        sizes = [own.times(ones[:, 0] if weights is None else weights) for own in rows]
        terms, squares, pairs = [], {}, dict[tuple[int, int], Any]()
        for b, (term, own) in enumerate(zip(layout.terms, rows, strict=True)):
            terms.append(Totals.of(term.width, own.columns, columns, sizes[b]))
            if not term.is_indicator:
                squares[b] = Totals.of(term.width, own.columns, ones, own.times(sizes[b]))
            for a, (earlier, other) in enumerate(zip(layout.terms[:b], rows, strict=False)):
                shape, products = (term.width, earlier.width), other.times(sizes[b])
                if a < layout.narrow:
                    cells = own.columns * earlier.width + other.columns
                    pairs[b, a] = Totals.of(math.prod(shape), cells, ones, products)
                else:
                    pairs[b, a] = PairTotals.of(shape, own.columns, other.columns, products)
        dense = summarise(matrix, weights, form)
        return cls(layout, dense, terms, squares, pairs)

    def __add__(self, other: "SparseSums") -> "SparseSums":
        return SparseSums(
            self.layout,
            merge(self.dense, other.dense),
            list(map(add, self.terms, other.terms)),
            {key: own + other.squares[key] for key, own in self.squares.items()},
            {key: own + other.pairs[key] for key, own in self.pairs.items()},
        )

    def summary(self) -> SparseSummary:
        layout, table = self.layout, np.concatenate([each.table() for each in self.terms])
        totals, diagonal = table[:, 0].copy(), table[:, 0].copy()
        for term, own in self.squares.items():
            diagonal[layout.spans[term]] = own.table()[:, 0]
        pairs = {
            (b, a): own.table().reshape(layout.terms[b].width, layout.terms[a].width)
            for (b, a), own in self.pairs.items()
        }
        return SparseSummary.of(layout, self.dense, totals, diagonal, table[:, 1:], pairs)
