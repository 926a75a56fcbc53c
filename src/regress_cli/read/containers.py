"""Where bytes come from: files, folders, pipes and archives."""

import glob
import io
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from lzma import LZMAError
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from regress_cli.errors import DataError
from regress_cli.read import compression
from regress_cli.record import Record
from regress_cli.wording import listing

STANDARD_INPUT = Path("/dev/stdin")

_SIGNATURES = compression.SIGNATURES | {"zip": rb"PK(\x03\x04|\x05\x06)"}
_DATA_SUFFIXES = (".csv", ".tsv", ".tab", ".dat", ".data", ".xlsx", ".xls", ".ods", ".parquet")
_BYTES_GLANCED_AT = 1 << 14
_BOOKKEEPING = re.compile(r"^([.]_|~[$]|_(common_)?metadata$)|[.](json|joblib|html|sql)$")
# What a folder of parts may hold besides them.
_NOT_PARTS = re.compile(r"^[._~]|^readme|\.(joblib|bak|md|crc|png|html|json|sql)$", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, zlib.error, LZMAError, BadZipFile, pa.ArrowException)


class Origin(Record, frozen=True, weakref=True):
    """Bytes that can be read again: a file, a pipe's copy on disk, or a workbook's text."""

    name: str
    content: Path | IO[bytes] | bytes

    @contextmanager
    def raw(self) -> Iterator[IO[bytes]]:
        """Whatever goes wrong while the block reads is reported as a fault of this file."""
        try:
            with self._open() as stream:
                stream.seek(0)
                yield stream
        except _DAMAGE as error:
            if isinstance(error, MemoryError):
                raise
            if reason := getattr(error, "strerror", None):
                raise DataError(f"Cannot read {self.name}: {reason}.") from error
            raise DataError(
                f"{self.name} is damaged or cut short ({str(error).splitlines()[0].rstrip('.')}).",
                "Download or save it again.",
            ) from error

    def _open(self) -> IO[bytes]:
        if isinstance(self.content, Path):
            return self.content.open("rb")
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        return os.fdopen(os.dup(self.content.fileno()), "rb")

    def container(self) -> str | None:
        with self.raw() as stream:
            start = stream.read(12)
        return next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), None)

    @contextmanager
    def unpacked(self) -> Iterator[Any]:
        container = self.container()
        with self.raw() as stream, ExitStack() as stack:
            if container == "zip":
                yield stack.enter_context(self._member(ZipFile(stream)))
            elif container:
                yield stack.enter_context(compression.decompressed(stream, container))
            else:
                yield stream

    def _member(self, archive: ZipFile) -> IO[bytes]:
        names = [
            member.filename
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        ]
        try:
            if len(names) > 1:
                names = [name for name in names if _is_table(name, archive.open(name))] or names
            if len(names) == 1:
                return archive.open(names[0])
        except (RuntimeError, NotImplementedError) as error:  # a password, or a rare method
            raise DataError(f"Cannot unpack {self.name}: {error}.") from error
        raise DataError(
            f"{self.name} holds {listing(names) or 'no file'}, not one table.",
            "Unpack it, and name the file or the folder.",
        )


def _is_table(name: str, stream: IO[bytes]) -> bool:
    """By its name, by a signature, or by lines that are cut alike and hold numbers."""
    with stream:
        start = stream.read(_BYTES_GLANCED_AT)
    signatures = (b"PAR1", *compression.SIGNATURES.values())
    if name.lower().endswith(_DATA_SUFFIXES) or any(re.match(each, start) for each in signatures):
        return bool(start)
    lines = list(filter(None, start.replace(b"\0", b"").splitlines()))
    if len(start) == _BYTES_GLANCED_AT and len(lines) > 1:
        lines.pop()  # it was cut short
    rows = (re.split(rb"[,;|\t ]+", line.strip()) for line in lines)
    numeric = [row for row in rows if any(re.fullmatch(rb'"?-?[0-9.]+"?', cell) for cell in row)]
    shapes = Counter(tuple(map(line.count, b",;|\t")) for line in lines)
    return 2 * len(numeric) >= len(lines) > 1 and max(shapes.values()) >= 0.7 * len(lines)


def passed_over(data: str) -> list[str]:
    """The tables in a folder that are not taken for its parts."""
    if not os.path.isdir(folder := _path(data)):  # noqa: PTH112
        return []
    others = (each for each in _contents(folder) if _NOT_PARTS.search(each.name))
    readable = (each for each in others if each.is_file() and os.access(each, os.R_OK))
    tables = (each for each in readable if _is_table(each.name, each.open("rb")))
    return sorted(str(each) for each in tables if not _BOOKKEEPING.search(each.name))


def _path(data: str) -> Path:
    return Path(data).expanduser() if data.startswith("~/") else Path(data)


def data_paths(data: str) -> list[Path]:
    """The files that DATA names: one, or a folder's or a glob's in natural order."""
    path = _path(data)
    if data == "-":
        return []
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path, this does not raise on a long name
        found = [each for each in _contents(path) if not _NOT_PARTS.search(each.name)]
    elif os.path.exists(path) or not re.search(r"[*?[]", data):  # noqa: PTH110
        return [path]
    else:
        found = [Path(each) for each in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    statuses = {each: each.stat() for each in found if os.path.exists(each)}  # noqa: PTH110
    if (
        folders := [each for each in statuses if S_ISDIR(statuses[each].st_mode)]
    ) and path.is_dir():
        raise DataError(
            f"{data} holds folders, such as {folders[0].name}.",
            f"Name the parts with a quoted glob, such as '{path}/*.csv' or '{path}/**/*.csv'.",
        )
    if not (files := [each for each in statuses if S_ISREG(statuses[each].st_mode)]):
        raise DataError(f"No file matches {data}.")
    files = [each for each in files if statuses[each].st_size] or files  # jobs leave empty parts
    return sorted(files, key=lambda each: re.sub("[0-9]+", lambda n: n[0].zfill(20), str(each)))


def _contents(folder: Path) -> Iterator[Path]:
    """With those of its partitions, such as region=north."""
    for each in folder.iterdir():
        yield from _contents(each) if "=" in each.name and each.is_dir() else [each]


def input_paths(*inputs: Any) -> list[Path]:
    """The files behind any of these that are not DataFrames."""
    named = [os.fspath(each) for each in inputs if isinstance(each, str | os.PathLike)]
    # Standard input may be redirected from a file, which an output must not replace.
    return [path for name in named for path in data_paths(name) or [STANDARD_INPUT]]


def origins(data: str) -> list[Origin]:
    if data == "-":
        return [_copy_of(sys.stdin.buffer, "standard input")]
    found = []
    for path in data_paths(data):
        origin = Origin(str(path), path.absolute())
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110
            with path.open("rb") as pipe:
                origin = _copy_of(pipe, str(path))
        found.append(origin)
    return found


def _copy_of(pipe: IO[bytes], name: str) -> Origin:
    """The copy has no name on disk, so it is gone however the process ends."""
    try:
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the Origin
        origin = Origin(name, copy)
        weakref.finalize(origin, discard, copy)
        shutil.copyfileobj(pipe, copy, 1 << 20)
        copy.flush()
    except OSError as error:
        raise DataError(
            f"Cannot keep a temporary copy of {name}: {error.strerror}.",
            "Point TMPDIR at a folder with room.",
        ) from error
    return origin


def discard(temporary: IO[bytes]) -> None:
    """On a full disk, closing tries the failed write again."""
    with suppress(OSError):
        temporary.close()
