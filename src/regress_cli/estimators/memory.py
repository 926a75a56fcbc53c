"""Refusing work that cannot stream, when this machine cannot hold it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from regress_cli.errors import DataError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def check_memory(cells: int, who: str, advice: str, what: str = "all its rows") -> None:
    """Refuse work that needs this many numbers at once, if the machine cannot hold them."""
    needed, present = 8 * cells, 0.8 * _machine_memory()
    if needed > present:
        raise DataError(
            f"{who} needs {what} in memory: about {needed / 1e9:.1f} GB, where "
            f"{present / 1e9:.1f} GB can be spared.",
            advice,
        )


def _machine_memory() -> float:
    if sys.platform == "win32":
        return float("inf")
    import resource

    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [physical, resource.getrlimit(resource.RLIMIT_AS)[0], *_container_limits()]
    return min(limit for limit in limits if limit > 0)


def _container_limits() -> Iterator[int]:
    """Of this process's control group and of those above it, in either version's layout."""
    for line in _text(_OWN_GROUPS).splitlines():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        for each in (group, *group.parents):
            if (limit := _text(_GROUPS / controllers / each / file).strip()).isdecimal():
                yield int(limit)


def _text(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""
