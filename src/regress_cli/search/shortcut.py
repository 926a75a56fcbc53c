"""GridSearchCV's scores from each fold's summaries, or from one pass where those cannot tell."""

from collections.abc import Mapping

from regress_cli.estimators.folds import Problem
from regress_cli.estimators.scoring import scoring, smeared, validation
from regress_cli.estimators.tally import Tally
from regress_cli.linalg.solution import Solution, side_by_side, squared_errors
from regress_cli.linalg.summary import Summary
from regress_cli.search.scorer import FoldErrors
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import each, together


def score_by_shortcut(
    problem: Problem,
    solutions: Mapping[Estimator, Mapping[int | None, Solution]],
    losses: frozenset[str],
) -> dict[Estimator, FoldErrors]:
    """`solutions` are each candidate's, by fold. In a fold, all are scored as one matrix."""
    task, folds, candidates = problem.task, problem.folds, list(solutions)
    fits = [side_by_side([own[fold.block] for own in solutions.values()]) for fold in folds]
    is_plain = task.response.is_gaussian and not task.response.is_transformed
    if losses <= {"squared", "deviance"} and is_plain and not task.by_leverage:
        held_out = [
            _tally(f.held_out, fit) for f, fit in zip(folds, fits, strict=True) if f.held_out
        ]
        training = [_tally(fold.training, fit) for fold, fit in zip(folds, fits, strict=True)]
    else:
        smearing = (smeared(task, f, candidates, fit) for f, fit in zip(folds, fits, strict=True))
        pairs = list(zip(folds, task.table.reduce("Smearing", each(smearing)), strict=True))
        scans = together(
            each(scoring(*validation(task, fold, fit), losses) for fold, fit in pairs),
            each(scoring(fit, task.split.training(fold.block), losses) for fold, fit in pairs),
        )
        held_out, training = task.table.reduce("Scoring candidates", scans)
    return {
        candidate: FoldErrors(
            [tally.of_fit(index) for tally in held_out],
            [tally.of_fit(index) for tally in training],
            all(solutions[candidate][fold.block].converged for fold in folds),
        )
        for index, candidate in enumerate(candidates)
    }


def _tally(summary: Summary, fits: Solution) -> Tally:
    target = summary.factor[:, -1]
    losses = dict.fromkeys(["squared", "deviance"], squared_errors(summary, fits))
    return Tally(summary.rows, summary.weight, summary.mean[-1], float(target @ target), losses)
