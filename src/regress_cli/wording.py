"""Numbers, lists and users' text, as they appear in sentences and tables."""

import math
import re
import shlex
from collections.abc import Iterable
from datetime import date, timedelta

# Control codes move the cursor, and direction overrides reorder what is printed after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def quoted(text: str, longest: int = 60) -> str:
    return f'"{text}"' if len(text) <= longest else f'"{text[:longest]}..."'


def typed(*names: str) -> str:
    """Column names as one shell argument."""
    return shlex.quote(",".join(names))


def number(value: float | None, digits: int = 4) -> str:
    """About four significant digits, without an exponent at everyday sizes."""
    if value is None or math.isnan(value):
        return ""
    if value == 0 or math.isinf(value):
        return f"{value + 0.0:g}"
    rounded = f"{value:.{digits - 1}e}"
    magnitude = int(rounded.partition("e")[2])
    if not -4 <= magnitude < 9:
        return rounded
    return f"{value:,.{max(0, digits - 1 - magnitude)}f}"


def brief(value: float, digits: int = 4) -> str:
    """Like `number`, without trailing zeros."""
    text = number(value, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def day(days: float) -> str:
    """The ISO date, so many days after 1970 began."""
    return str(date(1970, 1, 1) + timedelta(days // 1))


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}" + ("" if amount == 1 else "s")


def listing(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def linear_sum(parts: Iterable[tuple[float, str]], digits: int = 4) -> str:
    """`3 + 2*a - b`, from (coefficient, name) pairs. The constant has an empty name."""
    text = ""
    for value, name in parts:
        size = brief(abs(value), digits).replace(",", "")
        term = size if not name else name if size == "1" else f"{size}*{name}"
        text += f" - {term}" if value < 0 else f" + {term}"
    return ("-" if text.startswith(" -") else "") + text[3:] or "0"
