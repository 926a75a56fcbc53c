"""The summarising pass: a Summary of each fold's training rows, and of its held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.errors import DataError
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.summary import Summary, merge, summarise
from regress_cli.spec import limits
from regress_cli.table.chunk import Chunk
from regress_cli.table.split import Folds
from regress_cli.table.table import Table

_BLOCKS_A_RUN = 12


@dataclass(frozen=True)
class FoldSummaries:
    """By held-out block. `training[None]` is all the training rows."""

    training: dict[int | None, Summary]
    held_out: dict[int, Summary]


def fits_exactly(rows: int, terms: int) -> bool:
    return min(rows, terms) * terms <= limits.SUMMARY_CELLS


def check_fits_exactly(rows: int, terms: int) -> None:
    if not fits_exactly(rows, terms):
        raise DataError(
            f"{terms:,} terms on {rows:,} rows are too many for the exact solver.",
            "Use fit --solver sgd (with --alpha, for a penalised model), or fewer features.",
        )


def with_target(blueprint: Blueprint, response: Response, chunk: Chunk) -> Floats:
    matrix = blueprint.matrix(chunk, spare=1)
    matrix[:, -1] = response.as_fitted(chunk)
    return matrix


def summarise_rows(
    table: Table, blueprint: Blueprint, response: Response, rows: Mask, spread_only: bool = False
) -> Summary:
    look = partial(_summarise, blueprint, response, spread_only)
    return _present(
        table.reduce("Summarising", look, partial(merge, spread_only=spread_only), rows)
    )


def summarise_folds(
    task: Task, blueprints: dict[int | None, Blueprint] | Blueprint
) -> FoldSummaries:
    """With one blueprint, blocks are summarised once and merged. With one a fold, folds are."""
    folds, roles = task.split.folds, task.split.roles
    if isinstance(blueprints, Blueprint):
        look = partial(_by_block, blueprints, task.response, folds)
        return _merged(task.table.reduce("Summarising", look, _merge_each, roles), folds)
    look = partial(_by_fold, blueprints, task.response, folds)
    found = iter(task.table.reduce("Summarising", look, _merge_each, roles))
    training = {block: _present(next(found)) for block in blueprints}
    return FoldSummaries(training, {block: _present(next(found)) for block in folds.validated})


def _summarise(
    blueprint: Blueprint, response: Response, spread_only: bool, chunk: Chunk, rows: Mask
) -> Summary | None:
    chunk = chunk.take(rows)
    batches = (chunk.take(batch) for batch in blueprint.batches(len(chunk)))
    summaries = (
        summarise(
            with_target(blueprint, response, each),
            response.weights_of(each),
            spread_only=spread_only,
        )
        for each in batches
    )
    return reduce(partial(merge, spread_only=spread_only), summaries, None)


def _by_block(
    blueprint: Blueprint, response: Response, folds: Folds, chunk: Chunk, roles: Ints
) -> list[Summary | None]:
    return [_summarise(blueprint, response, False, chunk, roles == b) for b in range(folds.blocks)]


def _by_fold(
    blueprints: dict[int | None, Blueprint],
    response: Response,
    folds: Folds,
    chunk: Chunk,
    roles: Ints,
) -> list[Summary | None]:
    jobs = [(blueprint, folds.training(roles, block)) for block, blueprint in blueprints.items()]
    jobs += [(blueprints[block], roles == block) for block in folds.validated]
    return [_summarise(blueprint, response, False, chunk, rows) for blueprint, rows in jobs]


def _merge_each(
    left: Sequence[Summary | None], right: Sequence[Summary | None]
) -> list[Summary | None]:
    return [merge(*pair) for pair in zip(left, right, strict=True)]


def _merged(blocks: list[Summary | None], folds: Folds) -> FoldSummaries:
    """Through runs of blocks, so that leave-one-out does not merge n squared summaries."""
    step = max(_BLOCKS_A_RUN, math.isqrt(len(blocks)))
    starts = range(0, len(blocks), step)
    runs = {start: merge(*blocks[start : start + step]) for start in starts}
    training: dict[int | None, Summary] = {None: _present(merge(*runs.values()))}
    for block in folds.validated:
        own = block - block % step
        pieces = {start: run for start, run in runs.items() if start != own}
        pieces |= {b: blocks[b] for b in range(len(blocks))[own : own + step] if b != block}
        kept = (piece for start, piece in pieces.items() if start < block or not folds.forward)
        training[block] = _present(merge(*kept))
    return FoldSummaries(training, {block: _present(blocks[block]) for block in folds.validated})


def _present(summary: Summary | None) -> Summary:
    assert summary is not None, "a split leaves no block empty"
    return summary
