"""Writing files so that a failed run changes nothing."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from regress_cli.errors import DataError, UsageError

_MOST_LINKS = 8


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


def _descriptor(path: Path) -> int | None:
    """The number of the open stream that a path such as /dev/stdout stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and _real(path.parent) == _real(Path("/dev/fd")):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def would_be_replaced(path: Path) -> bool:
    """A device, a pipe or a descriptor is only written to, even if a file is behind it."""
    return path.is_file() and _descriptor(path) is None


@contextmanager
def replacing(path: Path, like: Path | None = None) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename over it only when the block ends well.

    The new file has the permissions of `like`, or else of the file that it replaces.
    """
    target = _real(path)
    draft, like = target.with_name(f".regress-{os.urandom(6).hex()}.tmp"), like or target
    try:
        if (descriptor := _descriptor(path)) is not None:
            with os.fdopen(os.dup(descriptor), "wb") as stream:  # opening it anew would empty it
                yield stream
        elif path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
        else:
            with draft.open("xb", buffering=0) as file:
                if like.exists():
                    shutil.copymode(like, draft)
                # A compressor closes its stream, and Windows syncs only a handle that can write.
                with os.fdopen(file.fileno(), "wb", closefd=False) as stream:
                    yield stream
                os.fsync(file.fileno())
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
        if backup and would_be_replaced(path):
            with replacing(backup, like=path) as copy:
                copy.write(path.read_bytes())


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"Cannot make the folder {folder}: {error.strerror}.") from error
