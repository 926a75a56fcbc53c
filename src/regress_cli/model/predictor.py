"""A fitted rule, from typed rows to predictions."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce
from operator import add

import numpy as np

from regress_cli.design.blueprint import Blueprint, interact
from regress_cli.design.variables import FUNCTIONS, UNSEEN
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.solution import Solution
from regress_cli.table.chunk import Chunk


class Status(IntEnum):
    """A row has the first that applies."""

    INVALID_INPUT = 0
    MISSING_INPUT = 1
    UNSEEN_LEVEL = 2
    IMPUTED = 3
    EXTRAPOLATED = 4
    OK = 5


@dataclass(frozen=True)
class Predictor:
    """level + (terms - centre) @ slopes; for a log target, smearing * exp(that)."""

    blueprint: Blueprint
    centre: list[float]
    level: float
    slopes: list[float]
    log_target: bool = False
    smearing: float = 1.0

    @classmethod
    def of(cls, blueprint: Blueprint, solution: Solution, log_target: bool) -> "Predictor":
        slopes = solution.slopes.astype(float).tolist()
        return cls(blueprint, solution.centre.tolist(), float(solution.level), slopes, log_target)

    @cached_property
    def solution(self) -> Solution:
        return Solution(np.array(self.centre), self.level, np.array(self.slopes))

    def linear(self, chunk: Chunk) -> Floats:
        """Predictions on the scale that was fitted."""
        result = np.empty(len(chunk))
        for rows in self.blueprint.batches(len(chunk)):
            terms = self.blueprint.matrix(chunk.take(rows))
            terms -= self.solution.centre
            terms *= self.solution.slopes
            # Term by term, unlike BLAS, so that a row's last digit ignores its neighbours. NumPy
            # would sum a lone row in pairs.
            result[rows] = terms.sum(axis=1) if len(terms) > 1 else reduce(add, terms[0], 0.0)
        return result + self.level

    def in_units(self, linear: Floats) -> Floats:
        if not self.log_target:
            return linear
        with np.errstate(over="ignore"):
            return self.smearing * np.exp(linear)

    def linear_at_means(self) -> float:
        return float(
            self.solution.predict(self.blueprint.expand(self.blueprint.values_at_means(), 1))[0]
        )

    def statuses(self, chunk: Chunk) -> Ints:
        status = np.full(len(chunk), Status.OK, np.int8)

        def mark(rows: np.ndarray, worse: Status) -> None:
            np.minimum(status, worse.value, out=status, where=rows)

        for variable in self.blueprint.variables:
            source = self.blueprint.input_named[variable.column]
            if variable.is_labels:
                mark(variable.codes(chunk) == UNSEEN, Status.UNSEEN_LEVEL)
                if source.reading.kind != "text":
                    mark(np.isinf(chunk.numbers(source.name)), Status.INVALID_INPUT)
                continue
            values = chunk.numbers(source.name)
            low, high = (-np.inf, np.inf) if source.low is None else (source.low, source.high or 0)
            if not len(values) or (low <= values.min() and values.max() <= high):
                continue
            function = FUNCTIONS.get(variable.transform)
            least = function.least if function else -np.inf
            mark((values < low) | (values > high), Status.EXTRAPOLATED)
            mark(np.isnan(values), Status.MISSING_INPUT if source.fill is None else Status.IMPUTED)
            mark(np.isinf(values) | (values < least), Status.INVALID_INPUT)
        return status

    def contributions(self, chunk: Chunk) -> Floats:
        """Rows by inputs: how far each input moves the prediction from the one at the means.

        A product is shared among its factors by their Shapley values, which for a product is the
        gradient integrated along the straight path from the means.
        """
        blueprint = self.blueprint
        values, usual = blueprint.values(chunk), blueprint.values_at_means()
        position = {name: index for index, name in enumerate(blueprint.input_named)}
        shares = np.zeros((len(position), len(chunk)))
        for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
            starts = [blueprint.factor(usual, *factor) for factor in effect]
            moves = [blueprint.factor(values, *f) - s for f, s in zip(effect, starts, strict=True)]
            for node, weight in zip(*_quadrature(len(effect)), strict=True):
                for own, (index, _) in enumerate(effect):
                    factors = [
                        move if other == own else start + node * move
                        for other, (start, move) in enumerate(zip(starts, moves, strict=True))
                    ]
                    change = self.solution.slopes[span] @ reduce(interact, factors)
                    shares[position[blueprint.variables[index].column]] += weight * change
        if self.log_target:  # in proportion, so that they add up in the target's own units
            total = shares.sum(axis=0)
            growth = np.divide(np.expm1(total), total, out=np.ones(len(chunk)), where=total != 0)
            shares *= self.in_units(np.array(self.linear_at_means())) * growth
        return shares.T


def _quadrature(factors: int) -> tuple[Floats, Floats]:
    """Nodes and weights on (0, 1) that are exact for a product of this many lines."""
    if factors <= 2:
        return np.array([0.5]), np.array([1.0])
    nodes, weights = np.polynomial.legendre.leggauss((factors + 1) // 2)
    return (nodes + 1) / 2, weights / 2
