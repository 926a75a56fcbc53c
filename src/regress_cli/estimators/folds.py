"""Frozen fold data: all that a solver knows of each fold, from two passes over the rows."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from regress_cli.design.batch import Batch, Response
from regress_cli.design.building import with_degree
from regress_cli.design.design import Design
from regress_cli.design.learning import Learned, check_references, learning
from regress_cli.errors import DataError, Tip, TooLittleData
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats
from regress_cli.linalg.families import Null
from regress_cli.linalg.least_squares import Basis, find_basis
from regress_cli.linalg.solution import scales
from regress_cli.linalg.summary import Summary, merge, summarise
from regress_cli.model.predictor import Baseline
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import Scan, by_name, copies, each, joined, ready, together
from regress_cli.table.split import Rows, Split
from regress_cli.wording import quoted

_BLOCKS_A_RUN = 12


class Fold(Record, frozen=True):
    # The block that it holds out. None is the fit to all the training rows.
    block: int | None
    # As its own training rows taught it.
    design: Design
    training: Summary
    held_out: Summary | None
    baseline: Baseline = Baseline(0.0)

    @cached_property
    def basis(self) -> Basis:
        """Of an unpenalised fit."""
        return find_basis(self.training, self.design.contrasts, self.design.intercept)

    def divisors(self, estimator: Estimator) -> Floats:
        """What each column is divided by before its slope is penalised."""
        return scales(self.training, estimator.scaled) * self.design.penalty_factors


class Study(Record, frozen=True):
    """What the learning pass found, for any estimator."""

    task: Task
    learned: Learned
    # By fold, of the training rows' target in its own units.
    targets: Mapping[int | None, Summary]
    baselines: Mapping[int | None, Baseline]

    def design_for(self, estimator: Estimator) -> Design:
        unlearned = with_degree(self.task.design, estimator.degree)
        design = self.learned.design(unlearned, estimator.kind.penalised)
        check_references(design)
        return design

    def has_rows_for(self, estimator: Estimator, design: Design) -> bool:
        rows = self.targets[None].rows
        return estimator.kind.penalised or len(design.contrasts) + design.intercept <= rows


class Problem(Record, frozen=True):
    """One design's folds."""

    study: Study
    whole: Fold
    # Leave-one-out by leverage needs only the whole, which then stands for them all.
    folds: tuple[Fold, ...]

    @property
    def task(self) -> Task:
        return self.study.task


def learn_columns(task: Task) -> Study:
    table, split, target = task.table, task.split, task.response.in_own_units
    columns = learning(table, split, task.design, task.missing, task.gappy)
    by_block = each(summarising(Design(), target, split.having(b)) for b in range(split.blocks))
    constants = together(_finding_rates(task), _finding_quantiles(task))
    learned, blocks, (rates, quantiles) = table.reduce(
        "Learning the columns", together(columns, by_block, constants)
    )
    targets = _merged(blocks, split)
    if not targets[None].varies[0]:
        raise TooLittleData(
            f"The target {quoted(target.target)} is constant: it is {targets[None].low[0]:g} in "
            "every training row, so there is nothing to explain."
        )
    baselines = {
        fold: Baseline(rates.get(fold, float(own.mean[0])), quantiles.get(fold))
        for fold, own in targets.items()
    }
    return Study(task, learned, targets, baselines)


def _finding_rates(task: Task) -> Scan[dict[int | None, float]]:
    """By fold. Without an exposure, the rate is the mean."""
    response, split = task.response, task.split

    def per_batch(batch: Batch) -> Null:
        return Null.of(response.family, batch.actual, batch.weights, batch.offset)

    folds = (None, *split.folds) if response.exposure else ()
    nulls = {fold: Design().scan(response, split.training(fold), per_batch) for fold in folds}
    return by_name({fold: own.then(lambda null: null.rate) for fold, own in nulls.items()})


def _finding_quantiles(task: Task) -> Scan[dict[int | None, float]]:
    split, quantile = task.split, task.quantile
    if not quantile:
        return ready({})

    def conclude(pieces: list[list[Floats]]) -> dict[int | None, float]:
        (y, weights), training = joined(pieces), split.training().mask
        masks = {fold: split.training(fold).mask[training] for fold in (None, *split.folds)}
        return {
            fold: float(np.quantile(y[own], quantile, method="inverted_cdf", weights=weights[own]))
            for fold, own in masks.items()
        }

    gathering = Design().scan(
        task.response, split.training(), lambda b: copies(b.actual, b.weights)
    )
    return gathering.then(conclude)


def summarise_folds(study: Study, design: Design, *, streamed: bool = False) -> Problem:
    """A `streamed` solver can do with just the means and spreads of a design that is too wide."""
    task, split, rows = study.task, study.task.split, study.targets[None].rows
    if (too_wide := not fits_exactly(rows, design.width)) and not streamed:
        raise DataError(
            f"{design.width:,} terms on {rows:,} rows are too many for the exact solver.",
            "Use fewer features.",
            [Tip("Or use --solver sgd, with --alpha for a penalised model.", {"solver": "sgd"})],
        )
    designs: dict[int | None, Design] = {None: design}
    designs |= {block: study.learned.for_fold(design, block) for block in split.folds}

    def summary(fold: int | None, rows: Rows) -> Scan[Summary]:
        return summarising(designs[fold], task.response, rows, spread_only=too_wide)

    if study.learned.folds_differ:
        trained = by_name({fold: summary(fold, split.training(fold)) for fold in designs})
        held = by_name({fold: summary(fold, split.having(fold)) for fold in split.folds})
        training, held_out = task.table.reduce("Summarising", together(trained, held))
    else:  # the folds share one matrix, so each block is summarised once, and they are merged
        held = by_name({block: summary(None, split.having(block)) for block in range(split.blocks)})
        held_out = task.table.reduce("Summarising", held)
        training = _merged(list(held_out.values()), split)
    baselines = study.baselines
    whole = Fold(None, design, training[None], None, baselines[None])
    folds = tuple(Fold(b, designs[b], training[b], held_out[b], baselines[b]) for b in split.folds)
    return Problem(study, whole, (whole,) if task.by_leverage else folds)


def fits_exactly(rows: int, width: int) -> bool:
    return min(rows, width) * width <= limits.SUMMARY_CELLS


def summarising(
    design: Design, response: Response, rows: Rows, spread_only: bool = False
) -> Scan[Summary]:
    def per_batch(batch: Batch) -> Summary:
        return summarise(design.with_target(batch), batch.given_weights, spread_only=spread_only)

    return design.scan(response, rows, per_batch, merge)


def _merged(blocks: list[Summary], split: Split) -> dict[int | None, Summary]:
    """Through runs of blocks, so that leave-one-out does not merge n squared summaries."""
    step = max(_BLOCKS_A_RUN, math.isqrt(len(blocks)))
    runs = {start: merge(*blocks[start : start + step]) for start in range(0, len(blocks), step)}
    training: dict[int | None, Summary] = {None: merge(*runs.values())}
    for block in split.folds:
        own = block - block % step
        pieces = {start: run for start, run in runs.items() if start != own}
        pieces |= {b: blocks[b] for b in range(len(blocks))[own : own + step] if b != block}
        kept = (piece for start, piece in pieces.items() if start < block or not split.forward)
        training[block] = merge(*kept)
    return training
