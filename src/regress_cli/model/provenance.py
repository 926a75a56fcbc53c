"""Where a model came from: enough to read like files, and to know its rows when they come back."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from regress_cli.expressions.tree import Column, Node
from regress_cli.linalg import Mask
from regress_cli.model.seen_rows import SeenRows
from regress_cli.read.containers import STANDARD_INPUT
from regress_cli.read.profile import Reading
from regress_cli.record import Stored
from regress_cli.table.hashing import Digest, row_hashes
from regress_cli.table.scan import Scan, scan
from regress_cli.table.split import Rows

_FIRST_BYTES, _MOST_FILES = 1 << 16, 100
_PLAIN = Reading("number")


class Fingerprint(Stored, frozen=True):
    """Enough to know a training file again, and to repeat its split."""

    rows: Annotated[int, Meta(ge=1)]
    digest: str
    test_share: Annotated[float, Meta(ge=0, lt=1)]


class TrainingFile(Stored, frozen=True):
    """Known by the name that it was given, or wherever it is by its first bytes."""

    name: str
    size: Annotated[int, Meta(ge=0, le=_FIRST_BYTES)] = 0
    digest: str = ""

    @classmethod
    def at(cls, path: Path, size: int = _FIRST_BYTES) -> "TrainingFile":
        with path.open("rb") as stream:
            start = stream.read(size)
        return cls(str(path), len(start), hashlib.sha256(start).hexdigest()[:32])

    def is_at(self, path: Path) -> bool:
        with suppress(OSError, ValueError):
            return self.at(path, self.size).digest == self.digest or path.samefile(self.name)
        return False


def training_files(paths: Sequence[Path]) -> tuple[TrainingFile, ...]:
    files = (path for path in paths[:_MOST_FILES] if path != STANDARD_INPUT and path.is_file())
    return tuple(map(TrainingFile.at, files))


class Provenance(Stored, frozen=True):
    files: tuple[TrainingFile, ...]
    fingerprints: tuple[Fingerprint, ...]
    # The columns of a fingerprint, beside any group or time.
    hashed: tuple[str, ...]
    # None for data so coarse that new rows equal old ones by chance.
    seen: SeenRows | None
    seed: Annotated[int, Meta(ge=0, lt=2**32)]
    group: str | None
    time: str | None
    # How the target was read, and the columns of --group, --time, --cluster and --absorb.
    target: Reading
    keys: dict[str, Reading]
    missing: Literal["drop", "mean", "median"]
    na: tuple[str, ...]
    decimal: Literal[".", ","]
    # All the file's columns, and whether every one of them that could be a feature is.
    columns: tuple[str, ...]
    uses_all_features: bool
    train_rows: int
    # With an exposure, the rate.
    target_mean: float
    target_never_negative: bool
    weights: Reading = _PLAIN
    exposure: Reading = _PLAIN
    # For a quantile model, the training target's.
    target_quantile: float | None = None
    where: Node | None = None
    clusters: tuple[str, ...] = ()
    series: tuple[Column, ...] = ()
    # Only if it was given.
    season: Annotated[int, Meta(ge=1)] | None = None

    @property
    def fingerprinted(self) -> list[str]:
        return [*self.hashed, *filter(None, [self.group, self.time])]


def fingerprinting(
    columns: Sequence[str], file: Rows | None, usable: Mask, test_share: float
) -> Scan[Fingerprint]:
    """Of one file's rows, and of which of them could be used."""
    digest = scan(
        file, lambda chunk, own: Digest.of(row_hashes(chunk, columns) + own), by_row=[usable]
    )
    return digest.then(lambda found: Fingerprint(found.rows, f"{found.value:016x}", test_share))
