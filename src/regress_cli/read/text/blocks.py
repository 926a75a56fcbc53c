"""A text file as UTF-8 blocks of whole records."""

import codecs
import re
from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from regress_cli.errors import DataError
from regress_cli.linalg import Ints
from regress_cli.read.containers import Origin
from regress_cli.record import Record
from regress_cli.spec import limits

BLOCK_BYTES = 8 << 20
# A block that ends inside quotes opened them this recently, or has an odd number of them.
_RECENT = 1 << 16
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BOM = codecs.BOM_UTF8


class Block(Record, frozen=True):
    data: bytes
    line: int
    # None while everything has been ASCII.
    encoding: str | None

    @cached_property
    def lines(self) -> int:
        return count_lines(self.data)

    def up_to(self, last_line: int | None) -> "Block":
        if last_line is None or self.line + self.lines <= last_line + 1:
            return self
        ends = [0, *line_ends(self.data).tolist()]
        return self.replace(data=self.data[: ends[max(0, last_line + 1 - self.line)]])


def line_ends(data: bytes) -> Ints:
    """The offset just past each line's end, whether that is LF, CRLF or CR."""
    codes = np.frombuffer(data, np.uint8)
    ends = codes == 10
    if b"\r" in data:
        returns = codes == 13
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return np.flatnonzero(ends) + 1


def count_lines(data: bytes) -> int:
    if b"\r" in data:
        return len(line_ends(data))
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))


def read_blocks(
    origin: Origin,
    encoding: str | None,
    sep: str | None,
    size: int = BLOCK_BYTES,
    start: int = 1,
    last: int | None = None,
) -> Iterator[Block]:
    """Blocks of lines `start` to `last`, each with its end. Quotes count only given a separator."""
    pending, line, found = b"", 1, encoding
    for data, found in _decoded(origin, encoding, size):
        pending += data
        if line < start and len(ends := line_ends(pending)[: start - line]):
            pending, line = pending[ends[-1] :], line + len(ends)
        if is_last := last is not None and line + count_lines(pending) > last + 1:
            pending = Block(pending, line, found).up_to(last).data
        cut = 0 if is_last else _last_record_end(pending, sep)
        if cut:
            block, pending = Block(pending[:cut], line, found), pending[cut:]
            line += block.lines
            yield block
        if is_last:
            break
        if len(pending) > limits.LINE_BYTES:
            _check_quotes(origin, pending, line, sep)
            raise DataError(
                f"{origin.name}, line {line}: the line is longer than the limit of "
                f"{limits.LINE_BYTES // 10**6} MB."
            )
    pending = Block(pending, line, found).up_to(last).data if last is None or line <= last else b""
    if pending and line >= start:
        _check_quotes(origin, pending, line, sep)
        yield Block(pending if pending.endswith((b"\n", b"\r")) else pending + b"\n", line, found)


def unclosed_quote(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line}: a quote opens here and is not closed.",
        "Close it, or read every quote as text with --quote none.",
    )


def _decoded(origin: Origin, encoding: str | None, size: int) -> Iterator[tuple[bytes, str | None]]:
    decoder, offset = None, 0
    with origin.unpacked() as stream:
        while True:
            raw = stream.read(size)
            if not offset and not encoding and not raw.startswith((b"\xff\xfe", b"\xfe\xff")):
                _refuse_binary(origin, raw[:4096])
            # ASCII says nothing about the encoding, so the question waits for the first other byte.
            if not encoding and not raw.isascii():
                # More follows only so that the sample does not end inside a character.
                raw += stream.read(_RECENT)
                encoding = _detect(origin, raw)
            data = raw
            if encoding:
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                try:
                    data = decoder.decode(raw, final=not raw).encode()
                except UnicodeError as error:
                    raise _undecodable(origin, encoding, offset, error) from error
            yield (data if offset else data.removeprefix(_BOM)), encoding
            if not raw:
                return
            offset += len(raw)


def _detect(origin: Origin, raw: bytes) -> str:
    from charset_normalizer import from_bytes

    if not raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        # Only lines with something to judge, and none that the end of the block may have cut.
        lines = raw.splitlines()
        unusual = [line for line in lines[:-1] if not line.isascii()] or lines[-1:]
        raw = b"\n".join(unusual[:2000])
    possible = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    # Its own ranking can take a few UTF-8 symbols for Windows-1252, which decodes nearly anything.
    best = min(possible, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None:
        raise DataError(
            f"{origin.name} is not text in UTF-8, UTF-16 or Windows-1252.",
            "If it is text, name its encoding with --encoding.",
        )
    return "utf_8_sig" if best.bom and best.encoding == "utf_8" else best.encoding


def _refuse_binary(origin: Origin, start: bytes) -> None:
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x1a]", start))
    if controls > 2 and controls > 0.05 * len(start):
        raise DataError(
            f"{origin.name} is a binary file, not a table that regress reads.",
            "If it is UTF-16 without a byte-order mark, add --encoding utf-16-le.",
        )


def _undecodable(origin: Origin, encoding: str, offset: int, error: UnicodeError) -> DataError:
    line, remaining = 1, offset + getattr(error, "start", 0)
    with origin.unpacked() as stream:
        while remaining > 0 and (raw := stream.read(min(remaining, BLOCK_BYTES))):
            line, remaining = line + raw.count(b"\n"), remaining - len(raw)
    return DataError(
        f"{origin.name}, line {line}: the text is not {codecs.lookup(encoding).name} here.",
        "Name the file's encoding with --encoding, such as cp1252.",
    )


def _last_record_end(data: bytes, sep: str | None) -> int:
    end = len(data) - data.endswith(b"\r")  # its LF may be in the next read
    while cut := _line_start(data, end):
        opening = _open_quote(data, cut, sep)
        if opening is None:
            return cut
        end = opening
    return 0


def _line_start(data: bytes, end: int) -> int:
    newline = data.rfind(b"\n", 0, end)
    return max(newline, data.rfind(b"\r", newline + 1, end)) + 1


def _open_quote(data: bytes, end: int, sep: str | None) -> int | None:
    """Where the quoted cell that is still open at `end` begins."""
    if sep is None or b'"' not in data:
        return None
    starts = [0]
    if end > _RECENT and not np.count_nonzero(np.frombuffer(data, np.uint8, end) == 34) % 2:
        starts.insert(0, _line_start(data, end - _RECENT))
    for start in starts:
        scanned = _closed_cells(sep).match(data, start, end)
        if scanned is None or scanned.end() == end:
            return None
    return scanned.end() if scanned else None


@cache
def _closed_cells(sep: str) -> re.Pattern[bytes]:
    """Matches as far as every quote is closed. A quote in the middle of a cell opens nothing."""
    mark = re.escape(sep) + (r"\t" if sep == " " else "")
    opens = rf"(?:\A|(?<=[{mark}\r\n])|(?<=[{mark}] ))"
    return re.compile(rf'(?:[^"]++|{opens}"[^"]*+(?:""[^"]*+)*+"|(?!{opens})")*+'.encode())


def _check_quotes(origin: Origin, data: bytes, line: int, sep: str | None) -> None:
    opening = _open_quote(data, len(data), sep)
    if opening is not None:
        raise unclosed_quote(origin.name, line + count_lines(data[:opening]))
