"""The measures of error. The search, the gates and the reports all read this table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Each row's loss, from arrays of actual and predicted values.
Loss = Callable[[Any, Any], Any]


def absolute_error(actual: Any, predicted: Any) -> Any:
    return abs(actual - predicted)


def squared_error(actual: Any, predicted: Any) -> Any:
    return (actual - predicted) ** 2


@dataclass(frozen=True)
class Metric:
    """The mean loss to some power or, if `explained`, the share of the variance that it lacks."""

    title: str
    loss: Loss
    power: float = 1.0
    explained: bool = False
    # Whether --metric takes it.
    searchable: bool = False


METRICS = {
    "mae": Metric("MAE", absolute_error, searchable=True),
    "mse": Metric("MSE", squared_error),
    "rmse": Metric("RMSE", squared_error, power=0.5, searchable=True),
    "r2": Metric("R²", squared_error, explained=True),
}

# What a report gives for a set of rows, and so what a gate can test.
MEASURES = ("rows", *METRICS, "coverage")
SETS = ("train", "test", "test_unseen", "cv", "cv_unseen", "data", "baseline", "naive")
