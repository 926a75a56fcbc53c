"""The covariance of an OLS fit: classical, or a sandwich as in R's package of that name."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from regress_cli.design.response import Response
from regress_cli.errors import DataError
from regress_cli.estimators.task import Task, check_memory
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.inference import newey_west_rows
from regress_cli.linalg.least_squares import Basis, unwhitener, whitened
from regress_cli.linalg.summary import Summary, compress
from regress_cli.model.predictor import Predictor
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import Places
from regress_cli.wording import quoted

# A leverage this close to 1 is 1: the fit goes through the row whatever its target.
FULL_LEVERAGE = 1 - 1e-9
_LEVERAGE_POWER = {"hc2": 0.5, "hc3": 1.0}


@dataclass(frozen=True)
class Errors:
    """Which standard errors are wanted. `time` gives the order for --hac."""

    se: str = "classical"
    cluster: str | None = None
    hac: int | None = None
    time: str | None = None

    @property
    def name(self) -> str:
        return "cluster" if self.cluster else "hac" if self.hac is not None else self.se


@dataclass(frozen=True)
class Whitener:
    """An OLS fit's weighted rows in its orthonormal terms, with their residuals."""

    predictor: Predictor
    response: Response
    basis: Basis
    weight: float

    def __call__(self, chunk: Chunk) -> tuple[Floats, Floats]:
        solution, terms = self.predictor.solution, self.predictor.blueprint.matrix(chunk)
        rows = whitened(terms, solution.centre, self.basis, self.weight)
        residuals = self.response.as_fitted(chunk) - solution.predict(terms)
        if (weights := self.response.weights_of(chunk)) is not None:
            rows *= np.sqrt(weights)[:, None]
            residuals *= np.sqrt(weights)
        return rows, residuals

    def leverage(self, chunk: Chunk) -> tuple[Floats, Floats]:
        rows, residuals = self(chunk)
        return np.einsum("ij,ij->i", rows, rows), residuals


def covariance_root(
    task: Task, predictor: Predictor, summary: Summary, basis: Basis, sigma: float, errors: Errors
) -> tuple[Floats, int]:
    """A root for (level, slopes), and the degrees of freedom that its tests have."""
    back, rows = unwhitener(basis, summary.weight), summary.rows
    df = rows - basis.parameters
    if errors.name == "classical":
        return sigma * back, df
    table, training = task.table, task.split.roles >= 0
    whiten = Whitener(predictor, task.response, basis, summary.weight)
    if errors.cluster:
        clusters = np.unique(table.keys(errors.cluster), return_inverse=True)[1].astype(np.int32)
        look = partial(_cluster_scores, whiten)
        _, meat = table.reduce("Clustering", look, _merge_clusters, training, clusters)
        if len(meat) < 2:
            raise DataError(f"--cluster needs two or more values of {quoted(errors.cluster)}.")
        correction, df = len(meat) / (len(meat) - 1) * (rows - 1) / df, len(meat) - 1
    elif errors.hac is not None:
        if errors.hac >= rows:
            raise DataError(f"--hac {errors.hac} needs more than {errors.hac:,} training rows.")
        check_memory(5 * rows * basis.parameters, "--hac", "Use --se hc3 or --cluster.")
        (scores,) = table.collect(
            "Scoring rows", lambda c, r: [_scores(whiten, c.take(r))], training
        )
        if errors.time:
            scores = scores[np.argsort(table.keys(errors.time)[training], kind="stable")]
        meat, correction = newey_west_rows(scores, errors.hac), 1.0
    else:
        robust = partial(_robust_scores, whiten, errors.se, table.places)
        meat = table.reduce("Scoring rows", robust, _stacked, training)
        correction = rows / df if errors.se == "hc1" else 1.0
    return np.sqrt(correction) * back @ compress(meat).T, df


def _scores(whiten: Whitener, chunk: Chunk) -> Floats:
    rows, residuals = whiten(chunk)
    return rows * residuals[:, None]


def _stacked(top: Floats, bottom: Floats) -> Floats:
    return compress(np.vstack([top, bottom]))


def _robust_scores(whiten: Whitener, se: str, places: Places, chunk: Chunk, used: Mask) -> Floats:
    chunk, meat = chunk.take(used), np.empty((0, whiten.basis.parameters))
    for batch in whiten.predictor.blueprint.batches(len(chunk)):
        rows, residuals = whiten(chunk.take(batch))
        if se in _LEVERAGE_POWER:
            leverage = np.einsum("ij,ij->i", rows, rows)
            if leverage.max() > FULL_LEVERAGE:
                raise DataError(
                    f"{places.where(chunk.places[batch][leverage.argmax()])} has leverage 1, "
                    f"as the only row with some label has, so --se {se} is undefined.",
                    "Use --se hc1.",
                )
            residuals /= (1 - leverage) ** _LEVERAGE_POWER[se]
        meat = _stacked(meat, compress(rows * residuals[:, None]))
    return meat


def _cluster_scores(
    whiten: Whitener, chunk: Chunk, used: Mask, clusters: Ints
) -> tuple[Ints, Floats]:
    chunk, clusters = chunk.take(used), clusters[used]
    parts = (
        _by_cluster(clusters[batch], _scores(whiten, chunk.take(batch)))
        for batch in whiten.predictor.blueprint.batches(len(chunk))
    )
    return reduce(_merge_clusters, parts, (clusters[:0], np.empty((0, whiten.basis.parameters))))


def _by_cluster(clusters: Ints, scores: Floats) -> tuple[Ints, Floats]:
    present, member = np.unique(clusters, return_inverse=True)
    return present, np.array([np.bincount(member, each, len(present)) for each in scores.T]).T


def _merge_clusters(left: tuple[Ints, Floats], right: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
    return _by_cluster(np.concatenate([left[0], right[0]]), np.vstack([left[1], right[1]]))
