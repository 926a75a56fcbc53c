"""Huber and quantile fits, which need their rows in memory."""

from functools import partial

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.estimators.task import Task, check_memory
from regress_cli.linalg import Floats, Mask
from regress_cli.linalg.robust import solve_robust
from regress_cli.linalg.solution import Solution
from regress_cli.spec.kinds import Estimator
from regress_cli.table.chunk import Chunk

# Copies of the matrix that are alive at once, in our code and statsmodels'.
_COPIES = 12


def fit_robust(
    task: Task, blueprint: Blueprint, candidate: Estimator, block: int | None
) -> tuple[Solution, Floats]:
    check_memory(
        _COPIES * task.split.train_rows * (blueprint.size + 1),
        f"--model {candidate.model}",
        "Fit on a sample of the rows, or use a squared-error model.",
    )
    rows = task.split.folds.training(task.split.roles, block)
    look = partial(_rows, blueprint, task.response)
    x, y, weights = task.table.collect("Gathering rows", look, rows)
    given = weights if task.response.weights else None
    return solve_robust(candidate.model, x, y, given, blueprint.contrasts, task.settings)


def _rows(blueprint: Blueprint, response: Response, chunk: Chunk, rows: Mask) -> list[Floats]:
    chunk = chunk.take(rows)
    return [blueprint.matrix(chunk), response.as_fitted(chunk), response.weights_or_ones(chunk)]
