"""Writing files so that a failed run changes nothing."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from regress_cli.errors import DataError, UsageError


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, an output that is an input, is named twice or has no folder."""
    existing = [path for path in inputs if path.is_file()]
    seen = set()
    for output in outputs:
        if output.is_file() and any(output.samefile(path) for path in existing):
            raise UsageError(f"{output} is an input of this command.", "Choose another output.")
        if _real(output) in seen:
            raise UsageError(f"{output} is named as two different outputs.")
        if output.is_dir():
            raise UsageError(f"{output} is a folder.", "Give the name of a file.")
        if not _real(output).parent.is_dir():
            raise DataError(f"Cannot write {output}: its folder does not exist.")
        seen.add(_real(output))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename over it only when the block ends well."""
    target = _real(path)
    draft = target.with_name(f".regress-{os.urandom(6).hex()}.tmp")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be renamed over
            with path.open("wb") as stream:
                yield stream
            return
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            with draft.open("rb") as written:  # a compressor may have closed `stream`
                if not stream.closed:
                    stream.flush()
                os.fsync(written.fileno())
        draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_bytes(path: Path, content: bytes, backup: Path | None = None) -> None:
    with replacing(path) as stream:
        stream.write(content)
        stream.flush()  # a full disk must show before the backup is replaced
        if backup and path.is_file():
            write_bytes(backup, path.read_bytes())


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"Cannot make the folder {folder}: {error.strerror}.") from error
