"""GridSearchCV's scores from each fold's summaries, or from one pass where those cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.estimators.fitted import cross_validate
from regress_cli.estimators.scoring import Scorer, score_sets
from regress_cli.estimators.sets import sets_of
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.solution import Solution, squared_errors
from regress_cli.linalg.tally import Tally
from regress_cli.model.predictor import Predictor
from regress_cli.search.scores import FoldErrors, Sums
from regress_cli.spec.kinds import Estimator
from regress_cli.table.chunk import Chunk
from regress_cli.table.split import Folds

_ROWS_AT_ONCE = 2048


def score_by_shortcut(
    trainer: Trainer, candidates: Sequence[Estimator], metric: str
) -> dict[Estimator, FoldErrors]:
    if trainer.task.by_leverage:
        return {candidate: _by_leverage(trainer, candidate) for candidate in candidates}
    blocks = trainer.task.split.folds.validated
    trainer.solve(candidates, [*blocks, None])
    sharing_terms: dict[tuple[int, bool], list[Estimator]] = {}
    for candidate in candidates:
        sharing_terms.setdefault((candidate.degree, candidate.kind.penalised), []).append(candidate)
    errors = {}
    for group in sharing_terms.values():
        fits = {block: [trainer.solution(each, block) for each in group] for block in blocks}
        needs_rows = metric == "mae" or trainer.task.response.log
        # By fold, side (held out, training), sum (weight, squared, absolute) and candidate.
        sums = (_from_rows if needs_rows else _from_summaries)(trainer, group[0], fits)
        for index, candidate in enumerate(group):
            converged = all(solutions[index].converged for solutions in fits.values())
            held_out, training = (Sums(*sums[:, side, :, index].T) for side in (0, 1))
            errors[candidate] = FoldErrors(held_out, training, converged)
    return errors


def _from_summaries(trainer: Trainer, first: Estimator, fits: dict[int, list[Solution]]) -> Floats:
    summaries = trainer.summaries(first)
    return np.array(
        [
            [
                np.broadcast_arrays(summary.weight, squared_errors(summary, solutions), np.nan)
                for summary in (summaries.held_out[block], summaries.training[block])
            ]
            for block, solutions in fits.items()
        ]
    )


@dataclass(frozen=True)
class _Fits:
    """One fold's solutions, a column each."""

    block: int
    blueprint: Blueprint
    centre: Floats
    levels: Floats
    slopes: Floats
    smearing: Floats

    def linear(self, chunk: Chunk) -> Floats:
        return (self.blueprint.matrix(chunk) - self.centre) @ self.slopes + self.levels


def _from_rows(trainer: Trainer, first: Estimator, fits: dict[int, list[Solution]]) -> Floats:
    task, folds = trainer.task, []
    for block, solutions in fits.items():
        levels = np.array([solution.level for solution in solutions])
        slopes = np.column_stack([solution.slopes for solution in solutions])
        blueprint = trainer.blueprints.get(first, block)
        folds.append(
            _Fits(block, blueprint, solutions[0].centre, levels, slopes, np.ones(len(levels)))
        )
    if task.response.log:
        look = partial(_smearing_sums, folds, task.response, task.split.folds)
        sums = task.table.reduce("Smearing", look, add, task.split.roles)
        folds = [
            replace(f, smearing=total / weight)
            for f, (weight, total) in zip(folds, sums, strict=True)
        ]
    look = partial(_error_sums, folds, task.response, task.split.folds)
    return task.table.reduce("Scoring candidates", look, add, task.split.roles)


def _batches(chunk: Chunk) -> list[Chunk]:
    return [chunk.take(slice(i, i + _ROWS_AT_ONCE)) for i in range(0, len(chunk), _ROWS_AT_ONCE)]


def _smearing_sums(
    fits: list[_Fits], response: Response, folds: Folds, chunk: Chunk, roles: Ints
) -> Floats:
    sums = np.zeros((len(fits), 2, len(fits[0].levels)))
    for total, fit in zip(sums, fits, strict=True):
        for rows in _batches(chunk.take(folds.training(roles, fit.block))):
            weights = response.weights_or_ones(rows)
            total[0] += weights.sum()
            total[1] += weights @ np.exp(response.as_fitted(rows)[:, None] - fit.linear(rows))
    return sums


def _error_sums(
    fits: list[_Fits], response: Response, folds: Folds, chunk: Chunk, roles: Ints
) -> Floats:
    sums = np.zeros((len(fits), 2, 3, len(fits[0].levels)))
    for sides, fit in zip(sums, fits, strict=True):
        for total, side in zip(
            sides, (roles == fit.block, folds.training(roles, fit.block)), strict=True
        ):
            for rows in _batches(chunk.take(side)):
                weights, errors = response.weights_or_ones(rows), fit.linear(rows)
                with np.errstate(over="ignore", invalid="ignore"):
                    if response.log:
                        errors = fit.smearing * np.exp(errors)
                    errors -= response.actual(rows)[:, None]
                    total[0] += weights.sum()
                    total[2] += weights @ np.abs(errors, out=errors)
                    total[1] += weights @ np.square(errors, out=errors)
    return sums


def _by_leverage(trainer: Trainer, candidate: Estimator) -> FoldErrors:
    """All the rows as one fold. The training error is that of the fit to all of them."""
    task = trainer.task
    held_out = cross_validate(trainer, candidate)
    predictor = Predictor.of(trainer.blueprints.get(candidate), trainer.solution(candidate), False)
    training = score_sets(task.table, Scorer(predictor, task.response), sets_of(task.split))
    return FoldErrors(_one_fold(held_out.tally), _one_fold(training["train"]))


def _one_fold(tally: Tally) -> Sums:
    return Sums(np.array([tally.weight]), np.array([tally.squared]), np.array([tally.absolute]))
