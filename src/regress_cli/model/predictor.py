"""A fitted rule, from typed rows to predictions."""

from enum import IntEnum
from functools import cached_property

import numpy as np
from msgspec.structs import asdict

from regress_cli.design.batch import Batch, Response, Values, Working
from regress_cli.design.connected import joins_sets
from regress_cli.design.design import Design
from regress_cli.design.levels import UNSEEN
from regress_cli.design.rule import Rule
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.families import FAMILIES, Link
from regress_cli.linalg.solution import Solution
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk


class Status(IntEnum):
    """A row has the first that applies."""

    INVALID_INPUT = 0
    MISSING_INPUT = 1
    UNSEEN_LEVEL = 2
    IMPUTED = 3
    EXTRAPOLATED = 4
    OK = 5


class Baseline(Record, frozen=True):
    """The best constants for some training rows."""

    # With an exposure, the rate.
    mean: float
    # Only where a quantile is fitted.
    quantile: float | None = None


class Predictor(Record, frozen=True):
    """smearing * link.inverse(linear). With several fits side by side, it has a column for each."""

    design: Design
    response: Response
    solution: Solution
    smearing: Floats | float = 1.0
    # The places of any training rows that were too wild to count in that.
    not_smeared: tuple[int, ...] = ()
    # The one that it is scored on, if it aims at a quantile.
    quantile: float | None = None
    # The family whose deviance it is scored by, if not its own.
    scored_as: str | None = None

    @classmethod
    def constant(cls, response: Response, mean: float) -> "Predictor":
        level = FAMILIES[response.in_own_units.family].linear(mean)
        return cls(Design(), response.in_own_units, Solution(np.empty(0), level, np.empty(0)))

    @property
    def link(self) -> Link:
        return self.response.link

    @property
    def working(self) -> Response:
        """The response of the least-squares problem that it solves."""
        if self.response.is_gaussian:
            return self.response
        return Working(**asdict(self.response), rule=self.rule)

    @cached_property
    def rule(self) -> Rule:
        return self.design.rule(self.solution)

    def linear(self, values: Values) -> Floats:
        linear = self.rule(values)
        return linear if values.offset is None else (linear.T + values.offset).T

    def residuals(self, batch: Batch, linear: Floats | None = None) -> Floats:
        """Pearson's: on the fitted scale, and at unit weight."""
        linear = self.linear(batch) if linear is None else linear
        if self.response.is_gaussian:
            return (batch.y - linear) * np.sqrt(batch.weights)
        residuals, weights = FAMILIES[self.response.family].working(batch.actual, linear)
        return residuals * np.sqrt(weights * batch.weights)

    def in_units(self, linear: Floats) -> Floats:
        return self.smearing * self.link.inverse(linear)

    def at_means(self) -> float:
        return float(self.in_units(self.linear(self.design.values_at_means()))[0])

    def statuses(self, chunk: Chunk) -> Ints:
        status = np.full(len(chunk), Status.OK, np.int8)

        def mark(rows: Mask, worse: Status) -> None:
            np.minimum(status, worse.value, out=status, where=rows)

        mark(joins_sets(self.design, chunk), Status.UNSEEN_LEVEL)
        for labels in self.design.labels:
            mark((codes := labels.codes(chunk)) == UNSEEN, Status.UNSEEN_LEVEL)
            if labels.separated and labels in self.design.absorbed:
                mark(labels.blend[codes] == 0, Status.EXTRAPOLATED)
            source = self.design.input_named[labels.column]
            if source.reading.kind != "text":
                mark(np.isinf(chunk.numbers(labels.column)), Status.INVALID_INPUT)
            if source.is_lagged:
                mark(chunk.gaps(labels.column), Status.MISSING_INPUT)
        for number in self.design.numbers:
            source, values = self.design.input_named[number.column], chunk.numbers(number.column)
            if source.low <= values.min() and values.max() <= source.high:
                continue
            mark((values < source.low) | (values > source.usual_high), Status.EXTRAPOLATED)
            mark(np.isnan(values), Status.MISSING_INPUT if source.fill is None else Status.IMPUTED)
            mark(np.isinf(values) | (values < number.least), Status.INVALID_INPUT)
        if self.response.exposure:
            exposure = chunk.numbers(self.response.exposure)
            mark(np.isnan(exposure), Status.MISSING_INPUT)
            mark(np.isinf(exposure) | (exposure < 0), Status.INVALID_INPUT)
        return status

    def contributions(self, values: Values) -> Floats:
        """The prediction at the means; then a row for each feature, of how far it moves that."""
        design, usual = self.design, self.design.values_at_means()
        shares = np.zeros((len(design.features), len(values)))
        by_feature = dict(zip(design.features, shares, strict=True))
        for effect, span in design.effects.items():
            moves = effect.contributions(values, usual, self.solution.slopes[span])
            for factor, move in zip(effect.factors, moves, strict=True):
                by_feature[design.input_named[factor.column].feature] += move
        # In proportion, so that they add up in the target's own units.
        shares *= self.smearing * self.link.secant(self.linear(usual)[0], shares.sum(axis=0))
        rows = np.vstack([np.full(len(values), self.at_means()), shares])
        return rows if values.offset is None else rows * np.exp(values.offset)
