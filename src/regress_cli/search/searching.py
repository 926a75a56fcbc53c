"""One search: propose candidates, score them with either engine, widen the grid, choose."""

from collections.abc import Mapping, Sequence

import numpy as np

from regress_cli.design.design import Design
from regress_cli.errors import Tip, TooLittleData, UsageError
from regress_cli.estimators.fitting import Fitted
from regress_cli.estimators.folds import Problem, Study, summarise_folds
from regress_cli.estimators.methods import exact_method, fit_path
from regress_cli.estimators.scoring import scoring, validating_baseline
from regress_cli.estimators.tally import Tally, pooled
from regress_cli.linalg.solution import Solution
from regress_cli.record import Record
from regress_cli.results.records import Search, Trial
from regress_cli.search.alphas import default_grid
from regress_cli.search.choosing import by_degree, choose, standard_error
from regress_cli.search.scorer import FoldErrors, Scorer
from regress_cli.search.shortcut import score_by_shortcut
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import METRICS
from regress_cli.spec.options import SearchSpec
from regress_cli.table import scan

# In each fold.
_SLOPES_AT_ONCE = 2_000_000


class Entry(Record, frozen=True):
    """A candidate that has been scored."""

    estimator: Estimator
    problem: Problem
    # By held-out block, if they were kept. GridSearchCV keeps its own to itself.
    solutions: Mapping[int | None, Solution]
    trial: Trial
    converged: bool
    # A GAM has been fitted in full.
    fitted: Fitted | None = None


class Searched(Record, frozen=True):
    record: Search
    entries: tuple[Entry, ...]
    # For having more terms than there are training rows, or too many labels.
    left_out: tuple[Estimator, ...]
    # Whether the alphas came from the data, and not from the user.
    own_grid: bool
    baseline: Tally

    def entry(self, trial: Trial) -> Entry:
        return next(entry for entry in self.entries if entry.trial is trial)

    @property
    def winner(self) -> Entry:
        return self.entry(self.record.best)


def search(
    study: Study, estimators: Sequence[Estimator], options: SearchSpec, metric: str
) -> Searched:
    """An estimator that lacks its alpha gets --alphas, or else a grid of its own."""
    gams = [each for each in estimators if each.kind.learns_terms]
    problems = _problems(study, [each for each in estimators if each not in gams])
    if not problems and not gams:
        raise TooLittleData(
            "Every candidate has more terms than there are training rows.",
            "Use fewer features.",
            [Tip("Or use --model ridge,lasso.", {"model": "ridge,lasso"})],
        )
    folds = study.task.table.reduce("Scoring the mean", validating_baseline(study))
    board = _Leaderboard(study, options, metric, folds)
    open_paths = [each for each in problems if each.kind.penalised and each.alpha is None]
    to_grid = [] if options.alphas else open_paths
    grids = {path: default_grid(study.task, path, problems[path].whole) for path in to_grid}
    while True:  # until no default grid has its best alpha at an end
        paths = {estimator: [estimator] for estimator in problems}
        for path in open_paths:
            paths[path] = [path.at(a) for a in options.alphas or grids[path].alphas]
        board.score(paths, problems)
        best = {path: board.best([board.entries[c].trial for c in paths[path]]) for path in grids}
        wider = {path: grid.widened(best[path].alpha or 0) for path, grid in grids.items()}
        if wider == grids:
            break
        grids = wider
    by_alpha = (sorted(path, key=lambda each: each.alpha or 0) for path in paths.values())
    entries = tuple(board.entries[candidate] for path in by_alpha for candidate in path)
    entries += tuple(board.gam(study, each) for each in gams)
    left_out = tuple(each for each in estimators if each not in problems and each not in gams)
    record = board.record([entry.trial for entry in entries])
    return Searched(record, entries, left_out, bool(grids), pooled(folds))


def _problems(study: Study, estimators: Sequence[Estimator]) -> dict[Estimator, Problem]:
    """Estimators with the same design share its pass."""
    designs: dict[tuple[int, bool, bool], Design] = {}
    posed: dict[tuple[Design, bool], Problem] = {}
    problems = {}
    for estimator in (e for e in estimators if e.kind.penalised or study.has_few_labels()):
        penalised = estimator.kind.penalised
        key = estimator.degree, penalised, estimator.kind.takes_sparse_terms
        design = designs[key] = designs.get(key) or study.design_for(estimator)
        if study.has_rows_for(estimator, design):
            # With sparse terms, only the folds of an unpenalised fit are demeaned.
            alike = design, penalised and bool(design.sparse)
            problems[estimator] = posed[alike] = posed.get(alike) or summarise_folds(
                study, design, penalised=penalised
            )
    return problems


class _Leaderboard:
    """Every candidate scored so far."""

    def __init__(
        self, study: Study, options: SearchSpec, metric: str, baseline: Sequence[Tally]
    ) -> None:
        self.task, self.options, self.metric = study.task, options, metric
        self.entries: dict[Estimator, Entry] = {}
        self.scorer = Scorer(METRICS[metric], pools=options.leaves_one_out)
        self.baseline = self.scorer.score(baseline)[0]
        if np.isnan(self.baseline):
            raise TooLittleData(
                f"--metric {metric} is undefined in a fold whose rows all have the same target.",
                "Lower --cv, or leave --metric out.",
            )
        self.folds = study.targets[None].rows if self.scorer.pools else len(baseline)
        self.by_grid = options.search == "grid"

    def score(
        self, paths: Mapping[Estimator, list[Estimator]], problems: Mapping[Estimator, Problem]
    ) -> None:
        """Those of the candidates that are new. Paths with the same design share their passes."""
        if (total := sum(map(len, paths.values()))) > limits.CANDIDATES:
            raise UsageError(
                f"That is {total:,} candidates; the limit is {limits.CANDIDATES:,}.",
                "Shorten --alphas, --l1-ratio or --degree.",
            )
        for problem in {id(own): own for own in problems.values()}.values():
            # Slopes of very many labels would not all fit in memory, so they come a few at a time.
            design = problem.whole.design
            most = max(1, _SLOPES_AT_ONCE // design.width) if design.sparse else limits.CANDIDATES
            solutions: dict[Estimator, Mapping[int | None, Solution]] = {}
            for path, candidates in paths.items():
                new = [c for c in candidates if c not in self.entries and problems[path] is problem]
                for some in (new[start : start + most] for start in range(0, len(new), most)):
                    solutions |= zip(some, self._fit(problem, some), strict=True)
                    if len(solutions) >= most:
                        self._enter(problem, solutions, keeps_folds=False)
                        solutions = {}
            if solutions:
                self._enter(problem, solutions, keeps_folds=True)

    def _fit(self, problem: Problem, path: list[Estimator]) -> list[dict[int | None, Solution]]:
        folds = [problem.whole] if self.by_grid else [*problem.folds, problem.whole]
        return fit_path(exact_method(path[0]), self.task, folds, path)

    def _enter(
        self,
        problem: Problem,
        solutions: Mapping[Estimator, Mapping[int | None, Solution]],
        keeps_folds: bool,
    ) -> None:
        if self.by_grid:
            from regress_cli.search.grid import score_by_grid

            design = problem.whole.design
            errors = score_by_grid(self.task, design, list(solutions), self.scorer.losses)
        else:
            errors = score_by_shortcut(problem, solutions, self.scorer.losses)
        for candidate, own in solutions.items():
            if candidate.kind.penalised:
                nonzero = int(np.count_nonzero(own[None].slopes))
            else:
                nonzero = problem.whole.basis.parameters - problem.whole.basis.intercept
            trial = self.scorer.trial(candidate, errors[candidate], nonzero)
            kept = {block: own[block] for block in (own if keeps_folds else [None])}
            converged = errors[candidate].converged
            self.entries[candidate] = Entry(candidate, problem, kept, trial, converged)

    def gam(self, study: Study, estimator: Estimator) -> Entry:
        task, losses = self.task, self.scorer.losses
        from regress_cli.estimators.gam import fit_gam

        fitted = fit_gam(study, estimator, cross_validate=True)
        if self.by_grid:
            from regress_cli.search.grid import score_by_grid

            errors = score_by_grid(task, task.design, [estimator], losses)[estimator]
        else:
            folds = zip(fitted.folds, task.split.folds, strict=True)
            scans = (scoring(fit, task.split.training(block), losses) for (fit, _), block in folds)
            errors = FoldErrors(
                fitted.fold_errors, task.table.reduce("Scoring", scan.each(scans)), True
            )
        trial = self.scorer.trial(estimator, errors, fitted.whole.design.width)
        return Entry(estimator, fitted.problem, {}, trial, True, fitted)

    def best(self, trials: list[Trial], rule: str = "min") -> Trial:
        return choose(trials, self.scorer.metric, rule, self.folds, self.baseline)

    def record(self, trials: list[Trial]) -> Search:
        rule = self.options.rule
        best = self.best(trials, rule)
        others = dict.fromkeys(trial.model for trial in trials if trial.model != best.model)
        rivals = [self.best([t for t in trials if t.model == model], rule) for model in others]
        cost = self.scorer.metric.cost
        within_noise = cost(best.score) + standard_error(best, self.folds)
        return Search(
            engine="grid" if self.by_grid else "shortcut",
            metric=self.metric,
            folds=self.folds,
            rule=rule,
            best=best,
            baseline_score=self.baseline,
            no_better_than_ols=any(
                t.model == "ols" and cost(t.score) <= within_noise for t in rivals
            ),
            leaders=tuple(sorted([best, *rivals], key=lambda trial: cost(trial.score))),
            degrees=by_degree(trials, self.scorer.metric, self.folds),
            candidates=tuple(trials),
        )
