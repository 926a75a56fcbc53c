"""Refusing work that cannot stream, when this machine cannot hold it."""

import os

from regress_cli.errors import DataError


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
