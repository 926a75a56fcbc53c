"""Frozen fold data: all that a solver knows of each fold, from two passes over the rows."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from regress_cli.design.batch import Batch, Response
from regress_cli.design.building import with_degree
from regress_cli.design.connected import with_sets
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor
from regress_cli.design.learning import Learned, check_references, learning, ready_to_fit
from regress_cli.design.sparse import with_sparse_terms
from regress_cli.design.summaries import Matrix, fits_exactly
from regress_cli.errors import DataError, Tip, TooLittleData
from regress_cli.estimators.memory import check_memory
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.families import Null
from regress_cli.linalg.least_squares import Basis, find_basis
from regress_cli.linalg.solution import scales
from regress_cli.linalg.sparse_summary import SparseSummary
from regress_cli.linalg.summary import Summary
from regress_cli.linalg.within import Within
from regress_cli.model.predictor import Baseline
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import Reducer, Scan, by_name, copies, each, joined, ready, together
from regress_cli.table.split import Rows, Split
from regress_cli.wording import quoted

_BLOCKS_A_RUN = 12
# Of the sums for each label, beside each block's and each fold's own.
_SOLVER_COPIES = 6


class Fold(Record, frozen=True):
    # The block that it holds out. None is the fit to all the training rows.
    block: int | None
    # As its own training rows taught it.
    design: Design
    training: Summary
    held_out: Summary | None
    baseline: Baseline = Baseline(0.0)
    # For a design with sparse terms. The folds of a penalised fit have no use for one.
    within: Within | None = None

    @classmethod
    def of(cls, table: Reducer, matrix: Matrix, summary: Summary | None = None) -> "Fold":
        """Of some rows, which need not be a fit's. Their summary may be known."""
        summary = summary or table.reduce("Summarising", matrix.summarising())
        within = table.reduce("Absorbing", matrix.demeaning(summary))
        return cls(None, matrix.design, summary, None, within=within)

    @cached_property
    def basis(self) -> Basis:
        """Of an unpenalised fit."""
        return self.basis_of(self.design.dense_contrasts, self.design.intercept)

    def basis_of(self, columns: Ints, intercept: bool) -> Basis:
        """Of some dense columns, beside any sparse main effects."""
        if self.within:
            return self.within.basis(columns, intercept)
        return find_basis(self.training, columns, intercept)

    @property
    def estimable(self) -> Ints:
        """The columns that an iterative solver moves, without a penalty. A sparse term has all."""
        dense = self.design.dense_contrasts if self.is_too_wide else self.basis.kept
        return np.append(dense, np.arange(self.design.dense_width, self.design.width))

    @property
    def is_too_wide(self) -> bool:
        """For anything but a streamed solver."""
        return self.training.dense.spread_only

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
        design = self.learned.design(with_degree(self.task.design, estimator.degree))
        design = ready_to_fit(with_sparse_terms(design, estimator), estimator.kind.penalised)
        check_references(design)
        return design

    def has_rows_for(self, estimator: Estimator, design: Design) -> bool:
        rows, columns = self.targets[None].rows, design.fitted_columns(estimator.kind.penalised)
        return estimator.kind.penalised or len(columns) + design.intercept <= rows

    def has_few_labels(self) -> bool:
        """Enough for a fit without a penalty, where the search has others too."""
        sizes = (len(labels.levels) for labels in self.learned.labels)
        return not self.task.penalised or max(sizes, default=0) <= limits.LABELS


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
    zeros = task.pruned.zero_rows
    known = split if zeros is None else split.replace(roles=np.where(zeros, 0, split.roles))
    columns = learning(table, known, task.design, task.missing, task.gappy, task.penalised)
    blocks_of_rows = map(split.having, range(split.blocks))
    by_block = each(Matrix(Design(), target, rows).summarising() for rows in blocks_of_rows)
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


def summarise_folds(
    study: Study,
    design: Design,
    *,
    penalised: bool = False,
    streamed: bool = False,
    working: Response | None = None,
) -> Problem:
    """A `streamed` solver can do with just the means and spreads of a design that is too wide.

    A GAM gives its `working` response, and needs only the cross-product.
    """
    task, split, rows = study.task, study.task.split, study.targets[None].rows
    if (too_wide := not fits_exactly(rows, design)) and not streamed:
        raise DataError(
            f"{design.dense_width:,} terms on {rows:,} rows are too many for the exact solver.",
            "Use fewer features.",
            [Tip("Or use --solver sgd, with --alpha for a penalised model.", {"solver": "sgd"})],
        )
    if levels := design.width - design.dense_width:
        cells = levels * (design.dense_width + 2) * (2 * split.blocks + _SOLVER_COPIES)
        check_memory(cells, "This fit", "Use fewer features or folds.", "sums for each label")
    designs: dict[int | None, Design] = {None: design}
    designs |= {block: study.learned.for_fold(design, block) for block in split.folds}

    def summary(fold: int | None, rows: Rows) -> Scan[Summary]:
        matrix = Matrix(designs[fold], working or task.response, rows)
        return matrix.summarising("gram" if working else "spread" if too_wide else "factor")

    if study.learned.folds_differ:
        trained = by_name({fold: summary(fold, split.training(fold)) for fold in designs})
        held = by_name({fold: summary(fold, split.having(fold)) for fold in split.folds})
        training, held_out = task.table.reduce("Summarising", together(trained, held))
    else:  # the folds share one matrix, so each block is summarised once, and they are merged
        held = by_name({block: summary(None, split.having(block)) for block in range(split.blocks)})
        held_out = task.table.reduce("Summarising", held)
        training = _merged(list(held_out.values()), split)
    demeaning = {
        b: Matrix(own, task.response, split.training(b)).demeaning(training[b])
        for b, own in designs.items()
        if b is None or not penalised
    }
    withins = task.table.reduce("Absorbing", by_name(demeaning))

    def fold(block: int | None) -> Fold:
        own, held = training[block], None if block is None else held_out[block]
        marked = _marked(designs[block], own, task.response, block is None)
        return Fold(block, marked, own, held, study.baselines[block], withins.get(block))

    whole = fold(None)
    return Problem(study, whole, (whole,) if task.by_leverage else tuple(map(fold, split.folds)))


def _marked(design: Design, summary: Summary, response: Response, is_whole: bool) -> Design:
    """With what its absorbed effects cannot tell: labels with no count, and unconnected sets."""
    if not design.absorbed or not isinstance(summary, SparseSummary):
        return design
    if not response.is_gaussian:
        is_known = np.concatenate([labels.shares for labels in design.absorbed]) > 0
        is_empty = (summary.sums[:, -1] == 0) & is_known
        spans = zip(design.absorbed, summary.layout.spans, strict=True)
        empty: dict[Factor, Ints] = {own: np.flatnonzero(is_empty[span]) for own, span in spans}
        design = design.with_factors(
            lambda f: f.replace(separated=tuple(empty[f].tolist())) if f in empty else f
        )
    return with_sets(design, summary.pairs) if is_whole else design


def _merged(blocks: list[Summary], split: Split) -> dict[int | None, Summary]:
    """Through runs of blocks, so that leave-one-out does not merge n squared summaries."""
    step = max(_BLOCKS_A_RUN, math.isqrt(len(blocks)))
    merge = type(blocks[0]).joined
    runs = {start: merge(*blocks[start : start + step]) for start in range(0, len(blocks), step)}
    training: dict[int | None, Summary] = {None: merge(*runs.values())}
    for block in split.folds:
        own = block - block % step
        pieces = {start: run for start, run in runs.items() if start != own}
        pieces |= {b: blocks[b] for b in range(len(blocks))[own : own + step] if b != block}
        kept = (piece for start, piece in pieces.items() if start < block or not split.forward)
        training[block] = merge(*kept)
    return training
