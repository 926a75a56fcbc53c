"""Rows as a model sees them: its numbers as one matrix, its labels as codes, and its response."""

from collections.abc import Iterator, Mapping
from typing import Literal, Self

import numpy as np

from regress_cli.design.factors import Labels, Number
from regress_cli.expressions.tree import Node
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.families import LINKS
from regress_cli.record import Record, Stored
from regress_cli.table.chunk import Chunk

# A run of rows should stay in the cache. But a wide matrix needs many rows to be worth factoring.
_CACHED_CELLS, _MOST_CELLS = 300_000, 4_000_000
_ROWS_A_COLUMN = 200


class Response(Stored, frozen=True):
    """The column to predict, the scale that it is fitted on, and the rows' weights."""

    target: str
    transform: Literal["identity", "log"] = "identity"
    weights: str | None = None
    # For a target that is worked out from the file's columns.
    expression: Node | None = None

    @property
    def is_transformed(self) -> bool:
        return self.transform != "identity"

    @property
    def label(self) -> str:
        return LINKS[self.transform].label.format(self.target)

    @property
    def columns(self) -> list[str]:
        return [self.target, self.weights] if self.weights else [self.target]

    @property
    def in_own_units(self) -> "Response":
        return self.replace(transform="identity")

    def weights_of(self, chunk: Chunk) -> Floats:
        return chunk.numbers(self.weights) if self.weights else np.ones(len(chunk))


class Values(Record, frozen=True):
    """A design's variables in some rows."""

    # A row for each numeric variable, with its gaps filled. It is not to be changed.
    x: Floats
    positions: Mapping[Number, int]
    codes: Mapping[Labels, Ints]
    # Which of `x` were gaps, if any were filled.
    filled: Mask | None

    def __len__(self) -> int:
        return self.x.shape[1]

    def of(self, number: Number) -> Floats:
        values = self.x[self.positions[number.variable]]
        return values if number.power == 1 else values**number.power

    def runs(self, width: int) -> Iterator[tuple[slice, Self]]:
        """In runs that are of a modest size even with `width` numbers for each row."""
        step = max(
            1, min(max(_CACHED_CELLS // width, _ROWS_A_COLUMN * width), _MOST_CELLS // width)
        )
        for start in range(0, len(self), step):
            rows = slice(start, start + step)
            named = ((name, getattr(self, name)) for name in self.__struct_fields__)
            arrays = {name: v[..., rows] for name, v in named if isinstance(v, np.ndarray)}
            codes = {labels: codes[rows] for labels, codes in self.codes.items()}
            yield rows, self.replace(codes=codes, **arrays)


class Batch(Values, frozen=True):
    places: Ints
    # The target in its own units.
    actual: Floats
    weights: Floats
    response: Response

    @property
    def y(self) -> Floats:
        """On the scale that is fitted."""
        return LINKS[self.response.transform].forward(self.actual)

    @property
    def given_weights(self) -> Floats | None:
        """None where all are 1, which spares work."""
        return self.weights if self.response.weights else None
