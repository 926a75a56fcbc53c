"""When two spellings are one label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, time

from regress_cli.read.spelling import NO, YES

_DIGIT, _ISO_DATE = re.compile("[0-9]"), re.compile("[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:$|[ T])")


def plain(label: str) -> str:
    """Without case, spacing, width or a final dot."""
    if label.isascii() and label.isalnum():
        return label.lower()
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".") or label


def label_key(label: str) -> str:
    """The same for every spelling of a label. A code, such as Aa or a1B, has only its own."""
    if _DIGIT.search(label):
        return label
    key = plain(label)
    is_code = (len(key) <= 2 and key != "no") or any(map(str.isdigit, key))
    return label if is_code else key


def merged(spellings: Counter[str]) -> Counter[str]:
    """Each label in its commonest spelling, with the rows of all its spellings."""
    commonest: dict[str, str] = {}
    labels: Counter[str] = Counter()
    for spelling, rows in spellings.most_common():
        labels[commonest.setdefault(label_key(spelling), spelling)] += rows
    return labels


def answers(levels: Iterable[str]) -> dict[str, str]:
    """Other ways to say some of these labels, by their plain form: yes for true, 8:30 for 08:30."""
    levels = [each for each in levels if len(each) < 3 or ":" in each or not _DIGIT.search(each)]
    yes, no = ([each for each in levels if plain(each) in words] for words in (YES, NO))
    found = (
        dict.fromkeys(YES, yes[0]) | dict.fromkeys(NO, no[0]) if len(yes) == len(no) == 1 else {}
    )
    found |= {f"{digit}.0": found[digit] for digit in "01" if digit in found}
    for label in levels:
        if clock := re.fullmatch("0?([0-9]{1,2})(:[0-9]{2})(?::00)?", label):
            hours = {clock[1], clock[1].zfill(2)}
            found |= {hour + clock[2] + end: label for hour in hours for end in ("", ":00")}
    return found


def moment_of(label: str) -> datetime | None:
    """If it is an ISO date, which each format and library prints in a way of its own."""
    try:
        return datetime.fromisoformat(label) if _ISO_DATE.match(label) else None
    except ValueError:
        return None


def spellings_of_moment(label: str) -> list[str]:
    """As a database may print it."""
    if not (moment := moment_of(label)):
        return []
    if moment.tzinfo:
        moment = moment.astimezone(UTC)
    full = [moment.isoformat(mark) for mark in " T"]
    if moment.tzinfo:
        return [each.replace("+00:00", zone) for each in full for zone in ("+00:00", "+00", "Z")]
    return [*full, moment.date().isoformat()] if moment.time() == time() else full


def as_number(label: str) -> str | float:
    """The label's value if it is a plain decimal that a float holds exactly; else the label."""
    digits = label.removeprefix("-").replace(".", "", 1)
    return float(label) if digits.isascii() and digits.isdigit() and len(digits) < 16 else label
