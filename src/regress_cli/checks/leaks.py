"""Features that all but give the target away."""

import numpy as np

from regress_cli.checks.subjects import Fit
from regress_cli.errors import Tip
from regress_cli.estimators.fitting import Fitted
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats
from regress_cli.results.findings import Draft, Finding
from regress_cli.table.scan import Scan, copies, joined, scan
from regress_cli.table.split import Rows
from regress_cli.wording import listing, typed

# Of the target's variance.
UNEXPLAINED = 1e-4
_SPARE_ROWS = 5
_RANKED_ROWS = (20, 2000)
_GLANCE = 24
_FEWEST_EVENTS = 10


def check(fit: Fit) -> Finding | Scan[Finding | None] | None:
    fitted = fit.fitted.linear or fit.fitted
    return _linear_leak(fitted) or _rank_leak(fitted.problem.task)


def _linear_leak(fitted: Fitted) -> Finding | None:
    design, summary = fitted.whole.design, fitted.whole.training
    if not design.width or fitted.whole.is_too_wide or summary.rows < 2 + _SPARE_ROWS:
        return None
    y, sd = summary.factor[:, -1], summary.sd
    # Without its farthest row, or one giant row that any line can reach would look like a leak.
    farthest = max(summary.high[-1] - summary.mean[-1], summary.mean[-1] - summary.low[-1])
    rest = 1 - farthest**2 / (sd[-1] ** 2 * (summary.rows - 1))
    allowed = UNEXPLAINED * max(rest, 1e-6)
    sizes = np.where(sd > 0, summary.weight * sd * sd[-1], np.inf)[:-1]
    strengths = (summary.with_target(centred=True) / sizes) ** 2
    if strengths.max() >= 1 - allowed:
        guilty = strengths >= 1 - allowed
    elif summary.rows > len(design.contrasts) + _SPARE_ROWS:
        basis = fitted.basis or fitted.whole.basis_of(design.dense_contrasts, intercept=True)
        if basis.residual_squares > allowed * (y @ y):
            return None
        guilty = abs(basis.regression_of(-1)) * sd[:-1] > UNEXPLAINED**0.5 * sd[-1]
    else:
        return None
    names = design.inputs_at(np.flatnonzero(guilty))
    names = [name for name in names if all(name != each.column for each in design.absorbed)]
    if not (names := [name for name in names if not design.input_named[name].is_lagged]):
        return None  # what came earlier is known in time
    how = "together reproduce" if strengths.max() < 1 - allowed else "each reproduce"
    how, target = how if len(names) > 1 else "reproduces", fitted.problem.task.response.target
    message = f"{listing(names)} {how} {target} almost exactly."
    return _leak(names, message, len(design.inputs))


def _rank_leak(task: Task) -> Scan[Finding | None] | None:
    """A monotone copy, such as the target's log, on runs of rows from across the file."""
    names = [each.name for each in task.design.numeric_inputs if not each.is_lagged]
    target = task.response.target
    rows, (fewest, most) = np.flatnonzero(task.split.used.mask), _RANKED_ROWS
    if len(rows) < fewest or not names:
        return None
    sample = np.zeros(task.table.rows, bool)
    for start in np.linspace(0, max(0, len(rows) - most // 4), 4).astype(int):
        sample[rows[start : start + most // 4]] = True
    sampling = scan(Rows.where(sample), lambda chunk: copies(chunk.block([*names, target]).T))
    return sampling.then(lambda pieces: joined(pieces)[0]).then(
        lambda values: _same_ranks(task, names, values) or _same_zeros(task, names, values)
    )


def _same_zeros(task: Task, names: list[str], values: Floats) -> Finding | None:
    """An amount that is there only after a rare event, as the cost of claims is."""
    is_zero = values[:, -1] == 0
    if not _FEWEST_EVENTS <= np.count_nonzero(~is_zero) <= np.count_nonzero(is_zero):
        return None
    after, otherwise = values[~is_zero, :-1], values[is_zero, :-1]
    is_amount = after.min(axis=0) < after.max(axis=0)  # a flag may well be known in time
    agrees = is_amount & after.all(axis=0) & ~otherwise.any(axis=0)
    if not (alike := [names[at] for at in np.flatnonzero(agrees)]):
        return None
    verb = "are" if len(alike) > 1 else "is"
    message = f"{listing(alike)} {verb} 0 exactly where {task.response.target} is."
    return _leak(alike, message, len(task.design.inputs))


def _same_ranks(task: Task, names: list[str], values: Floats) -> Finding | None:
    order = np.argsort(values[:, -1], kind="stable")
    y, columns = values[order, -1], values[order, :-1]
    # A few well-spaced rows clear nearly every column.
    spaced = np.unique(y, return_index=True)[1]
    steps = np.diff(columns[spaced[:: max(1, len(spaced) // _GLANCE)]], axis=0)
    suspects = np.flatnonzero(~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0))
    alike = [
        names[i]
        for i in suspects
        if _ranks_alike(columns[:, i], y) or _ranks_alike(-columns[:, i], y)
    ]
    if not alike:
        return None
    verb = "rank" if len(alike) > 1 else "ranks"
    message = f"{listing(alike)} {verb} the rows exactly as {task.response.target} does."
    return _leak(alike, message, len(task.design.inputs))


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


def _leak(names: list[str], message: str, features: int) -> Finding:
    advice = "If that is known only once the target is, these scores will not hold in use."
    tips = [Tip(f"Use --drop {typed(*names)}.", {"drop": names})] if len(names) < features else []
    return Draft("target_leak", "warning", message, advice, tuple(names), tips=tips)
