"""Sums of losses that add across chunks, and the scores that follow from them."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from regress_cli.linalg import Floats, Ints, finite
from regress_cli.linalg.binned import EXACT_ROWS, Binned, joined_bins
from regress_cli.linalg.families import FAMILIES, LINKS, Null
from regress_cli.record import Record
from regress_cli.results.records import Metrics
from regress_cli.spec.metrics import MEASURES, METRICS, SETS, Metric

# What a tally can have. Each metric's loss is one; so are the bins behind a table by tenths.
ERRORS = frozenset(["absolute", "squared"])
EVERYTHING = ERRORS | {"deviance", "pinball", "auc", "bins"}


class Losses(Record, frozen=True):
    """What to add up for some rows."""

    names: frozenset[str]
    family: str
    quantile: float | None
    rows: int

    def of(self, name: str, actual: Floats, predicted: Floats) -> Floats:
        """Each row's."""
        family = FAMILIES[self.family]
        if name == "deviance":
            deviances = family.deviance(actual, predicted.clip(*family.means))
            # Only a model of another family, or a rule, can predict what is impossible.
            deviances[(predicted < 0) | (family.is_binary & (predicted > 1))] = np.inf
            return deviances
        errors = actual - predicted
        if name == "pinball":
            return errors * ((self.quantile or 0.0) - (errors < 0))
        return abs(errors) if name == "absolute" else errors**2

    @property
    def summed(self) -> frozenset[str]:
        return self.names - {"auc", "bins", *([] if self.quantile else ["pinball"])}

    @property
    def has_bins(self) -> bool:
        is_wanted = "bins" in self.names or (
            "auc" in self.names and FAMILIES[self.family].is_binary
        )
        return is_wanted and self.family != "gaussian"

    def bins(self, actual: Floats, predicted: Floats, weights: Floats, offset: Any) -> Binned:
        """By the predicted rate."""
        family = FAMILIES[self.family]
        keys = LINKS[family.link].forward(predicted.clip(*family.means))
        keys = keys if offset is None else keys - offset
        return Binned.of(keys, actual, predicted, weights, self.rows <= EXACT_ROWS)


class Miss(NamedTuple):
    """The worst row's weighted deviance."""

    loss: float = 0.0
    weight: float = 0.0
    place: int = 0
    # That of all the others, which a wild row would leave no trace of in the total.
    rest: float = 0.0

    @classmethod
    def among(cls, deviances: Floats, weights: Floats, places: Ints) -> "Miss":
        with np.errstate(over="ignore"):
            losses = weights * deviances
        row = int(losses.argmax())
        rest = float(losses[:row].sum() + losses[row + 1 :].sum())
        return cls(float(losses[row]), float(weights[row]), int(places[row]), rest)

    def beside(self, other: "Miss") -> "Miss":
        lesser, greater = sorted([self, other])
        return greater._replace(rest=self.rest + other.rest + lesser.loss)


class Tally(Record, frozen=True):
    """Weighted sums over some rows. `spread` is the target's, about its `mean`."""

    rows: int
    weight: float
    mean: float
    spread: float
    # With several fits side by side, each loss has an item for each.
    losses: Mapping[str, Any]
    # Rows inside their prediction interval.
    covered: int | None = None
    worst: Miss = Miss()
    # These are for a family but the Gaussian, whose null deviance is the spread.
    null: Null | None = None
    bins: tuple[Binned, ...] = ()

    @classmethod
    def of(
        cls,
        losses: Losses,
        actual: Floats,
        predicted: Floats,
        weights: Floats,
        offset: Floats | None = None,
        places: Ints | None = None,
    ) -> "Tally":
        """With the rows' `places`, it notes the worst of them."""
        weight, is_gaussian = float(weights.sum()), losses.family == "gaussian"
        shifted = actual - actual[0]  # so that a constant target has no spread at all
        middle = float(weights @ shifted) / weight
        spread = float(weights @ (shifted - middle) ** 2)
        names = losses.summed - {"deviance"} | {"squared"} if is_gaussian else losses.summed
        with np.errstate(over="ignore", invalid="ignore"):  # a wild fit may score infinity
            by_row = {name: losses.of(name, actual, predicted.T) for name in names}
            sums = {name: own @ weights for name, own in by_row.items()}
            fits = np.atleast_2d(predicted.T) if losses.has_bins else ()
            bins = tuple(losses.bins(actual, own, weights, offset) for own in fits)
        tally = cls(len(actual), weight, float(actual[0]) + middle, spread, sums, bins=bins)
        if places is not None and (own := "squared" if is_gaussian else "deviance") in by_row:
            tally = tally.replace(worst=Miss.among(by_row[own], weights, places))
        if is_gaussian:
            return tally.replace(losses=sums | {"deviance": sums["squared"]})
        has_null = "deviance" in sums
        return tally.replace(
            null=Null.of(losses.family, actual, weights, offset) if has_null else None
        )

    def __add__(self, other: "Tally") -> "Tally":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        return Tally(
            rows=self.rows + other.rows,
            weight=weight,
            mean=self.mean + gap * other.weight / weight,
            spread=self.spread + other.spread + gap**2 * self.weight * other.weight / weight,
            losses={loss: total + other.losses[loss] for loss, total in self.losses.items()},
            covered=None if self.covered is None else self.covered + (other.covered or 0),
            worst=self.worst.beside(other.worst),
            null=self.null and other.null and self.null + other.null,
            bins=tuple(map(add, self.bins, other.bins)),
        )

    @property
    def null_deviance(self) -> float:
        return self.null.deviance if self.null else self.spread

    def without_worst(self) -> "Tally":
        """For its deviance alone, which may be the squared error. The only row stays."""
        if self.rows == 1 or not self.worst.weight:
            return self
        names = ["deviance"] if self.null else ["deviance", "squared"]
        losses = dict.fromkeys(names, self.worst.rest)
        weight = self.weight - self.worst.weight
        return self.replace(rows=self.rows - 1, weight=weight, losses=losses)

    def of_fit(self, index: int) -> "Tally":
        """Its AUC is then kept as a sum is, since that of several folds is their mean."""
        losses = {loss: sums[index] for loss, sums in self.losses.items()}
        auc = {"auc": self.weight * self.bins[index].auc} if self.bins else {}
        return self.replace(losses=losses | auc, bins=())

    def score(self, metric: Metric) -> float:
        """NaN if it does not apply."""
        if (
            metric.loss == "auc"
            and self.bins
            and self.null
            and FAMILIES[self.null.family].is_binary
        ):
            return self.bins[0].auc
        total = float(self.losses.get(metric.loss, np.nan))
        if metric.explained:
            whole = self.null_deviance if metric.loss == "deviance" else self.spread
            return 1 - total / whole if whole > 0 else np.nan
        return (total / self.weight) ** metric.power

    def metrics(self) -> Metrics:
        if not self.rows:
            return {**dict.fromkeys(MEASURES), "rows": 0}
        scores = {name: self.score(metric) for name, metric in METRICS.items()}
        known = {
            name: score if score == np.inf else finite(score) for name, score in scores.items()
        }
        coverage = None if self.covered is None else self.covered / self.rows
        return {"rows": self.rows, **known, "coverage": coverage}


NO_ROWS = Tally(0, 0.0, 0.0, 0.0, {})


def pooled(tallies: Iterable[Tally]) -> Tally:
    if not (some := [each for each in tallies if each.rows]):
        return NO_ROWS
    bins = map(joined_bins, zip(*(each.bins for each in some), strict=False))
    return reduce(add, (each.replace(bins=()) for each in some)).replace(bins=tuple(bins))


def metrics_of(tallies: Mapping[str, Tally]) -> dict[str, Metrics]:
    return {name: tallies[name].metrics() for name in SETS if name in tallies}


def judged_by(sets: Iterable[str]) -> str:
    """Of the sets that have scores, the one that a model is judged by."""
    return next(name for name in ("data", "test", "cv", "train") if name in sets)
