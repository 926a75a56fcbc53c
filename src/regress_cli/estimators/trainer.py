"""Exact fits of any candidate on any fold, with each pass over the rows made only once."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.estimators.blueprints import Blueprints
from regress_cli.estimators.in_memory import fit_robust
from regress_cli.estimators.summaries import FoldSummaries, check_fits_exactly, summarise_folds
from regress_cli.estimators.task import Task
from regress_cli.linalg.least_squares import Basis, find_basis, solve
from regress_cli.linalg.penalised import solve_path
from regress_cli.linalg.solution import Solution
from regress_cli.progress import track
from regress_cli.spec.kinds import Estimator, Settings
from regress_cli.table.threads import Threads

# Below this many terms a solve is mostly Python, which threads only slow down.
_TERMS_WORTH_THREADS = 100


class Trainer:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.blueprints = Blueprints(task)
        self._summaries: dict[tuple[int, bool], FoldSummaries] = {}
        self._summarised: dict[tuple[int, bool], Blueprint] = {}
        self._bases: dict[tuple[int, int | None], Basis] = {}
        self._solutions: dict[tuple[Estimator, int | None], Solution] = {}

    @cached_property
    def baseline(self) -> "Trainer":
        """The training mean is a model too: one with no terms."""
        response = Response(self.task.response.target, weights=self.task.response.weights)
        design = Blueprint((), (), ())
        return Trainer(replace(self.task, design=design, response=response, settings=Settings()))

    def summaries(self, candidate: Estimator) -> FoldSummaries:
        """Penalised and unpenalised fits share them, unless the latter shift their powers."""
        key = candidate.degree, candidate.kind.penalised
        if key not in self._summaries:
            blueprint = self.blueprints.get(candidate)
            shared = (
                self._summaries[k] for k, each in self._summarised.items() if each == blueprint
            )
            self._summaries[key] = next(shared, None) or self._summarise(candidate, blueprint)
            self._summarised[key] = blueprint
        return self._summaries[key]

    def _summarise(self, candidate: Estimator, blueprint: Blueprint) -> FoldSummaries:
        check_fits_exactly(self.task.split.train_rows, blueprint.size)
        if not self.blueprints.fills_differ:
            return summarise_folds(self.task, blueprint)
        blocks = (None, *self.task.split.folds.validated)
        return summarise_folds(self.task, {b: self.blueprints.get(candidate, b) for b in blocks})

    def basis(self, candidate: Estimator, block: int | None = None) -> Basis:
        key = candidate.degree, block
        if key not in self._bases:
            terms = self.blueprints.get(candidate, block).contrasts
            summary = self.summaries(candidate).training[block]
            self._bases[key] = find_basis(summary, terms, self.task.settings.intercept)
        return self._bases[key]

    def solution(self, candidate: Estimator, block: int | None = None) -> Solution:
        self.solve([candidate], [block])
        return self._solutions[candidate, block]

    def solve(self, candidates: Sequence[Estimator], blocks: Sequence[int | None]) -> None:
        """Fit whichever are not yet fitted, each family along one path."""
        paths: dict[tuple[Estimator, int | None], list[Estimator]] = {}
        for candidate in candidates:
            for block in blocks:
                if (candidate, block) not in self._solutions:
                    paths.setdefault((candidate.path, block), []).append(candidate)
        if not paths:
            return
        for family, block in paths:  # passes are made here, not from the threads below
            self.summaries(family)
            self.blueprints.get(family, block)
        threaded = all(
            family.kind.squared_error and self.blueprints.get(family).size > _TERMS_WORTH_THREADS
            for family, _ in paths
        )
        calls = [(path, block) for (_, block), path in paths.items()]
        results: Iterator[list[Solution]] = starmap(self._solve_path, calls)
        if threaded:
            import scipy.linalg  # noqa: F401 - its BLAS must be loaded to be held to one thread

            results = Threads(self.task.jobs).map(self._solve_path, calls)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Objective did not converge")  # it becomes a finding
            for solutions, (path, block) in zip(
                track(results, "Fitting", len(calls)), calls, strict=True
            ):
                self._solutions |= {(c, block): s for c, s in zip(path, solutions, strict=True)}

    def _solve_path(self, path: list[Estimator], block: int | None) -> list[Solution]:
        first = path[0]
        blueprint = self.blueprints.get(first, block)
        summary = self.summaries(first).training[block]
        if not first.kind.squared_error:
            solutions = [fit_robust(self.task, blueprint, first, block)[0]]
        elif first.kind.penalised:
            solutions = solve_path(summary, path, self.task.settings)
        else:
            solutions = [solve(summary, self.basis(first, block))]
        slopes = blueprint.with_unseen_averaged(np.column_stack([s.slopes for s in solutions]))
        return [replace(s, slopes=each) for s, each in zip(solutions, slopes.T, strict=True)]
