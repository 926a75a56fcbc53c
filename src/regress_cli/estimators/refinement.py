"""The last digits of a least-squares fit, from residuals in extended precision."""

from functools import partial
from operator import add

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.least_squares import Basis, unwhitener
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import Summary
from regress_cli.table.chunk import Chunk

# Rounding grows with the variance inflation: past this, ten digits are in doubt.
_RISKY_INFLATION = 1e5
# Up to this many numbers, refining costs too little to ask whether it is needed.
_CHEAP_CELLS = 100_000


def refine(
    task: Task, blueprint: Blueprint, summary: Summary, basis: Basis, solution: Solution
) -> tuple[Solution, float]:
    """The solution, perhaps in long doubles, and its sum of squared residuals."""
    squares = basis.residual_squares
    if summary.rows * blueprint.size > _CHEAP_CELLS and basis.inflation < _RISKY_INFLATION:
        return solution, squares
    back = unwhitener(basis, summary.weight)
    current = np.r_[solution.level, solution.slopes].astype(np.longdouble)
    for _ in range(2):
        look = partial(_residual_sums, blueprint, task.response, solution.centre, current)
        sums = task.table.reduce("Refining", look, add, task.split.roles)
        drift = summary.mean_from(solution.centre) * basis.intercept  # the centre is a rounded mean
        sums[2:] -= drift * sums[1]
        along = back.T @ sums[1:].astype(float)
        step = back @ along
        step[0] -= drift @ step[1:]
        current, squares = current + step, max(0.0, float(sums[0] - along @ along))
    # Residuals the size of the target's own rounding mean an exact fit, with nothing to test.
    rounding = np.finfo(float).eps * max(-summary.low[-1], summary.high[-1]) / 2
    exact = squares <= summary.weight * rounding**2
    return Solution(solution.centre, current[0], current[1:]), 0.0 if exact else squares


def _residual_sums(
    blueprint: Blueprint,
    response: Response,
    centre: Floats,
    current: Floats,
    chunk: Chunk,
    roles: Ints,
) -> Floats:
    """sum(w * r * [r, 1, x - centre])"""
    chunk, sums = chunk.take(roles >= 0), np.zeros(len(current) + 1, np.longdouble)
    for rows in blueprint.batches(len(chunk)):
        batch = chunk.take(rows)
        terms = blueprint.matrix(batch, dtype=np.longdouble) - centre
        residuals = response.as_fitted(batch) - current[0] - terms @ current[1:]
        weighted = residuals * response.weights_or_ones(batch)
        sums += np.r_[weighted @ residuals, weighted.sum(), weighted @ terms]
    return sums
