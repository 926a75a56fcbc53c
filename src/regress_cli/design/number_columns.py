"""Refusing a column that must be numbers and is not, or whose numbers cannot be squared."""

import math
from collections import Counter
from collections.abc import Iterable

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.errors import DataError, TooLittleData
from regress_cli.read.deciding import looks_like_quantities
from regress_cli.read.labels import merged
from regress_cli.read.profile import Profile
from regress_cli.read.spelling import Form
from regress_cli.table.chunk import BLANK
from regress_cli.table.table import Table
from regress_cli.wording import quoted, typed

# Squares of these, summed over any number of rows, are still ordinary floats.
LARGEST, SMALLEST = 1e100, 1e-100


def check_numbers(table: Table, response: Response, design: Design, time: str | None) -> None:
    roles = {
        response.target: "the target",
        response.weights: "--weights",
        response.exposure: "--exposure",
        time: "--time",
    }
    for name, role in roles.items():
        if name is None:
            continue
        profile = table.profiles[name]
        if profile.kind == "empty":
            raise TooLittleData(f"{table.source.name}: {quoted(name)}, {role}, has no values.")
        if profile.kind not in (("number", "date") if name == time else ("number",)):
            cell = profile.evidence.earliest(Form.WORD) or min(
                profile.evidence.first.values(), default=None
            )
            where = table.places.where(cell.place) if cell else table.source.name
            raise DataError(
                f"{where}: {role} must be numbers{' or dates' if name == time else ''}, but "
                f"{quoted(name)} holds {'dates' if profile.kind == 'date' else 'text'}"
                + (f" such as {quoted(cell.text)}." if cell else "."),
                _advice(profile, role),
            )
    for name in (*response.columns, *(each.name for each in design.numeric_inputs)):
        extent = table.profiles[name].evidence.extent if name else None
        if name and extent and (size := max(abs(extent.low), abs(extent.high))):
            _check_magnitude(name, math.log10(size))


def check_ids(table: Table, names: Iterable[str]) -> None:
    for name in names:
        profile = table.profiles[name]
        if profile.kind == "number" and profile.evidence.extent.has_lost_digits:
            raise DataError(f"{table.source.name}: {lost_digits(name)}")


def lost_digits(name: str) -> str:
    return (
        f"{quoted(name)} holds labels as decimals of over 15 digits, which have lost their last "
        "ones. Read or save it as text, or as whole numbers."
    )


def _advice(profile: Profile, role: str) -> str:
    labels = merged(profile.evidence.labels or Counter()).keys() - {BLANK, "NA"}
    if role == "the target" and len(labels) == 2:
        return "For the chance of one of two labels, add --family binomial."
    if looks_like_quantities(profile.evidence):
        return f"To read those in its commonest unit, add --numeric {typed(profile.name)}."
    return "If they are dates, give their --date-format." if role == "--time" else ""


def _check_magnitude(name: str, size: float) -> None:
    """`size` is log10 of the largest absolute value."""
    if math.isfinite(size) and not math.log10(SMALLEST) <= size <= math.log10(LARGEST):
        raise DataError(
            f"{quoted(name)} reaches about 1e{size:.0f}; values must be between {SMALLEST:g} and "
            f"{LARGEST:g} in size.",
            "Change its units, or read a code for missing with --na.",
        )


def check_magnitudes(design: Design) -> None:
    sizes = {}
    for number in design.numbers:
        largest = max(map(abs, design.range_of(number)))
        sizes[number] = math.log10(largest) if largest else -math.inf
    for effect in (each for each in design.effects if each.numbers):
        size = sum(sizes[number.variable] * number.power for number in effect.numbers)
        _check_magnitude(effect.name_at(0), size)
