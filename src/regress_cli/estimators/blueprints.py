"""The learning pass: labels, ranges and fill values, for all training rows and for each fold."""

from collections.abc import Sequence
from functools import cached_property, partial
from operator import add

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.building import with_degree
from regress_cli.design.learning import (
    ARBITRARY_FILL,
    Observations,
    check_references,
    for_fold,
    learn,
    observe,
)
from regress_cli.design.shifting import with_shifts
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints
from regress_cli.spec.kinds import Estimator
from regress_cli.table.chunk import Chunk

_MEDIAN_CELLS = 20_000_000


class Blueprints:
    """`block` names the fold that holds that block out; None is all the training rows."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._learned: dict[tuple[int, bool, int | None], Blueprint] = {}

    def get(self, candidate: Estimator, block: int | None = None) -> Blueprint:
        key = candidate.degree, candidate.kind.penalised, block
        if key not in self._learned:
            self._learned[key] = self._learn(candidate, block)
        return self._learned[key]

    @property
    def fills_differ(self) -> bool:
        """Whether each fold has its own matrix."""
        return self.task.missing != "drop" and bool(self._seen.gaps.any())

    def _learn(self, candidate: Estimator, block: int | None) -> Blueprint:
        if block is not None:
            folds = self.task.split.folds
            blocks = folds.training(np.arange(folds.blocks), block)
            return for_fold(self.get(candidate), self._seen, blocks, self._fills.get(block, {}))
        design = with_degree(self.task.design, candidate.degree)
        blueprint = learn(design, self._seen, self._fills.get(None, {}))
        check_references(blueprint)
        return blueprint if candidate.kind.penalised else with_shifts(blueprint)

    @cached_property
    def _seen(self) -> Observations:
        task = self.task
        look = partial(observe, task.design, task.split.folds.blocks, task.gappy)
        return task.table.reduce("Learning the columns", look, add, task.split.roles)

    @cached_property
    def _fills(self) -> dict[int | None, dict[str, float]]:
        """Every number gets a fill value, for `predict`. Folds need them only where gaps are."""
        task, seen, folds = self.task, self._seen, self.task.split.folds
        if task.missing == "drop":
            return {}
        names = [each.name for each in task.design.numeric_inputs]
        fills: dict[int | None, dict[str, float]] = {
            block: {} for block in (None, *folds.validated)
        }
        step = max(1, _MEDIAN_CELLS // task.split.train_rows)
        roles = task.split.roles[task.split.roles >= 0]
        for index, name in enumerate(names):
            if task.missing == "median" and not index % step:
                look = partial(_training_columns, names[index : index + step])
                columns = task.table.collect("Finding medians", look, task.split.roles)
            for block in fills if seen.gaps[index] else [None]:
                blocks = folds.training(np.arange(folds.blocks), block)
                present = seen.present[blocks, index].sum()
                if not present:
                    fills[block][name] = ARBITRARY_FILL
                elif task.missing == "median":
                    values = columns[index % step][folds.training(roles, block)]
                    fills[block][name] = float(np.nanmedian(values))
                else:
                    fills[block][name] = float(seen.sums[blocks, index].sum() / present)
        return fills


def _training_columns(names: Sequence[str], chunk: Chunk, roles: Ints) -> list[Floats]:
    chunk = chunk.take(roles >= 0)
    return [chunk.numbers(name) for name in names]
