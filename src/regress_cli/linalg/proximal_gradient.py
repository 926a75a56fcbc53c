"""One proximal-gradient loop, for full batches and for streamed ones."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from regress_cli.errors import DataError
from regress_cli.linalg import Floats
from regress_cli.record import Record

_STEPS_KEPT = 500


class Loss(NamedTuple):
    step: int
    epoch: int
    value: float


class Objective(Record, frozen=True):
    """MSE / 2 + l1 * |b|_1 + l2 / 2 * |b|^2, on scaled terms."""

    size: int
    l1: float
    l2: float
    # MSE / 2 and its gradient, over all rows.
    measure: Callable[[Floats], tuple[float, Floats]]
    # One epoch's batches. Each multiplies by its own estimate of the Hessian.
    batches: Callable[[], Iterable[Callable[[Floats], Floats]]]

    def penalty(self, slopes: Floats) -> float:
        return float(self.l1 * abs(slopes).sum() + self.l2 / 2 * (slopes @ slopes))

    def step(self, slopes: Floats, gradient: Floats, rate: float) -> Floats:
        moved = slopes - rate * gradient
        if self.l1:
            moved = moved - np.clip(moved, -rate * self.l1, rate * self.l1)
        return moved / (1 + rate * self.l2) if self.l2 else moved


def descend(
    objective: Objective, rate: float, adapt: bool, epochs: Iterable[int], tolerance: float
) -> tuple[Floats, bool, tuple[Loss, ...]]:
    """The slopes, whether they converged, and the loss along the way.

    Each epoch starts from the gradient over all rows, and a batch supplies only the change since
    then (SVRG). So steps lose their noise near the optimum, and one batch is plain descent.
    With `adapt`, a step never exceeds its batch's curvature, and a worse epoch halves the rate.
    """
    anchor = np.zeros(objective.size)
    error, gradient = objective.measure(anchor)
    first = loss = error
    history, steps, converged = _History(Loss(0, 0, loss)), 0, False
    with np.errstate(over="ignore", invalid="ignore"):
        for epoch in epochs:
            slopes = anchor
            for batch in objective.batches():
                moved = slopes - anchor
                change = batch(moved)
                curvature = change @ moved
                if slopes is not anchor and history.wants(steps):
                    estimate = error + gradient @ moved + curvature / 2 + objective.penalty(slopes)
                    history.add(Loss(steps, epoch, float(estimate)))
                is_curved = adapt and curvature > 0
                safe = min(rate, float(curvature / (change @ change))) if is_curved else rate
                slopes, steps = objective.step(slopes, gradient + change, safe), steps + 1
            new_error, new_gradient = objective.measure(slopes)
            new_loss = new_error + objective.penalty(slopes)
            if adapt and not new_loss <= loss * (1 + 1e-12) + 1e-15 * first:
                rate /= 2
            elif not new_loss <= first * (1 + 1e-9):
                raise DataError(
                    f"Gradient descent diverged in epoch {epoch}: the loss grew.",
                    f"Lower --learning-rate from {rate:g}, or leave it out for a safe one.",
                )
            else:
                anchor, error, gradient, loss = slopes, new_error, new_gradient, new_loss
            last = Loss(steps, epoch, float(loss))
            if history.wants(steps):
                history.add(last)
            remaining = abs(objective.step(anchor, gradient, 1.0) - anchor).max(initial=0.0)
            if converged := bool(remaining <= tolerance * np.sqrt(2 * first)):
                break
    return anchor, converged, history.ending(last)


class _History:
    """Evenly spaced steps, thinned as the run grows."""

    def __init__(self, first: Loss) -> None:
        self.steps, self.every = [first], 1

    def wants(self, step: int) -> bool:
        return step % self.every == 0

    def add(self, step: Loss) -> None:
        self.steps.append(step)
        if len(self.steps) > _STEPS_KEPT:
            self.steps, self.every = self.steps[::2], 2 * self.every

    def ending(self, last: Loss) -> tuple[Loss, ...]:
        return (*(step for step in self.steps if step.step < last.step), last)
