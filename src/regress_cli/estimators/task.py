"""What is to be fitted, on which rows."""

import os
from dataclasses import dataclass

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.errors import DataError
from regress_cli.spec.kinds import Settings
from regress_cli.table.split import Split
from regress_cli.table.table import Table


@dataclass(frozen=True)
class Task:
    table: Table
    split: Split
    design: Blueprint
    response: Response
    settings: Settings
    # What to do with gaps in the features, and which features have any.
    missing: str
    gappy: frozenset[str]
    jobs: int
    # Leave-one-out by the leverage formula, in place of the split's folds.
    by_leverage: bool = False


def check_memory(cells: int, who: str, advice: str) -> None:
    """Refuse work that needs this many numbers at once, if the machine cannot hold them."""
    needed, present = 8 * cells, 0.8 * _machine_memory()
    if needed > present:
        raise DataError(
            f"{who} needs all its rows in memory: about {needed / 1e9:.1f} GB, where "
            f"{present / 1e9:.1f} GB can be spared.",
            advice,
        )


def _machine_memory() -> float:
    if not hasattr(os, "sysconf"):
        return float("inf")
    import resource

    allowed = resource.getrlimit(resource.RLIMIT_AS)[0]
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(physical, allowed) if allowed > 0 else physical
