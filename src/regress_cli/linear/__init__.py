"""Arrays in, arrays out: summaries, solvers, inference and metrics."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def finite(value: Any) -> float | None:
    """A plain float, or None for what is undefined."""
    return float(value) if math.isfinite(value) else None


def ratio(top: Any, bottom: Any) -> Any:
    """Division in which x/0 is infinite and 0/0 is NaN, quietly."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.divide(top, bottom)
