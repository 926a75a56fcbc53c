"""The split that a spec asks for."""

import numpy as np

from regress_cli.checks.generalisation import SMALL_FILE
from regress_cli.errors import UsageError
from regress_cli.linalg import Ints
from regress_cli.spec import limits
from regress_cli.spec.spec import Spec
from regress_cli.table.split import Split, Splitter
from regress_cli.table.table import Table
from regress_cli.workflow.preparing import Prepared

_TEST_SHARE = 0.2


def splitter_for(table: Table, seed: int, group: str | None, time: str | None) -> Splitter:
    return Splitter(seed, table.keys(group) if group else None, table.keys(time) if time else None)


def held_out_share(spec: Spec, prepared: Prepared) -> float:
    if spec.split.test_size is not None:
        return spec.split.test_size
    small = np.count_nonzero(prepared.usable.rows) < SMALL_FILE
    return 0.0 if small or prepared.files[1:] else _TEST_SHARE


def hold_out(prepared: Prepared, splitter: Splitter, share: float) -> tuple[Ints, Ints]:
    usable, own = prepared.usable.rows, prepared.files[0][0].rows
    train, test = splitter.hold_out(usable[:own], share)
    return train, np.r_[test, own + np.flatnonzero(usable[own:])]


def describe_split(spec: Spec, prepared: Prepared, share: float) -> str:
    special = prepared.named.special
    if prepared.files[1:]:
        return f"tested on {prepared.files[1][0].source.name}"
    if not share:
        by_default = spec.split.test_size is None
        return f"under {SMALL_FILE} rows, so every row trains" if by_default else "every row trains"
    if "time" in special:
        return f"the latest by {special['time']} held out"
    whole = f"whole {special['group']} groups" if "group" in special else "at random"
    return f"{whole}, seed {spec.split.seed}"


def assign_folds(
    spec: Spec, prepared: Prepared, splitter: Splitter, train: Ints, test: Ints, scored: bool
) -> tuple[Split, bool]:
    """The split, and whether leave-one-out goes by leverage. `scored` folds must be as asked;
    others serve only to size intervals, and plain OLS needs none."""
    folds, families = None if spec.search.leaves_one_out else int(spec.search.cv), spec.estimators
    plain = all(family.model == "ols" for family in families) and spec.solver.solver == "exact"
    by_leverage = folds is None and len(train) > limits.LEAVE_ONE_OUT_REFITS
    if by_leverage:
        fills = prepared.usable.policy != "drop" and prepared.usable.gappy
        by_folds = spec.search.search == "grid" or spec.search.rule == "1se"
        if not plain or fills or by_folds or prepared.response.log:
            raise UsageError(
                f"--cv loo would refit {len(train):,} times here, and is refused above "
                f"{limits.LEAVE_ONE_OUT_REFITS} rows. Its formula serves OLS alone, without filled "
                "gaps, --log-target, --rule 1se or --search grid.",
                "Use --cv 10.",
            )
        folds = 0
    elif folds is None:
        folds = max(len(train), 2)
    elif not scored:
        folds = 0 if plain else min(folds, splitter.most_folds(train))
        folds = folds if folds > 1 else 0
    return splitter.assign(prepared.table.rows, train, test, folds), by_leverage
