"""The covariance of an unpenalised fit by a sandwich, as in R's package of that name."""

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.design.design import Design
from regress_cli.errors import DataError, TooLittleData
from regress_cli.estimators.memory import check_memory
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.inference import newey_west_rows
from regress_cli.linalg.least_squares import Basis, whitened
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import compress
from regress_cli.record import Record
from regress_cli.table.scan import Scan
from regress_cli.wording import quoted

# A leverage this close to 1 is 1: the fit goes through the row whatever its target.
FULL_LEVERAGE = 1 - 1e-9
_LEVERAGE_POWER = {"hc2": 0.5, "hc3": 1.0}

# Rows whose cross-product is the covariance in the orthonormal terms, and its degrees of freedom.
Meat = tuple[Floats, int]


class Whitener(Record, frozen=True):
    """An OLS fit's weighted rows, in its orthonormal terms."""

    design: Design
    solution: Solution
    basis: Basis
    weight: float

    def rows(self, batch: Batch) -> Floats:
        rows = whitened(self.design.matrix(batch), self.solution.centre, self.basis, self.weight)
        if batch.given_weights is not None:
            rows *= np.sqrt(batch.weights)[:, None]
        return rows

    def residuals(self, batch: Batch) -> Floats:
        return (batch.y - self.design.linear(batch, self.solution)) * np.sqrt(batch.weights)

    def scores(self, batch: Batch) -> Floats:
        return self.rows(batch) * self.residuals(batch)[:, None]

    def leverage(self, batch: Batch) -> Floats:
        runs = batch.runs(self.design.width + 1)
        return np.concatenate([_squared_lengths(self.rows(some)) for _, some in runs])


def sandwich(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    """`df` is the residuals' degrees of freedom."""
    meat = {"cluster": _clustered, "hac": _newey_west}.get(task.covariance.name, _row_by_row)
    return meat(task, whiten, df)


def _row_by_row(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    se, places, training = task.covariance.se, task.table.places, task.split.training()

    def per_batch(batch: Batch) -> Floats:
        rows, residuals = whiten.rows(batch), whiten.residuals(batch)
        if se in _LEVERAGE_POWER:
            leverage = _squared_lengths(rows)
            if leverage.max() > FULL_LEVERAGE:
                raise DataError(
                    f"{places.where(batch.places[leverage.argmax()])} has leverage 1, "
                    f"as the only row with some label has, so --se {se} is undefined.",
                    "Use --se hc1.",
                )
            residuals /= (1 - leverage) ** _LEVERAGE_POWER[se]
        return compress(rows * residuals[:, None])

    correction = training.count / df if se == "hc1" else 1.0
    scores = whiten.design.scan(task.response, training, per_batch, _stacked)
    return scores.then(lambda meat: (np.sqrt(correction) * meat, df))


def _clustered(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    training = task.split.training()

    def corrected(found: tuple[Ints, Floats]) -> Meat:
        clusters = len(meat := found[1])
        if clusters < 2:
            name = quoted(task.covariance.cluster or "")
            raise TooLittleData(f"--cluster needs two or more values of {name}.")
        correction = clusters / (clusters - 1)
        if task.response.is_gaussian:  # vcovCL allows for the terms in an lm, and not in a glm
            correction *= (training.count - 1) / df
        return np.sqrt(correction) * _without_rounding(meat), clusters - 1

    return whiten.design.scan(
        task.response,
        training,
        lambda batch, clusters: _by_cluster(clusters, whiten.scores(batch)),
        lambda a, b: _by_cluster(np.concatenate([a[0], b[0]]), np.vstack([a[1], b[1]])),
        by_row=[np.unique(task.keys["cluster"], return_inverse=True)[1].astype(np.int32)],
    ).then(corrected)


def _newey_west(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    """Over periods, whose rows' scores are added up first: Driscoll and Kraay's estimator."""
    lags, training, periods = task.covariance.hac or 0, task.split.training(), periods_of(task)
    if lags >= (periods or training.count):
        units = "distinct times" if periods else "rows"
        raise TooLittleData(f"--hac {lags} needs more than {lags:,} {units} in training.")
    if periods == 1:
        raise TooLittleData("--hac needs two or more distinct times in training.")
    cells = 5 * training.count * whiten.basis.parameters
    check_memory(cells, "--hac", "Fit on fewer rows or terms.")

    def in_order(pieces: list[Floats]) -> Meat:
        scores = np.concatenate(pieces)
        if "time" in task.keys:
            scores = _by_cluster(task.keys["time"][training.mask], scores)[1]
        rows = newey_west_rows(scores, lags)
        return (_without_rounding(rows), periods - 1) if periods else (rows, df)

    gathering = whiten.design.scan(task.response, training, lambda batch: [whiten.scores(batch)])
    return gathering.then(in_order)


def periods_of(task: Task) -> int | None:
    """The number of distinct times in training, if any repeats."""
    if "time" not in task.keys:
        return None
    times = task.keys["time"][task.split.training().mask]
    return distinct if (distinct := len(np.unique(times))) < len(times) else None


def _squared_lengths(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def _stacked(top: Floats, bottom: Floats) -> Floats:
    return compress(np.vstack([top, bottom]))


def _without_rounding(meat: Floats) -> Floats:
    """A term that marks a cluster scores zero in each. Its rounding must not pass for variance."""
    _, sizes, directions = np.linalg.svd(compress(meat), full_matrices=False)
    return (sizes[:, None] * directions)[sizes >= 1e-10 * sizes[0]]


def _by_cluster(clusters: Ints, scores: Floats) -> tuple[Ints, Floats]:
    present, member = np.unique(clusters, return_inverse=True)
    return present, np.array([np.bincount(member, each, len(present)) for each in scores.T]).T
