"""What follows an OLS solve: its last digits, its covariance and its tests."""

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.errors import TooLittleData
from regress_cli.estimators.coefficients import Estimate
from regress_cli.estimators.covariance import LeastSquares, with_absorbed
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.sandwich import Meat, sandwich
from regress_cli.estimators.task import Task
from regress_cli.estimators.whitener import Whitener
from regress_cli.linalg import Floats, finite, ratio
from regress_cli.linalg.inference import information_criteria
from regress_cli.linalg.least_squares import unwhitener
from regress_cli.linalg.solution import Solution
from regress_cli.results.records import Inference
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import Scan, combined, ready
from regress_cli.wording import listing, quoted

# Rounding grows with the variance inflation: past this, ten digits are in doubt.
_RISKY_INFLATION = 1e5
# Up to this many numbers, refining costs too little to ask whether it is needed.
_CHEAP_CELLS = 100_000


def conclude(task: Task, fold: Fold, estimator: Estimator, solution: Solution) -> Scan[Estimate]:
    summary, basis, se = fold.training, fold.basis, task.covariance.name
    df_resid, target = max(0, summary.rows - basis.parameters), summary.root(basis.intercept)[:, -1]
    total = float(target @ target)
    if fold.design.absorbed and fold.design.dense and not _varies_within(fold):
        names = listing(each.column for each in task.design.absorbed)
        raise TooLittleData(
            f"The target {quoted(task.response.target)} varies only with {names}, so once that is "
            "absorbed there is nothing to explain."
        )

    def estimate(refinement: tuple[Solution, float], meat: Meat | None) -> Estimate:
        refined, squares = refinement
        inference = Inference(se, df_resid, r2=finite(1 - ratio(squares, total)))
        if fold.design.absorbed:
            explained = basis.coordinates[:, -1] @ basis.coordinates[:, -1]
            within_r2 = ratio(explained, explained + squares)
            inference = with_absorbed(inference, task, fold).replace(within_r2=finite(within_r2))
        if not df_resid:
            return Estimate(refined, 0, inference)
        sigma = (squares / df_resid) ** 0.5
        aic, bic = information_criteria(squares, summary.rows, basis.parameters, summary.log_weight)
        inference = inference.replace(
            adj_r2=finite(1 - ratio(squares * (summary.rows - basis.intercept), total * df_resid)),
            sigma=sigma,
            aic=aic,
            bic=bic,
        )
        fit = LeastSquares(task, fold, basis, refined, sigma)
        return fit.tested(estimator, inference, meat, meat.df if meat else df_resid)

    whiten = Whitener(fold.design, solution, basis, summary.weight)
    is_robust = se != "classical" and df_resid and not task.untested
    meat = sandwich(task, whiten, df_resid) if is_robust else ready(None)
    return combined(estimate, _refining(task, fold, solution), meat)


def _varies_within(fold: Fold) -> bool:
    """Whether the absorbed effects leave anything of the target."""
    return fold.basis_of(np.empty(0, np.intp), intercept=True).residual_squares > 0


def _refining(task: Task, fold: Fold, solution: Solution) -> Scan[tuple[Solution, float]]:
    """The solution, perhaps in long doubles, and its sum of squared residuals.

    It is one step of iterative refinement: least squares on residuals found in extended precision.
    """
    design, summary, basis, centre = fold.design, fold.training, fold.basis, solution.centre
    is_cheap = summary.rows * design.width <= _CHEAP_CELLS
    if design.sparse or not (is_cheap or basis.inflation >= _RISKY_INFLATION):
        return ready((solution, basis.residual_squares))
    start = np.append(solution.level, solution.slopes).astype(np.longdouble)

    def per_batch(batch: Batch) -> Floats:
        """sum(w * r * [r, 1, x - centre])"""
        x = design.matrix(batch.replace(x=batch.x.astype(np.longdouble))) - centre
        residuals = batch.y - start[0] - x @ start[1:]
        weighted = residuals * batch.weights
        return np.concatenate([[weighted @ residuals, weighted.sum()], weighted @ x])

    def stepped(sums: Floats) -> tuple[Solution, float]:
        back = unwhitener(basis, summary.weight)
        back[0] -= (summary.mean_from(centre) * basis.intercept) @ back[1:]  # a rounded mean
        along = sums[1:] @ back
        end, squares = start + back @ along, max(0.0, float(sums[0] - along @ along))
        # Residuals the size of the target's own rounding mean an exact fit, with nothing to test.
        rounding = np.finfo(float).eps * max(-summary.low[-1], summary.high[-1]) / 2
        is_exact = squares <= summary.weight * rounding**2
        return Solution(centre, end[0], end[1:]), 0.0 if is_exact else squares

    return design.scan(task.response, task.split.training(), per_batch).then(stepped)
