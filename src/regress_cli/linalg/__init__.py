"""Arrays in, arrays out: summaries, solvers, inference and metrics."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Of any width: refinement uses long doubles, and a split one byte a row.
Floats = NDArray[Any]
Ints = NDArray[Any]
Mask = NDArray[np.bool_]


def finite(value: Any) -> float | None:
    """A plain float, or None for what is undefined."""
    return float(value) if math.isfinite(value) else None


def finite_items(values: Floats) -> list[Any]:
    """The same for each of many."""
    items = values.tolist()
    for at in np.flatnonzero(~np.isfinite(values)).tolist():
        items[at] = None
    return items


def upper_factor(matrix: Floats) -> Floats:
    """The R of the QR factorisation."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def triangular_inverse(upper: Floats) -> Floats:
    """By halves. SciPy's would take longer to import, and brings a second BLAS with its threads."""
    if (half := len(upper) // 2) < 32:
        return np.linalg.inv(upper)
    first, rest, inverse = slice(half), slice(half, None), np.zeros(upper.shape)
    inverse[first, first] = triangular_inverse(upper[first, first])
    inverse[rest, rest] = triangular_inverse(upper[rest, rest])
    inverse[first, rest] = -(inverse[first, first] @ upper[first, rest]) @ inverse[rest, rest]
    return inverse


def ratio(top: Any, bottom: Any) -> Any:
    """Division in which x/0 is infinite and 0/0 is NaN, quietly."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.divide(top, bottom)
