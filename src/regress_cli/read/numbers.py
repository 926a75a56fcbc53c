"""A column's distinct cells as numbers, held to its reading."""

import numpy as np
import pyarrow as pa

from regress_cli.linalg import Floats, Mask
from regress_cli.read.durations import to_seconds
from regress_cli.read.profile import Reading
from regress_cli.read.spelling import NO, YES, Form, is_named
from regress_cli.read.units import PERCENT, Quantities


def held_to(reading: Reading, written: pa.Array, cells: Quantities, values: Floats) -> Floats:
    """`values` are the cells' numbers. Any in another unit becomes infinity."""
    fits = cells.are_in(reading.unit)
    if reading.percent is None:
        fits &= ~cells.are_percents
    if reading.unit == "":  # then a K or an M is as odd as any other letter
        fits &= ~cells.has_letters | reading.is_lenient
    if reading.unit == PERCENT:
        fits &= cells.are_percents | ~are_fractions(values, values[cells.are_percents])
    values = np.where(fits, values, np.inf)
    if reading.clock:
        values = np.where(np.isinf(values), to_seconds(written, reading.clock), values)
    if reading.is_flag and np.isinf(values).any():
        values[is_named(written, YES)], values[is_named(written, NO)] = 1, 0
    return np.where(cells.forms <= Form.GAP, np.nan, values)


def are_fractions(values: Floats, percents: Floats | None = None) -> Mask:
    """Beside 43%, a bare 0.43 may mean that, or a hundredth of it. So may 1.04 beside 104%."""
    least = np.nanmin(abs(percents)) if percents is not None and len(percents) else 0
    return (abs(values) < max(1, least / 10)) & (values != 0)
