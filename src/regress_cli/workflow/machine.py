"""Who runs the passes: this machine's cores, or a cluster."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from regress_cli.errors import UsageError
from regress_cli.read.containers import data_paths
from regress_cli.spec.options import ScaleSpec
from regress_cli.table.loading import Executor, LocalExecutor
from regress_cli.table.threads import usable_cores

_STANDARD_INPUT = Path("/dev/stdin")


def input_paths(*inputs: Any) -> list[Path]:
    named = [os.fspath(each) for each in inputs if isinstance(each, str | os.PathLike)]
    # Standard input may be redirected from a file, which an output must not replace.
    return [path for name in named for path in data_paths(name) or [_STANDARD_INPUT]]


def jobs(options: ScaleSpec) -> int:
    return min(options.jobs or usable_cores(), 4 * usable_cores())


@contextmanager
def open_executor(options: ScaleSpec, inputs: Sequence[Any]) -> Iterator[Executor]:
    if not options.scheduler:
        yield LocalExecutor(jobs(options), options.memory)
        return
    from regress_cli.table.cluster import connect

    paths = [input_paths(each) for each in inputs if each is not None]
    if not all(each and all(p != _STANDARD_INPUT and p.is_file() for p in each) for each in paths):
        raise UsageError(
            "--scheduler needs data in files that exist and that its workers can open."
        )
    with connect(options.scheduler, [path for each in paths for path in each]) as cluster:
        yield cluster
