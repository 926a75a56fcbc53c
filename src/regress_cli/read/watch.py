"""Noticing that an input changed while it was in use, when its rows may be of two versions."""

from collections.abc import Iterable
from pathlib import Path

from regress_cli.errors import DataError
from regress_cli.read.containers import STANDARD_INPUT


class Watch:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.stamps = {path: _stamp(path) for path in paths if path != STANDARD_INPUT}

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, _: object) -> None:
        """A change is also the likeliest cause of whatever else went wrong."""
        if error is None or isinstance(error, Exception):
            self.check()

    def check(self) -> None:
        for path, stamp in self.stamps.items():
            if stamp and _stamp(path) != stamp:
                raise DataError(
                    f"{path} changed while regress was using it.",
                    "Run again once nothing is writing to it.",
                )


def _stamp(path: Path) -> tuple[int, ...] | None:
    """None for a pipe, which is copied before it is read, and for what is not there."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if path.is_file() else None
