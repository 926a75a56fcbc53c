"""The column to predict, the scale that it is fitted on, and the rows' weights."""

from dataclasses import dataclass

import numpy as np

from regress_cli.linalg import Floats
from regress_cli.table.chunk import Chunk


@dataclass(frozen=True)
class Response:
    target: str
    log: bool = False
    weights: str | None = None

    def actual(self, chunk: Chunk) -> Floats:
        return chunk.numbers(self.target)

    def as_fitted(self, chunk: Chunk) -> Floats:
        return np.log(self.actual(chunk)) if self.log else self.actual(chunk)

    def weights_of(self, chunk: Chunk) -> Floats | None:
        return None if self.weights is None else chunk.numbers(self.weights)

    def weights_or_ones(self, chunk: Chunk) -> Floats:
        return np.ones(len(chunk)) if self.weights is None else chunk.numbers(self.weights)
