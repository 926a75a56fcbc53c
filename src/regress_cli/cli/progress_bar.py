"""A progress bar on standard error, if that is a terminal and the work turns out to be long."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from regress_cli.progress import listener
from regress_cli.wording import printable

_PATIENCE_S = 0.7


@contextmanager
def progress_bar(wanted: bool) -> Iterator[None]:
    if not wanted or not sys.stderr.isatty():
        yield
        return
    started = time.monotonic()
    bar: Any = None

    def tell(activity: str, done: int, total: int | None) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > _PATIENCE_S:
            bar = stack.enter_context(_new_bar())
            bar.add_task("")
        if bar is not None:
            bar.tasks[0].total = total  # `update` cannot make a total unknown again
            bar.update(bar.task_ids[0], description=printable(activity), completed=done)

    with ExitStack() as stack:
        stack.callback(listener.reset, listener.set(tell))
        yield


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

    columns = (
        SpinnerColumn("line"),
        TextColumn("{task.description:<24}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
    )
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
