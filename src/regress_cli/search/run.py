"""One search: propose candidates, score them with either engine, widen the grid, choose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regress_cli.errors import DataError, UsageError
from regress_cli.estimators.fitted import cross_validate, has_enough_rows
from regress_cli.estimators.trainer import Trainer
from regress_cli.results.findings import Finding
from regress_cli.results.records import Search, Trial
from regress_cli.search.alphas import default_grid
from regress_cli.search.choosing import by_degree, choose, standard_error
from regress_cli.search.scores import FoldErrors, Yardstick, candidate_of
from regress_cli.search.shortcut import score_by_shortcut
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.options import SearchSpec
from regress_cli.wording import brief, count, listing


@dataclass(frozen=True)
class Searched:
    search: Search
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]

    @property
    def winner(self) -> Estimator:
        return candidate_of(self.search.best)


def run_search(
    trainer: Trainer, families: Sequence[Estimator], alphas: Sequence[float], options: SearchSpec
) -> Searched:
    """Without `alphas`, each penalised family gets a grid of its own."""
    left_out = [family for family in families if not has_enough_rows(trainer, family)]
    if not (families := [family for family in families if family not in left_out]):
        raise DataError(
            "Every candidate has more terms than there are training rows.",
            "Use --model ridge,lasso, or fewer features.",
        )
    board = _Board(trainer, options)
    _explore(board, families, alphas)
    search = _result(board, families)
    notes = []
    if left_out:
        names = listing(family.title for family in left_out)
        notes.append(f"Left out for having more terms than training rows: {names}.")
    if board.by_grid and options.search != "grid" and any(f.kind.squared_error for f in families):
        notes.append("The squared-error models were scored by the shortcut, on the same folds.")
    path = board.path(candidate_of(search.best).path)
    findings = [_at_edge(search.best, path, own_grid=not alphas), _unconverged(board, search.best)]
    return Searched(search, tuple(filter(None, findings)), tuple(notes))


def _explore(board: "_Board", families: Sequence[Estimator], alphas: Sequence[float]) -> None:
    """Score every family, widening each default grid while its best alpha is at an end."""
    trainer, penalised = board.trainer, [family for family in families if family.kind.penalised]
    grids = {
        family: default_grid(
            family, trainer.summaries(family).training[None], trainer.task.settings
        )
        for family in ([] if alphas else penalised)
    }
    while True:
        paths = {f: [replace(f, alpha=a) for a in alphas or grids[f].alphas] for f in penalised}
        board.score([each for family in families for each in paths.get(family, [family])])
        wider = {f: grid.widened(board.best(board.path(f)).alpha or 0) for f, grid in grids.items()}
        if wider == grids:
            return
        grids = wider


def _result(board: "_Board", families: Sequence[Estimator]) -> Search:
    rule = board.options.rule
    trials = [trial for family in families for trial in board.path(family)]
    best = board.best(trials, rule)
    others = dict.fromkeys(family.model for family in families if family.model != best.model)
    rivals = [board.best([t for t in trials if t.model == model], rule) for model in others]
    within_noise = best.score + standard_error(best, board.folds)
    return Search(
        engine="grid" if board.by_grid else "shortcut",
        metric=board.options.metric,
        folds=board.folds,
        rule=rule,
        best=best,
        baseline_score=board.baseline,
        no_better_than_ols=any(t.model == "ols" and t.score <= within_noise for t in rivals),
        leaders=tuple(sorted([best, *rivals], key=lambda trial: trial.score)),
        degrees=by_degree(trials, board.folds),
        candidates=tuple(trials),
    )


class _Board:
    """Every candidate scored so far."""

    def __init__(self, trainer: Trainer, options: SearchSpec) -> None:
        self.trainer, self.options = trainer, options
        self.trials: dict[Estimator, Trial] = {}
        self.unconverged: list[Estimator] = []
        self.by_grid = False
        split, mean = trainer.task.split, Estimator()
        self.folds = split.train_rows if options.cv == "loo" else len(split.folds.validated)
        errors = score_by_shortcut(trainer.baseline, [mean], options.metric)[mean]
        held_out = cross_validate(trainer.baseline, mean)
        spreads = held_out.tally.spread, float(errors.training.squared.sum())
        self.yardstick = Yardstick(options.metric, options.cv == "loo", *spreads)
        self.baseline = self.yardstick.score(errors.held_out)[0]

    def score(self, candidates: list[Estimator]) -> None:
        if len(candidates) > limits.CANDIDATES:
            raise UsageError(
                f"That is {len(candidates):,} candidates; the limit is {limits.CANDIDATES:,}.",
                "Shorten --alphas, --l1-ratio or --degree.",
            )
        new = [candidate for candidate in candidates if candidate not in self.trials]
        quick = [c for c in new if c.kind.squared_error and self.options.search == "auto"]
        errors: dict[Estimator, FoldErrors] = score_by_shortcut(
            self.trainer, quick, self.options.metric
        )
        if slow := [candidate for candidate in new if candidate not in errors]:
            from regress_cli.search.grid import score_by_grid

            errors |= score_by_grid(self.trainer, slow)
            self.by_grid = True
        self.trainer.solve([candidate for candidate in new if candidate.kind.penalised], [None])
        for candidate in new:
            self.trials[candidate] = self.yardstick.trial(
                candidate, errors[candidate], self._kept(candidate)
            )
            self.unconverged += [] if errors[candidate].converged else [candidate]

    def _kept(self, candidate: Estimator) -> int:
        """Terms in the fit to all the training rows."""
        if candidate.kind.penalised:
            return int(np.count_nonzero(self.trainer.solution(candidate).slopes))
        return len(self.trainer.basis(candidate).kept)

    def path(self, family: Estimator) -> list[Trial]:
        trials = (trial for candidate, trial in self.trials.items() if candidate.path == family)
        return sorted(trials, key=lambda trial: trial.alpha or 0)

    def best(self, trials: list[Trial], rule: str = "min") -> Trial:
        return choose(trials, rule, self.folds, self.baseline)


def _at_edge(best: Trial, path: list[Trial], own_grid: bool) -> Finding | None:
    if len(path) < 2 or best.alpha is None or best not in (path[0], path[-1]):
        return None
    alpha, smallest = brief(best.alpha), best == path[0]
    if own_grid or (not smallest and not best.nonzero):
        if smallest:
            message = f"The best alpha, {alpha}, is as good as zero: no penalty is needed."
            return Finding("alpha_at_edge", "note", message, "Use --model ols.")
        message = f"The best alpha, {alpha}, leaves only the mean: there is no signal."
        return Finding(
            "alpha_at_edge", "warning", message, "These features do not predict the target."
        )
    return Finding(
        "alpha_at_edge",
        "warning",
        f"The best alpha, {alpha}, is the {'smallest' if smallest else 'largest'} one tried, "
        "so a better one may lie beyond it.",
        "Widen --alphas, or leave it out for a grid that widens itself.",
    )


def _unconverged(board: _Board, best: Trial) -> Finding | None:
    if not board.unconverged:
        return None
    message = f"{count(len(board.unconverged), 'candidate')} did not converge in some fold"
    if candidate_of(best) in board.unconverged:
        advice = "Use larger --alphas, or drop features that repeat each other."
        return Finding("not_converged", "warning", f"{message}, the chosen one among them.", advice)
    return Finding("not_converged", "note", f"{message}. The chosen one is not affected.")
