"""Ordinary least squares from a summary: which terms can be estimated, and their slopes."""

import numpy as np

from regress_cli.linalg import Floats, Ints, ratio, triangular_inverse
from regress_cli.linalg.solution import Solution, scattered, through_means
from regress_cli.linalg.summary import Summary, compress
from regress_cli.record import Record

# How much of a column may be rounding: of its values as stored, and of factoring it.
_STORED_NOISE = 2e-15
_FACTORING_NOISE = 1e-12


class Basis(Record, frozen=True):
    """Terms made orthonormal: (x - centre)[kept] @ whitener has the identity as cross-product."""

    kept: Ints
    aliased: Ints
    whitener: Floats
    lengths: Floats
    # Every column of [X y], in the orthonormal terms.
    coordinates: Floats
    residual_squares: float
    intercept: bool

    @property
    def parameters(self) -> int:
        return len(self.kept) + self.intercept

    @property
    def inflation(self) -> float:
        """The largest variance inflation factor among the kept terms."""
        scaled = self.whitener * self.lengths[:, None]
        return float(np.einsum("ij,ij->i", scaled, scaled).max(initial=1.0))

    @property
    def has_leverages(self) -> bool:
        return True

    def regression_of(self, column: int) -> Floats:
        """Slopes, over all terms, of one column of [X y] on the kept terms."""
        slopes = self.whitener @ self.coordinates[:, column]
        return self.over_all(scattered(slopes, self.kept, self.coordinates.shape[1] - 1))

    def over_all(self, slopes: Floats) -> Floats:
        """With those that they imply for any terms that were eliminated."""
        return slopes


def find_basis(summary: Summary, terms: Ints, intercept: bool, floor: Floats | float = 0) -> Basis:
    """Keep each of `terms` in turn, unless it is a combination of earlier ones.

    It is one when what they leave of it is no more than the rounding in the combination. That
    test has no units, so it keeps NIST's Filip whole and still finds `total = a + b`. `floor` is
    the length of any other rounding that each column holds.
    """
    root = summary.root(intercept)
    root = compress(root) if len(root) > root.shape[1] + 1 else root
    lengths = np.sqrt(np.einsum("ij,ij->j", root, root))
    size = np.maximum(abs(summary.low), abs(summary.high)) * np.sqrt(summary.weight)
    noise = ratio(_STORED_NOISE * size + floor, lengths) + _FACTORING_NOISE
    kept = terms[lengths[terms] > 0]
    q, inverse = _orthonormalise(root[:, kept] / lengths[kept])
    if inverse is None or not (noise[kept] @ abs(inverse) < 1).all():
        chosen, q, inverse = _one_by_one(root[:, kept] / lengths[kept], noise[kept])
        kept = kept[chosen]
    coordinates = q.T @ root
    residual = root[:, -1] - q @ coordinates[:, -1]
    return Basis(
        kept=kept,
        aliased=terms[~np.isin(terms, kept)],
        whitener=inverse / lengths[kept][:, None],
        lengths=lengths[kept],
        coordinates=coordinates,
        residual_squares=float(residual @ residual),
        intercept=intercept,
    )


def solve(summary: Summary, basis: Basis) -> Solution:
    """Minimise sum(w * (y - b0 - x @ b)**2)."""
    return through_means(summary, basis.regression_of(-1), basis.intercept)


def whitened(matrix: Floats, centre: Floats, basis: Basis, weight: float) -> Floats:
    """Rows in the orthonormal terms, led by the intercept's. Squared lengths are leverages."""
    columns = matrix if len(basis.kept) == matrix.shape[1] else matrix[:, basis.kept]
    rows = np.empty((len(matrix), basis.intercept + len(basis.kept)), order="F")
    rows[:, : int(basis.intercept)] = weight**-0.5
    np.matmul(columns - centre[basis.kept], basis.whitener, out=rows[:, int(basis.intercept) :])
    return rows


def unwhitener(basis: Basis, weight: float) -> Floats:
    """Maps coefficients of `whitened` rows to (level, slopes of the matrix's columns)."""
    lead = int(basis.intercept)
    back = np.zeros((basis.coordinates.shape[1], lead + len(basis.kept)))
    back[0, :lead] = weight**-0.5
    back[basis.kept + 1, lead:] = basis.whitener
    return back


def _orthonormalise(columns: Floats) -> tuple[Floats, Floats | None]:
    """Q and the inverse of R, unless R is plainly singular."""
    if np.tril(columns, -1).any():
        q, r = np.linalg.qr(columns)
    else:
        q, r = np.eye(len(columns), min(columns.shape)), columns[: columns.shape[1]]
    if r.shape[0] < r.shape[1] or abs(np.diag(r)).min(initial=1.0) < _FACTORING_NOISE:
        return q, None
    return q, triangular_inverse(r)


def _one_by_one(columns: Floats, noise: Floats) -> tuple[list[int], Floats, Floats]:
    """Gram-Schmidt, twice over, passing by each column that adds only rounding."""
    most = min(columns.shape)
    q, inverse = np.zeros((most, len(columns))), np.zeros((most, most))
    chosen: list[int] = []
    for index, column in enumerate(columns.T):
        rank = len(chosen)
        if rank == most:
            break
        left, along = column, np.zeros(rank)
        for _ in range(2):
            step = q[:rank] @ left
            left, along = left - step @ q[:rank], along + step
        mix = inverse[:rank, :rank] @ along
        length = np.linalg.norm(left)
        if length > noise[index] + noise[chosen] @ abs(mix):
            q[rank] = left / length
            inverse[:rank, rank], inverse[rank, rank] = -mix / length, 1 / length
            chosen.append(index)
    rank = len(chosen)
    return chosen, q[:rank].T, inverse[:rank, :rank]
