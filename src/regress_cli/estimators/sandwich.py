"""The meat of a sandwich covariance.

The corrections for a small sample are those of R's sandwich package. With absorbed effects or two
clusters they are fixest's.
"""

from collections.abc import Mapping

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.errors import DataError, TooLittleData
from regress_cli.estimators.level_errors import LevelScores, has_level_errors
from regress_cli.estimators.memory import check_memory
from regress_cli.estimators.task import Task
from regress_cli.estimators.whitener import FULL_LEVERAGE, Whitener
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.inference import newey_west_rows
from regress_cli.linalg.summary import compress
from regress_cli.linalg.totals import PairTotals, Totals, ranked
from regress_cli.record import Record
from regress_cli.table.scan import Scan, combined, each, ready
from regress_cli.table.split import Rows
from regress_cli.wording import quoted

_LEVERAGE_POWER = {"hc2": 0.5, "hc3": 1.0}
# This many rows nearly always show that an effect is not nested.
_GLANCE = 20_000


class Meat(Record, frozen=True):
    """The covariance in the orthonormal terms is `correction` times the rows' cross-product."""

    rows: Floats
    correction: float
    df: int
    # With two clusters, rows whose cross-product was counted twice.
    overlap: Floats | None = None
    levels: LevelScores | None = None
    # Their number, by column.
    clusters: Mapping[str, int] = {}


def sandwich(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    """`df` is the residuals' degrees of freedom."""
    meat = {"cluster": _clustered, "hac": _newey_west}.get(task.covariance.name, _row_by_row)
    return meat(task, whiten, df)


def follows_fixest(task: Task) -> bool:
    return bool(task.design.absorbed) or len(task.keys.clusters) > 1


def _row_by_row(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    se, places, design = task.covariance.se, task.table.places, whiten.design
    training, has_levels = task.split.training(), has_level_errors(whiten.design)

    def per_batch(batch: Batch) -> tuple[Floats, Totals | None]:
        rows, residuals = whiten.rows(batch), whiten.residuals(batch)
        if se in _LEVERAGE_POWER:
            leverage = whiten.leverage_from(rows, batch)
            if leverage.max() > FULL_LEVERAGE:
                raise DataError(
                    f"{places.where(batch.places[leverage.argmax()])} has leverage 1, "
                    f"as the only row with some label has, so --se {se} is undefined.",
                    "Use --se hc1.",
                )
            residuals /= (1 - leverage) ** _LEVERAGE_POWER[se]
        scores, by_level = rows * residuals[:, None], None
        if has_levels:
            own, (entries,) = residuals * np.sqrt(batch.weights), design.entries(batch)
            values = np.column_stack([own, scores])
            by_level = Totals.of(design.sparse[0].width, entries.columns, values, own)
        return compress(scores), by_level

    def meat(found: tuple[Floats, Totals | None]) -> Meat:
        rows, by_level = found
        levels = LevelScores.of_rows(design, by_level.table().T) if by_level else None
        return Meat(rows, training.count / df if se == "hc1" else 1.0, df, levels=levels)

    return design.scan(
        task.response,
        training,
        per_batch,
        lambda a, b: (_stacked(a[0], b[0]), a[1] and b[1] and a[1] + b[1]),
    ).then(meat)


def _clustered(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    training, columns = task.split.training(), task.keys.clusters
    mask, rows = training.mask, training.count
    clusters = {name: int((np.bincount(own[mask]) > 0).sum()) for name, own in columns.items()}
    if (fewest := min(clusters.values())) < 2:
        name = quoted(min(clusters, key=clusters.__getitem__))
        raise TooLittleData(f"--cluster needs two or more values of {name}.")
    correction = fewest / (fewest - 1)
    # vcovCL allows for the terms in an lm, and not in a glm.
    if task.response.is_gaussian or follows_fixest(task):
        correction *= (rows - 1) / (df + _nested_levels(task, whiten))

    def meat(sums: list[Floats], overlap: Floats | None, pairs: PairTotals | None) -> Meat:
        levels = LevelScores.of_clusters(whiten.design, sums[0], pairs.table()) if pairs else None
        stacked = _without_rounding(np.vstack(list(map(compress, sums))))
        return Meat(stacked, correction, fewest - 1, overlap, levels, clusters)

    first, *second = columns.values()
    has_levels = has_level_errors(whiten.design) and not second
    return combined(
        meat,
        each(_summing(task, whiten, training, codes) for codes in columns.values()),
        _overlap(task, whiten, first, *second) if second else ready(None),
        _by_level(task, whiten, first) if has_levels else ready(None),
    )


def _summing(task: Task, whiten: Whitener, rows: Rows, codes: Ints) -> Scan[Floats]:
    """A row of scores for each code."""
    size = int(codes.max()) + 1

    def per_batch(batch: Batch, own: Ints) -> Totals:
        return Totals.of(size, own, whiten.rows(batch), whiten.residuals(batch))

    return whiten.design.scan(task.response, rows, per_batch, by_row=[codes]).then(Totals.table)


def _overlap(task: Task, whiten: Whitener, first: Ints, second: Ints) -> Scan[Floats]:
    """By pair of clusters. A pair is often one row, which then needs no sums of its own."""
    training = task.split.training().mask
    pairs = ranked(first.astype(np.int64) * (int(second.max()) + 1) + second)[1]
    is_shared = np.bincount(pairs)[pairs] > 1
    scans = []
    if (alone := Rows.where(training & ~is_shared)).count:
        scans.append(
            whiten.design.scan(task.response, alone, lambda b: compress(whiten.scores(b)), _stacked)
        )
    if (shared := Rows.where(training & is_shared)).count:
        scans.append(_summing(task, whiten, shared, ranked(np.where(is_shared, pairs, -1))[1]))
    return each(scans).then(lambda parts: compress(np.vstack(parts)))


def _by_level(task: Task, whiten: Whitener, clusters: Ints) -> Scan[PairTotals]:
    """The weighted residuals, by cluster and level."""
    design = whiten.design
    shape = int(clusters.max()) + 1, design.sparse[0].width

    def per_batch(batch: Batch, own: Ints) -> PairTotals:
        residuals = whiten.residuals(batch) * np.sqrt(batch.weights)
        return PairTotals.of(shape, own, design.entries(batch)[0].columns, residuals)

    return design.scan(task.response, task.split.training(), per_batch, by_row=[clusters])


def _nested_levels(task: Task, whiten: Whitener) -> int:
    """An absorbed effect whose every label lies in one cluster costs no degree of freedom."""
    mask, keys = task.split.training().mask, task.keys
    # Where the clusters are all absorbed themselves, fixest looks no further.
    others = () if keys.clusters.keys() <= keys.absorbed.keys() else keys.clusters.values()

    def is_nested(name: str) -> bool:
        own = keys.absorbed[name]
        return any(_is_nested(own, c, mask[:_GLANCE]) and _is_nested(own, c, mask) for c in others)

    nested = (f for f in whiten.design.absorbed if f.column in keys.clusters or is_nested(f.column))
    return sum(labels.fitted_levels - 1 for labels in nested)


def _is_nested(levels: Ints, clusters: Ints, rows: Mask) -> bool:
    """In some of the first rows."""
    levels, clusters = levels[: len(rows)][rows], clusters[: len(rows)][rows]
    of_level = np.zeros(int(levels.max(initial=0)) + 1, clusters.dtype)
    of_level[levels] = clusters
    return bool((of_level[levels] == clusters).all())


def _newey_west(task: Task, whiten: Whitener, df: int) -> Scan[Meat]:
    """Over periods, whose rows' scores are added up first: Driscoll and Kraay's estimator."""
    lags, training, periods = task.covariance.hac or 0, task.split.training(), periods_of(task)
    if lags >= (steps := periods or training.count):
        units = "distinct times" if periods else "rows"
        raise TooLittleData(f"--hac {lags} needs more than {lags:,} {units} in training.")
    if periods == 1:
        raise TooLittleData("--hac needs two or more distinct times in training.")
    check_memory(5 * steps * (len(whiten.basis.kept) + 1), "--hac", "Fit on fewer rows or terms.")
    correction = (training.count - 1) / df * steps / (steps - 1) if follows_fixest(task) else 1.0

    def meat(scores: Floats) -> Meat:
        rows = newey_west_rows(scores, lags)
        if periods:
            return Meat(_without_rounding(rows), correction, periods - 1)
        return Meat(rows, correction, df)

    if (times := task.keys.times) is None:
        gathering = whiten.design.scan(task.response, training, lambda b: [whiten.scores(b)])
        return gathering.then(np.concatenate).then(meat)
    order = np.zeros(len(times), np.intp)
    order[training.mask] = ranked(times[training.mask])[1]
    return _summing(task, whiten, training, order).then(meat)


def periods_of(task: Task) -> int | None:
    """The number of distinct times in training, if any repeats."""
    if task.keys.times is None:
        return None
    times = task.keys.times[task.split.training().mask]
    return distinct if (distinct := len(np.unique(times))) < len(times) else None


def _stacked(top: Floats, bottom: Floats) -> Floats:
    return compress(np.vstack([top, bottom]))


def _without_rounding(meat: Floats) -> Floats:
    """A term that marks a cluster scores zero in each. Its rounding must not pass for variance."""
    _, sizes, directions = np.linalg.svd(compress(meat), full_matrices=False)
    return (sizes[:, None] * directions)[sizes >= 1e-10 * sizes[0]]
