"""The same passes on a Dask cluster. Workers read their own parts and keep the chunks."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from regress_cli.errors import DataError, UsageError
from regress_cli.progress import track
from regress_cli.read.part import Part
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk
from regress_cli.table.conversion import Plan
from regress_cli.table.loading import Loaded, LocalExecutor
from regress_cli.table.sifting import Sieve
from regress_cli.table.table import Segment
from regress_cli.version import __version__

T = TypeVar("T")

_PATIENCE_S = 5


class Cluster(Record, frozen=True):
    """Every task is pure, so Dask reruns whatever a lost worker held."""

    client: Any

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        futures = [self._submit(function, *call) for call in calls]
        futures.reverse()
        while futures:
            yield self._result(futures.pop())

    def shared(self, value: Any) -> Any:
        """To be the first argument of many calls. It is sent once, and survives a lost worker."""
        return self._submit(lambda _, kept: kept, None, value)

    @property
    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    def load(self, parts: Mapping[int, Part], plan: Plan, sieve: Sieve | None) -> Loaded:
        held = [self._submit(_load_part, *numbered, plan, sieve) for numbered in parts.items()]
        loaded = Loaded([], {}, [])
        outlines = self.map(_outline, [(each,) for each in held])
        for part, outline in zip(held, track(outlines, "Reading", len(held)), strict=True):
            segments = [segment.replace(kept=part) for segment in outline.segments]
            loaded += outline.replace(segments=segments)
        return loaded

    def _submit(self, function: Callable[..., Any], first: Any, *others: Any) -> Any:
        # Wrapped, since Dask takes apart the lists, tuples and dataclasses among arguments.
        return self.client.submit(_Call(function, others), first, pure=False)

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return future.result(timeout=6 * _PATIENCE_S)
            except TimeoutError:
                if not self.client.nthreads():
                    raise DataError("The cluster has no workers left.") from None
            except KilledWorker as error:
                raise DataError(
                    "Workers keep dying on one part, probably for want of memory.",
                    "Use smaller parts or larger workers.",
                ) from error


class _Call:
    def __init__(self, function: Callable[..., Any], others: tuple[Any, ...]) -> None:
        self.function, self.others = function, others

    def __call__(self, first: Any) -> Any:
        return self.function(first, *self.others)


class _HeldPart(Record, frozen=True):
    chunks: list[Chunk]
    outline: Loaded

    def load(self) -> list[Chunk]:
        return self.chunks

    def __sizeof__(self) -> int:
        """Dask moves and spills data by this figure."""
        return sum(chunk.nbytes for chunk in self.chunks)


def _load_part(number: int, part: Part, plan: Plan, sieve: Sieve | None) -> _HeldPart:
    loaded = LocalExecutor(jobs=1, memory=float("inf")).load({number: part}, plan, sieve)
    chunks = [chunk for segment in loaded.segments for chunk in segment.kept.load()]
    whole = [Segment(None, sum(map(len, chunks)))] if chunks else []
    return _HeldPart(chunks, loaded.replace(segments=whole))


def _outline(part: _HeldPart) -> Loaded:
    return part.outline


@contextmanager
def connect(address: str, paths: list[Path]) -> Iterator[Cluster]:
    try:
        from distributed import Client
        from distributed.comm import CommClosedError
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask.", 'Install it from the checkout with: pip install ".[cluster]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Mismatched versions|Sending large graph")
    try:
        client = Client(address, timeout=_PATIENCE_S)
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot reach a Dask scheduler at {address}.") from error
    with client:
        try:
            _wait_for_a_worker(client, address)
            _check_pythons(client)
            _check_workers(client, {str(path.absolute()): path.stat().st_size for path in paths})
            yield Cluster(client)
        except Exception as error:
            # Dask has no one error for this: it depends on what was being asked at the time.
            if client.status == "running" and not isinstance(
                error, CancelledError | CommClosedError
            ):
                raise
            raise DataError(f"The connection to the scheduler at {address} was lost.") from error


def _wait_for_a_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_S)
    except TimeoutError:
        raise DataError(f"The scheduler at {address} has no workers.") from None


def _check_pythons(client: Any) -> None:
    """Before any function is sent, since another Python could not run its bytecode."""
    ours = f"{sys.version_info.major}.{sys.version_info.minor}"
    for worker, versions in client.get_versions()["workers"].items():
        if (theirs := ".".join(versions["host"]["python"].split(".")[:2])) != ours:
            raise DataError(
                f"Worker {worker} has Python {theirs}, and this is {ours}.",
                "Use one version on every machine.",
            )


def _check_workers(client: Any, sizes: dict[str, int]) -> None:
    def inspect() -> tuple[str | None, list[str]]:  # nested, so it travels without the package
        import importlib.util
        from pathlib import Path

        unseen = [
            p for p, n in sizes.items() if not Path(p).is_file() or Path(p).stat().st_size != n
        ]
        if importlib.util.find_spec("regress_cli") is None:
            return None, unseen
        return importlib.import_module("regress_cli.version").__version__, unseen

    for worker, (version, unseen) in client.run(inspect).items():
        if version != __version__:
            has = f"has regress {version}" if version else "does not have regress"
            raise DataError(
                f"Worker {worker} {has}.", f"Install regress {__version__} on each one."
            )
        if unseen:
            raise DataError(
                f"Worker {worker} cannot see {unseen[0]}, or sees another file there.",
                "Every worker needs the data at the same path.",
            )
