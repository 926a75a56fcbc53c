"""Who parses the parts, keeps their chunks and runs the passes: these cores, or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from regress_cli.errors import UsageError
from regress_cli.read.containers import STANDARD_INPUT, input_paths
from regress_cli.read.watch import Watch
from regress_cli.spec.options import ScaleSpec
from regress_cli.table.loading import Executor, LocalExecutor
from regress_cli.table.threads import thread_count


@contextmanager
def open_executor(scale: ScaleSpec, *inputs: Any) -> Iterator[Executor]:
    """The inputs must not change while it is open."""
    with Watch(input_paths(*inputs)):
        if scale.scheduler:
            from regress_cli.table.cluster import connect

            with connect(scale.scheduler, _shared_files(inputs)) as cluster:
                yield cluster
        else:
            yield LocalExecutor(thread_count(scale.jobs), scale.memory)


def _shared_files(inputs: tuple[Any, ...]) -> list[Path]:
    paths = [input_paths(each) for each in inputs if each is not None]
    if not all(each and all(p != STANDARD_INPUT and p.is_file() for p in each) for each in paths):
        raise UsageError(
            "--scheduler needs data in files that exist and that its workers can open."
        )
    return [path for each in paths for path in each]
