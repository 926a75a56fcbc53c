"""Elapsed times, and times of day, as seconds."""

import re

import numpy as np
import pyarrow as pa

from regress_cli.linalg import Floats
from regress_cli.read.arrow import lengths
from regress_cli.read.spelling import SPAN_PARTS, digits, fields, matches, pick, trimmed

# What a cell of two parts, such as 58:40, means.
HOURS_MINUTES, MINUTES_SECONDS = "h:mm", "m:ss"
SECONDS = "s"

_CLOCK = (
    "^-?(?:(?P<days>[0-9]+) days?,? )?(?P<a>[0-9]+):(?P<b>[0-5][0-9])(?::(?P<c>[0-5][0-9]))?"
    "(?:[.,](?P<fraction>[0-9]+))? ?(?P<half>(?i:[ap]m))?$"
)
_SPAN = "^-?{}$".format(
    "".join(
        f"(?:(?P<of{size}>[0-9]+(?:[.][0-9]+)?) ?(?i:{spelled}),? ?)?"
        for size, spelled in SPAN_PARTS.items()
    )
)


def to_seconds(cells: pa.Array, two_parts: str) -> Floats:
    """Infinity for what is no duration."""
    cells, seconds = trimmed(cells), np.full(len(cells), np.inf)
    rows, parts = fields(cells, _CLOCK)
    a, b, c = digits(parts["a"]), digits(parts["b"]), digits(parts["c"], absent=np.nan)
    has_half = matches(parts["half"], ".")
    a = np.where(has_half, a % 12 + 12 * matches(parts["half"], "^[pP]"), a)
    fraction = digits(parts["fraction"]) / 10.0 ** lengths(parts["fraction"])
    ends_in_seconds = matches(parts["fraction"], ".") | (two_parts == MINUTES_SECONDS)
    is_short = np.isnan(c) & ends_in_seconds & ~has_half
    clock = np.where(is_short, 60 * a + b, 3600 * a + 60 * b + np.nan_to_num(c))
    seconds[rows] = 86_400 * digits(parts["days"]) + clock + fraction

    others = np.flatnonzero(np.isinf(seconds) & matches(cells, "[0-9]"))
    rows, parts = fields(pick(cells, others), _SPAN)
    seconds[others[rows]] = sum(size * digits(parts[f"of{size}"]) for size in SPAN_PARTS)
    return np.where(matches(cells, "^-") & np.isfinite(seconds), -seconds, seconds)


def is_unit_of_time(unit: str) -> bool:
    return bool(re.fullmatch("|".join(SPAN_PARTS.values()), unit))


def is_time_of_day(cell: str) -> bool:
    return bool(re.fullmatch("([01]?[0-9]|2[0-4])(:[0-5][0-9]){1,2} ?(?i:[ap]m)?", cell))
