"""The split that a Spec asks for, and so the Task of fitting on it."""

from collections.abc import Sequence

import numpy as np

from regress_cli.design.singletons import Pruned, pruned
from regress_cli.errors import TooLittleData, UsageError
from regress_cli.estimators.task import Task
from regress_cli.linalg import Ints
from regress_cli.linalg.families import LINKS
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.options import CovarianceSpec, SearchSpec
from regress_cli.spec.spec import Spec
from regress_cli.table.split import SMALL_FILE, Split, Splitter
from regress_cli.table.threads import thread_count
from regress_cli.workflow.preparing import Prepared, check_rows_left

_TEST_SHARE = 0.2


def held_out_share(spec: Spec, prepared: Prepared) -> float:
    if spec.split.test_size is not None:
        return spec.split.test_size
    is_small = np.count_nonzero(prepared.usable.rows) < SMALL_FILE
    return 0.0 if is_small or prepared.test_data else _TEST_SHARE


def describe_split(spec: Spec, prepared: Prepared) -> str:
    special = prepared.named.special
    if prepared.test_data:
        return f"tested on {prepared.test_data.source.name}"
    if spec.split.test_size == 0:
        return "every row trains"
    if not held_out_share(spec, prepared):
        return f"under {SMALL_FILE} rows, so every row trains"
    if "time" in special:
        return f"the latest by {special['time']} held out"
    whole = f"whole {special['group']} groups" if "group" in special else "at random"
    return f"{whole}, seed {spec.split.seed}"


def task_on_split(spec: Spec, prepared: Prepared) -> Task:
    splitter, usable = Splitter.of(spec.split.seed, prepared.keys.of_split), prepared.usable.rows
    own, share = prepared.own_rows, held_out_share(spec, prepared)
    has_folds = spec.cross_validates or _needs_folds(spec, prepared, spec.estimators)
    train, test = splitter.hold_out(usable[:own], share, has_folds)
    test = np.concatenate([test, own + np.flatnonzero(usable[own:])])
    is_only_scored, gone = spec.refits and len(test), prepared.pruned
    if not is_only_scored:
        train, gone = _pruned(prepared, train)
    if len(train) < 2:
        name = prepared.table.source.name
        raise TooLittleData(f"{name} leaves one row to train on; a fit needs more.")
    by_leverage = spec.search.leaves_one_out and len(train) > limits.LEAVE_ONE_OUT_REFITS
    if by_leverage:
        _check_leverage_serves(spec, prepared, len(train))
        folds = 0
    elif spec.search.leaves_one_out:
        folds = len(train)
    elif spec.cross_validates:
        most = spec.search.cv if "cv" in spec.given else max(2, splitter.most_folds(train))
        folds = min(int(spec.search.cv), int(most))
    else:
        folds = _unscored_folds(spec, prepared, spec.estimators, train)
    task = _task(spec, prepared, splitter.assign(len(usable), train, test, folds))
    if is_only_scored:  # so its standard errors go unread
        task = task.replace(covariance=CovarianceSpec())
    return task.replace(test_share=share, by_leverage=by_leverage, pruned=gone)


def task_on_all_rows(spec: Spec, prepared: Prepared, estimator: Estimator) -> Task:
    splitter, usable = Splitter.of(spec.split.seed, prepared.keys.of_split), prepared.usable.rows
    train, test = splitter.hold_out(usable, 0, _needs_folds(spec, prepared, [estimator]))
    train, gone = _pruned(prepared, train)
    folds = _unscored_folds(spec, prepared, [estimator], train)
    task = _task(spec, prepared, splitter.assign(len(usable), train, test, folds))
    return task.replace(pruned=gone)


def _pruned(prepared: Prepared, train: Ints) -> tuple[Ints, Pruned]:
    """Zeros go only now, from the training rows: no target may decide which rows are tested."""
    table, response, absorbed = prepared.table, prepared.response, prepared.keys.absorbed
    is_as_prepared = len(train) == np.count_nonzero(prepared.usable.rows) and not prepared.test_data
    if not absorbed or (is_as_prepared and response.is_gaussian):
        return train, prepared.pruned
    rows, is_positive = np.zeros(table.rows, bool), None
    rows[train] = True
    if not response.is_gaussian:
        is_positive = table.reduce("Reading the target", table.keys(response.target)) > 0
    rows, gone = pruned(rows, absorbed.values(), is_positive)
    check_rows_left(rows, prepared.named)
    return train[rows[train]], gone.replace(singletons=prepared.pruned.singletons + gone.singletons)


def _task(spec: Spec, prepared: Prepared, split: Split) -> Task:
    return Task(
        table=prepared.table,
        split=split,
        design=prepared.design,
        response=prepared.response,
        missing=prepared.usable.policy,
        gappy=prepared.usable.gappy,
        threads=thread_count(spec.scale.jobs),
        seed=spec.split.seed,
        solver=spec.solver,
        covariance=spec.covariance,
        keys=prepared.keys,
        penalised=spec.has_penalty,
        untested=prepared.fills_by_default,
        quantile=spec.quantile,
    )


def _is_classical(spec: Spec, estimators: Sequence[Estimator]) -> bool:
    return all(each.kind.is_classical for each in estimators) and not spec.solver.descends


def _needs_folds(spec: Spec, prepared: Prepared, estimators: Sequence[Estimator]) -> bool:
    """With no score wanted, folds serve only to size intervals, and a classical fit needs none."""
    return not _is_classical(spec, estimators) or prepared.fills_by_default


def _unscored_folds(
    spec: Spec, prepared: Prepared, estimators: Sequence[Estimator], train: Ints
) -> int:
    if not _needs_folds(spec, prepared, estimators):
        return 0
    splitter = Splitter.of(spec.split.seed, prepared.keys.of_split)
    folds = min(int(SearchSpec.cv), splitter.most_folds(train))
    return folds if folds > 1 else 0


def _check_leverage_serves(spec: Spec, prepared: Prepared, rows: int) -> None:
    fills = prepared.usable.policy != "drop" and prepared.usable.gappy
    needs_folds = spec.search.search == "grid" or spec.search.rule == "1se"
    is_plain = _is_classical(spec, spec.estimators) and prepared.response.link is LINKS["identity"]
    learns_knots = any(each.knots_to_learn for each in prepared.design.numbers)
    if fills or learns_knots or needs_folds or not is_plain or len(prepared.named.absorbed) > 1:
        raise UsageError(
            f"--cv loo would refit {rows:,} times here, and is refused above "
            f"{limits.LEAVE_ONE_OUT_REFITS} rows. Its formula serves OLS alone, without filled "
            "gaps, knots to learn, two absorbed columns, --log-target, --rule 1se or "
            "--search grid.",
            "Use --cv 10.",
        )
