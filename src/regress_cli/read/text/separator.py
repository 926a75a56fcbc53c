"""Which character separates the fields."""

import csv
import re

from regress_cli.errors import DataError
from regress_cli.read.spelling import is_gap, is_number

# Commas last: they also turn up inside numbers and sentences.
_MARKS = "\t;|,"
_QUOTED = re.compile(r'(?<![^\n\t;|, ])"[^"]*+(?:""[^"]*+)*+"')
_ALIGNED_CELL = re.compile(rb'(?:"[^"]*")+|\S+')


def find_separator(lines: list[str], name: str) -> str:
    """A space stands for any run of spaces and tabs."""
    unquoted = _QUOTED.sub("q", "\n".join(lines)).split("\n")
    bare = [line[:20_000] for line in unquoted if line.strip()]
    if not bare:
        return ","
    body = bare[len(bare) // 2 :] if len(bare) > 40 else bare  # past any preamble
    marks = [mark for mark in _MARKS if 2 * sum(mark in line for line in body) >= len(body)]
    if _is_aligned(body, marks):
        return " "
    if len(marks) < 2:
        return marks[0] if marks else ","
    sniffer = csv.Sniffer()
    sniffer.preferred = marks
    # Only the candidates are shown, or a steady count of some letter would end the search early.
    others = re.compile(f"[^{''.join(marks)}]+")
    shapes = [others.sub("", line) for line in bare if marks[0] in line or marks[1] in line]
    try:
        return sniffer.sniff("\n".join(shapes), "".join(marks)).delimiter
    except csv.Error:
        raise DataError(
            f"{name}: the separator could be {' or '.join(map(repr, marks))}.",
            "Name it with --sep.",
        ) from None


def quotes_as_text(data: bytes, sep: str) -> bytes:
    """With each cell that has a quote written so that the quote is text."""
    if b'"' not in data:
        return data
    ends = re.escape(sep).encode() + (rb"\s" if sep == " " else rb"\r\n")
    cell = re.compile(rb'(?<![^%b])[^"%b]*+"[^%b]*+' % (ends, ends, ends))
    return cell.sub(lambda found: b'"%b"' % found[0].replace(b'"', b'""'), data)


def single_spaced(data: bytes) -> bytes:
    """Space-aligned text with one space between cells, line for line."""
    cells = _ALIGNED_CELL.findall if b'"' in data else bytes.split
    return b"".join(b" ".join(cells(line)) + b"\n" for line in data.splitlines())


def _is_aligned(lines: list[str], marks: list[str]) -> bool:
    """Most lines have the same number of words, and numbers that only spaces keep apart."""
    rows = [line.split() for line in lines]
    widths = [len(row) for row in rows]
    width = max(set(widths), key=widths.count, default=0)
    if width < 2 or widths.count(width) < 0.7 * len(rows):
        return False
    if not marks:
        values = sum(any(map(is_number, row)) for row in rows)
        return 2 * values >= len(rows) and not all(map(is_number, lines[1:]))
    return 2 * sum(_has_spaced_numbers(line, marks) for line in lines) >= len(lines)


def _has_spaced_numbers(line: str, marks: list[str]) -> bool:
    if any(mark in line for mark in marks if mark in ";|"):
        return False
    for cell in line.split("\t"):
        words = cell.split()
        numbers = sum(is_number(word) or is_gap(word) for word in words)
        stray_commas = any(
            "," in word and not (is_number(word) and word[-1] != ",") for word in words
        )
        if numbers >= 2 and not stray_commas and not is_number(cell):
            return True
    return False
