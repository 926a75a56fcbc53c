"""Features that all but give the target away."""

from functools import partial

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.linalg import Floats, Mask, ratio
from regress_cli.linalg.least_squares import Basis, find_basis
from regress_cli.linalg.summary import Summary
from regress_cli.results.findings import Finding
from regress_cli.table.chunk import Chunk
from regress_cli.table.table import Table
from regress_cli.wording import listing, typed

# Of the target's variance.
UNEXPLAINED = 1e-4
_SPARE_ROWS = 5
_RANKED_ROWS = (20, 2000)
_GLANCE = 24


def linear_leak(
    blueprint: Blueprint, summary: Summary, basis: Basis | None, target: str
) -> Finding | None:
    if not blueprint.size or summary.rows < 2 + _SPARE_ROWS:
        return None
    x, y, sd = summary.factor[:, :-1], summary.factor[:, -1], summary.sd
    # Without its farthest row, or one giant row that any line can reach would look like a leak.
    farthest = max(summary.high[-1] - summary.mean[-1], summary.mean[-1] - summary.low[-1])
    rest = 1 - farthest**2 / (sd[-1] ** 2 * (summary.rows - 1))
    allowed = UNEXPLAINED * max(rest, 1e-6)
    strengths = np.nan_to_num(ratio(y @ x, summary.weight * sd[:-1] * sd[-1])) ** 2
    if strengths.max() >= 1 - allowed:
        guilty = strengths >= 1 - allowed
    elif summary.rows > len(blueprint.contrasts) + _SPARE_ROWS:
        basis = basis or find_basis(summary, blueprint.contrasts, intercept=True)
        if basis.residual_squares > allowed * (y @ y):
            return None
        guilty = abs(basis.regression_of(-1)) * sd[:-1] > UNEXPLAINED**0.5 * sd[-1]
    else:
        return None
    effects = zip(blueprint.effects, blueprint.spans, strict=True)
    names = [
        n for effect, span in effects if guilty[span].any() for n in blueprint.columns_in(effect)
    ]
    names = list(dict.fromkeys(names))
    together = strengths.max() < 1 - allowed
    how = "reproduces" if not names[1:] else "together reproduce" if together else "each reproduce"
    return _leak(names, f"{listing(names)} {how} {target} almost exactly.") if names else None


def rank_leak(table: Table, blueprint: Blueprint, response: Response, used: Mask) -> Finding | None:
    """A monotone copy, such as the target's log, on runs of rows from across the file."""
    names, rows = [each.name for each in blueprint.numeric_inputs], np.flatnonzero(used)
    fewest, most = _RANKED_ROWS
    if len(rows) < fewest or not names:
        return None
    sample = np.zeros(len(used), bool)
    for start in np.linspace(0, max(0, len(rows) - most // 4), 4).astype(int):
        sample[rows[start : start + most // 4]] = True
    (values,) = table.collect(
        "Looking for leaks", partial(_columns, [*names, response.target]), sample
    )
    order = np.argsort(values[:, -1], kind="stable")
    y, columns = values[order, -1], values[order, :-1]
    # A few well-spaced rows clear nearly every column.
    spaced = np.unique(y, return_index=True)[1]
    steps = np.diff(columns[spaced[:: max(1, len(spaced) // _GLANCE)]], axis=0)
    suspects = np.flatnonzero(~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0))
    copies = [
        names[i]
        for i in suspects
        if _ranks_alike(columns[:, i], y) or _ranks_alike(-columns[:, i], y)
    ]
    if not copies:
        return None
    verb = "rank" if copies[1:] else "ranks"
    return _leak(copies, f"{listing(copies)} {verb} the rows exactly as {response.target} does.")


def _columns(names: list[str], chunk: Chunk, rows: Mask) -> list[Floats]:
    if not rows.any():
        return [np.empty((0, len(names)))]
    return [np.column_stack([chunk.take(rows).numbers(name) for name in names])]


def _ranks_alike(x: Floats, y: Floats) -> bool:
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    order = np.lexsort((x, y))
    x_steps, y_steps = np.diff(x[order]), np.diff(y[order])
    if len(x) < _RANKED_ROWS[0] or (x_steps < 0).any() or (x_steps[y_steps == 0] > 0).any():
        return False
    steps = x_steps[x_steps > 0]
    if len(steps) < max(9, np.count_nonzero(y_steps) / 2):
        return False
    # On an even grid, such as years, any steady trend keeps its order through a little noise.
    return bool((y_steps == 0).sum() >= 5 or steps.std() > 0.5 * steps.mean())


def _leak(names: list[str], message: str) -> Finding:
    advice = (
        "If that is known only once the target is, these scores will not hold in use: "
        f"--drop {typed(*names)}."
    )
    return Finding("target_leak", "warning", message, advice, tuple(names))
