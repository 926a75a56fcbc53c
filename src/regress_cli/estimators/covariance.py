"""The covariance of an unpenalised fit, and the tests that rest on it."""

import numpy as np

from regress_cli.design.shifting import in_plain_terms
from regress_cli.estimators.coefficients import Estimate, term_tests, wald
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.level_errors import LevelScores, has_level_errors
from regress_cli.estimators.sandwich import Meat, periods_of
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, finite, ratio
from regress_cli.linalg.inference import f_p_value
from regress_cli.linalg.least_squares import Basis, find_basis, unwhitener
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import compress
from regress_cli.linalg.within import WithinBasis
from regress_cli.model.intervals import Analytic
from regress_cli.record import Record
from regress_cli.results.records import Inference, LabelColumn, TermTest
from regress_cli.spec.kinds import Estimator


class LeastSquares(Record, frozen=True):
    """An OLS fit, or the weighted one that stands in for a family's at its optimum."""

    task: Task
    fold: Fold
    basis: Basis
    solution: Solution
    sigma: float

    def tested(
        self, estimator: Estimator, inference: Inference, meat: Meat | None, df: int
    ) -> Estimate:
        """Without a `meat`, by the classical covariance. `df` is that of the tests."""
        design, summary = self.fold.design, self.fold.training
        root, of_levels, added = self._root(meat)
        at_means = Solution(summary.mean[:-1] * design.intercept, 0.0, self.solution.slopes)
        moved = at_means.replace(root=root).about(self.solution.centre)
        assert moved.root is not None
        root = moved.root
        solution = self.solution.replace(root=root)
        f, terms = self._overall_f(solution, meat)
        inference = inference.replace(
            f=finite(f),
            f_p_value=f_p_value(f, terms, df),
            periods=periods_of(self.task) if self.task.covariance.name == "hac" else None,
            terms=(*term_tests(self.fold, estimator, solution, df), *self._of_labels(meat, df)),
        )
        if meat and meat.clusters:
            by = tuple(LabelColumn(*each) for each in meat.clusters.items())
            inference = inference.replace(clusters=min(meat.clusters.values()), clustered_by=by)
        if isinstance(self.basis, WithinBasis) and of_levels is None:
            # Each row takes its levels' leverages, and an average share of the other terms'.
            of_levels = self.sigma**2 * self.basis.leverages_of_levels.clip(0)
            root = np.full(
                (1, 1), self.sigma * np.sqrt((len(self.basis.kept) + 1) / summary.weight)
            )
        intervals = Analytic.of(root, self.sigma, inference.df_resid, df, design.dense_width)
        intervals = intervals.replace(of_levels=of_levels)
        return Estimate(solution, df, inference, intervals, added_variances=added)

    def _root(self, meat: Meat | None) -> tuple[Floats, Floats | None, Floats | None]:
        """Of (level, slopes). For a wide term, also the two variances of `LevelScores.split`."""
        design, basis, weight = self.fold.design, self.basis, self.fold.training.weight
        back = unwhitener(basis, weight)
        rows = self._rows(meat, back) if meat else None
        root = self.sigma * back if rows is None else back @ rows.T
        if not isinstance(basis, WithinBasis):
            return root, None, None
        if not has_level_errors(design) or (meat and not meat.levels):
            unknown = np.full(design.reported_width + 1, np.nan)
            unknown[1 : design.dense_width + 1] = 0
            return np.pad(root, ((0, design.width - design.dense_width), (0, 0))), None, unknown
        weights, size = basis.within.whole.totals, meat.correction if meat else self.sigma**2
        if meat and meat.levels and rows is not None:
            levels, rows = meat.levels, rows / np.sqrt(size)
        else:
            with_terms = np.outer(back[0], weights)  # of the scores, only the intercept's
            levels = LevelScores.of_rows(design, np.vstack([weights, with_terms]))
            rows = np.eye(back.shape[1])
        shared, own, added = levels.split(design, rows, weights)
        slopes = basis.over_all(root[1:])
        slopes[design.dense_width :] += np.sqrt(size) * shared
        return np.vstack([root[0], design.against_reference(slopes)]), size * own, size * added

    def _rows(self, meat: Meat, back: Floats) -> Floats:
        """Their cross-product is the covariance in the orthonormal terms."""
        rows = np.sqrt(meat.correction) * compress(meat.rows)
        if meat.overlap is None:
            return rows
        covariance = rows.T @ rows - meat.correction * meat.overlap.T @ meat.overlap
        lead, design = int(self.basis.intercept), self.fold.design
        # As fixest does, any negative eigenvalue of the coefficients' covariance is taken for zero.
        own = slice(lead * bool(design.sparse), None)
        values, vectors = np.linalg.eigh(covariance[own, own])
        roots = (vectors * np.sqrt(values.clip(0))).T
        if values.min(initial=0) < 0:
            plain = in_plain_terms(design, self.fold.training.mean * lead, back)
            plain = plain[np.append(np.arange(lead), self.basis.kept + 1)][own, own]
            values, vectors = np.linalg.eigh(plain @ covariance[own, own] @ plain.T)
            roots = np.linalg.solve(plain, vectors * np.sqrt(values.clip(0))).T
        return np.pad(roots, ((0, 0), (own.start, 0)))

    def _overall_f(self, solution: Solution, meat: Meat | None) -> tuple[float, int]:
        """For all the reported slopes, and their number."""
        basis, design = self.basis, self.fold.design
        if has_level_errors(design):
            target, terms = self.fold.training.root(basis.intercept)[:, -1], basis.parameters
            explained, terms = target @ target - basis.residual_squares, terms - basis.intercept
            return np.nan if meat else ratio(explained, terms * self.sigma**2), terms
        if meat:
            return wald(solution, basis.kept), len(basis.kept)
        explained = basis.coordinates[:, -1] @ basis.coordinates[:, -1]
        return ratio(explained, len(basis.kept) * self.sigma**2), len(basis.kept)

    def _of_labels(self, meat: Meat | None, df: int) -> list[TermTest]:
        """A wide term as a whole, by how much worse the fit is without it."""
        basis, design = self.basis, self.fold.design
        if not has_level_errors(design):
            return []
        without = find_basis(self.fold.training.dense, basis.kept, basis.intercept)
        terms = basis.parameters - without.parameters
        gain = without.residual_squares - basis.residual_squares
        f = np.nan if meat else ratio(gain, terms * self.sigma**2)
        return [TermTest(design.sparse[0].inputs[0], terms, finite(f), f_p_value(f, terms, df))]


def with_absorbed(inference: Inference, task: Task, fold: Fold) -> Inference:
    if not fold.design.absorbed:
        return inference
    levels = {labels.column: labels.fitted_levels for labels in fold.design.absorbed}
    absorbed = tuple(LabelColumn(each.column, levels[each.column]) for each in task.design.absorbed)
    return inference.replace(absorbed=absorbed, singletons=task.pruned.singletons)
