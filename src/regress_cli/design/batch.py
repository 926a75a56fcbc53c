"""Rows as a model sees them: its numbers as one matrix, its labels as codes, and its response."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, Self

import numpy as np
from msgspec.structs import asdict

from regress_cli.design.factors import Labels, Number
from regress_cli.expressions.tree import Node
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.families import FAMILIES, LINKS, Link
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
    family: str = "gaussian"
    exposure: str | None = None
    # Of a column of two labels, those that count as 0 and 1. The target is then column[event].
    outcomes: tuple[str, str] | None = None
    # Whether the model chose its transform and its family, and so is judged as a plain one is.
    is_chosen: bool = False

    @property
    def scored_as(self) -> str:
        return "gaussian" if self.is_chosen else self.family

    @property
    def event(self) -> str | None:
        return self.outcomes[1] if self.outcomes else None

    @property
    def name(self) -> str:
        """As the user gave it."""
        return self.target.removesuffix(f"[{self.event}]") if self.event else self.target

    @property
    def derived(self) -> dict[str, Node]:
        """As a Design's: the target, if it is worked out."""
        return {self.target: self.expression} if self.expression else {}

    @property
    def is_gaussian(self) -> bool:
        return self.family == "gaussian"

    @property
    def link(self) -> Link:
        return LINKS[self.transform if self.is_transformed else FAMILIES[self.family].link]

    @property
    def is_transformed(self) -> bool:
        return self.transform != "identity"

    @property
    def label(self) -> str:
        return self.link.label.format(self.target)

    @property
    def amounts(self) -> list[str]:
        """The columns in which a zero is as good as a gap."""
        return [name for name in (self.weights, self.exposure) if name]

    @property
    def columns(self) -> list[str]:
        return [self.target, *self.amounts]

    @property
    def in_own_units(self) -> "Response":
        return self.replace(transform="identity", family=self.scored_as)

    def weights_of(self, chunk: Chunk) -> Floats:
        return chunk.numbers(self.weights) if self.weights else np.ones(len(chunk))

    def offset_of(self, chunk: Chunk) -> Floats | None:
        if not self.exposure:
            return None
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(chunk.numbers(self.exposure))


class Working(Response, frozen=True, kw_only=True):
    """A family's response as the weighted least-squares problem that stands in for it at a fit."""

    # The fit's linear predictor, without the offset.
    rule: Callable[["Values"], Floats]

    @classmethod
    def at(cls, response: Response, places: Ints, linear: Floats) -> "Working":
        """For rows whose linear predictor is known. Their places are in order."""

        def rule(batch: Any) -> Floats:
            return linear[np.searchsorted(places, batch.places)]

        return cls(**asdict(response), rule=rule)

    def linearised(self, batch: "Batch", linear: Floats) -> "Batch":
        """`linear` is what its rule gives."""
        whole = linear if batch.offset is None else linear + batch.offset
        residuals, weights = FAMILIES[self.family].working(batch.actual, whole)
        return batch.replace(
            actual=linear + residuals,
            weights=weights * batch.weights,
            offset=None,
            response=Response(self.target, weights="working"),
        )


class Values(Record, frozen=True):
    """A design's variables in some rows."""

    # A row for each numeric variable, with its gaps filled. It is not to be changed.
    x: Floats
    positions: Mapping[Number, int]
    codes: Mapping[Labels, Ints]
    # Which of `x` were gaps, if any were filled.
    filled: Mask | None
    # What is added to the linear predictor: the log of any exposure.
    offset: Floats | None

    def __len__(self) -> int:
        return self.x.shape[1]

    def of(self, number: Number) -> Floats:
        values = self.x[self.positions[number.variable]]
        return values if number.power == 1 else values**number.power

    def were_gaps(self, number: Number) -> Mask:
        if self.filled is None:
            return np.zeros(len(self), bool)
        return self.filled[self.positions[number]]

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
        """On the scale that least squares fits. With an exposure, it is the rate."""
        if self.offset is not None:
            return self.actual * np.exp(-self.offset)
        return LINKS[self.response.transform].forward(self.actual)

    @property
    def given_weights(self) -> Floats | None:
        """None where all are 1, which spares work."""
        return self.weights if self.response.weights else None
